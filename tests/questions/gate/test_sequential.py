"""An interval that holds at every look. All data here are constructed."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats

import benchpost as bp
from benchmarks import sequential as study
from benchpost.questions.gate.sequential import sequential_level
from tests.support import caveat, grid, prose, run, two


def runs(n, ratio=1.02, seed=0):
    old, new = np.exp(np.random.default_rng(seed).normal(0, 0.03, (2, n)))
    return two(old, new * ratio, score="seconds")


def width(report):
    return report["gap"]["upper"] - report["gap"]["lower"]


@pytest.mark.parametrize(("n", "dof"), [(6, 10), (30, 29), (200, 398)])
def test_the_boundary_is_where_the_mixed_likelihood_ratio_reaches_20(n, dof):
    t = stats.t.ppf((1 + sequential_level(0.95, n, dof)) / 2, dof)
    # Under a standard normal gap, t is √(1 + n) times a central t.
    assert stats.t.pdf(t, dof, scale=np.sqrt(1 + n)) / stats.t.pdf(t, dof) == pytest.approx(20)


def test_with_a_known_variance_it_is_the_normal_mixture():
    z = stats.norm.ppf((1 + sequential_level(0.95, 9, np.inf)) / 2)
    ratio, _ = integrate.quad(lambda d: np.exp(3 * d * z - 9 * d**2 / 2) * stats.norm.pdf(d), -9, 9)
    assert ratio == pytest.approx(20)


def test_at_30_runs_it_is_under_twice_as_wide_around_the_same_gap():
    fixed, always = (bp.gate(runs(30), margin="5%", sequential=one) for one in (False, True))
    assert 1.5 < width(always) / width(fixed) < 2
    assert always["gap"]["mean"] == fixed["gap"]["mean"]
    assert (fixed["sequential"], always["sequential"]) == (False, True)


def test_the_studied_evidence_is_the_gates():
    table = runs(12)
    evidence = study.welch(np.log(table["seconds"].to_numpy()).reshape(2, -1))
    rates = table.rename(columns={"seconds": "throughput"})
    gap = bp.gate(rates, margin="5%", sequential=True)["gap"]
    ends = replace(evidence, sequential=True).ends(0.95)
    assert ends == pytest.approx((gap["lower"], gap["upper"]))


@pytest.mark.parametrize(
    "case", ["timings, skewed", "timings, skewed, one side 4× as noisy", "pass/fail, 25% move"]
)
def test_ten_looks_at_the_margin_rarely_give_a_verdict(case):
    found = [study.one_sample((case, "ten looks", at)) for at in range(200)]
    assert np.mean([one["sequential"] for one in found]) <= 0.05
    assert np.mean([one["fixed"] for one in found]) > 0.05


@pytest.mark.parametrize(
    "table",
    [runs(2, 2.0), runs(3, 1.0), two([10, 30, 25], [12, 20, 21], "item", "reward")],
    ids=["far", "level", "items"],
)
def test_too_little_data_give_no_interval_and_no_verdict(table):
    report = bp.gate(table, margin="5%", sequential=True, bounds="none")
    assert (report["verdict"], report["gap"]["lower"], report["mde"]) == (
        "inconclusive",
        None,
        None,
    )
    assert "unbounded" in str(report)
    assert "too little data" in report.to_markdown()
    assert "<img" in report.to_html()


def test_exact_counts_need_no_second_look():
    table = two([1000], [1001], score="instructions")
    assert bp.gate(table, margin=0, sequential=True)["verdict"] == "regression"


def test_an_assumed_run_noise_does_not_shrink():
    report = bp.gate(runs(2000, 1.0), margin="3%", run_noise="2%", sequential=True)
    assert width(report) > 2 * 1.96 * 0.02
    assert report["needed"]["n"] is None
    assert "beyond this benchmark" in prose(report)


def test_the_sample_needed_is_for_the_sequential_interval():
    table = runs(6, 1.03)
    fixed, always = (bp.gate(table, margin="5%", sequential=one) for one in (False, True))
    assert always["needed"]["n"] > 1.5 * fixed["needed"]["n"]
    assert "look again" in prose(always)
    assert "fresh sample" not in prose(always)


def test_the_flag_and_the_gate_file_say_the_same(write):
    path = write(grid(3, 1, 8).to_csv(index=False))
    config = write('format = 1\nmargin = "5%"\nsequential = true\n', "gate.toml")
    flagged = run("gate", path, "--margin", "5%", "--sequential", "--json").json
    assert flagged["sequential"]
    assert run("gate", path, "--config", config, "--json").json == flagged


def test_every_report_that_asks_for_more_says_how():
    gate = bp.gate(example="retrieval", margin=0.05)
    assert "--sequential from the first look" in caveat(gate, "margin-below-mde")
    once = bp.gate(runs(1), margin="25%")
    for report in (once, bp.audit(example="retrieval", effect=0.05), bp.plan(grid(4, 2, 2))):
        assert "--sequential from the first look" in prose(report)
