"""JSON, Parquet and tables in memory."""

import json

import pandas as pd
import polars as pl
import pytest
import xarray as xr

import benchpost as bp

FRAME = pd.DataFrame(
    {"method": ["NA", "NA", "3.10", "3.10"], "workload": ["u", "v"] * 2, "score": [1.5, 2, 3, 4]}
)
ROWS = {("NA", "u", 1.5), ("NA", "v", 2), ("3.10", "u", 3), ("3.10", "v", 4)}
NESTED = {"NA": {"u": 1.5, "v": 2}, "3.10": {"u": 3, "v": 4}}
RECORDS = FRAME.to_dict("records")


def rows(scores):
    return set(scores.frame[["method", "workload", "score"]].itertuples(index=False, name=None))


@pytest.mark.parametrize(
    "text",
    [
        *(FRAME.to_json(orient=one) for one in ("records", "columns", "index", "split", "table")),
        FRAME.to_json(orient="records", lines=True),
        json.dumps(FRAME.to_dict("list")),
        json.dumps(NESTED),
        json.dumps({"scores": NESTED}),
        json.dumps({m: {w: {"score": v} for w, v in one.items()} for m, one in NESTED.items()}),
        json.dumps({"date": "May", "results": RECORDS}),
        json.dumps([{"method": name, "scores": one} for name, one in NESTED.items()]),
        json.dumps([list(FRAME), *FRAME.to_numpy().tolist()]),
        f"```json\n{json.dumps(RECORDS)}\n```\n",
    ],
)
def test_each_shape_of_json_gives_the_same_rows(write, text):
    assert rows(bp.read(write(text, "results.json"))) == ROWS


@pytest.mark.parametrize(
    "data",
    [
        RECORDS,
        FRAME.to_dict("list"),
        NESTED,
        pl.DataFrame(RECORDS),
        FRAME.set_index(["method", "workload"])["score"],
        FRAME.pivot(index="workload", columns="method", values="score"),
        xr.DataArray([[1.5, 2], [3, 4]], {"method": ["NA", "3.10"], "workload": ["u", "v"]}),
        FRAME.set_index(["method", "workload"]).to_xarray(),
    ],
    ids=lambda data: type(data).__name__,
)
def test_each_kind_of_object_gives_the_same_rows(data):
    assert rows(bp.read(data)) == ROWS


def test_parquet_keeps_its_index(tmp_path):
    FRAME.set_index("method").to_parquet(tmp_path / "results")
    assert rows(bp.read(tmp_path / "results")) == ROWS


def test_an_unnamed_index_of_text_labels_the_rows():
    assert rows(bp.read(pd.DataFrame(NESTED), wide="methods")) == ROWS


def test_nested_scores_may_have_the_workload_first():
    assert rows(bp.read(FRAME.pivot(index="method", columns="workload", values="score"))) == ROWS
    assert rows(bp.read(pd.DataFrame(NESTED).T.to_dict(), wide="methods")) == ROWS


def test_lists_of_runs_may_differ_in_length():
    scores = bp.read({"A": {"u": [1, 2, 3], "v": [4]}, "B": {"u": [5, 6], "v": [7]}})
    assert list(scores.frame["score"]) == [1, 2, 3, 4, 5, 6, 7]
    assert "".join(scores.frame["method"]) == "AAAABBB"


def test_durations_are_times_in_seconds():
    took = pd.to_timedelta([1500, None, 250], unit="ms")
    scores = bp.read(pd.DataFrame({"method": list("ABB"), "took": took}))
    assert list(scores.frame["score"].dropna()) == [1.5, 0.25]
    assert (scores.better, scores.report()["metric"]["unit"]) == ("lower", "s")


def test_an_error_in_json_lines_names_the_line(write):
    with pytest.raises(bp.InputError, match='line 3: score "soon"'):
        bp.read(write('{"method": "A", "score": 1}\n\n{"method": "B", "score": "soon"}\n'))


def test_columns_of_different_lengths_are_refused():
    with pytest.raises(bp.InputError, match='2 in "method" and 3 in "score"'):
        bp.read({"method": ["A", "B"], "score": [1, 2, 3]})


@pytest.mark.parametrize("cell", [10**400, [10**400, 1.5]], ids=["alone", "listed"])
def test_a_score_too_large_for_a_float_is_refused(cell):
    with pytest.raises(bp.InputError, match=r"record 0.* is not a finite number"):
        bp.read([{"method": "A", "seconds": cell}, {"method": "B", "seconds": 2}])


def test_a_label_too_large_for_a_float_keeps_its_digits():
    assert bp.read([{"method": 10**400, "score": 1}]).methods == ("1" + "0" * 400,)
