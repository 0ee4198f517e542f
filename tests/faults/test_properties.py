"""What holds for every table, in every format and under any flags. All are constructed."""

import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import benchpost as bp
from tests.support import command

WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "json": lambda frame, path: frame.to_json(path, orient="records"),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
}
# A refusal holds the merge as an inconclusive result does.
HARM = {0: 0, 3: 1, 2: 1, 1: 1}
formats = st.sampled_from(sorted(WRITERS))
FLAGS = ["--sequential", "--per workload", "--run-noise 3%", "--interval 0.8", "--baseline old"]
FLAGS += ["--unmatched worst", "--scale log-ratio"]
flags = st.lists(st.sampled_from(FLAGS), unique=True, max_size=3).map(" ".join)


@st.composite
def timings(draw):
    """Return times or rates of old and new, with no true gap, and the power that makes a time."""
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    shape = 2, draw(st.sampled_from([1, 2, 6, 40])), draw(st.sampled_from([1, 2, 3, 12]))
    side, workload, run = np.indices(shape).reshape(3, -1)
    score, power = draw(st.sampled_from([("ms", 1), ("latency", 1), ("throughput", -1)]))
    noise = draw(st.sampled_from([0.002, 0.02, 0.1]))
    values = rng.lognormal(4, 1, shape[1])[workload] * rng.lognormal(0, noise, len(run))
    frame = pd.DataFrame({"method": np.array(["old", "new"])[side], score: values.round(4)})
    frame[draw(st.sampled_from(["workload", "benchmark", "kernel"]))] = [f"w{n}" for n in workload]
    if role := draw(st.sampled_from([None, "run", "iteration", "process", "query"])):
        frame[role] = run
    return (frame[::-1] if draw(st.booleans()) else frame).reset_index(drop=True), power


@st.composite
def graded(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    side, item = np.indices((2, draw(st.sampled_from([3, 20, 150])))).reshape(2, -1)
    values = np.tile(rng.random(len(item) // 2), 2) + rng.normal(0, 0.05, len(item))
    values = values.clip(0, 1).round(draw(st.sampled_from([0, 3])))
    frame = pd.DataFrame({"method": np.array(["old", "new"])[side], "accuracy": values})
    frame["workload"] = [f"w{n}" for n in item % draw(st.sampled_from([1, 3]))]
    return frame.assign(item=item), -1


def exit_code(frame, ending, split, flags):
    parts = {"t": frame}
    if split:
        parts = {m: frame[frame["method"] == m].drop(columns="method") for m in ("old", "new")}
    for name, part in parts.items():
        WRITERS[ending](part, f"{name}.{ending}")
    found = command(f"gate {' '.join(f'{name}.{ending}' for name in parts)} {flags}")
    assert found.code in HARM, found.err
    return found.code


def changed(frame, factor, workload=None):
    """Multiply the candidate's scores, on one workload or on all."""
    rows = frame["method"].eq("new") & (frame.iloc[:, 2].eq(workload) | (workload is None))
    return frame.assign(**{frame.columns[1]: frame.iloc[:, 1] * np.where(rows, factor, 1)})


@settings(max_examples=80)
@given(timings() | graded(), formats, st.booleans(), flags, st.data())
def test_a_worse_candidate_never_gets_a_better_verdict(table, ending, split, flags, data):
    (frame, power), flags = table, f"--margin 10% {flags}"
    start, more = (data.draw(st.sampled_from(one)) for one in ([1, 1.08, 1.3], [1.02, 1.5, 20]))
    frame = changed(frame, start**power)
    before = exit_code(frame, ending, split, flags)
    after = exit_code(changed(frame, more**power), ending, split, flags)
    assert HARM[after] >= HARM[before]
    assert (before, after) != (1, 3)


@settings(max_examples=80)
@given(timings() | graded(), formats, st.booleans(), flags, st.data())
def test_failed_runs_never_get_a_better_verdict(table, ending, split, flags, data):
    (frame, power), flags = table, f"--margin 10% {flags}"
    frame = changed(frame, data.draw(st.sampled_from([1, 1.3, 3])) ** power, "w0")
    before, score = exit_code(frame, ending, split, flags), frame.columns[1]
    # The runs that fail are those that told against the candidate.
    rows = frame["method"].eq("new") & (frame.iloc[:, 2].eq("w0") | data.draw(st.booleans()))
    ways = [frame.assign(**{score: frame[score].mask(rows)}), frame[~rows]]
    if score != "accuracy":
        quick = frame[score].mask(rows, frame[score] / 10**power)
        ways += [frame.assign(**{score: quick}, status=np.where(rows, "error", "ok"))]
        ways += [frame.assign(**{score: quick}, success=~rows)]
    after = exit_code(ways[data.draw(st.integers(0, len(ways) - 1))], ending, split, flags)
    assert HARM[after] >= HARM[before]


@settings(max_examples=120)
@given(timings(), formats, st.booleans(), flags, st.booleans(), st.sampled_from([1, 0.5]))
def test_a_workload_three_times_slower_never_exits_0(table, ending, split, flags, lenient, rest):
    frame, power = table
    frame = changed(changed(frame, rest**power), (3 / rest) ** power, "w0")
    flags = f"--margin 10% {flags}" + " --inconclusive pass" * lenient
    assert exit_code(frame, ending, split, flags) != 0


EXTRAS = {
    "human": lambda n, rng: np.where(
        np.arange(n) % (n // 2) < n / 4, rng.random(n).round(2), np.nan
    ),
    "batch_size": lambda n, rng: np.where(np.arange(n) < n // 2, 8.0, 16.0),
    "success": lambda n, rng: rng.random(n) > 0.2,
    "failed": lambda n, rng: np.where(rng.random(n) > 0.3, rng.integers(0, 9, n), np.nan),
    "note": lambda n, rng: rng.choice(["fine", "slow start"], n),
}


def outcome(ask, data, score):
    """Return a report's data, or that it was refused. Messages name their source, so they go."""
    with contextlib.suppress(bp.InputError):
        found = ask(data, score=score).to_dict()
        found["caveats"] = [(one["code"], one["severity"]) for one in found["caveats"]]
        found["readings"] = [(one["subject"], one["value"]) for one in found["readings"]]
        return {key: value for key, value in found.items() if key != "source"}
    return "refused"


@pytest.mark.parametrize(
    "ask",
    [
        lambda data, **told: bp.gate(data, margin="10%", **told),
        lambda data, **told: bp.read(data, **told).report(),
        lambda data, **told: bp.Model().design(data, **told),
    ],
    ids=["gate", "show", "design"],
)
@settings(max_examples=50)
@given(timings() | graded(), formats, st.sets(st.sampled_from(sorted(EXTRAS)), max_size=2))
def test_a_file_and_its_data_frame_give_the_same_report(ask, table, ending, extras):
    frame, rng = table[0], np.random.default_rng(0)
    frame = frame.assign(**{name: EXTRAS[name](len(frame), rng) for name in sorted(extras)})
    WRITERS[ending](frame, path := f"t.{ending}")
    assert outcome(ask, path, frame.columns[1]) == outcome(ask, frame, frame.columns[1])
