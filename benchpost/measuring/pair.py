"""Choose the two methods to compare, the direction and the gap's scale."""

from dataclasses import dataclass, replace

import numpy as np

from benchpost.basics.amounts import Amount
from benchpost.basics.arrays import Floats, Ints, Mask
from benchpost.basics.errors import InputError, check_choice
from benchpost.basics.wording import count_of, listing, quote
from benchpost.caveats import NOTE, Caveat
from benchpost.measuring.failures import more_failures, uneven_failures
from benchpost.measuring.odd_values import check_mark, mixed_units, with_odd_value
from benchpost.measuring.stated import contrary_summaries
from benchpost.measuring.unlike import unlike_workloads
from benchpost.reading.readings import Reading, guessed_baseline
from benchpost.reading.roles.artefacts import TOO_SHORT
from benchpost.reading.scores import (
    Scores,
    caveats_of,
    direction_of,
    place,
    places,
    select,
    source_name,
    with_reading,
    without_reading,
)
from benchpost.reading.words.metric import Metric, words_of
from benchpost.reading.words.sides import hinted_order, named_order


@dataclass(frozen=True, eq=False)
class Pair:
    """The measured rows of a baseline and a candidate.

    `side` is 0 on the baseline's rows and 1 on the candidate's; None if the table holds ready
    gaps. `values` and `se` are on the gap's scale, so logarithms for a log-ratio. `failed` holds
    the rows without a score.
    """

    scores: Scores
    failed: Scores
    baseline: str
    candidate: str
    metric: Metric
    better: str
    gap_scale: str
    side: Ints | None
    values: Floats
    se: Floats | None
    caveats: tuple[Caveat, ...]

    @property
    def names(self) -> tuple[str, str]:
        return self.baseline, self.candidate

    def codes(self, role: str) -> Ints:
        return self.scores.frame[role].cat.codes.to_numpy()

    def check_amount(self, amount: Amount) -> None:
        if amount.relative and self.metric.normalised in ("range", "table"):
            raise InputError(
                f"{amount} is a share of the baseline, but these scores are {self.metric.unit}.\n"
                f"For that share of each workload's span, write {amount.size:g}. For a share of "
                "the baseline, pass --normalise baseline."
            )


def pair_methods(
    scores: Scores,
    baseline: str | None = None,
    candidate: str | None = None,
    gap_scale: str | None = None,
    *,
    gated: bool = False,
    crash_counts: bool = False,
) -> Pair:
    """A `gated` pair has its doubts weighed against the margin later, by the gate.

    If a `crash_counts` as a result, the candidate need not have any score.
    """
    caveats: list[Caveat] = []
    ready, read = "gap" in scores.frame, len(scores.methods)
    if ready:
        names = _name_ready_gaps(scores, baseline, candidate)
    else:
        scores = name_files(scores, baseline, candidate)
        names, order = choose_methods(scores, baseline, candidate)
        scores = with_reading(scores, order)
        caveats += _lookalikes(scores, names)
        scores = select(scores, scores.frame["method"].isin(names).to_numpy())

    failed = failed_rows(scores, caveats)
    scores, failures = select(scores, ~failed), select(scores, failed)
    side = None if ready else (scores.frame["method"] == names[1]).to_numpy().astype(np.int8)
    _check_measured(scores, side, names[: 2 - crash_counts])
    scores = with_odd_value(scores)
    caveats += mixed_units(scores) + more_failures(scores, names[0] if gated else None)
    if not (gated or ready):
        caveats += contrary_summaries(scores, names)
    return _on_gap_scale(scores, failures, names, side, gap_scale, caveats, read)


def all_methods(scores: Scores, gap_scale: str | None = None) -> Pair:
    """Return every method's rows. `side` numbers them in the order of `scores.methods`."""
    caveats: list[Caveat] = []
    failed = failed_rows(scores, caveats)
    scores, failures = select(scores, ~failed), select(scores, failed)
    if "gap" in scores.frame or len(methods := scores.methods) < 2:
        raise InputError(
            f"{source_name(scores)}: this needs the scores of two or more methods.\n"
            "Name their column with --method, or give one file for each."
        )
    if lost := [name for name in failures.methods if name not in methods]:
        caveats.append(
            Caveat("failed-runs", f"Every run of {listing(lost)} failed, so it is not ranked.")
        )
    if "human" in scores.frame:
        raise InputError("People's labels correct the gap of two methods.\nUse compare or gate.")
    check_mark(scores := with_odd_value(without_reading(scores, "baseline")))
    caveats += mixed_units(scores) + more_failures(scores)
    side = scores.frame["method"].cat.set_categories(methods).cat.codes.to_numpy()
    names = methods[0], methods[1]
    return _on_gap_scale(scores, failures, names, side, gap_scale, caveats, len(methods))


def _on_gap_scale(
    scores: Scores,
    failures: Scores,
    names: tuple[str, str],
    side: Ints | None,
    gap_scale: str | None,
    caveats: list[Caveat],
    methods_read: int,
) -> Pair:
    ready = side is None
    values = scores.frame["gap" if ready else "score"].to_numpy()
    se = scores.frame["se"].to_numpy() if "se" in scores.frame else None
    if "human" in scores.frame:
        _check_judged(scores, gap_scale)
        gap_scale = "difference"
    reading = (
        Reading("scale", gap_scale, "told")
        if gap_scale
        else natural_scale(scores._metric, values, ready)
    )
    scores, gap_scale = with_reading(scores, reading), reading.value
    if gap_scale == "log-ratio" and scores._metric.normalised:
        raise InputError(
            "Ratios put workloads on one scale by themselves, and normalised scores are compared "
            "as differences.\nLeave out --normalise or --scale log-ratio."
        )
    unlike = unlike_workloads(scores, methods_read) if gap_scale == "difference" else []
    if unlike and reading.strength == "told":
        unlike = [unlike[0].at_most(NOTE)]
    if gap_scale == "log-ratio" and not ready:
        check_positive(scores, values)
        values, se = np.log(values), None if se is None else se / values
    # Unlike workloads are the sharper form of a doubt about the scale, and stand for it.
    read = [c.at_most(NOTE) if unlike and c.code == "wide-range" else c for c in caveats_of(scores)]
    better, caveats = direction_of(scores), unlike + read + caveats
    return Pair(
        scores, failures, *names, scores._metric, better, gap_scale, side, values, se, (*caveats,)
    )


def _check_judged(scores: Scores, gap_scale: str | None) -> None:
    if "item" not in scores.frame:
        raise InputError(
            f"{source_name(scores)}: --human needs the items that both methods were scored on.\n"
            "Name their column with --item."
        )
    if gap_scale == "log-ratio" or scores._metric.normalised:
        raise InputError(
            "People's scores are compared as plain differences.\nLeave out --scale and --normalise."
        )


def _name_ready_gaps(
    scores: Scores, baseline: str | None, candidate: str | None
) -> tuple[str, str]:
    if len(scores.methods) > 1:
        raise InputError(
            f"{source_name(scores)} holds ready gaps for several methods: "
            f"{listing(map(quote, scores.methods), 20)}.\nChoose one with "
            f"--where {scores.columns.get('method', ('method',))[0]}=NAME."
        )
    words = set(words_of(scores._metric.name))
    if (
        words & {"ratio", "speedup", "slowdown"}
        and not words & {"log", "ln"}
        and scores.frame["gap"].min() > 0
    ):
        raise InputError(
            f"{source_name(scores)}: {quote(scores._metric.name)} looks like ratios, but a gap of "
            "0 must mean no change.\nGive their natural logarithms, with --scale log-ratio."
        )
    return baseline or "baseline", candidate or (*scores.methods, "candidate")[0]


def name_files(scores: Scores, baseline: str | None, candidate: str | None) -> Scores:
    """Let `baseline` and `candidate` rename two files that have no method column."""
    methods = scores.methods
    if "method" in scores.columns or len(methods) != 2 or {baseline, candidate} & set(methods):
        return scores
    names = {methods[0]: baseline or methods[0], methods[1]: candidate or methods[1]}
    if baseline is not None and baseline == candidate:
        return scores
    renamed = scores.frame["method"].cat.rename_categories(names)
    return replace(scores, frame=scores.frame.assign(method=renamed))


def choose_methods(
    scores: Scores, baseline: str | None, candidate: str | None
) -> tuple[tuple[str, str], Reading]:
    """Return the baseline and the candidate, and how sure their order is."""
    methods, source = scores.methods, source_name(scores)
    if not methods:
        raise InputError(
            f"{source}: no method column. Its columns are "
            f"{listing(map(quote, [*sum(scores.columns.values(), ()), *scores._others]), 20)}.\n"
            "Choose one with --method, give one file for each method, or name ready gaps with "
            "--gap."
        )
    given = [None if name is None else str(name) for name in (baseline, candidate)]
    for name in filter(None, given):
        check_choice("method", name, methods, source)
    if len(methods) == 1 or (given[0] and given[0] == given[1]):
        raise InputError(
            f"{source}: a comparison needs two methods, but has only "
            f"{quote(given[0] or methods[0])}.\n"
            "Add the other method's rows, or choose it with --baseline or --candidate."
        )
    if len(methods) > 2 and not all(given):
        raise InputError(
            f"{source} has {len(methods)} methods: {listing(map(quote, methods), 30)}.\n"
            "Choose two with --baseline and --candidate."
        )
    rest = [name for name in methods if name not in given]
    names = given[0] or rest[0], given[1] or rest[-1]
    if any(given):
        return names, Reading("baseline", names[0], "told")
    if "method" in scores.columns and (votes := named_order(*names)):
        names = names if votes > 0 else names[::-1]
        return names, Reading("baseline", names[0], "certain")
    if ordered := [one for one in scores._readings if one.subject == "baseline"]:
        return names, ordered[0]
    if "method" not in scores.columns or (hint := hinted_order(*names)) > 0:
        return names, Reading("baseline", names[0], "certain")
    if hint:
        older = guessed_baseline(*names[::-1], "the names suggest so")
        return names[::-1], replace(older, guards=True)
    return names, guessed_baseline(*names)


def _lookalikes(scores: Scores, names: tuple[str, str]) -> list[Caveat]:
    spellings = [name.casefold().replace(" ", "") for name in names]
    alike = [
        m for m in scores.methods if m not in names and m.casefold().replace(" ", "") in spellings
    ]
    if not alike:
        return []
    rows = scores.frame["method"].isin(alike).to_numpy()
    message = (
        f"Left out the rows of {listing(map(quote, alike))} ({places(scores, rows)}), spelt almost "
        "like a compared method. If they are the same method, spell them alike."
    )
    return [Caveat("similar-methods", message)]


def failed_rows(scores: Scores, caveats: list[Caveat]) -> Mask:
    ready = "gap" in scores.frame
    values = scores.frame["gap" if ready else "score"].to_numpy()
    blank = np.isnan(values)
    skipped = (values == 0) & (scores._metric.quantity == "time" and not ready)
    for rows, code, what in (
        (blank, "failed-runs", "without a score"),
        (skipped, "skipped-runs", "with time 0, which marks a skipped run"),
    ):
        if rows.any():
            counts = (
                {}
                if ready or "method" not in scores.frame
                else scores.frame["method"][rows].value_counts(sort=False)
            )
            by_method = listing(f"{count:,} of {name}" for name, count in counts.items() if count)
            message = (
                f"Left out {count_of(int(rows.sum()), 'row')} {what} "
                f"({'; '.join(filter(None, [by_method, places(scores, rows)]))})."
            )
            caveats.append(Caveat(code, message, NOTE))
    caveats += uneven_failures(scores.frame, blank | skipped)
    return blank | skipped


def _check_measured(scores: Scores, side: Ints | None, names: tuple[str, ...]) -> None:
    for at, name in enumerate(names):
        if not (len(scores) if side is None else (side == at).any()):
            short = [one.message for one in scores._caveats if one.code == TOO_SHORT]
            whose = "gap" if side is None else f"score of {quote(name)}"
            raise InputError(
                f"{source_name(scores)}: every {whose} is blank or a failed run, so there is "
                f"nothing to compare.\n{(short or ['Check that the benchmark ran.'])[0]}"
            )


def natural_scale(metric: Metric, values: Floats, ready: bool) -> Reading:
    if metric.normalised:
        return Reading("scale", "difference", "certain")
    # A size may really be 0, and negated times have no logarithm.
    positive = values.min() > 0 or (metric.quantity != "size" and values.max() > 0)
    if not ready and metric.is_multiplicative and positive:
        return Reading("scale", "log-ratio", "certain")
    if ready or metric.quantity or not values.max() > max(100 * values.min(), 1) > 0 < values.min():
        return Reading("scale", "difference", "certain")
    claim = (
        "Compared differences, in which the largest scores dominate: they span more than a factor "
        "of 100, as times and rates do."
    )
    confirm, rival = {"scale": "difference"}, {"scale": "log-ratio"}
    return Reading("scale", "difference", "guessed", claim, "wide-range", confirm, (rival,))


def check_positive(scores: Scores, values: Floats) -> None:
    if values.min() <= 0:
        row = int(np.argmax(values <= 0))
        raise InputError(
            f"{place(scores, row)}: score {values[row]:g} has no logarithm, and a log-ratio "
            f"needs one.\nIf it marks a skipped run, pass --missing {values[row]:g}. If it is a "
            "real score, pass --scale difference."
        )
