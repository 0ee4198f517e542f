"""The gap that one would measure elsewhere. The tables are constructed."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import benchpost as bp
from tests.engines.cases import GAPS, table
from tests.questions.compare.test_by import SCALES, families, known, on_full_grid
from tests.support import command, grid, two

FRAME = table(6, 4, equal_noise=True, missing=0.2)
FIT = known().fit(FRAME, engine="analytic", **GAPS)


def test_every_cell_has_the_dense_predictive_distribution():
    full, terms, dense = on_full_grid(FRAME, **SCALES)
    design, (mean, covariance) = (
        np.hstack([t.columns for t in terms.values()]),
        dense.posterior(*terms),
    )
    rows = full.set_axis(range(100, 76, -1))
    found = FIT.predict(rows)
    assert found.index.equals(rows.index)
    assert_allclose(found["mean"], design @ mean)
    assert_allclose(found["sd"] ** 2, np.diag(design @ covariance @ design.T) + 0.05**2)
    assert (found["new"] == "cell").sum() == 24 - len(FRAME)


def test_a_blank_or_unseen_label_is_a_new_level():
    dense = on_full_grid(FRAME, **SCALES)[2]
    found = FIT.predict(
        {"workload": [None, "other", " ", None], "hardware": ["m0", "m0", "m0", None]}
    )
    assert list(found["new"]) == ["workload"] * 3 + ["workload, hardware"]
    mean, sd = dense.contrast([1, 1, 0, 0, 0], "algorithm", "hardware")
    assert_allclose(found[["mean", "sd"]][:3], [[mean, np.linalg.norm([sd, 0.3, 0.1, 0.05])]] * 3)
    mean, sd = dense.sum_of("algorithm")
    assert_allclose(found[["mean", "sd"]][3:], [[mean, np.linalg.norm([sd, 0.3, 0.2, 0.1, 0.05])]])


def test_a_known_workload_keeps_its_group_and_descriptors():
    frame = FRAME.assign(family=families(FRAME))
    model = bp.Model(
        bp.Workload(descriptors=["size"]), bp.Hardware(), bp.Group("family"), without="cell"
    )
    fit = model.fit(frame, engine="analytic", **GAPS)
    pd.testing.assert_frame_equal(fit.predict(frame[["workload", "hardware"]]), fit.predict(frame))
    with pytest.raises(bp.InputError, match="row 1: the model needs size"):
        fit.predict({"workload": ["w0", "other"], "hardware": "m0"})
    with pytest.raises(bp.InputError, match='size is "big", not a number'):
        fit.predict({"size": "big"})


def test_one_machine_cannot_predict_another():
    fit = bp.compare(grid(8, 1, 3), engine="analytic")
    found = fit.predict({"workload": "w0", "hardware": ["m0", "m1"]})
    assert found["verdict"][1] == "not-identified" != found["verdict"][0]
    assert found["sd"][1] > 10 * found["sd"][0]
    assert fit.predict({"workload": "w0"})["mean"][0] == pytest.approx(found["mean"][0])


def test_a_workload_that_ran_once_is_expected_where_it_fell():
    fit = bp.compare(two([1.0, 2.0, 3.0], [4.0, 2.1, 1.0], "workload", "ms"), engine="analytic")
    assert_allclose(np.exp(fit.predict({"workload": ["w3", "w1"]})["mean"]), [1 / 3, 4])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"gpu": ["m0"]}, "none of the columns"),
        ({"workload": ["w0"], "hardware": ["m0", "m1"]}, "differ in length"),
        (pd.DataFrame({"workload": []}), "row"),
        ("absent.csv", "absent.csv"),
    ],
)
def test_rows_that_say_nothing_are_refused(rows, message):
    with pytest.raises(bp.InputError, match=message):
        FIT.predict(rows)


def test_the_command_reads_rows_under_the_tables_own_names(tmp_path):
    names = {"workload": "benchmark", "hardware": "gpu"}
    grid(5, 3, 2).rename(columns=names).to_csv(results := tmp_path / "results.csv", index=False)
    (rows := tmp_path / "rows.csv").write_text("Benchmark,GPU\nw1,\n,\nw0,m2\n")
    line = f"compare {results} --engine analytic --predict {rows}"
    found = command(f"{line} --json").json["predictions"]
    assert [row["new"] for row in found] == ["hardware", "workload, hardware", ""]
    assert "predicted" in command(line).out
    assert command(f"{line} --output {rows.with_suffix('.json')}").code == 0
