"""Fit: a posterior, and all that can be read from it."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from benchpost.api.plots import draw
from benchpost.engines.fitting import Analysis
from benchpost.options import checked
from benchpost.questions.compare import sweeps
from benchpost.questions.compare.result import Comparison
from benchpost.questions.compare.summary import summarise
from benchpost.questions.compare.verdict import Question
from benchpost.render.comparison import comparison_document
from benchpost.render.paper import paper_document
from benchpost.render.report import Report

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from benchpost.api.model import Model
    from benchpost.questions.compare.draws import Draws


class Fit:
    """A fitted comparison. `compare`, `Model.fit` and `load` make one.

    Attributes
    ----------
    model
        The `Model` that was fitted.
    """

    def __init__(self, model: "Model", analysis: Analysis, question: Question) -> None:
        self.model, self._analysis, self._question = model, analysis, question
        self._summaries: dict[Question, Comparison] = {}
        self._saved: dict[Question, dict[str, Any]] = {}

    @checked
    def report(
        self, *, interval: float | None = None, equivalence: float | str | None = None
    ) -> Report:
        """Return the verdict, the estimates and the four disclosures.

        `interval` and `equivalence` replace those given to the fit. They need no new fit.
        """
        question = self._asked(interval, equivalence)
        if question not in self._summaries:
            self._summaries[question] = self._summarise(question)
        summary, saved = self._summaries[question], self._saved.get(question)
        return Report(summary, comparison_document, self._plots(), paper_document, saved)

    @cached_property
    def idata(self) -> Any:
        """The posterior, prior, observed gaps and sampler statistics, for the installed ArviZ."""
        from benchpost.store.netcdf import as_idata

        return as_idata(self._draws.groups())

    def add_predictive(self) -> Any:
        """Add prior and posterior predictive gaps to `idata`, and return it."""
        return self._extend(self._draws.predictive())

    def add_log_likelihood(self) -> Any:
        """Add each cell's log-likelihood to `idata`, as LOO needs, and return it."""
        return self._extend(self._draws.log_likelihood())

    @checked
    def plot(self, kind: str = "posterior") -> "Figure":
        """Return a Matplotlib figure.

        Parameters
        ----------
        kind
            `"posterior"` (against the prior), `"gaps"` (on each cell), `"effects"`, `"variance"`,
            `"workloads"` (contraction as they are added) or `"conditioning"`.
        """
        return self.report().plot(kind)

    def contraction_by_workloads(self) -> pd.DataFrame:
        """Return the algorithm effect's rank, mean, sd and contraction as workloads are added.

        They come in the table's order. The priors stay, and the scales stay at their medians.
        """
        return pd.DataFrame(sweeps.by_workloads(self._analysis))

    @checked
    def contraction_by_conditioning(
        self, spreads: Sequence[float] = sweeps.SPREADS, *, towards: float | None = None
    ) -> pd.DataFrame:
        """Return the condition number and contraction had the descriptors been closer together.

        Parameters
        ----------
        spreads
            Each descriptor d becomes c + spread × (d − c).
        towards
            c. By default, each descriptor's mean.
        """
        return pd.DataFrame(sweeps.by_conditioning(self._analysis, spreads, towards))

    @checked
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the draws, data, model and report to one netCDF file, for `load` or ArviZ."""
        from benchpost.store import netcdf

        netcdf.write(Path(path), netcdf.groups_of(self.idata) | self._packed())

    def __repr__(self) -> str:
        return repr(self.report())

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()

    def _asked(self, interval: float | None, equivalence: float | str | None = None) -> Question:
        asked = self._question
        if interval is None and equivalence is None:
            return asked
        interval = asked.interval if interval is None else interval
        question = Question.of(self._analysis.resolved.gaps, interval, equivalence)
        return replace(question, equivalence=question.equivalence or asked.equivalence)

    def _summarise(self, question: Question) -> Comparison:
        return summarise(self._analysis, question)

    def _packed(self) -> dict[str, Any]:
        from benchpost.store.analysis import pack

        return pack(self._analysis, self.report().to_dict())

    @cached_property
    def _draws(self) -> "Draws":
        from benchpost.questions.compare.draws import Draws  # xarray is slow to import

        return Draws(self._analysis)

    def _extend(self, groups: dict[str, Any]) -> Any:
        for name, dataset in groups.items():
            self.idata[name] = dataset
        return self.idata

    def _plots(self) -> dict[str, Callable[[Comparison], "Figure"]]:
        return {
            "posterior": lambda data: draw("posterior.posterior", self._draws, data),
            "gaps": lambda data: draw("design.gap_map", self._analysis.resolved.gaps, data),
            "effects": lambda data: draw("posterior.effects", self._draws, data),
            "variance": lambda data: draw("posterior.variance", data),
            "workloads": lambda data: draw(
                "design.by_workloads", self.contraction_by_workloads(), data
            ),
            "conditioning": lambda data: draw(
                "design.by_conditioning", self.contraction_by_conditioning(), data
            ),
        }
