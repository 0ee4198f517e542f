"""Open a saved fit."""

import json
import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from benchpost.api.fit import Fit
from benchpost.api.model import Model
from benchpost.engines.fitting import Analysis
from benchpost.options import checked
from benchpost.questions.compare.result import Comparison
from benchpost.questions.compare.verdict import Question
from benchpost.store import netcdf
from benchpost.store.analysis import SCORES, parse_report, unpack


@checked
def load(path: str | os.PathLike[str]) -> Fit:
    """Return the fit that `Fit.save` wrote, with the same report and draws. Nothing is sampled."""
    groups = netcdf.read(Path(path))
    try:
        return _SavedFit(groups)
    except (KeyError, TypeError, ValueError) as error:
        raise netcdf.damaged(Path(path)) from error


class _SavedFit(Fit):
    """Its report and draws are the file's own, whatever a later release would compute."""

    def __init__(self, groups: netcdf.Groups) -> None:
        self._stored = {name: groups.pop(name) for name in (netcdf.GROUP, SCORES)}
        attrs = self._stored[netcdf.GROUP].attrs
        report = parse_report(attrs["report"])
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
        readings = self._summaries[self._question].readings
        return replace(super()._summarise(question), readings=readings)

    def _packed(self) -> dict[str, Any]:
        return self._stored
