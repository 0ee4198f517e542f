"""Harm never shows green, and a level moves only by agreement or acceptance. All is constructed."""

import numpy as np
import pandas as pd
import pytest

import benchpost as bp
from tests.questions.history.builds import logs, one_build, table
from tests.support import caveat, codes, command, prose

SLOW = np.log(1.5) * np.eye(6)[0]


def gate(build, past, **options):
    return bp.gate(one_build(build), margin="5%", history=past, **options)


def ratio(report, name="w0"):
    return np.exp(next(one for one in report["workloads"] if one["name"] == name)["gap"]["mean"])


@pytest.fixture
def recorded(tmp_path, monkeypatch):
    """Return a gate that records to a history of 12 steady builds. It takes the change."""
    builds, path = iter(logs(30, 6)), tmp_path / "h.csv"

    def run(change=0.0, commit=None, **options):
        monkeypatch.setenv("GITHUB_SHA", commit or "")
        return gate(next(builds) + change, path, record=path, **options)

    for _ in range(12):
        run()
    return run


def test_a_level_moves_when_three_different_commits_agree(recorded):
    reports = [recorded(SLOW, f"{n}abcdef0") for n in range(4)]
    assert [one["passed"] for one in reports] == [False, False, False, True]
    assert [ratio(one) for one in reports] == pytest.approx([1.5, 1.5, 1.5, 1], rel=0.05)
    assert reports[0]["verdict"] == "regression"
    assert all("build 13" in caveat(one, "change-unaccepted") for one in reports[1:3])


def test_running_a_red_job_again_never_turns_it_green(recorded):
    reports = [recorded(SLOW, "abcdef01", inconclusive="pass") for _ in range(6)]
    assert {one["verdict"] for one in reports} == {"regression"}
    later = recorded(SLOW, "0fedcba9", inconclusive="pass")
    assert (later["passed"], ratio(later)) == (False, pytest.approx(1.5, rel=0.05))


def test_undoing_a_slow_build_passes_and_is_no_gain(recorded):
    recorded(SLOW)
    report = recorded()
    assert (report["passed"], ratio(report)) == (True, pytest.approx(1, rel=0.05))


def test_an_accepted_change_is_shown_once_and_is_then_the_level(recorded):
    meant = recorded(SLOW, accept=True)
    assert (meant["verdict"], meant["passed"], meant["accepted"]) == ("regression", True, True)
    assert "its changes are accepted" in prose(meant)
    after = recorded(SLOW)
    assert (after["passed"], ratio(after)) == (True, pytest.approx(1, rel=0.05))
    assert recorded(SLOW * 1.5)["verdict"] == "regression"


def test_an_earlier_build_is_accepted_by_name():
    values = logs(30, 6)
    values[-2:] += SLOW
    past = table(values[:-1])
    assert "--accept-build 28" in caveat(gate(values[-1], past), "change-unaccepted")
    assert gate(values[-1], past, accept_build=28)["passed"]
    assert not gate(values[-1], past, accept_build="20")["passed"]
    with pytest.raises(bp.InputError, match="99"):
        gate(values[-1], past, accept_build="99")


def test_accepting_needs_a_record():
    with pytest.raises(bp.InputError, match="record="):
        gate(np.zeros(6), table(logs(12, 6)), accept=True)


def test_what_noise_could_explain_but_is_large_is_unsettled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = logs(60, 6, noise=np.r_[0.25, [0.01] * 5])
    table(values).to_csv("h.csv", index=False)
    one_build(np.median(values[-9:], axis=0) + SLOW).to_csv("new.csv", index=False)
    found = command("gate new.csv --margin 5% --history h.csv --json")
    assert (found.code, found.json["unsettled"]) == (3, ["w0"])


@pytest.mark.parametrize("seed", range(25))
def test_the_intervals_shown_decide_and_the_ratios_are_measured(seed):
    rng = np.random.default_rng(seed)
    count, noise, runner = rng.integers(1, 12), *rng.choice([0.003, 0.03, 0.2], 2)
    values = logs(rng.integers(12, 50), count, noise=noise, runner=runner, seed=seed)
    change = rng.choice([0, 0, 0, -0.5, 0.1, 0.7], count)
    sides = {"old": one_build(values[-2]), "new": one_build(values[-1] + change)}
    both = bp.gate(sides, margin="5%", history=table(values[:-2]))
    measured = np.exp(values[-1] + change - values[-2])
    assert [ratio(both, f"w{n}") for n in range(count)] == pytest.approx(measured)
    for report in both, gate(values[-1] + change, table(values[:-1])):
        lower = max(one["gap"]["lower"] for one in (report, *report["workloads"]))
        assert (lower > np.log(1.05)) <= (not report["passed"])


@pytest.mark.parametrize("faster", [0, 10, 20, 29])
def test_gains_elsewhere_hide_no_slowdown(faster):
    values = logs(40, 30, noise=0.02, runner=0.03)
    change = np.r_[np.log(1.3), np.linspace(-1, -0.2, faster), np.zeros(29 - faster)]
    report = gate(values[-1] + change, table(values[:-1]))
    assert (report["passed"], report["workloads"][0]["name"]) == (False, "w0")
    change[0] = 0
    assert gate(values[-1] + change, table(values[:-1]))["passed"]


def test_an_unknown_order_is_refused_only_where_it_decides():
    values = logs(24, 6)
    names = dict(enumerate("qwertyuiopasdfghjklzxcvb"))
    steady = table(values[:-1]).replace({"build": names})
    assert "order-assumed" in codes(gate(values[-1], steady))
    values[12:] += SLOW
    stepped = table(values[:-1]).replace({"build": names})
    with pytest.raises(bp.InputError, match="newest first gives"):
        gate(values[-1], stepped)
    assert gate(values[-1], stepped, allow="order-assumed")["passed"]


def test_a_new_machine_starts_a_series_of_its_own(tmp_path):
    path, values = tmp_path / "h.csv", logs(6, 3)
    builds = [one_build(v, hardware=name) for v, name in zip(values, "aaaabb", strict=True)]
    found = [bp.gate(one, margin="50%", history=path, record=path) for one in builds]
    assert [one["verdict"] for one in found[-2:]] == ["not-identified", "pass"]
    assert pd.read_csv(path)["build"].nunique() == 6


def test_a_history_can_start_from_repeated_runs(tmp_path):
    runs = pd.DataFrame({"workload": "a", "run": [0, 1], "ms": [1.0, 1.1]})
    assert bp.gate(runs, margin="5%", history=tmp_path / "h.csv", record=tmp_path / "h.csv")


@pytest.mark.parametrize("pattern", ["xx..xx..", "xx.xx."])
def test_breaking_and_reverting_twice_moves_no_level(pattern):
    values = logs(51 + len(pattern), 6)
    values[50:] += np.outer([one == "x" for one in pattern + "x"], SLOW)
    report = gate(values[-1], table(values[:-1]))
    assert (report["verdict"], ratio(report)) == ("regression", pytest.approx(1.5, rel=0.05))


def test_a_past_creep_is_not_learned_as_noise():
    values = logs(35, 6)
    values[15:, 0] += np.minimum(np.arange(1, 21), 15) * 0.08
    assert not gate(values[-1] + SLOW * 0.6, table(values[:-1]))["passed"]


@pytest.mark.parametrize("rerun", [True, False])
def test_real_changes_of_two_sided_builds_are_not_learned_as_noise(rerun):
    noise = np.random.default_rng(0).normal(0, 0.01, (2, 21, 6))
    change = np.outer(np.arange(21) >= 14, SLOW / 2)
    base = noise[0] + (0 if rerun else change.cumsum(axis=0) - change)
    head = base - noise[0] + noise[1] + change
    past = pd.concat([table(base[:-1], method="base"), table(head[:-1], method="head")])
    past["commit"] = past["build"].clip(upper=14 if rerun else None).map("{:07d}a".format)
    now = {"base": one_build(base[-1]), "head": one_build(head[-1])}
    assert bp.gate(now, margin="5%", history=past)["verdict"] == "regression"


def test_a_recorded_environment_is_a_series_of_its_own(recorded, tmp_path):
    path, values = tmp_path / "h.csv", iter(logs(30, 6)[12:])

    def run(python, change=0.0):
        build = one_build(next(values) + change, python=python)
        return bp.gate(build, margin="5%", history=path, record=path)

    before = pd.read_csv(path)
    assert run("3.10.4")["history"]["builds"] == 12
    assert run("3.10.5")["history"]["builds"] == 13
    assert run("3.12.1", -0.7)["verdict"] == "not-identified"
    assert run("3.12.1", SLOW - 0.7)["verdict"] == "regression"
    pd.testing.assert_frame_equal(pd.read_csv(path).loc[before.index, before.columns], before)


def test_fewer_items_than_were_recorded_do_not_pass(tmp_path):
    path, items = tmp_path / "h.csv", pd.DataFrame({"item": range(400)})
    for n in range(11):
        items["accuracy"] = (items["item"] < 320 + n % 3).astype(int)
        bp.gate(items, margin=0.02, history=path, record=path)
    assert bp.gate(items, margin=0.02, history=path)["verdict"] == "pass"
    with pytest.raises(bp.InputError, match="345 of 400"):
        bp.gate(items[:345], margin=0.02, history=path)
    gap = bp.gate(items[::10], margin=0.02, history=path, unmatched="drop")["gap"]
    assert gap["sd"] == pytest.approx(np.sqrt(0.8 * 0.2 / 40), rel=0.1)


def test_a_workload_that_crashed_stays_owed_until_it_is_removed(recorded):
    absent = np.r_[np.nan, np.zeros(5)]
    assert {recorded(absent, unmatched="worst")["verdict"] for _ in range(3)} == {"regression"}
    assert recorded(absent, removed="w0")["passed"]
    assert recorded(absent)["passed"]


def test_counts_that_vary_from_build_to_build_are_not_exact():
    counts = table(logs(41, 5, noise=0.03) + 12).round().rename(columns={"ms": "bytes"})
    builds = range(30, 41)
    splits = ((counts[counts["build"] == n], counts[counts["build"] < n]) for n in builds)
    passed = [bp.gate(b.drop(columns="build"), margin="5%", history=h)["passed"] for b, h in splits]
    assert sum(passed) >= 9


def test_running_an_accepted_commit_again_passes(recorded):
    recorded(SLOW, "abcdef01", accept=True)
    assert recorded(SLOW, "abcdef01")["passed"]


def test_an_earlier_drop_on_one_workload_does_not_hold_their_mean():
    values = logs(20, 6)
    values[-2:] += SLOW / 3
    assert gate(values[-1], table(values[:-1]), per="overall")["passed"]
