"""The two checks that a ranking benchmark measures something: leakage and signal-to-noise."""

import os
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from benchpost.basics.arrays import Floats, Ints, group_means
from benchpost.basics.errors import InputError, check_number
from benchpost.basics.wording import listing, quote
from benchpost.caveats import Caveat
from benchpost.questions.audit.floors import Pools
from benchpost.questions.audit.measures import Measure
from benchpost.questions.audit.result import Leakage, SignalToNoise, Validity
from benchpost.questions.audit.run import Run
from benchpost.questions.gate.matching import label_names
from benchpost.reading.read import read
from benchpost.reading.scores import Scores, column_of, source_name
from benchpost.reading.told import Told
from benchpost.reading.words.values import to_numbers

SIGNAL_TO_NOISE = 5.0
_ROUNDS = 20
COLUMNS = ("candidates", "relevant", "noise")


@dataclass(frozen=True)
class _Noise:
    """The mean score of random rankings, over `rounds` runs of every query."""

    mean: float
    rounds: int = 1


def check_validity(
    scores: Scores,
    real: Run,
    top: float,
    measure: Measure | None,
    settings: Mapping[str, Any],
    rng: np.random.Generator,
    caveats: list[Caveat],
) -> Validity | None:
    """`real` is the baseline's run, and `top` the best possible score."""
    given = {name: settings.get(name, name if name in scores._others else None) for name in COLUMNS}
    asked = any(name in settings for name in (*COLUMNS, "scorer"))
    needs = {f"--{name}": given[name] for name in ("candidates", "relevant")}
    lacking = listing(name for name, one in ({"--measure": measure} | needs).items() if one is None)
    if measure is None or lacking:
        if asked:
            raise InputError(
                f"The validity checks need each query's floor.\nPass {lacking}. A measure looks "
                "like rr@10, and a count is a column, or one number for all queries."
            )
        if lacking == "--candidates":
            message = "For the floors, pass --candidates: how many documents a query is ranked on."
            caveats.append(Caveat("floors-unknown", message))
        return None
    pools = _pools(measure, real, given["candidates"], given["relevant"])
    if measure.kind == "ndcg" and "grades" in scores._others:
        caveats += _graded_caveats(real)
    floor, mean = top * float(pools.floors.mean()), float(real.values.mean())
    floors = str(measure), floor, mean, [top * pools.floors.min(), top * pools.floors.max()]
    if "scorer" in settings:
        noise = _feed(settings["scorer"], real, given["candidates"], pools.candidates, rng)
    elif given["noise"] is not None:
        noise = _logged(scores, real, given["noise"], settings)
    else:
        return Validity(*floors)

    lower, upper = top * pools.null_range(noise.rounds, rng)
    # Logged scores are rounded, and the null may sit exactly on an attainable value.
    leaks = noise.mean > upper * (1 + 1e-3)
    least = settings.get("signal_to_noise", SIGNAL_TO_NOISE)
    # A noise run of 0 is luck, not infinite signal.
    ratio = mean / (noise.mean or floor)
    if noise.mean < lower * (1 - 1e-3):
        message = (
            "The noise run scores below what chance allows, which flatters signal-to-noise. Check "
            "that it ran, and that --candidates counts the units that the scorer ranks."
        )
        caveats.append(Caveat("noise-below-floor", message))
    leakage = Leakage(noise.mean / floor, lower / floor, upper / floor, not leaks)
    return Validity(*floors, noise.mean, leakage, SignalToNoise(ratio, least, ratio >= least))


def _pools(measure: Measure, real: Run, candidates: Any, relevant: Any) -> Pools:
    pools = Pools(
        measure, _counts("candidates", candidates, real), _counts("relevant", relevant, real)
    )
    if (bad := (pools.relevant > pools.candidates) | (pools.candidates < 1)).any():
        raise InputError(
            f"{_names(real, bad)}: a query needs at least one candidate, and no more relevant "
            "ones than candidates.\nCorrect --candidates or --relevant."
        )
    if not pools.relevant.any():
        raise InputError("No query has a relevant candidate.\nCorrect --relevant.")
    return pools


def _graded_caveats(real: Run) -> list[Caveat]:
    """`grades` counts the grades among a query's relevant documents. It is blank if unknown."""
    grades = to_numbers(real.scores._others["grades"]).values
    why = "These judgements are graded, so" if (grades > 1).any() else "If they are graded,"
    message = f"The nDCG floor ignores grades of relevance. {why} it may be high, and hide a leak."
    return [] if (grades <= 1).all() else [Caveat("floor-approximate", message)]


def _names(real: Run, items: Any) -> str:
    at = np.flatnonzero(items)
    return listing(label_names(real.labels.iloc[at[:5]]), 5, len(at))


def _as_number(given: Any) -> float | None:
    try:
        return float(given) if isinstance(given, str | Real) else None
    except (ValueError, OverflowError):
        return None


def _counts(name: str, given: Any, real: Run) -> Ints:
    """Return a count for each query, from one for all, a column, or a mapping from queries."""
    if (number := _as_number(given)) is not None:
        values: Floats = np.full(len(real.values), number)
    elif isinstance(given, str):
        values = to_numbers(column_of(real.scores, given)).values[real.row]
    else:
        entries = _per_query(name, given, real)
        values = np.array(
            [len(e) if isinstance(e, Collection) else _as_number(e) for e in entries], float
        )
    if (bad := ~((values >= 0) & (values < 1e15) & (values == np.round(values)))).any():
        raise InputError(
            f"{source_name(real.scores)}: {name} is not a whole number for {_names(real, bad)}.\n"
            "Give every query a count."
        )
    return values.astype(np.int64)


def _per_query(name: str, given: Any, real: Run) -> list[Any]:
    if not isinstance(given, Mapping):
        return [given] * len(real.values)
    by_name = {str(query): entry for query, entry in given.items()}
    if (absent := ~real.labels.iloc[:, -1].isin(by_name).to_numpy()).any():
        raise InputError(f"{name} has no entry for {_names(real, absent)}.\nGive every query one.")
    return [by_name[query] for query in real.labels.iloc[:, -1]]


def _feed(
    scorer: Callable[[str, list[Any]], float],
    real: Run,
    candidates: Any,
    counts: Ints,
    rng: np.random.Generator,
) -> _Noise:
    """Score random rankings of each query's candidates, or of their positions."""
    total = 0.0
    pools = _per_query("candidates", candidates, real)
    for query, pool, count in zip(real.labels.iloc[:, -1], pools, counts, strict=True):
        named = isinstance(pool, Collection) and not isinstance(pool, str)
        # A set's own order changes from process to process.
        names = sorted(pool, key=str) if named else range(count)
        for _ in range(_ROUNDS):
            score = scorer(query, [names[at] for at in rng.permutation(count)])
            total += check_number(f"The scorer's result for {quote(query)}", _as_number(score))
    return _Noise(total / _ROUNDS / len(counts), _ROUNDS)


def _logged(scores: Scores, real: Run, given: Any, settings: Mapping[str, Any]) -> _Noise:
    """Return a noise run from a method of the table, its mean, a column, or other data."""
    if isinstance(given, str) and given in scores.methods:
        run = Run.of(scores, given)
    elif (number := _as_number(given)) is not None:
        return _Noise(check_number("The noise run's mean", number, -1e-300))
    elif isinstance(given, str) and (given in scores._others or not os.path.exists(given)):
        values = to_numbers(column_of(real.scores, given)).values
        means = group_means(real.item, values, len(real.values))
        if (blank := ~np.isfinite(means)).any():
            raise InputError(f"{given} is not a number for {_names(real, blank)}.\nFill it in.")
        return _Noise(float(means.mean()))
    else:
        run = Run.of(_read_alike(given, settings), None)
    by_name = dict(zip(label_names(run.labels), run.values, strict=True))
    names = label_names(real.labels)
    if absent := [name for name in names if name not in by_name]:
        raise InputError(
            f"The noise run has no score for {listing(absent)}.\nRun it on the real run's queries."
        )
    return _Noise(
        float(np.mean([by_name[name] for name in names])), int(np.bincount(run.item).min())
    )


def _read_alike(data: Any, settings: Mapping[str, Any]) -> Scores:
    """Score a tool's file as the real run was. A plain table of scores needs no options."""
    with suppress(InputError):
        if "metric" not in (plain := read(data, Told({}))).columns:
            return plain
    return read(data, Told({key: settings[key] for key in settings.keys() & {"qrels", "metric"}}))
