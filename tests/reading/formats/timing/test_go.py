import math
import re
import statistics

import pytest

import benchpost as bp
from tests.reading.formats.timing.support import FILES, caveats, levels, machine, values
from tests.support import analytic, codes, run

TWO_RUNS = FILES / "go_two_runs.txt"
NAN = math.nan


def test_each_go_test_is_a_process_and_packages_tell_equal_names_apart():
    scores = bp.read(TWO_RUNS)
    names = ["example.com/demo/a.Join/size-10", "Join/size-100", "example.com/demo/b.Join/size-10"]
    assert levels(scores, "workload") == names
    assert values(scores, names[0]) == [155.1, 79.25, 160.7, 129.5]
    assert values(scores, names[2], "process") == list("1122")
    assert machine(TWO_RUNS) == "AMD EPYC, 2 CPUs, linux/x86_64"


def test_without_headers_the_closing_lines_give_packages_and_processes(write):
    text = re.sub(r"(?m)^\w+: .*\n", "", TWO_RUNS.read_text())
    scores = bp.read(write(text))
    assert values(scores, "example.com/demo/b.Join/size-10", "process") == list("1122")


@pytest.mark.parametrize(
    ("metric", "first", "better"),
    [("MB/s", 64.46, "higher"), ("B/op", 16, "lower"), ("allocs/op", 1, "lower")],
)
def test_each_unit_is_a_metric(metric, first, better):
    scores = bp.read(TWO_RUNS, metric=metric)
    assert (values(scores)[0], scores.better) == (first, better)


def test_a_unit_line_gives_the_direction(write):
    result = "BenchmarkA 1 5 ns/op 3 lookups/op 2 widgets\n"
    assert bp.read(write(result), metric="widgets").better is None
    path = write("Unit lookups/op assume=exact better=lower\n" + result)
    assert bp.read(path, metric="lookups/op").better == "lower"


def test_a_benchmark_without_the_default_metric_is_named(write):
    scores = bp.read(write("BenchmarkA 1 5 ns/op\nBenchmarkSize 1 9 text-bytes\n"))
    assert "(Size)" in caveats(scores)["metric-absent"]


def test_several_cpu_counts_stay_in_the_names():
    names = ["Join/size-10", "Join/size-10-2", "Join/size-100", "Join/size-100-2"]
    assert levels(bp.read(FILES / "go_cpus.txt"), "workload") == names


def test_another_core_count_is_another_machine_unless_the_user_says_otherwise(write):
    files = TWO_RUNS, write(TWO_RUNS.read_text().replace("-2 ", "-8 "), "new.txt")
    assert run("gate", *files, "--margin", "5%", "--json").json["verdict"] == "not-identified"
    assert analytic(files, hardware="ci")["local"]["mean"] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "noisy", "failed"),
    [
        ("rough", [962.7, 677.5], ["Broken", "Late/sub", "Late/sub"]),
        ("verbose", [630.5], ["Broken", "Late/sub"]),
        ("panic", [], ["Panic"]),
    ],
)
def test_output_amid_a_result_is_passed_over_and_failures_are_kept(name, noisy, failed):
    scores = bp.read(FILES / f"go_{name}.txt")
    assert values(scores, "Noisy") == noisy
    assert list(scores.frame["workload"][scores.frame["score"].isna()]) == failed
    assert (scores.methods, list(caveats(scores))) == ((), ["tool-failed"])


def test_garbled_and_cut_off_results_are_reported(write):
    lines = [
        "BenchmarkA 1 5 ns/op",
        "# 9 ns/op",
        "helloBenchmarkA 1 6 ns/op",
        "BenchmarkB  \t 1\t 7",
    ]
    scores = bp.read(write("\n".join(lines)))
    assert values(scores) == pytest.approx([5, NAN], nan_ok=True)
    assert "line 3)" in caveats(scores)["lines-unread"]


def test_a_long_log_of_key_like_lines_does_not_hide_the_machine(write):
    log = "".join(f"file{at}: loaded\n" for at in range(5000))
    assert machine(write(log + TWO_RUNS.read_text())) == machine(TWO_RUNS)


def test_json_events_are_put_back_together():
    assert values(bp.read(FILES / "go_events.json"), "Join/size-10") == [2194]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_the_same(write, encoding):
    path = write(TWO_RUNS.read_text().replace("\n", "\r\n").encode(encoding))
    assert bp.read(path).frame.equals(bp.read(TWO_RUNS).frame)


def configured(key):
    return f"{key}: before\nBenchmarkA 1 8 ns/op\n{key}: after\nBenchmarkA 1 4 ns/op\n"


def test_a_key_that_changes_gives_the_methods_unless_it_only_dates_the_run(write):
    assert bp.read(write(configured("note"))).methods == ("before", "after")
    assert bp.read(write(configured("commit-time"))).methods == ()


def test_a_key_that_changes_within_each_of_two_files_gets_a_caveat(write):
    files = [write(configured("note"), name) for name in ("old.txt", "new.txt")]
    assert "setting-varies" in codes(analytic(files))


def test_two_machines_in_one_file_are_not_methods(write):
    scores = bp.read(write(configured("cpu")))
    assert (scores.methods, levels(scores, "hardware")) == ((), ["before", "after"])


def test_a_table_of_go_benchmarks_is_left_to_the_table_reader(write):
    text = "workload\trun\ttime\tmethod\nBenchmarkA\t1\t5\told\nBenchmarkA\t1\t6\tnew\n"
    assert bp.read(write(text, "results.tsv")).methods == ("old", "new")


def test_a_run_without_benchmarks_says_so(write):
    with pytest.raises(bp.InputError, match="holds no benchmark"):
        bp.read(write("PASS\nok  \texample.com/demo\t0.004s\n"))


def test_medians_are_the_ones_that_benchstat_prints(shared):
    printed = shared("native/go-bench/crcOldNew.stdout").read_text(encoding="utf-8")
    found = re.findall(r"(?m)^(\S+)-8 +([\d.]+)([nµ]) ", printed)
    assert len(found) == 2 * 36
    for name, part in (("crc-old.txt", found[:36]), ("crc-new.txt", found[36:])):
        scores = bp.read(shared(f"native/go-bench/{name}"))
        for workload, median, prefix in part:
            expected = float(median) * {"n": 1, "µ": 1000}[prefix]
            assert statistics.median(values(scores, workload)) == pytest.approx(expected, rel=6e-4)


def test_notes_compare_as_in_benchstat(shared):
    report = analytic(shared("native/go-bench/issue19634.txt"))
    assert (report["baseline"], report["candidate"]) == ("before", "after")
    assert math.expm1(report["headline"]["mean"]) == pytest.approx(-0.3148, abs=0.002)


def test_the_summary_by_benchstat_is_refused(shared):
    with pytest.raises(bp.InputError, match="summary by benchstat"):
        bp.read(shared("native/go-bench/csvOldNew.stdout"))


def results(*names, score=5):
    return "".join(f"Benchmark{name} 1 {score} ns/op\n" for name in names)


@pytest.mark.parametrize("name", ["k8s_x", "k8s/pods=3", "_lower", "étude"])
def test_any_name_may_follow_the_prefix(write, name):
    assert levels(bp.read(write(results(f"{name}-8"))), "workload") == [name]
    assert levels(bp.read(write(results("A", name))), "workload") == ["A", name]


def test_prose_that_starts_like_a_name_is_no_failed_run(write):
    assert values(bp.read(write("Benchmarking\tnow\n" + results("A")))) == [5]


@pytest.mark.parametrize(
    ("text", "workloads", "cpus"),
    [
        (results("Size/len-64"), ["Size/len-64"], ""),
        (results("Size/len-8"), ["Size/len-8"], ""),
        (results("Hash/sha-256"), ["Hash/sha-256"], ""),
        (results("Case/try-1"), ["Case/try-1"], ""),
        (results("Get/len-64", "Put/len-64"), ["Get/len-64", "Put/len-64"], ""),
        ("BenchmarkRead/utf-8\n" + results("Read/utf-8"), ["Read/utf-8"], ""),
        ("BenchmarkSize/len\n" + results("Size/len-64"), ["Size/len"], "64 CPUs, "),
        (results("Size-64"), ["Size"], "64 CPUs, "),
        (results("Size/len-64", "Other-64"), ["Size/len", "Other"], "64 CPUs, "),
        (results("Put/json-96", "Put/gob-96"), ["Put/json", "Put/gob"], "96 CPUs, "),
        (results("Size/len-64-8"), ["Size/len-64"], "8 CPUs, "),
        (results("Put/json-8"), ["Put/json"], "8 CPUs, "),
    ],
)
def test_an_ending_is_the_cpus_or_the_benchmarks_own(write, text, workloads, cpus):
    path = write("goos: linux\n" + text)
    assert (levels(bp.read(path), "workload"), machine(path)) == (workloads, f"{cpus}linux")


def test_two_sizes_are_two_workloads_on_one_machine(write):
    files = [write(f"goos: linux\n{results(f'Size/len-{n}')}", f"{n}.txt") for n in (64, 128)]
    scores = bp.read(files)
    assert levels(scores, "workload") == ["Size/len-64", "Size/len-128"]
    assert levels(scores, "hardware") == ["linux"]


def test_a_lone_sub_benchmark_still_matches_once_another_is_added(write):
    old = write(results("Put/json-8"), "old.txt")
    new = write(results("Put/json-8", "Get-8", score=10), "new.txt")
    assert run("gate", old, new, "--margin", "5%", "--json").json["verdict"] == "regression"


def test_naming_the_machine_does_not_hide_that_the_endings_differ(write):
    files = write(results("Read/utf-8"), "old.txt"), write(results("Read/utf-16"), "new.txt")
    assert "setting-differs" in codes(analytic(files, hardware="ci"))
