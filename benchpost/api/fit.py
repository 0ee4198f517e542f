"""Fit: a posterior, and all that can be read from it."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import pandas as pd

from benchpost.api.fitted import Fitted
from benchpost.api.plots import draw
from benchpost.basics.errors import InputError
from benchpost.engines.fitting import Analysis
from benchpost.model.declaration import Declaration
from benchpost.options.checks import checked
from benchpost.questions.compare import sweeps
from benchpost.questions.compare.breakdown import Breakdown
from benchpost.questions.compare.curves import smooth_for, summarise_curves, trends_of
from benchpost.questions.compare.predict import predictions
from benchpost.questions.compare.result import Comparison, LevelGap, Prediction
from benchpost.questions.compare.summary import summarise
from benchpost.questions.compare.verdict import Question
from benchpost.render.comparison import comparison_document
from benchpost.render.paper import paper_document
from benchpost.render.report import Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from benchpost.questions.compare.draws import Draws


Rows: TypeAlias = (
    pd.DataFrame | Mapping[str, Any] | list[Mapping[str, Any]] | str | os.PathLike[str]
)


class Shown(NamedTuple):
    """What a report holds beyond the usual."""

    by: tuple[str, ...] = ()
    predict: Rows | None = None
    all_caveats: bool = False


class Fit(Fitted):
    """A fitted comparison. `compare`, `Model.fit` and `load` make one.

    Attributes
    ----------
    model
        The `Model` that was fitted.
    """

    _shown = Shown()

    def __init__(self, model: Declaration, analysis: Analysis, question: Question) -> None:
        self.model, self._analysis, self._question = model, analysis, question
        self._summaries: dict[Question, Comparison] = {}
        self._saved: dict[Question, dict[str, Any]] = {}

    @checked
    def report(
        self,
        *,
        interval: float | None = None,
        equivalence: float | str | None = None,
        by: str | Sequence[str] = (),
        predict: Rows | None = None,
        all_caveats: bool = False,
    ) -> Report:
        """Return the verdict, where the candidate wins, the estimates and the four disclosures.

        Parameters
        ----------
        interval, equivalence
            These replace those given to the fit. They need no new fit.
        by
            Columns whose every level the report should list, as `Fit.by` gives them.
        predict
            Rows whose gaps the report should list, as `Fit.predict` gives them.
        all_caveats
            Print every caveat, and not only the three that matter most.
        """
        question = self._asked(interval, equivalence)
        if question not in self._summaries:
            self._summaries[question] = self._summarise(question)
        summary, saved = self._summaries[question], self._saved.get(question)
        if columns := [self._breakdown.name_of(name) for name in by or self._shown.by]:
            more = {name: self._levels(name, question) for name in columns}
            summary, saved = replace(summary, by=summary.by | more, listed=[*more]), None
        if (rows := self._shown.predict if predict is None else predict) is not None:
            found = predictions(self._breakdown, _as_table(rows), question)
            summary, saved = replace(summary, predictions=found), None
        lay_out = partial(comparison_document, all_caveats=all_caveats or self._shown.all_caveats)
        return Report(summary, lay_out, self._plots(question), paper_document, saved, self._page)

    @checked
    def by(self, column: str, *, interval: float | None = None) -> pd.DataFrame:
        """Return the whole gap on each level of `column`, indexed by the levels' names.

        For `"hardware"` it is the gap on each machine, across workloads like these. For
        `"workload"`, or a group, it is the gap on the machines measured. Any other column that
        describes the cells gives plain means.

        `mean`, `sd`, `lower`, `upper` and `observed` are on the gap's scale, so a ratio is their
        exponential. `p_better` is the chance that the candidate is better. Among many workloads,
        `verdict` is stricter than the interval, so that few of the wins and losses are false.
        """
        rows = self._levels(self._breakdown.name_of(column), self._asked(interval))
        return pd.DataFrame(rows, columns=LevelGap._fields).set_index("name")

    @checked
    def predict(self, rows: Rows, *, interval: float | None = None) -> pd.DataFrame:
        """Return the gap that one would measure on each of `rows`, in their order.

        `rows` is a data frame, a file, or a mapping from columns to values. A label that is blank
        or was never seen is a new level, and the column `new` says so. A known workload or machine
        keeps its groups and descriptors. The figures are as in `by`.
        """
        found = predictions(self._breakdown, table := _as_table(rows), self._asked(interval))
        index = table.index if isinstance(table, pd.DataFrame) else None
        figures = pd.DataFrame(found, index, Prediction._fields)
        labels = pd.DataFrame(list(figures.pop("labels")), figures.index)
        return pd.concat([labels.drop(columns=figures, errors="ignore"), figures], axis=1)

    @checked
    def crossover(
        self, column: str | None = None, *, interval: float | None = None
    ) -> pd.DataFrame:
        """Return where each curve of a `Smooth` changes sign, indexed by the curves' names.

        `status` is `"crosses"` if each method clearly wins somewhere, `"none"` if one wins over the
        whole range from `first` to `last`, and else `"may-cross"`. `mean`, `lower` and `upper`
        are values of `column`, and `below` and `above` the verdicts on either side of them.
        """
        smooth = smooth_for(self._breakdown, column)
        rows = summarise_curves(self._breakdown, smooth, self._asked(interval)).crossovers
        found = pd.DataFrame(rows).set_index("name")
        return found.astype(dict.fromkeys(["mean", "lower", "upper"], float))

    def add_predictive(self) -> Any:
        """Add prior and posterior predictive gaps to `idata`, and return it."""
        return self._extend(self._draws.predictive())

    @checked
    def add_log_likelihood(self, *, joint: bool = False) -> Any:
        """Add the log-likelihood and the log prior to `idata`, and return it.

        By default there is one for each cell given the others, as LOO needs. `joint` gives that
        of all the gaps together, as `arviz_stats.psense_summary` needs. ArviZ looks for both in
        one place, so `joint` returns a copy of `idata`, which itself keeps the cells' values if it
        has them.
        """
        from benchpost.store.netcdf import as_idata, groups_of

        found = self._draws.log_likelihood(joint)
        if not joint:
            return self._extend(found)
        held = groups_of(self.idata)
        if "cell" not in held.get("log_likelihood", found["log_likelihood"]).dims:
            self._extend(found)
        return as_idata(held | found)

    @checked
    def plot(
        self, kind: str = "posterior", *, column: str | None = None, ax: "Axes | None" = None
    ) -> "Figure":
        """Return a Matplotlib figure.

        Parameters
        ----------
        kind
            Where the candidate wins: `"hardware"`, `"by"` (each level of `column`), `"effects"`
            (each level of every factor), `"map"` (each cell, as fitted), `"gaps"` (each cell, as
            measured) or `"curve"` (against a smooth or a descriptor, with the crossover).
            For trained models, `"budget"` draws the scores against it, and the multiplier.
            What the answer rests on: `"posterior"` (against the prior), `"variance"`,
            `"workloads"` (contraction as they are added) or `"conditioning"`.
        column
            For `"by"`, any column that `Fit.by` takes. For `"curve"`, one of several smooths or
            descriptors.
        ax
            An Axes to draw in. Nothing else in its figure is drawn on, and that figure is returned.
        """
        return self.report().plot(kind, column=column, ax=ax)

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

    def _asked(self, interval: float | None, equivalence: float | str | None = None) -> Question:
        asked = self._question
        if interval is None and equivalence is None:
            return asked
        interval = asked.interval if interval is None else interval
        question = Question.of(self._analysis.resolved.gaps, interval, equivalence)
        return replace(question, equivalence=question.equivalence or asked.equivalence)

    def _levels(self, column: str, question: Question) -> list[LevelGap]:
        known = self._summaries[question].by if question in self._summaries else {}
        return known.get(column) or self._breakdown.by(column, question)

    def _summarise(self, question: Question) -> Comparison:
        return summarise(self._fitted, question)

    def _groups(self) -> dict[str, Any]:
        return self._draws.groups()

    def _packed(self) -> dict[str, Any]:
        from benchpost.store.analysis import pack

        return pack(self._analysis, self.report().to_dict())

    @cached_property
    def _fitted(self) -> Breakdown:
        return Breakdown(self._analysis)

    @property
    def _breakdown(self) -> Breakdown:
        return self._fitted.as_is

    @property
    def _draws(self) -> "Draws":
        return self._fitted.draws

    def _extend(self, groups: dict[str, Any]) -> Any:
        from benchpost.store.netcdf import set_groups

        set_groups(self.idata, groups)
        return self.idata

    def _plots(self, question: Question) -> dict[str, Callable[..., "Figure"]]:
        def fitted(name: str) -> Callable[..., "Figure"]:
            return lambda *given, **column: draw(name, self._breakdown, question, *given, **column)

        def of(name: str, source: Callable[[], Any]) -> Callable[..., "Figure"]:
            return lambda data, ax: draw(name, source(), data, ax)

        return {
            "posterior": of("posterior.posterior", lambda: self._draws),
            "hardware": partial(fitted("levels.by"), column="hardware"),
            "by": fitted("levels.by"),
            "effects": fitted("levels.effects"),
            "map": fitted("maps.fitted"),
            "gaps": of("maps.measured", lambda: self._breakdown),
            "curve": fitted("curves.curve"),
            "budget": of("budget.budget", lambda: self._analysis.resolved.gaps),
            "variance": partial(draw, "posterior.variance"),
            "workloads": of("design.by_workloads", self.contraction_by_workloads),
            "conditioning": of("design.by_conditioning", self.contraction_by_conditioning),
        }

    def _page(self, data: Comparison) -> list[tuple[str, str | None]]:
        """Return a page's plots and their columns: where the candidate wins, and then why."""
        fit = self._breakdown
        rest = [(kind, None) for kind in ("posterior", "variance", "workloads", "conditioning")]
        rest = [("budget", None)] * bool(data.training and data.training.budgets) + rest
        if not fit.affordable:
            return [("gaps", None), *rest]
        several = [key for key in fit.grid.keys if fit.grid.count(key) > 1]
        mapped = {"workload", "hardware"} <= set(several)
        columns = [key for key in several if not (mapped and key == "workload")] + data.listed
        return [
            *(("curve", column) for column in trends_of(fit)),
            *(("by", key) for key in sorted(dict.fromkeys(columns), key="hardware".__ne__)),
            *[("map", None)] * mapped,
            *rest,
        ]


def _as_table(rows: Rows) -> Any:
    """Let a mapping, or a list of them, stand for a data frame."""
    if isinstance(rows, Mapping):
        lists = {n: v if pd.api.types.is_list_like(v) else None for n, v in rows.items()}
        if len({len(one) for one in lists.values() if one is not None}) > 1:
            raise InputError(
                "The columns to predict differ in length.\nGive each row every column."
            )
        return pd.DataFrame(rows if any(one is not None for one in lists.values()) else [rows])
    records = isinstance(rows, list) and all(isinstance(row, Mapping) for row in rows)
    return pd.DataFrame(rows) if records else rows
