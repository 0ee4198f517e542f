"""A user's own term, on constructed tables."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import benchpost as bp
from tests.dense import Term, integrate, midpoints
from tests.engines.cases import GAPS, dense_of, table
from tests.engines.monte_carlo import assert_meets_the_standards
from tests.support import analytic, prose

KNOWN = bp.Model(
    bp.Algorithm(bp.Prior("Normal", sigma=1)),
    bp.Workload(scale=0.3),
    bp.Hardware(scale=0.2),
    without="cell",
).terms


def bends(cells):
    return pd.DataFrame({"large": cells["size"] > 0, "both": cells["size"] * cells["cores"]})


def dense_with(frame, sd=0.5):
    dense = dense_of(frame, workload=0.3, hardware=0.2)
    dense.terms["own"] = Term(bends(frame).to_numpy(float), sd)
    return dense


@given(st.integers(0, 1000), st.integers(3, 9), st.integers(2, 4), st.sampled_from([0, 0.2]))
def test_known_scales_give_the_dense_posterior(seed, workloads, machines, missing):
    frame = table(workloads, machines, seed=seed, missing=missing)
    report = analytic(frame, model=bp.Model(*KNOWN, bp.Basis("own", bends, scale=0.5)), **GAPS)
    dense, found = dense_with(frame), report["algorithm"]
    assert_allclose([found["mean"], found["sd"]], dense.sum_of("algorithm"), atol=1e-7)
    assert_allclose(report["design"]["singular_values"], dense.singular_values("algorithm"))
    line = next(one for one in report["inventory"] if one["term"] == "own")
    assert line["contraction"] == pytest.approx(1 - np.median(dense.sds("own")) / 0.5)


@pytest.mark.slow
def test_an_unknown_scale_is_integrated_and_cross_checked():
    frame, prior = table(9, 3), bp.Prior("HalfNormal", sigma=0.3)
    fit = bp.Model(*KNOWN, bp.Basis("own", bends, scale=prior)).fit(frame, progress=False, **GAPS)
    assert_meets_the_standards(fit.report())
    expected = integrate(dense_with(frame), stats.halfnorm(0, 0.3).logpdf, own=midpoints(0, 2, 200))
    found = analytic(frame, model=fit.model, **GAPS)
    assert found["algorithm"]["sd"] == pytest.approx(expected.algorithm["sd"], rel=0.005)
    assert found["scales"]["own"]["mean"] == pytest.approx(expected.scales["own"]["mean"], rel=0.01)
    assert list(fit.idata["posterior"]["own_effect"]["own"]) == ["own[large]", "own[both]"]


def test_a_saved_fit_holds_the_columns_and_no_code(tmp_path):
    model = bp.Model(bp.Basis("own", bends))
    fit = model.fit(table(8, 3, missing=0.2), engine="analytic", **GAPS)
    fit.save(tmp_path / "fit.nc")
    loaded = bp.load(tmp_path / "fit.nc")
    assert loaded.report(interval=0.8).to_dict() == fit.report(interval=0.8).to_dict()
    assert bp.plan(loaded)["steps"] == bp.plan(fit)["steps"]
    assert "Basis('own', ('own[large]', 'own[both]'))" in repr(loaded.model)
    with pytest.raises(bp.InputError, match="cannot hold a function"):
        model.to_toml()


def test_named_columns_go_through_a_model_file():
    model = bp.Model(bp.Basis("own", ["size", "cores"], scale=0.4))
    assert bp.Model.from_toml(model.to_toml()) == model
    by_function = bp.Model(bp.Basis("own", lambda cells: cells[["size", "cores"]], scale=0.4))
    found = (analytic(table(6, 3), model=one, **GAPS)["algorithm"] for one in (model, by_function))
    assert next(found) == next(found)


def test_a_plan_applies_the_basis_to_cells_never_measured():
    frame = table(6, 3, equal_noise=True)
    new = pd.DataFrame([{"workload": "new", "hardware": "m0", "size": 2.0, "cores": 3, "se": 0.05}])
    model = bp.Model(*KNOWN, bp.Basis("own", bends, scale=0.5))
    report = bp.plan(frame, model=model, candidates=new, budget=1, **GAPS)
    after = dense_with(pd.concat([frame, new.assign(gap=0.0)])).sds("algorithm")[0]
    assert report["steps"][0]["sd_after"] == pytest.approx(after, rel=1e-6)


def test_the_default_scale_follows_the_columns_units():
    models = (bp.Model(bp.Basis("own", lambda c, by=by: c["size"] * by)) for by in (1, 1e6))
    first, second = (analytic(table(8, 3), model=one, **GAPS)["algorithm"] for one in models)
    assert first == pytest.approx(second, rel=0.01)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (lambda cells: cells["colour"], 'constant within a cell: .*"size"'),
        (lambda cells: cells["workload"], "gave no numbers"),
        (lambda cells: [1, 2], "a row for each of the 18 cells"),
        (lambda cells: cells["size"].where(cells["size"] > 0), "not a finite number on the cell"),
        (lambda cells: cells["size"] < 1e9, "same on every cell"),
        (["sise"], "size"),
        (3, "needs a name, and a function or columns"),
    ],
)
def test_a_basis_that_cannot_be_used_says_why(columns, message):
    with pytest.raises(bp.InputError, match=message):
        bp.Model(bp.Basis("own", columns)).design(table(6, 3), **GAPS)


def test_a_subclass_of_a_term_counts_as_that_term():
    class Kernel(bp.Workload):
        pass

    own, plain = (
        bp.Model(kind(scale=0.3), bp.Hardware(), without="cell") for kind in (Kernel, bp.Workload)
    )
    assert own.to_toml() == plain.to_toml()
    found = (analytic(table(6, 3), model=one, **GAPS).to_dict() for one in (own, plain))
    assert next(found) == next(found)


@pytest.mark.parametrize("machines", [1, 3])
def test_the_answer_says_that_it_holds_where_the_columns_are_zero(machines):
    model = bp.Model(bp.Basis("large", lambda cells: cells["size"] > 0))
    answer = str(analytic(table(8, machines), model=model, **GAPS)).partition("The evidence")[0]
    assert "at large = 0" in prose(answer)
