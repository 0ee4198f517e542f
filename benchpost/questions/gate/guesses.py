"""No guess decides a gate: each rival reading is tried, and must come to the same."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from benchpost.errors import InputError, quote
from benchpost.measuring.pair import Pair, pair_methods
from benchpost.questions.gate.summary import summarise_gate
from benchpost.reading.read import with_direction
from benchpost.reading.readings import Keywords, Reading, as_flags
from benchpost.reading.scores import Scores, direction_of, source_name

Settings = Mapping[str, Any]


def settled_pair(scores: Scores, settings: Settings) -> Pair:
    """Return the pair to gate, having refused it if a plausible rival changes the verdict."""
    if scores._metric.quantity is None and scores.better is None:
        raise InputError(
            f"{source_name(scores)}: the name {quote(scores._metric.name)} does not tell which "
            "way is better, and a gate never guesses.\nPass --better higher or --better lower."
        )
    pair = _pair(scores, settings)
    if not (doubts := [one for one in pair.scores._readings if one.rivals]):
        return pair
    verdict = _verdict(pair, settings)
    for doubt in doubts:
        for rival in doubt.rivals:
            for other in _verdicts(scores, settings, rival):
                if other != verdict and other in doubt.heeded:
                    raise _refusal(scores, doubt, rival, verdict, other)
    # The guesses stay as footnotes, with their flags.
    calm = [replace(one, claim=one.message, rivals=()) for one in pair.scores._readings]
    return replace(pair, scores=replace(pair.scores, _readings=tuple(calm)))


def _pair(scores: Scores, settings: Settings) -> Pair:
    return pair_methods(scores, *map(settings.get, ("baseline", "candidate", "scale")))


def _verdict(pair: Pair, settings: Settings) -> str:
    verdict = summarise_gate([(pair, settings)]).verdict
    return {"no-losses": "pass", "within-noise": "pass", "likely-regression": "regression"}.get(
        verdict, verdict
    )


def _verdicts(scores: Scores, settings: Settings, rival: Keywords) -> Iterator[str]:
    """Yield the rival's verdicts. One that cannot be read or gated is no rival."""
    given = {**settings, **rival}
    with suppress(InputError):
        reread = None if rival.keys() & {"better", "scale"} else scores._reread
        other = reread(rival) if reread else scores
        # Another column has a direction of its own, or else either.
        better = other.better if "score" in rival else rival.get("better", direction_of(scores))
        for way in [better] if better else ["higher", "lower"]:
            yield _verdict(_pair(with_direction(other, way), given), given)


def _refusal(
    scores: Scores, doubt: Reading, rival: Keywords, verdict: str, other: str
) -> InputError:
    return InputError(
        f"{source_name(scores)}: the verdict rests on a guess, and a gate never guesses. "
        f"{doubt.claim} That gives {quote(verdict)}, but another reading gives {quote(other)}.\n"
        f"Pass {as_flags(doubt.confirm)} to confirm it, or {as_flags(rival)} for the other."
    )
