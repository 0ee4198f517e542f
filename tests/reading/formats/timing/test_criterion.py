import json
import shutil
from pathlib import Path

import pytest

import benchpost as bp
from tests.reading.formats.timing.support import caveats, levels, values
from tests.support import run

REPORTS = Path(__file__).parent / "reports"
SAVED = json.loads((REPORTS / "criterion_folder.json").read_text(encoding="utf-8"))
PRINTED = (REPORTS / "criterion.txt").read_text(encoding="utf-8")
LONG = "a name too long to share its line"
IDS = {"parse (a+b)* [x]", "sum/fold/10", "sum/fold/100", LONG}


@pytest.fixture
def home(write, tmp_path):
    """Return a function that lays out the measured run as criterion does, with its times scaled."""

    def home(name, factor=1):
        for path, content in SAVED.items():
            if "times" in content:
                content = content | {"times": [factor * time for time in content["times"]]}
            for copy in (path, path.replace("/new/", "/base/")):
                write(json.dumps(content), f"{name}/{copy}")
        for other in ("change/estimates.json", "new/raw.csv", "report/both/pdf.svg"):
            write("{}", f"{name}/sum/fold/10/{other}")
        return tmp_path / name

    return home


def per_iteration(folder):
    saved = SAVED[f"{folder}/sample.json"]
    return [time / count for time, count in zip(saved["times"], saved["iters"], strict=True)]


def test_a_folder_is_one_process_under_the_full_ids(home):
    scores = bp.read(home("run"))
    assert set(levels(scores, "workload")) == IDS
    assert (levels(scores, "process"), len(scores), caveats(scores)) == (["1"], 40, {})
    assert values(scores, "sum/fold/10") == pytest.approx(per_iteration("sum/fold/10/new"))


@pytest.mark.parametrize(("factor", "verdict"), [(0.5, "pass"), (2, "regression")])
def test_two_folders_gate(home, factor, verdict):
    gated = run("gate", home("old"), home("new", factor), "--margin", "5%", "--json")
    assert gated.json["verdict"] == verdict


def test_a_pattern_chooses_a_saved_baseline(home):
    folder = home("run")
    frame = bp.read([f"{folder}/**/main", f"{folder}/**/new"]).frame
    main = frame[(frame["method"] == "main") & (frame["workload"] == "sum/fold/10")]
    assert list(main["score"]) == pytest.approx(per_iteration("sum/fold/10/main"))
    assert len(frame) == 80


def test_folders_of_runs_are_processes(home, tmp_path):
    for number in (1, 2, 3):
        home(f"old/run{number}", 1 + number / 100), home(f"new/run{number}", 2 + number / 100)
    scores = bp.read([tmp_path / "old", tmp_path / "new"])
    assert (set(scores.methods), len(levels(scores, "process"))) == ({"old", "new"}, 3)


@pytest.mark.parametrize("name", ["new", "base", "change", "report"])
def test_a_benchmark_may_be_named_like_one_of_the_folders(write, tmp_path, name):
    about = {"full_id": f"Vec/{name}", "directory_name": f"Vec/{name}"}
    for run_name in ("new", "base"):
        write(json.dumps(about), f"run/Vec/{name}/{run_name}/benchmark.json")
        write('{"iters": [1, 2], "times": [5, 12]}', f"run/Vec/{name}/{run_name}/sample.json")
    assert values(bp.read(tmp_path / "run"), f"Vec/{name}") == [5, 6]


def test_a_log_and_a_benchmark_of_the_baseline_alone_are_passed_over(home, write):
    folder = home("run")
    write(PRINTED, "run/log.txt")
    shutil.rmtree(folder / LONG / "new")
    scores = bp.read(folder)
    assert len(scores) == 30
    assert "log.txt" in caveats(scores)["files-passed-over"]


@pytest.mark.parametrize("name", ["sample.json", "benchmark.json"])
@pytest.mark.parametrize("content", [None, "", '{"iters": [1.0, ', '{"iters": [1], "times": []}'])
def test_a_damaged_benchmark_is_refused_by_its_path(home, name, content):
    path = (folder := home("run")) / "sum/fold/10/new" / name
    path.with_name("tukey.json").write_text("[]")
    path.unlink() if content is None else path.write_text(content)
    with pytest.raises(bp.InputError) as error:
        bp.read(folder)
    assert str(path) in str(error.value)


def test_printed_estimates_are_read_without_their_changes(write):
    scores = bp.read(write(PRINTED, "out.txt"))
    assert (set(levels(scores, "workload")), caveats(scores)) == (IDS, {})
    assert values(scores) == pytest.approx([5778.5, 2732.6, 27352, 771.59])
    assert values(scores, LONG, "se") == pytest.approx([(774.49 - 768.30) / 3.92])


def test_colours_and_overwritten_lines_are_ignored(write):
    scores = bp.read(write(json.loads((REPORTS / "criterion_terminal.json").read_text())))
    assert (set(levels(scores, "workload")), len(scores), caveats(scores)) == (IDS, 4, {})


def test_the_three_times_may_differ_in_unit(write):
    constructed = (
        "2026-01-02T03:04:05.678Z noop                    time:   [980.00 ps 1.0 ns 1.372 ns]"
    )
    scores = bp.read(write(constructed))
    assert values(scores, "noop") + values(scores, "noop", "se") == pytest.approx([1, 0.1])


def test_appended_output_is_further_processes(write):
    assert levels(bp.read(write(PRINTED + PRINTED.replace("771.59", "772"))), "process") == [
        "1",
        "2",
    ]


def test_output_that_stops_early_says_where(write):
    scores = bp.read(write(PRINTED[: PRINTED.index(f"Benchmarking {LONG}: Analyzing")]))
    assert f'"{LONG}" has no result' in caveats(scores)["tool-failed"]
    with pytest.raises(bp.InputError, match=r"results\.csv, line 2 .* has no result"):
        bp.read(write("\n".join(PRINTED.split("\n")[:2])))
    with pytest.raises(bp.InputError, match=r"results\.csv, line 13: .* three times"):
        bp.read(write(PRINTED[: PRINTED.index("2.7326")]))


def test_the_messages_of_cargo_criterion_hold_samples(write):
    fields = {"report_directory": "r", "iteration_count": [10, 20], "measured_values": [50, 120]}
    constructed = [
        {"reason": "benchmark-complete", "id": "sum/10", "unit": "ns", **fields},
        {"reason": "group-complete", "group_name": "sum", "report_directory": "r"},
    ]
    assert values(bp.read(write("\n".join(map(json.dumps, constructed)))), "sum/10") == [5, 6]
