"""The fixtures' folder, and short ways to look at what was read."""

import json
from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures"


def means(scores, *by):
    return (
        scores.frame.groupby(by[0] if len(by) == 1 else list(by), observed=True)["score"]
        .mean()
        .to_dict()
    )


def notes(scores):
    """Return the messages of the reader's caveats, by code."""
    found = {}
    for caveat in scores._caveats:
        found[caveat.code] = found.get(caveat.code, "") + caveat.message
    return found


def load(path):
    return json.loads(path.read_text(encoding="utf-8"))
