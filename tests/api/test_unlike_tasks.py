"""Unlike workloads are noticed, and can be put on one scale. The tables are constructed."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import benchpost as bp
from tests.support import caveat, codes, prose, run

UNLIKE = "unlike-workloads"
LEVELS = np.array([60000.0, 900, 300, 45, 12, -150, 700, 3])
GAINS = np.array([-0.04, 0.2, 0.25, 0.3, 0.22, 0.28, 0.24, 0.26])
NAMES = [f"env{at}" for at in range(8)]
HIGHER = {"better": "higher"}


def returns(levels=LEVELS, gains=(0 * GAINS, GAINS), score="return"):
    """Each mean is exactly the level, plus the method's gain as a share of its size."""
    rows = [
        (method, task, seed, level + abs(level) * (gain + wobble))
        for method, own in zip(["old", "new", "third"], gains, strict=False)
        for task, level, gain in zip(NAMES, levels, own, strict=False)
        for seed, wobble in enumerate([-0.01, 0, 0.01][:: 1 if method == "old" else -1])
    ]
    return pd.DataFrame(rows, columns=["method", "task", "seed", score])


def three():
    return returns(gains=(0 * GAINS, GAINS, 0.5 + 0 * GAINS))


def references(low=0.0, high=LEVELS):
    return pd.DataFrame({"workload": NAMES, "low": low, "high": np.abs(high)})


def report(data, **options):
    return bp.compare(data, engine="analytic", **HIGHER | options).report()


def gaps(scores):
    means = scores.frame.pivot_table("score", "workload", "method", observed=True)
    return (means["new"] - means["old"]).to_numpy()


@pytest.mark.parametrize(
    "ask",
    [
        report,
        lambda data, **more: bp.rank(data, engine="analytic", **HIGHER, **more),
        lambda data, **more: bp.plan(data, **HIGHER, **more),
        lambda data, **more: bp.gate(data, margin="2%", per="overall", **HIGHER, **more),
        lambda data, **more: bp.audit(data.rename(columns={"seed": "item"}), **HIGHER, **more),
        lambda data, **more: bp.Model().design(data, **HIGHER, **more),
    ],
)
def test_whatever_pools_workloads_says_it_first_and_the_remedy_works(ask):
    first = prose(str(ask(returns())).split("\n\n")[1])
    assert first.startswith("Check this first. The workloads' scores are on unlike scales")
    assert "env0" in first
    assert "new wins 7 of 8" in first
    assert "--normalise baseline" in first
    cured = ask(returns(), normalise="baseline")
    assert UNLIKE not in codes(cured)
    assert "normalised" in codes(cured)
    assert "normalised by baseline" in str(cured)


def test_a_gate_on_each_workload_has_nothing_to_say():
    found = bp.gate(returns(), margin="10%", **HIGHER)
    assert found["verdict"] == "pass"
    assert UNLIKE not in codes(found)


def test_asking_for_differences_leaves_a_footnote_and_ratios_nothing():
    told = report(returns(), scale="difference")
    assert UNLIKE in codes(told)
    assert "Check this first" not in str(told)
    assert UNLIKE not in codes(report(returns(abs(LEVELS)), scale="log-ratio"))


def test_a_wide_range_keeps_its_code_and_is_said_once():
    found = report(returns(abs(LEVELS)))
    assert {UNLIKE, "wide-range"} <= set(codes(found))
    assert str(found).count("Check this first") == 1


@pytest.mark.parametrize(("name", "top"), [("accuracy", 1), ("accuracy", 100), ("score", 100)])
def test_hard_tasks_among_accuracies_are_no_alarm(name, top):
    levels = top * np.array([0.7, 0.6, 0.02, 0.03, 0.02, 0.04, 0.03, 0.02])
    assert UNLIKE not in codes(report(returns(levels, (0 * GAINS, 0.2 + 0 * GAINS), name)))


def test_shares_beside_percentages_are_unlike():
    levels = [70, 60, 0.7, 0.6, 0.5, 0.7, 0.6, 0.5]
    assert UNLIKE in codes(report(returns(levels, score="score")))


def test_unlike_levels_with_like_gaps_are_no_alarm():
    assert UNLIKE not in codes(report(returns(gains=(0 * GAINS, 1 / abs(LEVELS)))))


def test_by_baseline_each_gap_is_a_share_of_its_size_whatever_its_sign():
    found = report(returns(), normalize="baseline", equivalence="5%")
    assert found["headline"]["mean"] == pytest.approx(GAINS.mean())
    assert found["equivalence"] == pytest.approx(0.05)
    assert found["verdict"] == "better"


def test_the_range_is_that_of_all_methods():
    found = report(three(), baseline="old", candidate="new", normalise="range")
    assert found["headline"]["mean"] == pytest.approx((GAINS / (0.5 - GAINS.clip(max=0))).mean())
    assert "range-of-two" not in codes(found)


def test_the_range_of_two_methods_only_counts_wins_and_says_so():
    found = report(returns(), normalise="range")
    assert found["headline"]["mean"] == pytest.approx((7 - 1) / 8)
    assert "Check this first. With two methods" in str(found)


def test_a_workload_on_which_all_tie_is_kept_and_named():
    data = three()
    data.loc[data.task == "env3", "return"] = 0
    found = bp.read(data, normalise="range")
    assert gaps(found)[3] == 0
    assert "env3" in caveat(found.report(), "normalised")


def test_a_baseline_near_zero_is_noticed_after_normalising():
    data = returns()
    data.loc[(data.task == "env3") & (data.method == "old"), "return"] = [-1, 0.1, 1]
    assert "env3" in caveat(report(data, normalise="baseline"), UNLIKE)


@given(st.lists(st.floats(1e-3, 1e3), min_size=8, max_size=8), st.sampled_from([0, 1]))
def test_no_workloads_unit_matters(factors, way):
    data, options = three().assign(se=1.0), {"normalise": ["range", "baseline"][way]}
    data = data[data.method != "third"] if way else data
    factor = data.task.map(dict(zip(NAMES, factors, strict=True)))
    other = data.assign(**{name: data[name] * factor for name in ("return", "se")})
    ours, theirs = (bp.read(one, **options).frame[["score", "se"]] for one in (data, other))
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-12)


def test_machines_share_a_divisor_and_count_once_in_it():
    slow, fast = returns().assign(hardware="a"), returns(3 * LEVELS).assign(hardware="b")
    data = pd.concat([slow, fast, fast.assign(seed=fast.seed + 3)])
    frame = bp.read(data, normalise="baseline").frame
    np.testing.assert_allclose(frame[:24].score[1::3], 1 - np.sign(LEVELS) / 2)


def test_a_table_gives_the_usual_normalised_scores_and_may_turn_a_workload_round():
    table = references(low=2.0)
    table.loc[1, ["low", "high"]] = 1000, 0
    found = bp.read(returns(), normalise=table.iloc[::-1])
    ends = table.set_index("workload").loc[returns().task]
    expected = (returns()["return"].to_numpy() - ends.low) / (ends.high - ends.low)
    np.testing.assert_allclose(found.frame.score, expected)
    assert found.better == "higher"


def test_ready_gaps_and_their_errors_are_divided():
    data = pd.DataFrame({"workload": NAMES, "gap": GAINS * abs(LEVELS), "se": abs(LEVELS) / 100})
    frame = bp.read(data, normalise=references(low=-abs(LEVELS))).frame
    np.testing.assert_allclose(frame[["gap", "se"]], np.c_[GAINS / 2, [0.005] * 8])


def test_lower_times_stay_better_and_a_skipped_run_stays_skipped():
    data = returns(abs(LEVELS), score="seconds")
    data.loc[len(data)] = "old", "env1", 3, 0.0
    found = bp.compare(data, normalise="baseline", engine="analytic").report()
    assert (found["verdict"], found["scale"]) == ("worse", "difference")
    assert found["headline"]["mean"] == pytest.approx(GAINS.mean())
    assert "skipped-runs" in codes(found)


def test_a_coarse_timer_is_no_finer_for_being_normalised():
    rows = [(m, w, t + (m == "new")) for m in ("old", "new") for w, t in (("a", 7), ("b", 901))]
    data = pd.DataFrame(rows, columns=["method", "workload", "ms"]).merge(
        pd.DataFrame({"run": range(3)}), how="cross"
    )
    found = bp.gate(data, margin="5%", normalise="baseline")
    sds = {one["name"]: one["gap"]["sd"] for one in found["workloads"]}
    assert sds == pytest.approx({"a": 6**-0.5 / 7, "b": 6**-0.5 / 901})


def _zero():
    data = returns()
    data.loc[(data.task == "env3") & (data.method == "old"), "return"] = 0
    return data


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: bp.read(_zero(), normalise="baseline"), 'where="task!=env3"'),
        (lambda: bp.rank(three(), normalise="baseline"), 'normalise="range"'),
        (lambda: bp.read(returns(), normalise="rnage"), 'no file "rnage"'),
        (lambda: bp.read(returns(), normalise=True), "normalise must be"),
        (lambda: bp.read(returns(), normalise="range", normalize="range"), "only one"),
        (lambda: bp.read(returns(), normalise=references()[1:]), 'no row for "env0"'),
        (lambda: bp.read(returns(), normalise=references(low=3.0)), '"env7" has the same low'),
        (lambda: bp.read(returns(), normalise=references(low="?")), "not a number"),
        (lambda: bp.read(returns(), normalise=pd.concat([references()] * 2)), "a second row"),
        (lambda: bp.read(returns(), normalise=references().drop(columns="low")), "the columns"),
        (lambda: bp.read(bp.read(returns(), normalise="range"), normalise="range"), "already"),
        (lambda: report(returns(), normalise="range", scale="log-ratio"), "Ratios put"),
        (lambda: report(returns(), normalise="range", equivalence="5%"), "write 0.05"),
        (lambda: bp.gate(returns(), normalise="range", margin="5%", **HIGHER), "write 0.05"),
        (lambda: bp.gate(returns(), normalise="range", margin=1, record="h.csv"), "A history"),
        (lambda: bp.history(returns(), normalise="range"), "A history"),
        (lambda: bp.measure(["true", "true"], margin=1, normalise="range"), "cannot normalise"),
        (lambda: bp.audit(returns(), normalise="range", measure="rr"), "as they were measured"),
    ],
)
def test_what_cannot_be_right_is_refused(call, words):
    with pytest.raises(bp.InputError) as error:
        call()
    assert words in str(error.value)


def test_the_file_is_protected_and_a_saved_fit_does_without_it(tmp_path):
    data, table, saved = (tmp_path / name for name in ("returns.csv", "ends.json", "fit.nc"))
    returns().to_csv(data, index=False)
    references().to_json(table, orient="records")
    refused = run("show", data, "--normalize", table, "--output", table)
    assert refused.code == 2
    assert len(json.loads(table.read_text())) == 8
    fit = bp.compare(data, normalise=table, engine="analytic", **HIGHER)
    fit.save(saved)
    table.unlink()
    assert str(bp.load(saved).report(interval=0.8)) == str(fit.report(interval=0.8))
    assert "ends.json" in caveat(bp.load(saved).report(), "normalised")


def test_a_gate_file_may_normalise(write):
    config = write('normalize = "baseline"\nmargin = "2%"\nper = "overall"\n', "gate.toml")
    found = bp.gate(returns(), config=config, **HIGHER)
    assert (found["verdict"], found["margin"]) == ("pass", pytest.approx(0.02))


@pytest.mark.parametrize("name", ["benavoli_uci", "livebench_items", "trec_adhoc_ap"])
def test_real_bounded_metrics_are_no_alarm(shared, name):
    scores = bp.read(shared(f"data/{name}.csv"), **HIGHER)
    baseline, candidate = scores.methods[:2]
    assert UNLIKE not in codes(bp.Model().design(scores, baseline=baseline, candidate=candidate))


def test_atari_is_unlike_and_can_be_ranked_once_normalised(shared):
    raw, even = (
        bp.rank(shared("data/atari.csv"), engine="analytic", normalise=way, **HIGHER)
        for way in (None, "range")
    )
    apart = [sum(pair["verdict"] == "better" for pair in one["pairs"]) for one in (raw, even)]
    assert UNLIKE in codes(raw)
    assert apart[0] < 10 < apart[1]
