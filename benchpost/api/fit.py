"""Fit: a posterior, and the reports that can be read from it."""

from dataclasses import replace

from benchpost.inference.analysis import Analysis
from benchpost.inference.summary import summarise
from benchpost.inference.verdict import Question
from benchpost.reports.comparison import comparison_document
from benchpost.reports.report import Report


class Fit:
    """A fitted comparison. `compare` and `Model.fit` make one."""

    def __init__(self, analysis: Analysis, question: Question) -> None:
        self._analysis, self._question = analysis, question
        self._reports: dict[Question, Report] = {}

    def report(
        self, *, interval: float | None = None, equivalence: float | str | None = None
    ) -> Report:
        """Return the verdict, the estimates and the four disclosures.

        `interval` and `equivalence` replace those given to the fit. They need no new fit.
        """
        asked = self._question
        interval = asked.interval if interval is None else interval
        question = Question.of(self._analysis.resolved.gaps, interval, equivalence)
        question = replace(question, equivalence=question.equivalence or asked.equivalence)
        if question not in self._reports:
            summary = summarise(self._analysis, question)
            self._reports[question] = Report("compare", summary, comparison_document)
        return self._reports[question]

    def __repr__(self) -> str:
        return repr(self.report())
