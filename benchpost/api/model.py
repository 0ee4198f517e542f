"""Model: a declaration that can be checked against a design, built in PyMC and fitted."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self, Unpack

from benchpost.api.fit import Fit
from benchpost.api.options import (
    PairOptions,
    Results,
    SamplerOptions,
    check_keywords,
    read_pair,
    subset,
)
from benchpost.design.design import diagnose
from benchpost.design.summary import summarise_design
from benchpost.engines.sampler import Sampler
from benchpost.inference.analysis import analyse
from benchpost.inference.verdict import Question
from benchpost.model.declaration import Declaration, descriptor_columns
from benchpost.model.files import format_terms, load_terms, parse_terms
from benchpost.model.resolve import Resolved, resolve
from benchpost.reports.design import design_document
from benchpost.reports.report import Report
from benchpost.scores.gaps import cell_gaps

if TYPE_CHECKING:
    import pymc as pm


class Model(Declaration):
    """The terms of a gap and their priors. A model is immutable and holds no data.

    Parameters
    ----------
    *terms
        `Algorithm`, `Workload`, `Hardware`, `Interaction` and `Noise`, each at most once.
        `Algorithm` is always included. With no terms, the model has a workload, a hardware and
        a cell effect, as far as the table records them.
    """

    @classmethod
    def load(cls, source: str | os.PathLike[str]) -> Self:
        """Return the model in a TOML file, or the ready-made model of that name."""
        return cls(*load_terms(source))

    @classmethod
    def from_toml(cls, text: str) -> Self:
        """Return the model that `text` declares."""
        return cls(*parse_terms(text, "model"))

    def to_toml(self) -> str:
        """Return the text of a model file."""
        return format_terms(self.terms)

    def design(self, data: Results = None, **options: Unpack[PairOptions]) -> Report:
        """Report the inventory, rank and aliasing, without a fit. Keywords are as in `compare`."""
        check_keywords(options, PairOptions)
        resolved = _resolve(self, data, options)
        return Report("design", summarise_design(resolved, diagnose(resolved)), design_document)

    def to_pymc(self, data: Results = None, **options: Unpack[PairOptions]) -> "pm.Model":
        """Return the PyMC model that `fit` samples. Keywords are as in `compare`."""
        check_keywords(options, PairOptions)
        problem = _resolve(self, data, options).problem
        from benchpost.engines import mcmc  # PyMC takes seconds to import

        return mcmc.build_model(problem)

    def fit(
        self,
        data: Results = None,
        *,
        engine: str = "mcmc",
        interval: float = 0.95,
        equivalence: float | str | None = None,
        **options: Unpack[SamplerOptions],
    ) -> Fit:
        """Fit this model. Keywords are as in `compare`."""
        check_keywords(options, SamplerOptions)
        sampler = Sampler(**subset(options, Sampler.__dataclass_fields__))
        resolved = _resolve(self, data, options)
        question = Question.of(resolved.gaps, interval, equivalence)
        return Fit(analyse(resolved, engine, sampler), question)


def _resolve(model: Model, data: Results, options: Mapping[str, Any]) -> Resolved:
    pair = read_pair(data, options)
    descriptors = descriptor_columns(model)
    return resolve(model, cell_gaps(pair, (), descriptors, options.get("run_noise")))
