"""No guess decides a gate: each rival reading is tried, and must come to the same."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.caveats import NOTE, QUALIFIES, Caveat
from benchpost.measuring.history import History
from benchpost.measuring.odd_values import without_marks
from benchpost.measuring.pair import Pair, choose_methods, name_files, pair_methods
from benchpost.questions.gate.removed import without_removed
from benchpost.questions.gate.result import Gate
from benchpost.questions.gate.summary import summarise_gate
from benchpost.reading.read import with_direction
from benchpost.reading.readings import Keywords, Reading
from benchpost.reading.scores import Scores, direction_of, source_name

Settings = Mapping[str, Any]
_ALIKE = {"no-losses": "pass", "within-noise": "pass", "likely-regression": "regression"}


def settled_pair(scores: Scores, settings: Settings) -> Pair:
    """Return the pair to gate. A guess blocks it only if a plausible rival changes the verdict."""
    if scores._metric.quantity is None and scores.better is None:
        raise InputError(
            f"{source_name(scores)}: the name {quote(scores._metric.name)} does not tell which "
            "way is better, and a gate never guesses.\nPass --better higher or --better lower."
        )
    pair = _pair(scores, settings)
    if not (doubts := [one for one in pair.scores._readings if one.rivals]):
        return pair
    own = summarise_gate([(pair, settings)])
    tried = {doubt.subject + doubt.claim: _tried(doubt, own, scores, settings) for doubt in doubts}
    readings = [tried.get(one.subject + one.claim, [one])[0] for one in pair.scores._readings]
    stale = {doubt.message for doubt in doubts}
    caveats = [caveat for _, caveat in tried.values()]
    caveats += [one for one in pair.caveats if one.message not in stale]
    return replace(pair, scores=replace(pair.scores, _readings=(*readings,)), caveats=(*caveats,))


def check_order(history: History, *orders: tuple[Scores, Settings]) -> None:
    """Refuse if the verdict depends on which way round a history of unknown order is taken."""
    verdicts = [summarise_gate([(_pair(*one), one[1])]).verdict for one in orders]
    listed, other = (_ALIKE.get(one, one) for one in verdicts)
    if listed != other and "order-assumed" not in orders[0][0]._allowed:
        raise InputError(
            f"{source_name(history.scores)}: the builds have neither numbers nor dates that order "
            f"them. Oldest first gives {quote(listed)}, and newest first gives {quote(other)}.\n"
            "Add a column `date`, or number the builds. If the oldest is listed first, pass "
            "--allow order-assumed."
        )


def _tried(doubt: Reading, own: Gate, scores: Scores, settings: Settings) -> tuple[Reading, Caveat]:
    """Return the guess and its caveat, as they stand once its rivals are tried."""
    verdict, doubt = _ALIKE.get(own.verdict, own.verdict), replace(doubt, advice=())
    caveat = doubt.calmed.caveat
    for rival in doubt.rivals:
        if "missing" in rival and "unmatched" not in settings:
            rival = {**rival, "unmatched": "drop"}
        for found in _gates(scores, settings, rival):
            if (other := _ALIKE.get(found.verdict, found.verdict)) == verdict:
                continue
            if other not in doubt.heeded:
                continue
            claim = (
                f"{doubt.claim} That gives {quote(verdict)}, but another reading gives "
                f"{quote(other)}."
            )
            contradicted = replace(doubt, claim=claim, rivals=(rival,))
            reverses = own.passed and not found.passed
            if not doubt.guards or ((reverses or verdict == "pass") and _looks_worse(found)):
                return contradicted, contradicted.caveat
            if reverses and caveat.code not in scores._allowed:
                caveat = Caveat.advising("guess-unsettled", claim, contradicted.remedy)
            elif caveat.severity == NOTE:
                caveat = contradicted.caveat.at_most(QUALIFIES)
    return doubt.calmed, caveat


def _looks_worse(found: Gate) -> bool:
    """Tell a rival that points to a regression from one that is only too noisy to pass."""
    return not found.needed or found.needed.outcome == "regression"


def _pair(scores: Scores, settings: Settings) -> Pair:
    baseline, candidate, scale = map(settings.get, ("baseline", "candidate", "scale"))
    worst = settings.get("unmatched") == "worst"
    if removed := settings.get("removed"):
        scores = name_files(scores, baseline, candidate)
        scores = without_removed(scores, choose_methods(scores, baseline, candidate)[0][1], removed)
    return pair_methods(scores, baseline, candidate, scale, gated=True, crash_counts=worst)


def _gates(scores: Scores, settings: Settings, rival: Keywords) -> Iterator[Gate]:
    """Yield the rival's gates. One that cannot be read or gated is no rival."""
    given, other = {**settings, **rival}, scores
    with suppress(InputError):
        if "missing" in rival:
            other = without_marks(scores, rival)
        elif scores._reread and not rival.keys() & {"better", "scale", "baseline"}:
            other = scores._reread(rival)
        # Another column has a direction of its own, or else either.
        better = other.better if "score" in rival else rival.get("better", direction_of(scores))
        for way in [better] if better else ["higher", "lower"]:
            yield summarise_gate([(_pair(with_direction(other, way), given), given)])
