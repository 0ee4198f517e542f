"""Gate the share of requests that failed, beside a statistic of those that did not."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchpost.caveats import Caveat
from benchpost.measuring.noise import widening
from benchpost.measuring.pair import Pair, name_files, pair_methods
from benchpost.questions.gate.guesses import settled_pair
from benchpost.questions.gate.margins import Margins
from benchpost.reading.repeats import share_error
from benchpost.reading.roles.requests import FAILURE_SHARE, most_failed
from benchpost.reading.scores import Scores, cell_codes, select

Settings = Mapping[str, Any]
_MARGIN = 0.01


def gated_pairs(
    found: Sequence[tuple[Scores, Settings]], own: Mapping[str, Settings]
) -> list[tuple[Pair, Settings]]:
    """Return each metric's pair, and last that of the failures if the candidate had more."""
    pairs = []
    for scores, settings in found:
        if scores._failed is not None and scores._failed.frame["score"].max() == 1:
            settings = {"unmatched": "worst", **settings}
        pairs.append((settled_pair(replace(scores, _failed=None), settings), settings))
    shares = most_failed(scores for scores, _ in found)
    if shares is None:
        return pairs
    pair, first = pairs[0]
    settings = {key: first[key] for key in ("interval", "sequential", "seed") if key in first}
    settings |= {"margin": _MARGIN, **own.get(FAILURE_SHARE, {})}
    if not shares.methods[1:]:
        caveats = _without_baseline(shares, Margins.parse(settings["margin"], None).default.size)
        return [(replace(pair, caveats=(*pair.caveats, *caveats)), first), *pairs[1:]]
    shares = _risen(name_files(shares, *pair.names), pair)
    if not len(shares):
        return pairs
    return [*pairs, (pair_methods(shares, *pair.names, "difference", gated=True), settings)]


def _risen(shares: Scores, pair: Pair) -> Scores:
    """Keep the cells where the candidate failed more, with one error for all of a method's runs."""
    frame, cell = shares.frame, cell_codes(shares)
    old, new = (
        frame["score"].where(frame["method"] == name).groupby(cell).transform("mean")
        for name in pair.names
    )
    runs = frame.assign(requests=shares._others["requests"].to_numpy(float), burst=frame["se"] ** 2)
    runs = runs.groupby(cell_codes(shares, "method"))
    share, each, burst = (runs[name].transform("mean") for name in ("score", "requests", "burst"))
    count = runs["score"].transform("size")
    # Failures come in bursts, so runs and their stretches may differ by more than their counts say.
    chance = share * (1 - share) / (each - 1).clip(lower=1)
    between = (runs["score"].transform("var") - chance) * (count - 1).clip(lower=1).map(widening)
    excess = np.fmax(between, burst - chance).clip(0)
    error = np.sqrt(count * share_error(share, each * count) ** 2 + excess)
    frame = frame.drop(columns="process").assign(se=error)
    shares = replace(shares, frame=frame, _others=pd.DataFrame(index=frame.index), _reread=None)
    return select(shares, (new > old).to_numpy())


def _without_baseline(shares: Scores, margin: float) -> list[Caveat]:
    most = shares.frame["score"].groupby(cell_codes(shares)).mean().max()
    finding = f"Up to {most:.1%} of the requests failed, and the history holds no such share."
    remedy = "Mend the failures, or give the baseline's file too."
    return [Caveat.advising("more-failures", finding, remedy)] * bool(most > margin)
