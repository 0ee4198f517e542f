"""The prior that ties scales together, on constructed tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import benchpost as bp
from tests.dense import integrate, midpoints
from tests.engines.cases import dense_of, table
from tests.support import ROOT, analytic, caveat, codes, grid, prose, run

RATIOS = {"better": "higher", "scale": "log-ratio"}
PRIOR = bp.LearnedPrior("a constructed suite", "log-ratio", 0.3, 1.0, 0.2, 0.4, 0.1)
FRAME = table(8, 2, equal_noise=True)


def half_t(scale, width):
    return 2 * stats.t.pdf(scale, 3, scale=width)


def tie(scale, cell, per_cell, per_gap, gaps=FRAME["gap"]):
    """Return the density that docs/method.md gives, for `PRIOR`."""
    width = np.hypot(per_cell * cell, per_gap * np.sqrt((gaps**2).mean()))
    return 0.7 * half_t(scale, width) + 0.3 * half_t(scale, 0.9 * gaps.std())


def declared(*terms):
    cell = bp.Interaction("workload", "hardware", scale=bp.Prior("HalfNormal", sigma=0.3))
    algorithm = bp.Algorithm(bp.Prior("Normal", sigma=1))
    return bp.Model(algorithm, bp.Workload(), bp.Hardware(), cell, *terms)


def width(estimate):
    return estimate["upper"] - estimate["lower"]


@pytest.mark.slow
def test_both_engines_give_the_posterior_that_quadrature_does():
    def log_prior(workload, hardware, cell):
        ties = tie(workload, cell, 1, 0.2) * tie(hardware, cell, 0.4, 0.1)
        return np.log(ties) + stats.halfnorm.logpdf(cell, scale=0.3)

    grids = {"workload": (0, 2, 26), "hardware": (0, 3, 40), "cell": (0, 0.7, 22)}
    dense = dense_of(FRAME, workload=1, hardware=1, cell=1)
    expected = integrate(dense, log_prior, **{n: midpoints(*grid) for n, grid in grids.items()})
    model = declared(PRIOR)
    assert model.fit(FRAME, progress=False, **RATIOS).report()["cross_check"]["passed"] is True
    found = analytic(FRAME, model=model, **RATIOS)["algorithm"]
    for name, value in expected.algorithm.items():
        assert found[name] == pytest.approx(value, abs=0.03 * found["sd"])


@pytest.mark.parametrize("drawn_by", ["benchpost", "pymc"])
def test_draws_from_the_prior_follow_its_formula(drawn_by):
    model, names = declared(PRIOR), ["hardware_scale", "cell_scale"]
    if drawn_by == "pymc":
        graph = model.to_pymc(FRAME, **RATIOS)
        hardware, cell = pm.draw(
            [graph[n] for n in names], 2000, random_seed=0, mode="FAST_COMPILE"
        )
    else:
        prior = model.fit(FRAME, engine="analytic", **RATIOS).idata["prior"]
        hardware, cell = (prior[name].to_numpy().ravel() for name in names)
    tied = np.hypot(0.4 * cell, 0.1 * np.sqrt((FRAME["gap"] ** 2).mean()))
    below = [2 * stats.t.cdf(hardware / one, 3) - 1 for one in (tied, 0.9 * FRAME["gap"].std())]
    assert stats.kstest(0.7 * below[0] + 0.3 * below[1], "uniform").pvalue > 1e-3


def test_two_machines_that_agree_give_a_narrower_interval_and_the_report_says_why():
    scores = grid(40, 2, scales=(0.5, 0.03, 0.1))
    learned, alone = analytic(scores), analytic(scores, model="independent")
    assert width(learned["algorithm"]) < 0.85 * width(alone["algorithm"])
    source = "six public benchmark suites"
    assert learned["scale_prior"] == {
        "name": "learned",
        "source": source,
        "tied": ["workload", "hardware"],
    }
    assert source in prose(learned)
    assert source in prose(learned.to_latex())
    assert source in prose(bp.Model().design(scores))
    assert alone["scale_prior"] == {"name": "independent", "source": None, "tied": []}
    assert source not in prose(alone)


def test_machines_that_disagree_far_beyond_the_cells_overrule_what_was_learned():
    gaps = np.random.default_rng(0).normal(0, 0.02, (30, 2)) + np.array([-0.5, 0.6])
    frame = pd.DataFrame(gaps).melt(var_name="hardware", value_name="gap", ignore_index=False)
    frame = frame.reset_index(names="workload")
    learned, alone = (analytic(frame, model=m, **RATIOS) for m in (None, "independent"))
    assert width(learned["algorithm"]) > 0.95 * width(alone["algorithm"])


HARDWARE = bp.Hardware(scale=bp.Prior("HalfNormal", sigma=0.2))
CELL = bp.Interaction("workload", "hardware")


@pytest.mark.parametrize(
    ("terms", "options"),
    [((), {"scale": "difference"}), ((bp.Workload(), HARDWARE, CELL), {})],
)
def test_differences_and_a_declared_hardware_scale_are_left_alone(terms, options):
    scores = grid(8, 3)
    default = analytic(scores, model=bp.Model(*terms), **options)
    alone = analytic(scores, model=bp.Model(*terms, bp.LearnedPrior(unlike=1)), **options)
    assert default.to_dict() == alone.to_dict()
    assert "option-unused" in codes(analytic(scores, model=bp.Model(*terms, PRIOR), **options))


def test_a_scale_that_is_declared_or_only_a_remainder_is_not_tied():
    scores = grid(12, 3)
    scores["family"] = scores["workload"].str[-1].astype(int) % 4
    scores["spills"] = (scores["family"] == 0) & (scores["hardware"] == "m0")
    known = bp.Model(bp.Workload(scale=0.2), bp.Hardware(), CELL)
    assert analytic(scores, model=known)["scale_prior"]["tied"] == ["hardware"]
    assert analytic(scores, group="family")["scale_prior"]["tied"] == ["hardware"]
    basis = bp.Model(bp.Basis("spill", ["spills"]))
    assert analytic(scores, model=basis)["scale_prior"]["tied"] == []


@given(st.integers(0, 1000), st.integers(3, 12), st.integers(1, 3))
def test_swapping_the_methods_only_flips_signs(seed, workloads, machines):
    scores, key = grid(workloads, machines, seed=seed), "algorithm" if machines > 1 else "elsewhere"
    one, other = (analytic(scores, baseline=name)[key] for name in "AB")
    assert one["lower"] == pytest.approx(-other["upper"], abs=0.02 * one["sd"])


def test_a_ranking_has_the_same_prior():
    scores = pd.concat([grid(8, 2), grid(8, 2, seed=1).query("method == 'B'").assign(method="C")])
    assert bp.rank(scores, engine="analytic")["scale_prior"]["name"] == "learned"


def test_twins_get_a_caveat_beside_the_claim():
    first = grid(20, 1, gap=0.5)
    jitter = np.exp(np.random.default_rng(0).normal(0, 0.02, len(first)))
    twin = first.assign(hardware="m1", seconds=first["seconds"] * jitter)
    report = analytic(pd.concat([first, twin]))
    assert "scores typically differ by" in caveat(report, "similar-machines")
    assert report["verdict"] == "worse"
    assert "Bear in mind. The machines are nearly twins" in prose(report)
    slower = twin.assign(seconds=3 * twin["seconds"])
    assert "almost the same" in caveat(analytic(pd.concat([first, slower])), "similar-machines")
    assert "similar-machines" not in codes(analytic(grid(20, 2, gap=0.5)))
    third = grid(20, 1, gap=0.5, seed=1).assign(hardware="m2")
    assert "similar-machines" not in codes(analytic(pd.concat([first, twin, third])))


def test_one_machine_stays_unidentified_and_says_what_to_expect_elsewhere():
    frame = table(400, 1).drop(columns="se")
    report = analytic(frame, model=bp.Model(PRIOR), **RATIOS)
    assert (report["status"], report["verdict"]) == ("not-identified",) * 2
    assert "Going by a constructed suite, and not by your data, expect" in prose(report)
    # So many workloads fix their sd, which leaves only its split and the prior to simulate.
    rng, gaps, count = np.random.default_rng(0), frame["gap"], 400_000
    angle = rng.uniform(0, np.pi / 2, count)
    cell, workload = gaps.std() * np.cos(angle), gaps.std() * np.sin(angle)
    tied = np.hypot(0.4 * cell, 0.1 * np.sqrt((gaps**2).mean()))
    scale = tied * rng.standard_t(3, count)
    there = rng.normal(gaps.mean(), np.sqrt(gaps.var() / 400 + 2 * scale**2))
    weights = tie(workload, cell, 1, 0.2, gaps)
    ends = np.quantile(there, [0.025, 0.975], weights=weights, method="inverted_cdf")
    found = report["elsewhere"]
    assert [found["lower"], found["upper"]] == pytest.approx(ends, abs=0.015 * width(found))


def test_a_declared_hardware_scale_sets_what_to_expect_elsewhere():
    frame = table(400, 1).drop(columns="se")
    model = bp.Model(bp.Workload(), bp.Hardware(scale=0.05), CELL)
    found = analytic(frame, model=model, **RATIOS)["elsewhere"]
    assert found["source"] == "the declared prior"
    assert found["sd"] == pytest.approx(np.sqrt(frame["gap"].var() / 400 + 2 * 0.05**2), rel=0.01)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((8, 2), {}),
        ((1, 1), {}),
        ((8, 1), {"model": "independent"}),
        ((8, 1), {"scale": "difference"}),
    ],
)
def test_nothing_is_expected_elsewhere_without_grounds(shape, options):
    assert analytic(grid(*shape, 3), **options)["elsewhere"] is None


@pytest.mark.parametrize("machines", [1, 2])
def test_a_saved_fit_keeps_the_prior_that_it_had(tmp_path, machines):
    fit = bp.Model(PRIOR).fit(grid(8, machines), engine="analytic")
    fit.save(tmp_path / "fit.nc")
    loaded = bp.load(tmp_path / "fit.nc")
    assert loaded.model == fit.model
    assert loaded.report(interval=0.8).to_dict() == fit.report(interval=0.8).to_dict()


def test_a_fit_of_the_first_release_keeps_its_independent_priors():
    old = bp.load(ROOT / "tests" / "fitfiles" / "format-1.nc")
    again = old.report(equivalence=1e-6)
    assert again["scale_prior"]["name"] == "independent"
    assert again["algorithm"] == pytest.approx(old.report()["algorithm"])


def past(ratio, count=8):
    tables = (grid(20, 6, gap=0, scales=(0.2, 0.1 * ratio, 0.1), seed=n) for n in range(count))
    return [bp.compare(one, engine="analytic") for one in tables]


def test_learning_follows_how_much_hardware_mattered_before():
    little, much = (bp.learn(past(ratio)) for ratio in (0.1, 3))
    priors = [one.terms[-1] for one in (little, bp.Model(bp.LearnedPrior()), much)]
    assert priors[0].hardware_per_cell < priors[1].hardware_per_cell < priors[2].hardware_per_cell
    assert priors[0].unlike == 0.17  # 2.4 / (6 + 8)
    new = grid(20, 2, scales=(0.2, 0.02, 0.1), seed=99)
    narrow, wide = (analytic(new, model=one) for one in (little, much))
    assert width(narrow["algorithm"]) < 0.7 * width(wide["algorithm"])
    assert narrow["scale_prior"]["source"] == "8 past fits"


def test_the_command_writes_a_model_file_that_compare_takes(tmp_path):
    fits, file = past(1, 2), tmp_path / "ours.toml"
    paths = [tmp_path / f"{n}.nc" for n in range(2)]
    for fit, path in zip(fits, paths, strict=True):
        fit.save(path)
    done = run("learn", *paths, "--output", file, "--name", "our <fleet>", "--model", "nested")
    assert (done.code, done.out) == (0, file.read_text())
    assert bp.Model.load(file) == bp.learn(fits, name="our <fleet>", model="nested")
    assert run("learn", *paths, "--output", paths[0]).code == 2
    assert bp.load(paths[0]).report().to_dict() == fits[0].report().to_dict()


def test_what_is_learned_does_not_depend_on_the_fits_own_model():
    scores = grid(8, 3).assign(family=lambda rows: rows["workload"] < "w4")
    plain, grouped = (bp.compare(scores, engine="analytic", group=g) for g in ([], ["family"]))
    assert bp.learn(plain) == bp.learn(grouped)


def test_learning_refuses_what_it_cannot_use():
    [good], scores = past(1, 1), grid(5, 2)
    other = bp.compare(scores, scale="difference", engine="analytic")
    for fits, words in [
        ([], "no fits"),
        ([good, bp.compare(grid(5, 1), engine="analytic")], "Fit 2: it does not show"),
        ([good, good], "Fit 2: its gaps are those of an earlier fit"),
        ([good, other], "Fit 1 compares ratios, and Fit 2 differences"),
        ([scores], "Fit 1 is a DataFrame"),
    ]:
        with pytest.raises(bp.InputError, match=words):
            bp.learn(fits)
    assert analytic(scores, model=bp.learn(other), scale="difference")["scale_prior"]["tied"]


@pytest.mark.parametrize(
    "wrong", [{"unlike": 2}, {"hardware_per_cell": 0}, {"scale": "ratio"}, {"source": 3}]
)
def test_a_learned_prior_checks_its_numbers(wrong):
    with pytest.raises(bp.InputError, match=next(iter(wrong))):
        replace(PRIOR, **wrong)


@pytest.mark.slow
def test_the_default_weights_are_those_that_the_real_suites_give(shared):
    from benchmarks import fit_prior, suites

    for name in suites.FILES.values():
        shared(f"data/{name}.csv")
    assert vars(fit_prior.fitted()) == pytest.approx(vars(bp.LearnedPrior()), abs=0.011)
