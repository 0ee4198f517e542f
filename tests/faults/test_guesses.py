"""No guess decides a verdict. All tables are constructed, so the truth is known."""

import numpy as np
import pandas as pd
import pytest

import benchpost as bp
from tests.support import analytic, caveat, codes, command, prose, remedies, two

STEADY, DOUBLED = [10.1, 10.3, 9.9], [20.2, 20.1, 19.8]


def reading(report, subject):
    (found,) = (one for one in report["readings"] if one["subject"] == subject)
    return found


def settled(line):
    """Return the exit codes of a refused gate under its own reading, and then the other."""
    refused = command(line)
    assert refused.code == 2
    return [command(f"{line} {flags}").code for flags in remedies(refused.err.split("\n")[1])][::-1]


@pytest.mark.parametrize("flags", ["--workload N", ""])
def test_the_mean_is_the_score_and_not_its_error(flags):
    report = command(f"gate mean-error-stddev.md {flags} --baseline Plain --margin 5% --json").json
    assert (report["verdict"], report["columns"]["score"]) == ("regression", ["Mean"])
    assert [np.exp(one["gap"]["mean"]) for one in report["workloads"]] == pytest.approx([2] * 3)


@pytest.mark.parametrize(
    "text",
    [
        "method,workload,avg,err\nold,a,10 ms,0.4 ms\nnew,a,20 ms,0.2 ms",
        "method,workload,Error,Median\nold,a,400 us,10 ms\nnew,a,200 us,20 ms",
        "method,workload,Mean [ms],Error [ms],Ratio\nold,a,10,0.4,1\nnew,a,20,0.2,2",
        "Method,Mean,Error,StdDev,Gen0,Allocated\nold,10 ns,.4 ns,.3 ns,.02,32 B\n"
        "new,20 ns,.2 ns,.1 ns,.01,16 B",
    ],
)
def test_other_summaries_of_runs_are_scored_on_their_centre(write, text):
    report = bp.gate(write(text), margin="5%")
    assert (report["verdict"], report["gap"]["mean"]) == ("regression", pytest.approx(np.log(2)))


@pytest.mark.parametrize(("known", "other"), [("ms", "psnr"), ("errors", "wait"), ("result", "ms")])
def test_a_second_column_of_results_stops_a_gate_that_it_would_change(known, other):
    two(STEADY, STEADY, score=known, workload="a").assign(**{other: STEADY + DOUBLED}).to_csv(
        "t.csv", index=False
    )
    assert settled("gate t.csv --margin 20% --better lower") == [0, 1]


@pytest.mark.parametrize(
    "column",
    [
        {"elements": [1.5, 2.5, 3.5] * 2},
        {"iterations": [990, 970, 1010, 495, 497, 505]},
        {"timestamp": np.arange(6) + 1.7e9},
        {"stddev": [0.1, 0.2, 0.1, 0.4, 0.5, 0.6]},
    ],
)
def test_a_setting_or_a_record_is_no_rival_to_the_score(column):
    report = bp.gate(two(STEADY, DOUBLED, score="ms", run=[1, 2, 3] * 2, **column), margin="5%")
    assert (report["verdict"], reading(report, "score")["strength"]) == ("regression", "certain")


def test_a_negated_loss_is_better_when_higher():
    assert command("gate negated.csv --margin 5%").code == 1


def test_a_rate_of_errors_is_better_when_lower_and_is_no_speed():
    result = command("gate errors-old.txt errors-new.txt --metric errors/s --margin 5%")
    assert (result.code, "faster" in result.out) == (1, False)


@pytest.mark.parametrize(
    "name",
    "inverse_latency free_memory_mb uptime_hours time_to_failure 100-accuracy -loss accuracy_drop "
    "retries/s timeouts_per_second errors_avoided zorp_error saved_ms idle_ms bytes_per_cycle "
    "allocs_per_sec flipped_accuracy".split(),
)
def test_a_modifier_that_is_not_understood_leaves_the_direction_open(name):
    two(STEADY, DOUBLED, score=name).to_csv("t.csv", index=False)
    assert sorted(settled("gate t.csv --margin 5%")) == [0, 1]
    assert str(analytic("t.csv")).split("\n\n")[1].startswith("Check this first. Assumed that")


def test_scores_below_zero_cast_doubt_on_a_known_name():
    two(-np.array(STEADY), -np.array(DOUBLED), score="test_mse").to_csv("t.csv", index=False)
    assert settled("gate t.csv --margin 5%") == [1, 0]


@pytest.mark.parametrize(
    ("names", "better"),
    [
        (
            "ms wall_time p99_latency_ms val_loss peak_memory_mb time_to_first_token ms/token",
            "lower",
        ),
        ("mean_squared_error word_error_rate inference_time elapsed_ns failures/s", "lower"),
        ("top1_accuracy tokens/s requests_per_second MB/s ndcg@10 reciprocal_rank", "higher"),
        ("api_latency_ms rtt_ms matmul_us bundle_size_kb policy_loss", "lower"),
        ("throughput_mbps answer_accuracy zero_shot_acc", "higher"),
        ("macro_f1 roc_auc success_rate test_acc decode_throughput pass@1", "higher"),
    ],
)
def test_a_plain_name_needs_no_flag(names, better):
    found = {name: bp.read(two([1], [2], score=name)).better for name in names.split()}
    assert found == dict.fromkeys(names.split(), better)


def test_a_guess_that_changes_nothing_does_not_stop_a_gate():
    report = bp.gate(two(STEADY, STEADY[::-1], score="zorp_time"), margin="20%")
    assert (report["verdict"], reading(report, "direction")["strength"]) == ("pass", "guessed")
    assert "--better" in caveat(report, "direction-assumed")
    assert "Check this first" not in str(report)


def test_scores_that_were_read_beforehand_are_held_to_their_guesses_too():
    scores = bp.read(two(STEADY, STEADY, score="ms", workload="a", psnr=STEADY + DOUBLED))
    with pytest.raises(bp.InputError, match='score="psnr"'):
        bp.gate(scores, margin="20%")


@pytest.mark.parametrize("name", ["compare", "rank", "plan", "audit"])
def test_the_other_commands_put_a_doubt_first(name):
    table = two([1, 2, 3, 5], [2, 2, 5, 6], "workload", "zorp")
    engine = {"engine": "analytic"} if name in ("compare", "rank") else {}
    shown = str(getattr(bp, name)(table, **engine))
    assert shown.split("\n\n")[1].startswith("Check this first. Assumed that higher is better")
    assert shown.count("Assumed that higher") == 1


def prompts(count=96, **columns):
    """Return ratings of prompts that differ widely, where the candidate loses 0.5 on each."""
    rng = np.random.default_rng(0)
    level = rng.uniform(2, 4.5, count)
    after = level - 0.5 + rng.normal(0, 0.1, count)
    return two(level, after, score="rating", **{k: np.tile(v, 2) for k, v in columns.items()})


def test_the_item_is_the_column_that_pairs_the_rows():
    line = "gate prompts-and-topics.csv --score coherence --better higher --bounds 1,5"
    report = command(f"{line} --margin 0.25 --json").json
    assert (report["verdict"], report["n"]) == ("regression", 96)
    (flags,) = remedies(caveat(report, "item-assumed"))
    assert len(command(f"{line} --margin 0.25 --json {flags}").json["workloads"]) == 4


@pytest.mark.parametrize(
    "columns",
    [
        {"prompt": np.arange(96)},
        {"story": [f"text {n * 7}" for n in range(96)], "genre": list("abc") * 32},
        {"uid": np.arange(96) * 13, "question": list("abcd") * 24},
    ],
)
def test_a_pairing_column_needs_no_known_name(columns):
    table = prompts(**columns).sample(frac=1, random_state=0)
    report = bp.gate(table, score="rating", better="higher", margin=0.25)
    assert (report["verdict"], report["n"]) == ("regression", 96)
    assert report["columns"]["item"] == [next(iter(columns))]


def test_an_item_that_was_run_several_times_is_found_too():
    table = pd.concat([prompts(prompt=np.arange(96)).assign(attempt=n) for n in range(3)])
    assert bp.gate(table, score="rating", better="higher", margin=0.25)["n"] == 96


def test_numbered_attempts_stay_repeats_and_the_report_says_so():
    table = two([0.91, 0.92, 0.90], [0.80, 0.80, 0.81], score="accuracy", attempt=[1, 2, 3] * 2)
    report = bp.gate(table, margin=0.02)
    assert (report["verdict"], report["unit"]) == ("regression", "run")
    assert "--item attempt" in caveat(report, "item-assumed")


def test_sizes_that_would_pair_the_timings_stop_the_gate():
    sizes = np.array([10, 100, 1000, 10000] * 2)
    table = two(
        sizes * 1.01, sizes * 1.5, score="ms", benchmark=list("aaaabbbb") * 2, size=[*sizes] * 2
    )
    table.to_csv("t.csv", index=False)
    assert settled("gate t.csv --margin 5%") == [3, 1]


def test_a_column_that_the_model_uses_is_not_taken_for_the_item():
    report = analytic(prompts(12, prompt=list("abcdefghijkl")), group="prompt", score="rating")
    assert report["levels"] == {"prompt": 12}


def test_every_workload_of_a_wide_table_is_accounted_for():
    line = (
        "rank never-finished.csv --unit s --missing inf --wide workloads --engine analytic --json"
    )
    report = command(line).json
    assert "delta failed 5 of 9" in caveat(report, "uneven-failures")
    assert "Used 7 of 9 cells" in caveat(report, "unpaired-cells")
    assert all(name in caveat(report, "unpaired-cells") for name in ("images_conv", "images_attn"))


@pytest.mark.parametrize("mark", ["gave up", "-1", "inf"])
def test_a_column_of_failures_is_still_a_workload(write, mark):
    path = write(f"model,u,v,w\nA,1,{mark},{mark}\nB,2,{mark},{mark}\nC,3,4,{mark}")
    assert len(bp.read(path, wide="workloads", missing=mark)) == 9


def test_an_unknown_mark_in_a_wide_table_is_refused_and_its_remedy_works(write):
    write("model,u,v\nA,1,stuck\nB,2,stuck\nC,3,4", "t.csv")
    assert settled("show t.csv --wide workloads") == [0]


def test_a_workload_named_like_a_size_is_not_dropped_in_silence(write):
    write("model,sort,scan,index\nold,1.5,2.5,3.5\nnew,1.5,2.5,7.5", "t.csv")
    assert settled("gate t.csv --wide workloads --unit s --margin 5%") == [0, 1]


def test_a_total_that_does_not_add_up_is_a_workload():
    report = command("gate workload-named-total.csv --margin 5% --json").json
    assert (report["verdict"], report["workloads"][0]["name"]) == ("regression", "total")
    (flags,) = remedies(caveat(report, "summary-kept"))
    assert command(f"gate workload-named-total.csv --margin 5% {flags}").code == 0


@pytest.mark.parametrize(
    "text",
    [
        "benchmark,old (ms),new (ms)\na,50,50\nb,70,70\nTotal,5,9",
        "benchmark,old (ms),new (ms)\noverall,5,9\na,50,50\nb,70,70",
        "benchmark,old (ms),new (ms)\na,50,50\naverage,52,68\nb,70,70",
    ],
)
def test_a_row_that_cannot_be_a_summary_is_gated(write, text):
    assert bp.gate(write(text), margin="5%")["verdict"] == "regression"


def test_a_summary_that_only_its_name_vouches_for_is_a_guess(write):
    write("benchmark,old (ms),new (ms)\na,50,50\nb,70,70\ngeomean,5,9", "t.csv")
    assert settled("gate t.csv --margin 5%") == [0, 1]


def test_a_summary_is_noticed_under_any_name(write):
    report = analytic(write("task,A,B\nu,1,2\nv,4,8\nw,10,11\nΣ,15,21"), better="higher")
    assert reading(report, "summary")["rivals"] == ["--summary 'Σ'"]


@pytest.mark.parametrize(
    "text",
    [
        "method,workload,ms,note\nold,a,900,\nnew,a,1,200,\nold,b,100,\nnew,b,99,",
        "method,workload,ms,note\nold,a,900,ok\nnew,a,1,200,\nold,b,100,ok",
        "method,workload,ms,note\nold,a,1.5\nnew,a,1,5,\nold,b,2.5",
        "method,workload,ms,\nold,a,900,\nnew,a,1,200,",
    ],
)
def test_a_number_split_by_the_separator_is_refused(write, text):
    with pytest.raises(bp.InputError, match="line 3: 5 fields"):
        bp.read(write(text))


def test_a_spare_separator_that_moves_nothing_is_harmless(write):
    assert list(bp.read(write("method,ms\nold,900,\nnew,1200")).frame["score"]) == [900, 1200]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("1:05", 65),
        ("1:02:03", 3723),
        ("0:01.25", 1.25),
        ("1m5.5s", 65.5),
        ("1 h 2 min", 3720),
        ("1 days 00:00:05", 86405),
        ("PT1M5S", 65),
    ],
)
def test_clock_times_are_seconds(write, text, seconds):
    scores = bp.read(write(f"method,workload,time\nold,a,{text}\nnew,a,0:59"))
    assert (list(scores.frame["score"]), scores.better) == ([seconds, 59], "lower")


def test_the_time_of_day_beside_a_score_is_not_one():
    table = two([1, 2], [3, 4], score="zorp", started=["12:01:05", "12:01:09"] * 2)
    assert bp.read(table).columns["score"] == ("zorp",)


@pytest.mark.parametrize("margin", ["1%", "0", "0%"])
def test_counts_of_instructions_are_exact(margin):
    report = command(f"gate instruction-counts.csv --margin {margin} --json").json
    assert [one["verdict"] for one in report["workloads"]] == ["regression", "pass", "pass"]
    assert "run-noise-assumed" not in codes(report)


@pytest.mark.parametrize(
    ("after", "verdict"), [(8200, "pass"), (8199, "pass"), (8201, "regression")]
)
@pytest.mark.parametrize("name", ["allocations", "compressed_bytes", "syscalls"])
def test_one_more_of_an_exact_count_fails_a_margin_of_zero(name, after, verdict):
    table = two([8200, 4321, 5678], [after, 4321, 5678], "workload", name)
    assert bp.gate(table, margin=0, better="lower")["verdict"] == verdict


def test_a_count_that_lands_on_the_margin_is_not_beyond_it():
    assert bp.gate(two([8200], [8282], score="instructions"), margin="1%")["verdict"] == "pass"


def test_gos_own_counts_are_exact(write):
    line = (
        "Unit spills assume=exact better=lower\nBenchmarkA-8 9 5 ns/op {0} allocs/op {0}.5 spills"
    )
    files = [write(line.format(n), name) for n, name in ((100, "old.txt"), (101, "new.txt"))]
    for metric in ("allocs/op", "spills"):
        assert bp.gate(files, metric=metric, margin=0)["verdict"] == "regression"


@pytest.mark.parametrize("name", ["ms", "peak_memory_bytes", "cycles"])
def test_whole_numbers_that_vary_are_not_exact(name):
    table = two([8200], [8446], score=name)
    assert bp.gate(table, margin="1%")["verdict"] == "inconclusive"
    with pytest.raises(bp.InputError, match="Only exact counts"):
        bp.gate(table, margin=0)


def test_the_user_can_call_any_count_exact():
    two([8200], [8446], score="gas").to_csv("t.csv", index=False)
    line = "gate t.csv --better lower --margin 1%"
    assert "--run-noise 0" in prose(command(line).out)
    assert command(f"{line} --run-noise 0").code == 1


def test_scores_of_unlike_sizes_leave_the_scale_in_doubt():
    two([1, 2, 3000], [2, 4, 2900], "workload").to_csv("t.csv", index=False)
    line = "gate t.csv --better lower --margin 5% --per overall"
    assert settled(line) == [0, 1]


@pytest.mark.parametrize(
    "row", [",,,ms", "-,-,-,ms", "Units:,,#,[ms]", "(text),(text),n/a,in ms", "–,–,,ms per call"]
)
def test_a_row_of_units_is_read_as_the_units(write, row):
    scores = bp.read(write(f"method,workload,run,score\n{row}\nold,a,1,1.5\nnew,a,1,2\n"))
    assert (list(scores.frame["score"]), scores.better) == ([1.5, 2], "lower")


def test_a_pass_on_latency_does_not_hide_a_fall_in_tasks_resolved():
    resolved = [True] * 32 + [False] * 8 + [True] * 16 + [False] * 24
    times = np.random.default_rng(0).uniform(99, 101, 80)
    two(times[:40], times[40:], "item", "ms", resolved=resolved).to_csv("t.csv", index=False)
    with pytest.raises(bp.InputError, match='score="resolved"'):
        bp.gate("t.csv", margin="5%")


@pytest.mark.parametrize(("after", "verdict"), [(STEADY, "pass"), (DOUBLED, "regression")])
def test_a_column_that_only_wobbles_stops_no_gate(after, verdict):
    table = two(
        STEADY, after, score="ms", workload="a", cpu_temp=[61.5, 70.1, 55.2, 58.3, 66.6, 63]
    )
    assert bp.gate(table, margin="20%")["verdict"] == verdict


def test_a_stated_spread_is_the_noise(write):
    path = write("Method,Mean,Error,StdDev\nold,10 ms,2100 us,3300 us\nnew,11.2 ms,2100 us,3300 us")
    assert bp.gate(path, margin="5%")["verdict"] == "inconclusive"
    assert bp.gate(path, margin="5%", se="")["verdict"] == "regression"


def test_the_points_of_a_training_curve_are_not_items():
    side, seed, step = np.indices((2, 3, 50)).reshape(3, -1)
    loss = 0.5 + 2 * np.exp(-step / (15 - 5 * side)) + 0.2 * side + 0.001 * seed
    pd.DataFrame(
        {"method": np.array(["old", "new"])[side], "seed": seed, "step": step, "loss": loss}
    ).to_csv("t.csv", index=False)
    assert settled("gate t.csv --margin 0.05")[1] == 1


def test_many_timed_inputs_are_items_unless_one_regresses():
    rng = np.random.default_rng(0)
    before = rng.lognormal(3, 1, 200)
    after = before * rng.lognormal(0, 0.03, 200)
    images = [f"{n}.png" for n in range(200)] * 2
    assert bp.gate(two(before, after, score="ms", image=images), margin="5%")["verdict"] == "pass"
    after[7] *= 3
    two(before, after, score="ms", image=images).to_csv("t.csv", index=False)
    assert settled("gate t.csv --margin 5%") == [0, 1]


def test_sizes_pair_timings_whose_repeats_have_no_numbers():
    sizes = np.repeat([10, 100, 1000], 5)
    times = np.r_[sizes, 1.3 * sizes] * np.random.default_rng(0).lognormal(0, 0.01, 30)
    report = bp.gate(two(times[:15], times[15:], score="ms", size=[*sizes] * 2), margin="5%")
    assert (report["verdict"], len(report["workloads"])) == ("regression", 3)


def test_the_time_of_a_crashed_run_is_no_score():
    table = two(STEADY * 2, [1.1, 1.2, 1.0, *STEADY], score="ms", run=[*range(6)] * 2)
    with pytest.raises(bp.InputError, match="failed or missing"):
        bp.gate(table.assign(status=["ok"] * 6 + ["error"] * 3 + ["ok"] * 3), margin="5%")
