"""Which way is better. A name tells that only if every word of it is understood."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from benchpost.basics.arrays import Floats
from benchpost.basics.wording import listing, quote
from benchpost.reading.readings import Reading
from benchpost.reading.words.metric import (
    USUAL_DIRECTION,
    Metric,
    is_loss_word,
    is_metric_word,
    stated_direction,
    without_direction,
    words_of,
)

_OPPOSITE = {"higher": "lower", "lower": "higher"}
# Words that leave a direction as it is. One that is missing here costs a flag, never a verdict.
_NEUTRAL = frozenset(
    """score value result at in of on to the for per total overall cumulative final best
    mean avg average median geomean min max minimum maximum peak tail percentile pct percent rate
    top num number count cut log squared square absolute abs root relative rel norm normalized
    normalised macro micro weighted balanced roc pr exact match cross entropy word character
    train training val valid validation test eval evaluation dev task model episode episodic
    wall clock real user sys system cpu gpu process exec execution run taken took spent used usage
    measured observed inference compile compilation build load startup response end e2e first
    query request step epoch batch iter iteration op call forward backward fit predict prediction
    prefill decode encode generation search sort solve parse render read write kernel processing
    compress decompress compression decompression ttft tpot itl heap gc alloc allocated size
    binary text code file output compressed
    resident retired
    translation edit equal calibration diarization bits byte
    solver compute cache bundle vram kbps mbps gbps classification""".split()
)
# What a rate may count. More of anything else, such as retries, need not be better.
_WORK = frozenset(
    """op ops operations it its iter iters iterations item items elements elems row rows records
    sample samples examples token tokens tok toks image images img imgs frame frames query queries
    req reqs request requests call calls transactions tx txn msg msgs messages events packets steps
    batches words lines docs documents jobs tasks reads writes inserts updates bit bits
    flop""".split()
)
# A noun before one of these says whose it is, as in `api_latency`, and cannot turn it round.
_HEADS = frozenset(
    """latency runtime duration throughput bandwidth accuracy acc f1 auc ndcg mrr loss perplexity
    ms us µs ns""".split()
)
# These can: operators, participles such as `saved`, and words for what is left over.
_TURNING = re.compile(
    r"neg.*|inv.*|anti.*|non?|not|minus|complement.*|opposite|.{3,}ed|delta|diff.*|gap|drop|lost"
    r"|idle|free|spare|slack|headroom|margin|budget|remaining|available|left|up(time)?|survival"
)
_COSTS = {"cycle", "clock", "watt", "joule", "dollar", "cost"}
_ARITHMETIC = re.compile(r"^\W*(1\s*/|(1|100|1\.0)?\s*[-−]\s*\w)|\^\W*[-−]|⁻")


def read_direction(
    metric: Metric, values: Floats, told: str | None, stated: str | None, unit_told: bool
) -> Reading:
    """The user has `told` it, or the file has `stated` it, or else the name decides."""
    if told:
        return Reading("direction", told, "told")
    named = _by_name(replace(metric, name=without_direction(metric.name)), values, unit_told)
    if not (stated := stated or stated_direction(metric.name)):
        return named
    # Tools that default to "higher" say so of their error rates too.
    if named.value != stated and not named.rivals and metric.quantity in ("loss", "quality"):
        why = f"the name {quote(metric.name)} says so, though the file says {stated}"
        return _guess(named.value, why)
    return Reading("direction", stated, "told")


def _by_name(metric: Metric, values: Floats, unit_told: bool) -> Reading:
    """A unit that the user gave speaks for itself."""
    name, usual = quote(metric.name), USUAL_DIRECTION.get(metric.quantity or "")
    if usual is None:
        return _guess("higher", f"the name {name} does not tell")
    words = words_of(metric.name)
    if np.fmax.reduce(values, initial=-np.inf) <= 0 > np.fmin.reduce(values, initial=0):
        if words[:1] in (["neg"], ["negative"]) and not _unknown(words[1:], metric):
            return Reading("direction", _OPPOSITE[usual], "certain")
        if "reward" not in words:
            return _guess(_OPPOSITE[usual], f"no {name} is above 0, as if they were negated")
    if metric.quantity != "rate" and _ARITHMETIC.search(metric.name):
        return _guess(_OPPOSITE[usual], f"{name} looks like the inverse of a known metric")
    if unit_told and not any(map(is_metric_word, words)):
        return Reading("direction", usual, "told")
    if unknown := _unknown(words, metric):
        return _guess(
            usual, f"it usually is, though {listing(map(quote, unknown))} may reverse that"
        )
    return Reading("direction", usual, "certain")


def _unknown(words: list[str], metric: Metric) -> list[str]:
    """Return the words that may reverse the direction."""
    # More time to a failure is better, and so is more of anything for the same cost.
    if ends := [
        b for a, b in pairwise(words) if a in ("to", "per") and (is_loss_word(b) or b in _COSTS)
    ]:
        return ends
    if metric.quantity == "rate":
        words = words + words_of(metric.unit or "")
        if wasted := [word for word in words if word.startswith(("alloc", "gc"))]:
            return wasted
    elif "per" in words:
        words = words[: words.index("per")]
    head = max((at for at, word in enumerate(words) if word in _HEADS), default=0)
    owners = set() if "per" in words else {w for w in words[:head] if not _TURNING.fullmatch(w)}
    known = _NEUTRAL | _WORK | owners | ({"rank"} if "reciprocal" in words else set())
    stems = {word: re.sub(r"^p\d+$|\d+(th)?$", "", word) for word in words if word not in known}
    return [
        word
        for word, stem in stems.items()
        if stem[1:] and stem not in known and not is_metric_word(word) and not is_metric_word(stem)
    ]


def _guess(better: str, why: str) -> Reading:
    claim = f"Assumed that {better} is better, because {why}."
    confirm, rival = {"better": better}, {"better": _OPPOSITE[better]}
    return Reading("direction", better, "guessed", claim, confirm=confirm, rivals=(rival,))
