"""What benchpost notices decides the verdict. All inputs are constructed, so the truth is known."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import benchpost as bp
from tests.support import analytic, caveat, codes, command, prose, remedies, two

ANALYTIC = "--engine analytic"
JUDGE = "--score judge --better higher --margin .1"
ASV = "old=old/box/c00dbbc9-virtualenv-py3.12.json new=new/box/c2a6b03f-virtualenv-py3.12.json"
SPEEDUPS = "--workload name --score speedup --method compiler --baseline old --better higher"
# A folder's command, its exit code, and words that the first screen must hold.
CASES = {
    "baseline-guessed": ("gate t.csv --margin 5%", 1, "v2.0 is 1.500× slower than v1.9"),
    "biased-labels": (f"gate J2.csv --human human {JUDGE}", 2, "not look like a random sample"),
    "human-column": (f"gate J.csv {JUDGE}", 2, "--human human"),
    "two-ties": ("gate few.csv --margin .02", 3, "Inconclusive"),
    "failed-requests": (
        "gate old.jsonl new.jsonl --score mean_ttft_ms --margin 10%",
        2,
        "new failed more often than old: 58.0% against 0.0%",
    ),
    "panic": ("gate old.txt new.txt --margin 10%", 2, "--allow tool-failed"),
    "reducer": ("gate old.json new.json --margin 0.1", 1, "0.40 lower"),
    "idle-metric-table": ("gate times.csv --config gate.toml", 1, "memory (regression)"),
    "method-column": ("gate old.csv new.csv --margin 5%", 1, "new is 1.50× slower than old"),
    "error-rate": ("gate old.json new.json --metric ter --margin 1", 2, "the file says higher"),
    "minus-one": (
        "gate judgments.jsonl --baseline old --better higher --margin 0.25",
        2,
        "--missing -1 --unmatched drop",
    ),
    "fraction-and-percent": ("gate scores.csv --baseline ours --margin 0.02", 2, "fractions"),
    "tail": ("gate old.csv new.csv --margin 15%", 3, "plain mean is 1.31×"),
    "zero-for-failure": (
        f"compare speedups.csv {SPEEDUPS} {ANALYTIC}",
        0,
        "Worse. new is 0.347 lower",
    ),
    "failed-most": (f"rank r.csv --better higher {ANALYTIC}", 0, "first. B failed 5 of 8 runs"),
    "weighted-group": (f"compare old.json new.json {ANALYTIC}", 0, "exam, fell from 0.5075"),
    "calls-per-sample": (f"gate {ASV} --margin 10%", 1, "10 for old, 1 for new"),
    "asv-folders": ("gate old new --margin 10%", 1, "Regression"),
    "binary-groups": (f"compare t.csv {ANALYTIC} --group fam", 0, "new vs old"),
    "all-failed": ("gate old.csv new.csv --margin 5% --unmatched worst", 1, "parse and save"),
    "save-replaces": (f"compare {ANALYTIC} --save a.csv b.csv c.csv", 2, "a.csv"),
}
FOLDERS = Path(__file__).with_name("folders")
RNG = np.random.default_rng


@pytest.fixture
def enter(tmp_path, monkeypatch):
    return lambda name: monkeypatch.chdir(shutil.copytree(FOLDERS / name, tmp_path / name))


def gate(frame, flags):
    frame.to_csv("t.csv", index=False)
    return command(f"gate t.csv {flags}")


def severity(report, code):
    return next(one["severity"] for one in report["caveats"] if one["code"] == code)


def test_every_folder_has_a_case():
    assert {one.name for one in FOLDERS.iterdir() if one.is_dir()} == set(CASES)


@pytest.mark.parametrize("name", CASES)
def test_a_fault_gets_its_right_answer(name, enter):
    enter(name)
    line, code, words = CASES[name]
    found = command(line)
    assert found.code == code
    assert words in prose("\n".join((found.out + found.err).splitlines()[:24]))


@pytest.mark.parametrize(
    ("name", "exits"),
    [
        ("biased-labels", [0]),
        ("human-column", [1, 0]),
        ("failed-requests", [0]),
        ("panic", [0]),
        ("error-rate", [0, 1]),
        ("minus-one", [1, 0]),
        ("fraction-and-percent", [0]),
    ],
)
def test_each_way_out_of_a_refusal_works(name, exits, enter):
    enter(name)
    line = CASES[name][0]
    ways = remedies(command(line).err.split("\n")[1])
    assert [command(f"{line} {flags}").code for flags in ways] == exits


def test_allowing_one_doubt_leaves_it_in_the_lead_and_settles_no_other(enter):
    enter("tail")
    line = CASES["tail"][0]
    assert command(f"{line} --allow more-failures").code == 3
    assert command(f"{line} --inconclusive pass").code == 3
    assert command(f"{line} --json").json["withheld_by"] == ["tail-moved"]
    allowed = command(f"{line} --allow tail-moved")
    assert allowed.code == 0
    assert "Bear in mind. The gate judges the geometric mean" in prose(allowed.out)
    assert 'Did you mean "tail-moved"' in command(f"{line} --allow tail-move").err


def test_without_the_judges_errors_the_drop_is_the_true_one(enter):
    enter("minus-one")
    rows = pd.read_json("judgments.jsonl", lines=True).query("score > 0")
    means = rows.pivot_table("score", "question_id", "model").dropna()
    found = command(f"{CASES['minus-one'][0]} --missing -1 --unmatched drop --json").json
    assert found["gap"]["mean"] == pytest.approx((means["new"] - means["old"]).mean())


@pytest.mark.parametrize("line", ["show", f"compare {ANALYTIC}", f"rank {ANALYTIC}", "plan"])
def test_every_command_doubts_fractions_beside_percentages(line, enter):
    enter("fraction-and-percent")
    shown = command(f"{line} scores.csv").out.split("\n\n")[1]
    assert shown.startswith("Check this first. The scores of ours look like fractions")


def test_times_a_thousand_apart_may_be_in_two_units():
    frame = two([1201, 1190, 1210], [1.5, 1.52, 1.49], score="time")
    assert "--allow times-far-apart" in gate(frame, "--margin 5%").err
    slower = gate(frame, "--margin 5% --baseline B")
    assert slower.code == 1
    assert prose(slower.out).index("change of unit") < prose(slower.out).index("Regression")
    assert gate(two([120, 119, 121], [1.5, 1.52, 1.49], score="time"), "--margin 5%").code == 0


@pytest.mark.parametrize(
    ("first", "second", "code"),
    [
        ("tuesday", "monday", 2),
        ("3.10", "3.9", 1),
        ("pr-17", "main", 1),
        ("fused", "ref", 1),
        ("main", "v2.3", 2),
    ],
)
def test_a_slower_method_that_comes_first_never_passes(first, second, code):
    frame = two([150, 151, 149], [100, 101, 99], score="ms").replace({"A": first, "B": second})
    assert gate(frame, "--margin 5%").code == code


def test_a_guess_that_changes_nothing_is_a_note():
    frame = two([100, 101, 99], [100.5, 101, 99], score="ms").replace({"A": "x", "B": "y"})
    assert severity(bp.gate(frame, margin="5%"), "baseline-assumed") == "note"


def test_files_in_the_wrong_order_do_not_pass_a_slowdown():
    for name, ms in ("main", 100), ("pr", 150):
        pd.DataFrame({"ms": ms + np.arange(3)}).to_csv(f"{name}.csv", index=False)
    assert "--baseline main" in command("gate pr.csv main.csv --margin 5%").err
    assert command("gate pr.csv main.csv --margin 5% --baseline main").code == 1


@pytest.mark.parametrize("name", ["human_rating", "Expert score", "second_opinion"])
@pytest.mark.parametrize(("people", "code"), [(-0.6, 2), (0.5, 0)])
def test_peoples_scores_stop_a_gate_only_if_they_disagree(name, people, code):
    rng, (new, item) = RNG(0), np.indices((2, 200)).reshape(2, -1)
    truth = rng.normal(3 + people * new, 0.4)
    frame = pd.DataFrame({"method": np.where(new, "new", "old"), "item": item})
    frame["judge"] = rng.normal(truth + (0.5 - people) * new, 0.2)
    frame[name] = np.where(item < 50, truth, np.nan)
    assert gate(frame, JUDGE).code == code


@pytest.mark.parametrize(("ties", "wins", "code"), [(10, 0, 3), (3, 2, 3), (27, 0, 0), (1, 8, 0)])
def test_no_losses_needs_enough_items_to_have_shown_one(ties, wins, code):
    frame = two([0.5] * (ties + wins), [0.5] * ties + [0.55] * wins, "item", "accuracy")
    assert gate(frame, "--margin 0.02").code == code
    assert gate(frame, "--margin 0.02 --sequential").code == 3


def requests(column, good, bad, shares):
    """Return 200 requests a method, of which a share failed at once."""
    failed = np.concatenate([np.arange(200) < 200 * share for share in shares])
    times = np.where(failed, 60, 100) * RNG(0).lognormal(0, 0.02, 400)
    outcome = [bad if one else good for one in failed]
    return two(times[:200], times[200:], score="latency_ms", **{column: outcome})


@pytest.mark.parametrize(
    "outcome",
    [
        ("success", True, False),
        ("status_code", 200, 503),
        ("error", None, "connection reset"),
        ("exit_code", 0, 137),
        ("timed_out", "false", "true"),
        ("errors", 0, 1),
        ("outcome", "OK", "KO"),
        ("code", "OK", "DeadlineExceeded"),
        ("correctness", True, False),
    ],
)
def test_failed_requests_are_an_outcome(outcome):
    flags = "--score latency_ms --margin 20%"
    assert "30.0% against 1.0%" in gate(requests(*outcome, (0.01, 0.3)), flags).err
    for shares in (0.01, 0.015), (0.05, 0):
        found = gate(requests(*outcome, shares), f"{flags} --json")
        assert found.code == 0
        assert not {"setting-differs", "setting-varies"} & set(codes(found.json))


@pytest.mark.parametrize(
    "columns",
    [
        {"error_rate": [0, 0, 0.001, 0.4, 0.41, 0.39]},
        {"Error %": [0, 0, 0.1, 40, 41, 39]},
        {"success_rate": [1, 1, 1, 0.6, 0.6, 0.6]},
        {"Request Count": 500, "Failure Count": [0, 1, 0, 200, 190, 210]},
        {"num_completed_requests": [500, 500, 500, 300, 310, 290]},
        {"http_req_failed": [0, 0, 0.001, 0.45, 0.44, 0.46]},
        {"non_2xx": [0, 0, 0, 450, 440, 460]},
        {"timeouts": [0, 0, 0, 1, 0, 2]},
    ],
)
def test_counts_and_shares_of_failures_block(columns):
    frame = two([800, 810, 805], [300, 305, 302], score="ttft_ms", **columns)
    assert "--allow more-failures" in gate(frame, "--score ttft_ms --margin 5%").err
    assert severity(analytic(frame, score="ttft_ms"), "more-failures") == "blocks"


@pytest.mark.parametrize(
    "columns",
    [
        {"Error": [3, 4, 3, 59, 60, 58]},
        {"errorCount": [50] * 3 + [100] * 3, "sampleCount": [1e4] * 3 + [2e4] * 3},
        {"timeout": [30] * 3 + [60] * 3},
        {"completed": [16000, 16100, 15900, 15800, 16050, 15700]},
    ],
)
def test_limits_and_throughput_are_no_failures(columns):
    frame = two([800, 810, 805], [800, 805, 802], score="ttft_ms", **columns)
    assert gate(frame, "--score ttft_ms --margin 5%").code == 0


@pytest.mark.parametrize(
    ("column", "score", "code"),
    [
        ("request_rate", "ms", 2),
        ("peak_threads", "ms", 0),
        ("input_length", "ms", 2),
        ("batch_size", "ms", 2),
        ("batch_size", "qps", 0),
        ("cc", "ms", 0),
    ],
)
def test_a_setting_blocks_if_it_changes_what_was_asked(column, score, code):
    frame = two([100, 101, 99], [100, 101, 99.5], score=score, **{column: [64] * 3 + [8] * 3})
    assert gate(frame, "--margin 5%").code == code


def test_a_length_that_each_answer_happens_to_have_is_no_setting():
    scores, lengths = RNG(0).random(20), RNG(0).integers(20, 60, 40)
    assert gate(two(scores, scores, "item", "accuracy", tokens=lengths), "--margin 0.1").code == 0


def two_files(names, labels, slower):
    for name, factor in zip(names, (1, slower), strict=True):
        times = np.repeat([50, 12], 3) * factor * np.tile([1, 1.01, 0.99], 2)
        frame = pd.DataFrame({"algorithm": np.repeat(labels, 3), "ms": times})
        frame.to_csv(f"{name}.csv", index=False)
    return f"gate {names[0]}.csv {names[1]}.csv --margin 5% --json"


@pytest.mark.parametrize("names", [("main", "feature"), ("monday", "tuesday"), ("v1.2", "v1.3")])
def test_files_that_hold_the_same_labels_are_the_methods(names):
    found = command(two_files(names, ["sha", "md5"], 1.5)).json
    assert (found["verdict"], found["baseline"]) == ("regression", names[0])
    assert np.exp(found["gap"]["mean"]) == pytest.approx(1.5)


@pytest.mark.parametrize(
    ("names", "labels", "flags"),
    [
        (("monday", "tuesday"), ["old", "new"], ""),
        (("run1", "run2"), ["sha", "md5"], "--baseline sha"),
        (("monday", "tuesday"), ["sha", "md5"], "--baseline sha"),
    ],
)
def test_repeats_of_one_comparison_stay_repeats(names, labels, flags):
    assert command(f"{two_files(names, labels, 1)} {flags}").json["baseline"] == labels[0]


def test_files_are_not_taken_for_the_methods_past_a_regression_within_them():
    found = command(two_files(("monday", "tuesday"), ["sha", "md5"], 1).replace("--json", ""))
    assert found.code == 0
    for name in "monday", "tuesday":
        pd.read_csv(f"{name}.csv")[::-1].to_csv(f"{name}.csv", index=False)
    assert "--method algorithm" in command("gate monday.csv tuesday.csv --margin 5%").err


@pytest.mark.parametrize(("mark", "side"), [(-1, "A"), (-999, "A"), (0, "A"), (999, "B")])
def test_a_mark_for_a_failed_run_does_not_pass_a_drop(mark, side):
    old = RNG(0).integers(6, 11, 100).astype(float)
    frame = two(old, old - (np.arange(100) % 2), "item", "rating")
    frame.loc[frame.index[frame["method"] == side][:15], "rating"] = mark
    assert f"--missing {mark}" in gate(frame, "--better higher --margin 0.2").err
    with pytest.raises(bp.InputError, match=f"missing={mark}"):
        analytic(frame, better="higher")


@pytest.mark.parametrize("values", [[-1, 0, 1], [0, 1], [0, 1, 2, 3, 4, 5], [0, 0.2, 0.25, 0.5, 1]])
def test_the_ends_of_a_scale_are_no_marks(values):
    frame = two(*RNG(0).choice(values, (2, 60)), "item", "rating")
    assert "odd-value" not in codes(analytic(frame, better="higher"))


def test_a_tables_own_average_is_held_to_the_margin():
    old = RNG(0).uniform(60, 70, 20).round(1)
    new = old + np.r_[-6, -6, np.full(18, 3)]
    weights = np.r_[100, 100, np.ones(18)]
    old, new = ([*one, np.average(one, weights=weights).round(1)] for one in (old, new))
    frame = two(old, new, score="accuracy", task=[*"abcdefghijklmnopqrst", "Weighted average"] * 2)
    found = gate(frame, "--margin 3 --bounds none --json")
    assert (found.code, found.json["withheld_by"]) == (3, ["summary-disagrees"])
    assert "Weighted average, fell" in caveat(analytic(frame), "summary-disagrees")


@pytest.mark.parametrize(("score", "power"), [("ms", 1), ("qps", -1)])
@pytest.mark.parametrize(("slow", "times"), [(12, 3), (4, 15)])
def test_a_slow_tail_does_not_pass(score, power, slow, times):
    old, new = RNG(1).lognormal(3, 0.1, (2, 300))
    assert gate(two(old**power, new**power, score=score), "--margin 12%").code == 0
    new[::25][:slow] *= times
    assert gate(two(old**power, new**power, score=score), "--margin 12%").code == 3


def test_heavy_tails_on_both_sides_seldom_withhold_a_pass():
    rng = RNG(2)
    times = np.exp(0.1 * rng.standard_t(3, (100, 2, 200)))
    found = [bp.gate(two(*one, score="ms"), margin="10%")["withheld_by"] for one in times]
    assert sum(map(bool, found)) <= 5


def test_one_query_three_times_slower_does_not_hide_among_the_rest():
    old = RNG(0).lognormal(3, 1, 80)
    new = old * RNG(1).lognormal(0, 0.01, 80) * np.r_[3, np.ones(79)]
    found = gate(two(old, new, "query", "ms"), "--margin 10% --json")
    assert (found.code, found.json["withheld_by"]) == (3, ["far-worse"])


@pytest.mark.parametrize("by", [{}, {"workload": [*"ab"] * 2}, {"item": [*"ab"] * 2}])
def test_a_candidate_with_no_score_at_all_is_a_regression_if_failures_count(by):
    frame = two([100, 101], [np.nan, np.nan], score="ms", **by)
    assert gate(frame, "--margin 5%").code == 2
    found = gate(frame, "--margin 5% --unmatched worst --output r.md --output r.html --json")
    assert (found.code, found.json["gap"]) == (1, None)


def test_a_dead_baseline_passes_nothing():
    frame = two(np.zeros(50), RNG(0).random(50), "item", "accuracy")
    assert "--allow method-all-worst" in gate(frame, "--margin 0.02").err


def sizes_and_tasks(score):
    """Return five sizes on six tasks, whose gap depends on the task alone."""
    rng, (new, task, tier) = RNG(0), np.indices((2, 6, 5)).reshape(3, -1)
    gaps = rng.normal(0.02, 0.05, 6)
    values = 0.4 + 0.05 * tier + 0.02 * task + new * gaps[task] + rng.normal(0, 0.003, 60)
    labels = {
        "method": np.where(new, "new", "old"),
        "task": task,
        "tier": np.array([*"stuvw"])[tier],
    }
    return pd.DataFrame(labels | {score: values if score == "accuracy" else np.exp(values)}), gaps


@pytest.mark.parametrize("score", ["accuracy", "ms"])
def test_following_the_advice_never_counts_a_task_once_for_each_size(score):
    frame, gaps = sizes_and_tasks(score)
    frame.to_csv("t.csv", index=False)
    line = f"compare t.csv {ANALYTIC} --json"
    advice = " ".join(one["message"] for one in command(line).json["caveats"])
    ways = [way for way in remedies(advice) if "tier" in way and "VALUE" not in way]
    assert "--group tier" in ways
    for way in ways:
        assert command(f"{line} {way}").json["algorithm"]["sd"] > gaps.std(ddof=1) / 6**0.5


def test_a_caveat_reaches_the_comment_before_its_verdict(enter):
    enter("tail")
    command(f"{CASES['tail'][0]} --output c.md --output c.json")
    comment = Path("c.md").read_text()
    assert comment.index("Check this first") < comment.index("Inconclusive")
    (found,) = json.loads(Path("c.json").read_text())["caveats"]
    assert (found["kind"], found["severity"]) == ("misfit", "blocks")
    assert found["message"].endswith(found["remedy"])


def test_failures_count_when_they_are_a_metric_of_a_long_table_or_a_sides_own_column():
    long = pd.concat(
        [
            two([800, 810, 805], [300, 305, 302], score="value", metric="latency_ms"),
            two([0, 0, 0], [0.4, 0.41, 0.39], score="value", metric="error_rate"),
        ]
    )
    assert "40.0% against 0.0%" in gate(long, "--metric latency_ms --margin 5%").err
    wide = pd.DataFrame(
        {"test": [*"ab"], "old_ms": 9, "new_ms": 3, "old_errors": 0, "new_errors": 40}
    )
    flags = "--wide methods --score old_ms --score new_ms --margin 5%"
    assert "--allow more-failures" in gate(wide, flags).err


def test_normalising_does_not_hide_another_unit(enter):
    enter("fraction-and-percent")
    assert "fractions" in command(f"{CASES['fraction-and-percent'][0]} --normalise baseline").err


@pytest.mark.parametrize(
    ("names", "labels", "slower"),
    [(("a", "b"), ["stock", "tuned"], 1), (("before", "after"), ["new", "old"], 1.5)],
)
def test_where_files_and_labels_could_both_be_the_methods_neither_hides_harm(names, labels, slower):
    line = two_files(names, labels[::-1], slower)
    for name in names:
        pd.read_csv(f"{name}.csv")[::-1].to_csv(f"{name}.csv", index=False)
    assert command(line).code in (1, 2)


def test_two_codes_for_errors_are_both_named():
    old = RNG(0).integers(3, 11, 100).astype(float)
    frame = two(
        np.r_[[-1, -2] * 8, old[16:]], old - np.arange(100) % 2 * (old > 3), "item", "rating"
    )
    assert "--missing -2 --missing -1" in gate(frame, "--better higher --margin 0.2").err


def test_two_tied_runs_of_a_coarse_score_show_nothing():
    assert gate(two([1, 1], [1, 1], score="accuracy"), "--margin 0.02").code == 3


def test_a_failed_assertion_names_keywords(enter):
    enter("tail")
    with pytest.raises(AssertionError, match='allow="tail-moved"'):
        bp.assert_no_regression(["old.csv", "new.csv"], margin="15%")
