"""Gate a release, and audit the benchmark behind the gate."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Unpack

from benchpost.api.histories import check_recording, record_build, with_history
from benchpost.api.options import Results, given, read_scores
from benchpost.api.plots import draw
from benchpost.basics.errors import InputError
from benchpost.measuring.pair import Pair
from benchpost.options.checks import checked
from benchpost.questions.audit.summary import summarise_audit
from benchpost.questions.gate.failed import gated_pairs
from benchpost.questions.gate.margins import Margins
from benchpost.questions.gate.result import Gate
from benchpost.questions.gate.settings import gather, read_metrics
from benchpost.questions.gate.summary import summarise_gate
from benchpost.reading.formats import Data
from benchpost.reading.metrics import Found, Settings
from benchpost.reading.read import ReadOptions
from benchpost.render.audit import audit_document
from benchpost.render.comment import gate_comment
from benchpost.render.gate import gate_document
from benchpost.render.notes import with_keywords
from benchpost.render.report import Report, document_of, result_of
from benchpost.render.text import to_text

Size = float | str


@checked
def gate(
    data: Results = None,
    *,
    margin: Size | None = None,
    margins: Mapping[str, Size] | None = None,
    metrics: Mapping[str, Mapping[str, Any]] | None = None,
    history: Data | None = None,
    per: str | None = None,
    slice: str | Sequence[str] | None = None,
    inconclusive: str | None = None,
    sequential: bool | None = None,
    baseline: str | None = None,
    candidate: str | None = None,
    scale: str | None = None,
    run_noise: Size | None = None,
    interval: float | None = None,
    unmatched: str | None = None,
    bounds: tuple[float, float] | str | None = None,
    record: str | os.PathLike[str] | None = None,
    build_name: str | None = None,
    accept: bool | None = None,
    accept_build: str | Sequence[str] | None = None,
    removed: str | Sequence[str] | None = None,
    config: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    **options: Unpack[ReadOptions],
) -> Report:
    """Decide whether the candidate is worse than the baseline by more than a margin.

    The report's `verdict` is `pass`, `no-losses`, `regression`, `inconclusive` or
    `not-identified`, and `passed` says whether to let the release through.

    Parameters
    ----------
    data
        A path, a list of paths, a data frame or `Scores`.
    margin
        The drop that you would roll back for: a number in the score's units, or a share of the
        baseline such as `"5%"`. Required, here or in `config`.
    margins
        Margins for single workloads, by name or by a pattern with `*`.
    metrics
        For each metric to gate, the settings that are its own, such as `{"margin": "5%"}`.
    history
        Past builds, from which each workload's noise is learned. That adds the verdicts
        `likely-regression` and `within-noise`. If `data` has only one side, the baseline is the
        history's current level.
    per
        `"workload"` or `"overall"`. By default, timings are gated one by one and items are pooled.
    slice
        Columns, such as a language, whose every level must pass as well as the whole. A margin that
        is a share is one of the level's own baseline.
    inconclusive
        `"pass"` lets an inconclusive result through.
    sequential
        Use an interval that holds however often you add data and look again. Choose it before the
        first look.
    unmatched
        `"drop"` or `"worst"`: what to do with a failed or missing score, which is else an error.
    bounds
        The least and greatest possible score, or `"none"`. By default they are detected.
    record
        A history to add this build's scores to, whatever the verdict. It is a CSV file, and is
        created if it is absent.
    build_name
        The recorded build's name. By default, the GitHub Actions run or else the next number.
    accept
        Record that this build's changes were meant. It passes, and later builds are judged by it.
    accept_build
        An earlier build, or its commit, whose changes were meant.
    removed
        Workloads that were removed, renamed or edited on purpose.
    config
        A TOML file that holds any of these settings.
    seed
        Seeds the percentile bootstrap, which is reported but does not decide.
    baseline, candidate, scale, run_noise, interval
        As in `compare`.
    **options
        The keywords of `read`.
    """
    common, own = gather(given(locals()))
    for table in own.values() or [{}]:
        Margins.parse((common | table).get("margin"), None)
    if common.get("slice") and "history" in common:
        raise InputError(
            "A history knows the noise of workloads, and not of slices.\n"
            "Leave out --slice or --history."
        )
    check_recording(common)
    # Slices' columns are not reserved, so that the whole is read just as it is without them.
    read = read_metrics(partial(read_scores, data, held={}), common, own)
    pairs = paired(read, own)
    report = gate_report(summarise_gate(pairs))
    record_build(read, pairs, bool(report))
    return report


def paired(read: Found, own: Mapping[str, Settings]) -> list[tuple[Pair, Mapping[str, Any]]]:
    return gated_pairs([with_history(*one) if "history" in one[1] else one for one in read], own)


def gate_report(result: Gate) -> Report:
    plots = {kind: partial(draw, f"gate.{kind}") for kind in ("gate", "lattice")}
    return Report(result, gate_document, plots, for_comment=gate_comment)


def assert_no_regression(
    data: Results = None,
    *,
    margin: Size | None = None,
    margins: Mapping[str, Size] | None = None,
    metrics: Mapping[str, Mapping[str, Any]] | None = None,
    history: Data | None = None,
    per: str | None = None,
    slice: str | Sequence[str] | None = None,
    inconclusive: str | None = None,
    sequential: bool | None = None,
    baseline: str | None = None,
    candidate: str | None = None,
    scale: str | None = None,
    run_noise: Size | None = None,
    interval: float | None = None,
    unmatched: str | None = None,
    bounds: tuple[float, float] | str | None = None,
    record: str | os.PathLike[str] | None = None,
    build_name: str | None = None,
    accept: bool | None = None,
    accept_build: str | Sequence[str] | None = None,
    removed: str | Sequence[str] | None = None,
    config: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    **options: Unpack[ReadOptions],
) -> None:
    """Run `gate`, and raise an `AssertionError` that holds its report unless it passes."""
    __tracebackhide__ = True
    report = gate(data, **{**given(locals()), **options})
    if not report:
        text = to_text(with_keywords(document_of(report)))
        raise AssertionError(f"The gate's verdict is {result_of(report, Gate).verdict}.\n\n{text}")


@checked
def audit(
    data: Results = None,
    *,
    threshold: float | None = None,
    effect: Size | None = None,
    margin: Size | None = None,
    power: float | None = None,
    hypothesis: str | Sequence[str] | None = None,
    measure: str | None = None,
    candidates: Any = None,
    relevant: Any = None,
    noise: Any = None,
    scorer: Callable[[str, list[Any]], float] | None = None,
    signal_to_noise: float | None = None,
    baseline: str | None = None,
    candidate: str | None = None,
    scale: str | None = None,
    run_noise: Size | None = None,
    interval: float | None = None,
    unmatched: str | None = None,
    bounds: tuple[float, float] | str | None = None,
    config: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    **options: Unpack[ReadOptions],
) -> Report:
    """Say what a benchmark of paired items can resolve.

    Parameters
    ----------
    data
        Two methods' scores on the same items. One method's are enough for the threshold and the
        validity checks.
    threshold
        The mean score at which a fixed-threshold gate fails.
    effect
        A gap that you want to detect, as a number or a share such as `"5%"`. By default, `margin`.
    power
        The chance of detecting it. The default is 0.8.
    hypothesis
        Item columns that may tell which items move, or `"baseline_score"`. By default, all such
        columns. They are exploratory, unless `config` states them.
    measure
        The metric, where its name does not tell: `"rr@10"`, `"hit@5"`, `"precision@5"`,
        `"recall@20"`, `"ndcg@10"`, `"ap@100"` or `"accuracy"`.
    candidates, relevant
        How many candidates a query has, and how many are relevant: one number, a column, or a
        mapping from each query to a number or to the candidates themselves.
    noise
        A run with random rankings: a method or column of the table, other data, or its mean score.
    scorer
        In place of `noise`, your function `scorer(query, ranking)`. It is fed random rankings.
    signal_to_noise
        The ratio of the real score to the noise run's that passes. The default is 5.
    baseline, candidate, scale, run_noise, interval, unmatched, bounds, config, seed
        As in `gate`.
    **options
        The keywords of `read`.
    """
    common, own = gather(given(locals()))
    columns = [*common.get("hypothesis", ()), *common.get("hypotheses", ())]
    read = partial(read_scores, data, reserved=columns, held={})
    first, *others = read_metrics(read, common, own, with_default=False)
    if others:
        raise InputError("An audit takes one metric at a time.\nChoose it with --metric.")
    plots = {kind: partial(draw, f"gate.{kind}") for kind in ("lattice", "power")}
    return Report(summarise_audit(*first), audit_document, plots)
