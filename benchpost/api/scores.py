"""Read results, and show what was understood of them."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from benchpost.api.options import Results, given, read_scores, subset
from benchpost.basics.errors import InputError
from benchpost.options.checks import checked
from benchpost.questions.show import summarise_scores
from benchpost.reading import scores as core
from benchpost.reading.builds import detect
from benchpost.reading.builds.read import read_builds
from benchpost.reading.formats import Data
from benchpost.reading.formats.sources import Source
from benchpost.reading.formats.table import Held
from benchpost.reading.read import Names, ReadOptions
from benchpost.reading.told import Told
from benchpost.render.overview import overview_document
from benchpost.render.report import Report

_NOT_OF_A_HISTORY = {"example", "gap", "se", "total", "folds", "human", "normalise"}


class Scores(core.Scores):
    """Benchmark results in one long table. `read` makes them.

    Attributes
    ----------
    frame
        One row for each measurement, under the standard column names. Labels are categorical
        text. A failed run's `score` is NaN.
    columns
        For each standard column, the source columns that it came from.
    """

    @checked
    def report(self) -> Report:
        """Return the columns' roles, the levels, the coverage and the rows left out."""
        return Report(summarise_scores(self), overview_document)

    def __repr__(self) -> str:
        return repr(self.report())

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()


@checked
def read(
    data: Results = None,
    *,
    example: str | None = None,
    method: Names | None = None,
    workload: Names | None = None,
    hardware: Names | None = None,
    item: Names | None = None,
    process: Names | None = None,
    replicate: Names | None = None,
    score: Names | None = None,
    human: Names | None = None,
    gap: str | None = None,
    se: str | None = None,
    total: str | None = None,
    folds: int | None = None,
    metric: Names | None = None,
    unit: str | None = None,
    better: str | None = None,
    where: Mapping[str, Any] | Names | None = None,
    missing: Names | None = None,
    summary: Names | None = None,
    statistic: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    plus_minus: str | None = None,
    wide: str | None = None,
    qrels: str | os.PathLike[str] | None = None,
    normalise: Source | None = None,
    normalize: Source | None = None,
    allow: Names | None = None,
) -> Scores:
    """Read benchmark results.

    Parameters
    ----------
    data
        A data frame, a file, a folder, a pattern, an open file, a pasted table, or a list of them.
        Those that do not name their methods are one method each. To label them, pass
        `{"old": ..., "new@a100": ...}`. It may be a history, whose builds are then shown.
    example
        The name of a built-in data set, in place of `data`.
    method, workload, hardware, item, process, replicate, score, gap, se
        The column that plays each role, where its name does not tell. Several columns may make
        up a label, and with `wide`, `score` may list the columns to read.
    human
        People's scores on some items, beside a model's in `score`: a column, or `"rater=human"`
        for the rows that a column marks. The gap is then the one that people would give.
        An empty list says that no column plays the role.
    total
        The column with each test set's size, where scores are accuracies or counts of passes.
    folds
        Says that the replicates are the folds of a K-fold cross-validation, and gives K.
    metric
        Which metric to read, where the table holds several.
    unit
        The scores' unit, such as `"ms"`.
    better
        `"higher"` or `"lower"`. By default the unit or the metric's name decides.
    where
        Keep only matching rows: `{"batch_size": 32}`, `"batch_size=32"` or `"size>=100"`. The
        comparisons are `=`, `!=`, `<`, `<=`, `>` and `>=`.
    missing
        Values that mark a failed run, beyond blanks and words such as `OOM`.
    summary
        The labels of rows or columns, such as `"Average"`, that summarise others and must not
        count. By default the scores decide. An empty list keeps them all.
    statistic
        Take each row for a request, and each run's `"mean"`, `"median"` or percentile, such as
        `"p99"`, for its score.
    wide
        `"methods"` or `"workloads"`: what the columns of a wide table are, where that is unclear.
    plus_minus
        `"sd"` or `"se"`: what follows the ± in cells such as `71.3 ± 0.4`.
    decimal
        `"."` or `","`: the decimal mark, where numbers such as `1,234` leave it open.
    sheet
        The sheet of a workbook to read.
    qrels
        The relevance judgements that score TREC runs.
    normalise, normalize
        Puts unlike workloads on one scale: by the `"range"` of the methods' means, by the size of
        the `"baseline"`'s mean, or by a file or data frame of `workload`, `low` and `high`.
    allow
        The codes of caveats that you have checked, so that they no longer block a verdict.
    """
    return Scores(**vars(_read_any(data, given(locals()))))


def _read_any(data: Results, options: Mapping[str, Any]) -> core.Scores:
    """Read results or a history. Methods that can be compared are read as `compare` reads them."""
    held: Held = {}
    if data is None or isinstance(data, core.Scores) or options.keys() & _NOT_OF_A_HISTORY:
        return read_scores(data, options)
    if detect.is_action(data):
        return _as_builds(data, options, held)
    if detect.is_asv(data):
        with suppress(InputError):
            if len((past := _as_builds(data, options, held))._builds) >= detect.FEWEST:
                return past
    try:
        scores = read_scores(data, options, held=held)
    except InputError:
        # A column of build numbers can pass for another score, or a wide table's.
        with suppress(InputError):
            if {"build", "commit"} & (past := _as_builds(data, options, held)).columns.keys():
                return past
        raise
    with suppress(InputError):
        if detect.may_hold_builds(data, scores):
            past = _as_builds(data, options, held)
            compared = scores.methods[1:] or {"se", "item"} & {*scores.frame}
            plain = compared and (scores._tool or not past._tool)
            return replace(scores, _builds=past._builds) if plain else past
    return scores


def _as_builds(data: Data, options: Mapping[str, Any], held: Held) -> core.Scores:
    told = Told(subset(options, ReadOptions.__annotations__))
    scores = read_builds(data, told, held=held).scores
    return replace(scores, _builds=tuple(scores.frame["build"].cat.categories))
