"""Groups, and terms added in PyMC. Tables are constructed."""

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytest
from scipy import stats

import benchpost as bp
from benchpost.engines.mcmc.extension import extension
from tests.engines.cases import table as constructed
from tests.support import analytic, codes, grid


def test_a_crossed_group_adds_its_variance_to_the_algorithms():
    w, c = np.indices((5, 4)).reshape(2, -1)
    table = pd.DataFrame({"workload": w, "compiler": c, "gap": np.sin(w + 3 * c), "se": 0.1})
    wide = bp.Algorithm(bp.Prior("Normal", sigma=1e4))
    model = bp.Model(
        wide, bp.Workload(scale=0.3), bp.Group("compiler", 0.5), without=["hardware", "cell"]
    )
    assert bp.Model.from_toml(model.to_toml()) == model
    expected = np.sqrt(0.3**2 / 5 + 0.5**2 / 4 + 0.1**2 / 20)
    assert analytic(table, model=model)["algorithm"]["sd"] == pytest.approx(expected)


def test_a_group_of_one_level_leaves_the_algorithm_unidentified():
    model = bp.Model(bp.Group("compiler"))
    report = analytic(grid(5, 3).assign(compiler="gcc"), model=model)
    assert report["design"]["aliased_with"] == ["compiler"]


@pytest.mark.slow
def test_many_families_are_cross_checked():
    table = grid(60, 3, 2)
    table["family"] = table["workload"].str[1:].astype(int) // 3
    model = bp.Model(bp.Group("family"))
    assert model.fit(table, progress=False).report()["cross_check"]["passed"] is True


def test_an_added_observation_updates_the_posterior_as_bayes_rule_says():
    table = pd.DataFrame({"workload": [1, 2], "gap": [0.1, 0.3], "se": 0.2})
    model = bp.Model(
        bp.Algorithm(bp.Prior("Normal", sigma=1)),
        bp.Workload(scale=0),
        without=["hardware", "cell"],
    )
    with model.to_pymc(table) as extended:
        pm.Normal("other", extended["algorithm"], 0.1, observed=0.5)
        extended.add_coord("power", [1, 2])
        pm.Deterministic("powers", extended["algorithm"] ** np.array([1, 2]), dims="power")
    fit = model.fit(table, pymc_model=extended, progress=False)
    report, precision = fit.report(), 1 + 2 * 25 + 100
    assert report["algorithm"]["mean"] == pytest.approx((25 * 0.4 + 50) / precision, abs=0.008)
    assert report["algorithm"]["sd"] == pytest.approx(precision**-0.5, rel=0.07)
    assert report["cross_check"]["passed"] is None
    assert "extended-model" in codes(report)
    posterior = fit.idata["posterior"]
    assert np.allclose(posterior["powers"].sel(power=2), posterior["algorithm"] ** 2)


def test_a_pymc_model_of_other_data_is_refused():
    with pytest.raises(bp.InputError, match="other data"):
        bp.Model().fit(grid(4, 3), pymc_model=bp.Model().to_pymc(grid(4, 3, seed=1)))


@pytensor.config.change_flags(mode="FAST_COMPILE", cxx="")
def test_additions_that_read_scales_or_effects_keep_their_meaning():
    frame = constructed(6, 3)
    model = bp.Model(
        bp.Algorithm(bp.Prior("Normal", sigma=1)), bp.Workload(), bp.Hardware(), without="cell"
    )
    for reads in ("workload_scale", "workload_effect"):
        with model.to_pymc(frame) as extended:
            bias = pm.HalfNormal("bias", 0.1)
            pm.Normal(
                "other", extended["algorithm"] + bias, 0.2 + extended[reads].max() ** 2, observed=1
            )
        found = extension(model.fit(frame, engine="analytic")._analysis.resolved, extended)
        assert ("marginal_likelihood" in found.model.named_vars) == (reads == "workload_scale")
        names = ["algorithm", "bias", reads]
        outputs = found.model.replace_rvs_by_values([found.model[name] for name in names])
        outputs += found.model.logp([found.model["other"]], sum=False)
        function = found.model.compile_fn(
            outputs, inputs=found.model.value_vars, on_unused_input="ignore"
        )
        start = pm.initial_point.make_initial_point_fn(
            model=found.model, jitter_rvs=set(found.model.free_RVs)
        )
        algorithm, bias, read, logp = function(start(0))
        assert logp == pytest.approx(stats.norm(algorithm + bias, 0.2 + read.max() ** 2).logpdf(1))
