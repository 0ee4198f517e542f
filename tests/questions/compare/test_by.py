"""The gap on each machine, workload and cell. All tables are constructed unless they are read."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import benchpost as bp
from tests.dense import Dense, Term, factor, midpoints, mixed, slope
from tests.engines.cases import GAPS, dense_of, table
from tests.support import analytic, codes, command, grid, prose, two

SCALES = {"workload": 0.3, "hardware": 0.2, "cell": 0.1}


def known(*terms, algorithm=None):
    return bp.Model(
        bp.Algorithm(algorithm or bp.Prior("Normal", mu=0.2, sigma=1)),
        bp.Workload(scale=0.3),
        bp.Hardware(scale=0.2),
        bp.Interaction("workload", "hardware", scale=0.1),
        *terms,
    )


def on_full_grid(frame, **scales):
    """Return every combination, and the dense problem with an effect for each, measured or not."""
    full = (
        frame[["workload"]].drop_duplicates().merge(frame[["hardware"]].drop_duplicates(), "cross")
    )
    full["cell"], full["family"] = full["workload"] + full["hardware"], families(full)
    seen = pd.Index(full["cell"]).get_indexer(frame["workload"] + frame["hardware"])
    terms = {"algorithm": slope(np.ones(len(full)), 1, 0.2)}
    terms |= {name: factor(full[name], scale) for name, scale in scales.items()}
    measured = {name: Term(one.columns[seen], one.sd, one.mean) for name, one in terms.items()}
    return full, terms, Dense(frame["gap"].to_numpy(), frame["se"].to_numpy(), measured)


def families(frame):
    return "f" + (frame["workload"].str[1:].astype(int) // 2).astype(str)


def expected_by(frame, column, kept, **scales):
    full, terms, dense = on_full_grid(frame, **scales)
    shares = factor(full[column]).columns.T
    weights = shares / shares.sum(axis=1)[:, None] @ np.hstack([terms[k].columns for k in kept])
    mean, covariance = dense.posterior(*kept)
    return weights @ mean, np.sqrt(np.diag(weights @ covariance @ weights.T))


@settings(max_examples=15)
@given(st.integers(3, 30), st.integers(3, 7), st.integers(0, 99), st.sampled_from([0, 0.2]))
def test_each_level_has_the_dense_posterior(workloads, machines, seed, missing):
    frame = table(workloads, machines, seed=seed, missing=missing)
    frame["family"], scales = families(frame), SCALES | {"family": 0.15}
    fit = known(bp.Group("family", 0.15)).fit(frame, engine="analytic", **GAPS)
    if frame["family"].nunique() < 2:
        return
    for column, kept in {
        "hardware": ["algorithm", "hardware"],
        "family": ["algorithm", "hardware", "family"],
        "workload": ["algorithm", *scales],
    }.items():
        found, (mean, sd) = fit.by(column), expected_by(frame, column, kept, **scales)
        assert_allclose(found[["mean", "sd"]], np.c_[mean, sd], atol=1e-8)
        assert_allclose(found["upper"], mean + 1.959964 * sd, atol=1e-5)
        assert_allclose(found["p_better"], stats.norm.cdf(mean / sd), atol=1e-6)
        assert_allclose(found["observed"], frame.groupby(column)["gap"].mean())


def test_unknown_scales_are_integrated_out():
    frame, prior = table(5, 3, missing=0.1), bp.Prior("HalfNormal", sigma=0.5)
    terms = bp.Workload(scale=prior), bp.Hardware(scale=prior)
    fit = bp.Model(bp.Algorithm(bp.Prior("Normal", mu=0, sigma=1)), *terms, known().terms[3]).fit(
        frame, engine="analytic", **GAPS
    )
    grids = dict.fromkeys(["workload", "hardware"], midpoints(0, 2.5, 40))
    for weights, found in [
        ([1, 1, 0, 0], fit.by("hardware").loc["m0"]),
        ([1, 1 / 3, 1 / 3, 1 / 3], fit.report()["local"]),
    ]:
        expected = mixed(
            dense_of(frame, **SCALES),
            lambda *scales: stats.halfnorm.logpdf(scales, scale=0.5).sum(),
            lambda dense, weights=weights: dense.contrast(weights, "algorithm", "hardware"),
            **grids,
        )
        for key, value in expected.items():
            assert found[key] == pytest.approx(value, abs=0.03 * expected["sd"]), key


@pytest.mark.slow
def test_draws_give_what_the_closed_form_does():
    # Student's t with so many degrees of freedom is the same prior, but has no closed form.
    frame, same = table(6, 3, missing=0.1), bp.Prior("StudentT", nu=1e4, mu=0.2, sigma=1)
    drawn = known(algorithm=same).fit(frame, progress=False, **GAPS)
    exact = known().fit(frame, engine="analytic", **GAPS)
    rows = pd.DataFrame({"workload": ["w0", "w1", None], "hardware": ["m0", "other", "m1"]})
    for ask in (lambda f: f.by("hardware"), lambda f: f.by("workload"), lambda f: f.predict(rows)):
        found, expected = ask(drawn), ask(exact)
        assert ((found["mean"] - expected["mean"]).abs() < 0.13 * expected["sd"]).all()
        assert_allclose(found["sd"], expected["sd"], rtol=0.09)


@settings(max_examples=25)
@given(st.integers(2, 9), st.integers(1, 4), st.integers(1, 3), st.integers(0, 999))
def test_a_claim_beyond_the_machines_is_wider_than_one_on_them(workloads, machines, runs, seed):
    report = analytic(grid(workloads, machines, runs, seed=seed, noise=0.01 * (1 + seed % 20)))
    ladder = [report[key] for key in ("local", "algorithm", "new")]
    widths = [one["upper"] - one["lower"] for one in ladder]
    assert widths == sorted(widths)


def test_a_second_machine_does_not_cost_the_answer_of_the_first():
    frame = grid(12, 2, 3, gap=-0.2, scales=(0.05, 0, 0.01))
    frame.loc[(frame["method"] == "B") & (frame["hardware"] == "m1"), "seconds"] *= 0.6
    report = analytic(frame)
    assert (report["verdict"], report["local_verdict"]) == ("inconclusive", "better")
    assert "On these 2 machines: better." in prose(report)
    assert prose(report).index("On these 2") < prose(report).index("Inconclusive in general.")


def test_differences_between_workloads_are_not_the_noise_of_these_cells():
    times = two([1.0, 2.0, 3.0, 4.0], [2.2, 3.0, 3.6, 4.6], "workload", "ms")
    report = analytic(times)
    assert (report["verdict"], report["headline_verdict"]) == ("inconclusive", "worse")
    assert "noise-unmeasured" in codes(report)
    assert "slower on all of them" in prose(report)
    told = analytic(times, run_noise="1%")["headline"]
    assert told["upper"] - told["mean"] == pytest.approx(0.0196, rel=0.5)
    assert analytic(times, scale="difference")["headline"]["sd"] is None


@pytest.mark.parametrize(("machines", "runs", "noise"), [(1, 1, 0.1), (1, 4, 0.05), (3, 1, 0.1)])
def test_few_of_the_wins_among_many_workloads_are_false(machines, runs, noise):
    false, found = 0, 0
    for seed in range(8):
        frame = grid(150, machines, runs, gap=0, scales=(0, 0, 0), noise=noise, seed=seed)
        real = [f"w{n}" for n in range(15)]
        frame.loc[(frame["method"] == "B") & frame["workload"].isin(real), "seconds"] *= 4
        called = (
            bp.compare(frame, engine="analytic").by("workload").query("verdict != 'inconclusive'")
        )
        false, found = (
            false + (~called.index.isin(real)).sum(),
            found + called.index.isin(real).sum(),
        )
    assert found >= 0.8 * 8 * 15
    assert false <= stats.binom.ppf(0.99, false + found, 0.05)


def test_swapping_the_methods_swaps_the_wins():
    frame = grid(9, 3, 3)
    ahead, back = (analytic(frame, baseline=name) for name in "AB")
    assert sum(ahead["wins"].values()) == 27
    assert ahead["wins"]["better"] == back["wins"]["worse"] > 0
    for one, other in zip(ahead["by"]["hardware"], back["by"]["hardware"], strict=True):
        assert one["p_better"] == pytest.approx(1 - other["p_better"], abs=0.005)


def test_a_column_outside_the_model_gives_plain_means():
    frame = table(6, 3).assign(family=lambda rows: families(rows), run=range(18))
    fit = bp.compare(frame.drop(columns="run"), engine="analytic", **GAPS)
    groups = frame.assign(variance=frame["se"] ** 2).groupby("family")
    assert_allclose(fit.by("family")["mean"], groups["gap"].mean())
    assert_allclose(fit.by("family")["sd"], np.sqrt(groups["variance"].sum()) / groups.size())
    with pytest.raises(bp.InputError, match='Did you mean "family"'):
        fit.by("famly")


def test_a_column_that_varies_within_a_cell_is_refused():
    with pytest.raises(bp.InputError, match="varies within a cell"):
        bp.compare(grid(3, 2, 2), engine="analytic").by("replicate")


def test_methods_that_never_met_have_no_wins():
    frame = grid(5, 2, 2).query("(method == 'A') == (hardware == 'm0')")
    report = analytic(frame)
    assert {row["verdict"] for row in report["by"]["workload"]} == {"not-identified"}
    assert report["wins"] == {"better": 0, "worse": 0, "unclear": 5}


def test_the_command_lists_a_column_by_its_own_name(tmp_path):
    grid(14, 2, 2).rename(columns={"workload": "benchmark"}).to_csv(
        path := tmp_path / "t.csv", index=False
    )
    shown = command(f"compare {path} --engine analytic --by benchmark").out
    assert [n for n in range(14) if f"\nw{n} " not in shown] == []


def test_squash_ties_on_four_machines_and_loses_on_five(shared):
    pair = {"baseline": "zlib:gzip:6", "candidate": "brotli:brotli:5"}
    report = analytic(shared("data/squash.csv"), **pair, better="lower", scale="log-ratio")
    lost = [np.exp(row["mean"]) for row in report["by"]["hardware"] if row["verdict"] == "worse"]
    assert len(lost) == 5
    assert (min(lost), max(lost)) == pytest.approx((1.55, 1.95), abs=0.02)
    assert "On these 9 machines: worse." in prose(report)


def test_a_machine_gains_nothing_from_the_workloads_that_it_skipped():
    frame = table(12, 3, equal_noise=True)
    frame["gap"] = (
        np.where(frame["workload"].str.len() > 2, 5.0, 0.0) + 0.01 * frame["size"] * frame["cores"]
    )
    frame = frame[(frame["hardware"] != "m0") | (frame["workload"].str.len() > 2)]
    report = analytic(frame, **GAPS)
    skipping, *others = report["by"]["hardware"]
    assert skipping["observed"] == pytest.approx(5, abs=0.1)
    assert [one["mean"] for one in others] == pytest.approx([skipping["mean"]] * 2, abs=0.1)
    assert "uneven-machines" in codes(report)
