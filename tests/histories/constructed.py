"""Constructed builds and histories, in the layouts of tables and tools."""

import hashlib
import json

import numpy as np
import pandas as pd

import benchpost as bp
from benchpost.api.histories import _past
from benchpost.api.options import read_scores
from benchpost.measuring.series import gated_commit, line_up


def sha(number):
    return hashlib.sha1(str(number).encode()).hexdigest()


def table(header, *rows):
    return pd.DataFrame(rows, columns=header.split())


def past(score="ms", builds=3, **columns):
    """Build n takes 10 + n on `a`, and twice that on `b`."""
    rows = [(n, w, k * (10.0 + n)) for n in range(builds) for k, w in ((1, "a"), (2, "b"))]
    return table(f"build workload {score}", *rows).assign(**columns)


def build(score="ms", **columns):
    return table(f"workload {score}", ("a", 50.5), ("b", 70.5)).assign(**columns)


def lined(data, history, **options):
    """Line a history up as the gate does. Options are as they are once checked."""
    settings = {"history": history, **options}
    scores = read_scores(data, settings)
    sides = options.get("baseline"), options.get("candidate")
    return line_up(_past(scores, settings), scores, gated_commit(scores, *sides), *sides)


def levels(found):
    return np.exp(found.history.values[-1])


def gate(data, history, **options):
    return bp.gate(data, history=history, margin="5%", **options)


def asv(write, number, results, machine="box", env="py3.12", version="v1", folder="results"):
    document = {
        "commit_hash": sha(number),
        "date": 86_400_000 * number,
        "env_name": env,
        "params": {"machine": machine},
        "result_columns": ["result", "params", "version"],
        "results": {name: [[value], [], version] for name, value in results.items()},
        "version": 2,
    }
    write('{"version": 2}', f"{folder}/benchmarks.json")
    return write(json.dumps(document), f"{folder}/{machine}/{sha(number)[:8]}-{env}.json")


def benches(rows):
    return [dict(zip(("name", "value", "unit", "extra"), row, strict=False)) for row in rows]


def data_js(write, tool, **suites):
    """Each suite is a list of builds, and each build a list of (name, value, unit)."""
    entries = {
        suite: [
            {"commit": {"id": sha(n)}, "date": 1000 * n, "tool": tool, "benches": benches(rows)}
            for n, rows in enumerate(builds)
        ]
        for suite, builds in suites.items()
    }
    return write("window.BENCHMARK_DATA = " + json.dumps({"entries": entries}), "data.js")


def jmh(write, *runs):
    """Each run is a mode, a batch size and a batch's iterations in ms."""
    entries = [
        {
            "benchmark": "x.insert",
            "mode": mode,
            "threads": 1,
            "forks": 1,
            "measurementBatchSize": size,
            "primaryMetric": {"score": np.mean(ms), "scoreUnit": "ms/op", "rawData": [ms]},
        }
        for mode, size, ms in runs
    ]
    return write(json.dumps(entries), "jmh.json")


def pytest_file(write, name, seconds, commit, dirty=False, python="3.12.1", day=1):
    document = {
        "machine_info": {"python_implementation": "CPython", "python_version": python},
        "commit_info": {"id": commit, "dirty": dirty},
        "benchmarks": [{"fullname": "t", "stats": {"mean": seconds, "stddev": 0.1, "rounds": 9}}],
        "datetime": f"2024-01-{day:02}T00:00:00",
    }
    return write(json.dumps(document), name)
