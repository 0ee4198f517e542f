import json
import shutil
from pathlib import Path

import pytest

import benchpost as bp
from tests.reading.formats.timing.support import caveats, levels, machine, values
from tests.support import run

REPORTS = Path(__file__).parent / "reports"
ENTRIES = json.loads((REPORTS / "llama.json").read_text(encoding="utf-8"))
MODEL = "llama ?B all F32"
NAMES = [f"{MODEL}/{test}" for test in ("pp32", "tg8", "pp32 @ d16", "tg8 @ d16")]


def text(ending):
    return (REPORTS / f"llama.{ending}").read_text(encoding="utf-8")


def changed(factor=1, **fields):
    """Return entries constructed from the measured ones."""
    return [e | fields | {"samples_ts": [factor * s for s in e["samples_ts"]]} for e in ENTRIES]


@pytest.mark.parametrize("ending", ["json", "jsonl", "csv", "md"])
def test_every_format_names_the_same_workloads(ending):
    scores = bp.read(REPORTS / f"llama.{ending}")
    assert (levels(scores, "workload"), levels(scores, "process")) == (NAMES, ["1"])
    assert (scores.better, caveats(scores)) == ("higher", {})


@pytest.mark.parametrize("ending", ["json", "jsonl"])
def test_repetitions_are_tokens_over_their_time(ending):
    speeds = [32e9 / time for time in ENTRIES[0]["samples_ns"]]
    assert values(bp.read(REPORTS / f"llama.{ending}"), NAMES[0]) == pytest.approx(speeds, 1e-5)
    assert machine(REPORTS / f"llama.{ending}") == "Intel Xeon @ 2.60GHz"


@pytest.mark.parametrize("ending", ["csv", "md"])
def test_a_summary_is_taken_for_two_repetitions(ending):
    scores = bp.read(REPORTS / f"llama.{ending}")
    found = values(scores, NAMES[1]) + values(scores, NAMES[1], "se")
    assert found == pytest.approx([4547.18, 91.76 / 2**0.5], abs=0.01)


def test_two_builds_gate_from_two_files_or_one(dump, write):
    old, new = changed(), changed(0.5, build_commit="abc1234", model_filename="b/other.gguf")
    gated = run("gate", dump(old, "old.json"), dump(new, "new.json"), "--margin", "5%", "--json")
    assert gated.json["verdict"] == "regression"
    assert "setting-differs" not in json.dumps(gated.json)
    scores = bp.read(write("\n".join(map(json.dumps, old + new))))
    assert (set(scores.methods), levels(scores, "workload")) == ({"3c585b3", "abc1234"}, NAMES)


def test_a_setting_that_varies_names_the_workload_unless_it_is_compared(dump):
    path = dump(changed() + changed(2, flash_attn=True))
    assert levels(bp.read(path), "workload") == [f"{n}/fa={fa}" for fa in (0, 1) for n in NAMES]
    scores = bp.read(path, method="fa")
    assert (set(scores.methods), levels(scores, "workload")) == ({"0", "1"}, NAMES)


def test_two_models_in_two_files_can_be_compared(dump):
    paths = [dump(changed(), "a.json"), dump(changed(2, model_type="llama Q4_0"), "b.json")]
    scores = bp.read(paths, method="model")
    assert (set(scores.methods), levels(scores, "workload")[0]) == ({MODEL, "llama Q4_0"}, "pp32")


def test_a_setting_that_differs_between_the_files_is_reported(dump):
    paths = dump(changed(), "old.json"), dump(changed(2, n_threads=8), "new.json")
    assert "threads differs" in run("gate", *paths, "--margin", "5%").err


def test_log_lines_among_the_rows_are_no_rows(write):
    lines = text("md").split("\n")
    lines.insert(3, "device 0 = toy | uma: 0 | fp16: 1\n")
    assert levels(bp.read(write("\n".join(lines))), "workload") == NAMES


def test_an_exported_copy_in_a_folder_is_no_further_run(tmp_path):
    for ending in ("json", "csv"):
        shutil.copy(REPORTS / f"llama.{ending}", tmp_path)
    assert len(bp.read(tmp_path)) == 12


def test_a_table_without_its_last_line_was_cut_short(write):
    scores = bp.read(write(text("md").partition("build:")[0]))
    assert "line 6" in caveats(scores)["tool-failed"]


@pytest.mark.parametrize(
    ("ending", "stop", "place"),
    [
        ("md", "91.76", "line 4"),
        ("csv", "755271", "line 3"),
        ("json", "16025.4", "line 45"),
        ("jsonl", "8300.08", "line 2"),
    ],
)
def test_a_file_that_stops_within_a_test_is_refused(write, ending, stop, place):
    with pytest.raises(bp.InputError, match=rf"results\.csv.*{place}"):
        bp.read(write(text(ending).partition(stop)[0]))
