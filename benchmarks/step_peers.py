"""Run a peer's step detection at its defaults, in a Python that need not have benchpost.

Reads `[{workload: values}]` as JSON, and writes the peer's version and each history's
`[workload, first build at the new level, new ÷ old]`. Writes `null` if the peer is absent.
"""

import json
import sys
from importlib import metadata
from itertools import pairwise


def otava(history: dict[str, list[float]]) -> list[tuple[str, int, float]]:
    from otava.series import Metric, Series

    builds = list(range(len(next(iter(history.values())))))
    series = Series("study", None, builds, {name: Metric() for name in history}, history, {})
    return [
        (name, int(point.index), point.mean_after() / point.mean_before())
        for name, points in series.analyze().change_points.items()
        for point in points
    ]


def asv(history: dict[str, list[float]]) -> list[tuple[str, int, float]]:
    from asv.step_detect import detect_steps

    return [
        (name, after[0], after[2] / before[2])
        for name, values in history.items()
        for before, after in pairwise(detect_steps(values))
    ]


def main(peer: str) -> dict | None:
    try:
        version = metadata.version(peer)
    except metadata.PackageNotFoundError:
        return None
    detect = {"apache-otava": otava, "asv": asv}[peer]
    return {"version": version, "steps": list(map(detect, json.load(sys.stdin)))}


if __name__ == "__main__":
    print(json.dumps(main(sys.argv[1])))
