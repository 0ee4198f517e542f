"""Columns whose names only suggest a role. Every table here is constructed."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import benchpost as bp

CELLS = {"method": [*"aabb"], "workload": [*"uvuv"]}
SPELLINGS = st.sampled_from(
    [
        "_".join,
        "-".join,
        lambda words: " ".join(words).title(),
        lambda words: "_".join(words).upper(),
        lambda words: words[0] + "".join(words[1:]).title(),
    ]
)


def table(**columns):
    return pd.DataFrame(CELLS | columns)


@given(st.sampled_from(["metric name", "metric type", "measure name", "eval metric"]), SPELLINGS)
def test_metrics_are_never_pooled(words, spell):
    data = pd.concat([table(value=[1, 2, 3, 4], **{spell(words.split()): m}) for m in ("p", "q")])
    for command in (bp.read, bp.compare, bp.rank, lambda data: bp.gate(data, margin="5%")):
        with pytest.raises(bp.InputError, match=r'metric=\["p", "q"\]'):
            command(data)
    assert len(bp.read(data, metric="q")) == 4


@given(st.sampled_from(["units", "metric unit", "unit name", "time unit", "y unit"]), SPELLINGS)
def test_units_are_converted_or_refused(words, spell):
    name = spell(words.split())
    scores = bp.read(table(value=[1, 2, 3000, 4000], **{name: ["s", "s", "ms", "ms"]}))
    assert list(scores.frame["score"]) == [1, 2, 3, 4]
    with pytest.raises(bp.InputError, match="cannot compare"):
        bp.read(table(value=[1, 2, 3, 4], **{name: ["MB", "ms"] * 2}))


def test_a_second_column_of_metrics_is_not_averaged_over():
    data = table(value=[1, 2, 3, 4], metric="latency", metric_type=["p50", "p99"] * 2)
    with pytest.raises(bp.InputError, match='where="metric_type=p50"'):
        bp.read(data)


def test_a_speed_in_milliseconds_is_a_time():
    data = table(value=[1, 2, 3, 4], metric_name="speed", metric_unit="ms")
    assert bp.read(data).better == "lower"


@pytest.mark.parametrize("name", ["unit", "time_unit", "latency_unit"])
def test_another_columns_unit_does_not_turn_an_accuracy_round(name):
    data = table(accuracy=[0.1, 0.2, 0.3, 0.4], latency=[1.5, 2, 3, 4], **{name: "ms"})
    assert bp.read(data, metric="accuracy").better == "higher"
    assert bp.read(data, metric="latency").columns["unit"] == (name,)


@pytest.mark.parametrize(
    ("role", "name"),
    [
        *(("hardware", name) for name in ("gpu_name", "deviceName", "hostname", "GPU Type")),
        *(("workload", name) for name in ("kernel_name", "game", "env_id", "Problem Name")),
        *(("method", name) for name in ("kernel_provider", "algorithm_name", "backend")),
    ],
)
def test_a_suggested_role_yields_to_a_named_one(role, name):
    data = table(hardware=[*"xyyx"], score=[1, 2, 3, 4])
    assert bp.read(data.rename(columns={role: name})).columns[role] == (name,)
    assert bp.read(data.assign(**{name: [*"pqrs"]})).columns[role] == (role,)
    assert role not in bp.read(data.rename(columns={role: name}), **{role: []}).columns


@pytest.mark.parametrize(
    "column",
    [
        {"kernel": ["rbf", "rbf", "linear", "linear"]},
        {"kernel": [3, 5, 3, 5]},
        {"gpu_id": [0, 1, 0, 1]},
        {"compute_unit": ["CPU", "ANE"] * 2},
        {"hidden_units": [64, 128] * 2},
        {"eval_metric": "logloss"},
    ],
)
def test_a_setting_keeps_out_of_the_roles(column):
    data = table(accuracy=[0.1, 0.2, 0.3, 0.4], **column).drop(columns="workload")
    scores = bp.read(data, score="accuracy")
    assert not scores.columns.keys() & {"workload", "hardware", "unit"}
    assert scores.better == "higher"


def test_two_files_stay_the_methods_beside_a_backend(write):
    text = "workload,backend,score\nu,cpu,1\nv,cuda,2\n"
    assert bp.read([write(text, "old.csv"), write(text, "new.csv")]).methods == ("old", "new")
