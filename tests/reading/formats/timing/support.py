"""The timing tools' sample files, and short ways to look at what was read."""

import json
from pathlib import Path

import benchpost as bp

FILES = Path(__file__).parent / "files"


def load(name):
    return json.loads((FILES / name).read_text(encoding="utf-8"))


def levels(scores, role):
    return list(scores.frame[role].unique())


def values(scores, workload=None, column="score"):
    frame = scores.frame
    return list(frame[column] if workload is None else frame[column][frame["workload"] == workload])


def caveats(scores):
    return {one.code: one.message for one in scores._caveats}


def machine(path):
    (label,) = levels(bp.read(path), "hardware")
    return label
