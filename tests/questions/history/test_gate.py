"""The gate with a history. All histories are constructed unless they are read."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import benchpost as bp
from tests.questions.history.builds import logs, one_build, table
from tests.support import caveat, codes, command, prose


def gate(values, slower=0.0, **options):
    """Gate the last build, with w0 `slower`, against those before it."""
    last = values[-1] + np.log1p(slower) * (np.arange(values.shape[1]) == 0)
    return bp.gate(one_build(last), margin="5%", history=table(values[:-1]), **options)


def by_name(report):
    return {one["name"]: one for one in report["workloads"]}


@pytest.mark.parametrize(("builds", "workloads"), [(12, 20), (40, 1), (40, 2), (40, 30)])
def test_few_harmless_builds_are_blocked(builds, workloads):
    histories = (logs(builds, workloads, noise=0.04, runner=0.1, seed=seed) for seed in range(40))
    assert sum(not gate(values)["passed"] for values in histories) <= stats.binom.ppf(
        0.99, 40, 0.05
    )


def test_one_slow_workload_shows_through_a_noisy_runner():
    values = logs(60, 12, runner=0.15)
    values[-1] = values[:-1].mean(axis=0) + 0.1
    assert gate(values)["verdict"] == "within-noise"
    report = gate(values, 0.15)
    assert (report["passed"], report["workloads"][0]["name"]) == (False, "w0")
    found = {name: one["gap"]["mean"] for name, one in by_name(report).items()}
    assert found["w0"] - found["w1"] == pytest.approx(np.log(1.15), abs=0.015)
    assert report["history"]["runner"] == pytest.approx(0.15, rel=0.3)


def test_each_workload_has_its_own_noise_and_says_what_could_hide():
    noise = np.r_[0.1, np.full(9, 0.01)]
    values = logs(120, 10, noise=noise)
    values[-1] = values[:-1].mean(axis=0)
    report = gate(values, 0.12)
    found = by_name(report)
    assert [found[name]["gap"]["sd"] for name in ("w0", "w1")] == pytest.approx(
        [0.1, 0.01], rel=0.3
    )
    assert (report["verdict"], found["w1"]["verdict"]) == ("within-noise", "pass")
    assert found["w0"]["mde"] > 0.25 > 0.07 > found["w1"]["mde"]
    assert "could have hidden" in prose(report)
    assert not gate(values[:, ::-1], 0.12)["passed"]


def test_the_verdicts_follow_the_size_of_the_drop():
    values = logs(80, 10, noise=0.03)
    values[-1] = values[:-1].mean(axis=0)
    found = [gate(values, slower)["verdict"] for slower in np.linspace(0, 0.3, 13)]
    assert list(dict.fromkeys(found)) == ["within-noise", "likely-regression", "regression"]
    assert gate(logs(30, 5, noise=0.002))["verdict"] == "pass"


def test_a_slowdown_of_everything_is_not_taken_for_the_runner():
    values = logs(40, 10, runner=0.02)
    values[-1] += 0.2
    report = gate(values)
    assert report["history"]["suite"] == "regression"
    assert "The suite as a whole" in prose(report)


@pytest.mark.parametrize("ago", [3, 5, 25])
def test_an_earlier_step_neither_blocks_nor_deafens(ago):
    values = logs(40, 8)
    values[-1 - ago :, 0] += 0.5
    values[10, 3] += 2.0  # one broken build
    assert gate(values)["passed"]
    assert not gate(values, 0.2)["passed"]
    assert not gate(values[:, ::-1], 0.2)["passed"]


def test_another_workloads_gain_is_no_regression():
    values = logs(40, 2, runner=0.05)
    values[-1] = values[:-1].mean(axis=0) + np.array([0.02, -0.5])
    assert gate(values)["passed"]


def test_workloads_come_and_go():
    values = logs(40, 6)
    values[:-2, 1], values[20:, 2], values[-1, 3], values[:-1, 4] = np.nan, np.nan, np.nan, np.nan
    with pytest.raises(bp.InputError, match='removed="w3"'):
        gate(values)
    report = gate(values, removed="w3")
    assert report["passed"]
    assert "no baseline for 1 workload (w4)" in caveat(report, "history-lacks")
    assert "too few builds of w1" in caveat(report, "history-lacks")
    assert "w4" not in by_name(report)
    assert "w3" in caveat(report, "workloads-removed")
    assert not gate(values, 0.2, removed="w3")["passed"]


def test_both_sides_in_one_job_cancel_the_runner():
    job = np.random.default_rng(1).normal(0, 0.3, (31, 6))
    base, head = (job + logs(31, 6, seed=n) - logs(31, 6, noise=0, seed=n) for n in (2, 3))
    past = pd.concat([table(base[:-1], method="base"), table(head[:-1], method="head")])
    for slower, passed in ((0, True), (0.12, False)):
        now = {"base": one_build(base[-1]), "head": one_build(head[-1] + slower * np.eye(6)[0])}
        assert bp.gate(now, margin="5%", history=past)["passed"] is passed


def test_units_and_direction_do_not_matter():
    values = logs(30, 5)
    now = one_build(values[-1] + 0.1 * np.eye(5)[0])
    expected = bp.gate(now, margin="5%", history=table(values[:-1]))["workloads"][0]["gap"]
    in_seconds = table(values[:-1] - np.log(1000)).rename(columns={"ms": "seconds"})
    assert bp.gate(now, margin="5%", history=in_seconds)["workloads"][0]["gap"] == pytest.approx(
        expected
    )
    rates = (one.assign(throughput=1 / one.pop("ms")) for one in (now.copy(), table(values[:-1])))
    found = bp.gate(next(rates), margin="5%", history=next(rates))
    assert found["workloads"][0]["gap"]["mean"] == pytest.approx(-expected["mean"])
    with pytest.raises(bp.InputError, match="is a history of"):
        bp.gate(now, margin="5%", history=table(values[:-1]).rename(columns={"ms": "memory_mb"}))


def test_a_short_history_says_so_and_changes_nothing():
    values = logs(7, 6)
    now = {"old": one_build(values[-2]), "new": one_build(values[-1] + 0.04)}
    plain, short = (bp.gate(now, margin="5%", history=past) for past in (None, table(values[:-2])))
    assert "5 builds" in caveat(short, "history-too-short")
    assert "history-too-short" in codes(bp.gate(now, margin="5%", history=table(values)[:0]))
    assert (short["verdict"], short["workloads"]) == (plain["verdict"], plain["workloads"])


def test_accuracies_and_exact_counts_have_histories_too():
    rng = np.random.default_rng(0)
    past = table(np.zeros((30, 3))).assign(accuracy=rng.normal(0.8, 0.004, 90)).drop(columns="ms")
    now = pd.DataFrame({"workload": ["w0", "w1", "w2"], "accuracy": [0.8, 0.74, 0.8]})
    assert bp.gate(now, margin=0.02, history=past)["workloads"][0]["verdict"] == "regression"
    past = past.drop(columns="accuracy").assign(instructions=1000)
    for count, verdict in ((1000, "pass"), (1020, "regression")):
        now = pd.DataFrame({"workload": ["w0", "w1", "w2"], "instructions": [1000, count, 1000]})
        assert bp.gate(now, margin="1%", history=past)["verdict"] == verdict


def test_a_noisy_runner_is_named_with_what_would_help():
    assert "one job" in caveat(gate(logs(40, 5, noise=0.15)), "runner-too-noisy")
    assert "runner-too-noisy" not in codes(gate(logs(40, 5)))


def test_the_exit_codes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = logs(80, 10, noise=0.03)
    table(values).to_csv("past.csv", index=False)
    for slower, verdict, code in ((0, "within-noise", 0), (0.13, "likely-regression", 1)):
        one_build(values.mean(axis=0) + slower * np.eye(10)[0]).to_csv("new.csv", index=False)
        result = command("gate new.csv --margin 5% --history past.csv --json")
        assert (result.json["verdict"], result.code) == (verdict, code)
    assert command("gate new.csv --margin 5% --history absent.csv").code == 2
    assert command("gate new.csv --margin 5% --history past.csv --output past.csv").code == 2


def test_a_first_build_passes_but_rules_nothing_out(tmp_path):
    path = tmp_path / "history.csv"
    report = bp.gate(one_build(np.zeros(3)), margin="5%", history=path, record=path)
    assert (report["passed"], report["verdict"]) == (True, "no-losses")
    assert "nothing to compare it with" in prose(report)
