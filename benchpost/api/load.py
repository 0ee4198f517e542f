"""Open a saved fit."""

import json
import os
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from benchpost.api.ablate import Ablation
from benchpost.api.fit import Fit
from benchpost.api.fits import Fits
from benchpost.api.fitted import Fitted
from benchpost.api.model import Model
from benchpost.api.rank import Ranking
from benchpost.engines.fitting import Analysis
from benchpost.options.checks import checked
from benchpost.questions.ablate.result import Ablated
from benchpost.questions.compare.metrics import Comparisons
from benchpost.questions.compare.result import Comparison
from benchpost.questions.compare.verdict import Question
from benchpost.questions.rank.result import Leaderboard
from benchpost.questions.result import Findings
from benchpost.store import netcdf
from benchpost.store.analysis import SCORES, unpack
from benchpost.store.reports import member, parse_report

_REPORTS: dict[str, tuple[Callable[..., Fitted], type[Findings]]] = {
    Leaderboard.kind: (Ranking, Leaderboard),
    Ablated.kind: (Ablation, Ablated),
}


@checked
def load(path: str | os.PathLike[str]) -> Any:
    """Return the `Fit`, `Fits`, `Ranking` or `Ablation` that was saved, with its report and draws.

    Nothing is sampled.
    """
    groups = netcdf.read(Path(path))
    try:
        return _opened(groups)
    except (KeyError, TypeError, ValueError) as error:
        raise netcdf.damaged(Path(path)) from error


def _opened(groups: netcdf.Groups) -> Fitted:
    attrs = groups[netcdf.GROUP].attrs
    if (kind := attrs.get("kind", Comparison.kind)) == Comparison.kind:
        return _SavedFit(groups)
    if kind == Comparisons.kind:
        starts = {name: member(at) for at, name in enumerate(json.loads(attrs["metrics"]))}
        return Fits({name: _SavedFit(_under(groups, start)) for name, start in starts.items()})
    make, result = _REPORTS[kind]
    draws = {name: group for name, group in groups.items() if name != netcdf.GROUP}
    return make(parse_report(attrs["report"], result), draws.copy, json.loads(attrs["report"]))


def _under(groups: netcdf.Groups, start: str) -> netcdf.Groups:
    return {name.removeprefix(start): one for name, one in groups.items() if name.startswith(start)}


class _SavedFit(Fit):
    """Its report and draws are the file's own, whatever a later release would compute."""

    def __init__(self, groups: netcdf.Groups) -> None:
        self._stored = {name: groups.pop(name) for name in (netcdf.GROUP, SCORES)}
        attrs = self._stored[netcdf.GROUP].attrs
        report = parse_report(attrs["report"], Comparison)
        sign = 1 if report.better == "higher" else -1
        self.model = Model.from_toml(attrs["model"])
        self._question = Question(report.interval, sign, report.equivalence)
        self._summaries = {self._question: report}
        self._saved = {self._question: json.loads(attrs["report"])}
        self.idata = netcdf.as_idata(groups)

    @cached_property
    def _analysis(self) -> Analysis:  # type: ignore[override]
        return unpack(self._stored, self.model, self._summaries[self._question])

    def _summarise(self, question: Question) -> Comparison:
        # Only the saved report knows how the table was read.
        saved = self._summaries[self._question]
        return replace(super()._summarise(question), readings=saved.readings, allowed=saved.allowed)

    def _packed(self) -> dict[str, Any]:
        return self._stored
