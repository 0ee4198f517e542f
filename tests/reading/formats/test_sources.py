"""Many files, folders and patterns, and the labels that they get."""

import json
import os
import sys

import pandas as pd
import pytest

import benchpost as bp
from benchpost.reading.formats import registry as formats
from tests.reading.formats.evaluation.helpers import FIXTURES, means, notes
from tests.support import analytic, codes, run


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def times(write):
    """Return a function that writes three runs of each workload, about `seconds` long."""

    def times(name, seconds=1.0, workloads=("sort", "scan")):
        rows = [f"{w},{at},{seconds * (1 + (at - 1) / 100)}" for w in workloads for at in range(3)]
        write("\n".join(["workload,run,seconds", *rows]), name)
        return name

    return times


def hyperfine(*commands):
    results = [
        {
            "command": name,
            "mean": 2.0,
            "stddev": 1.0,
            "times": [1.0, 2.0, 3.0],
            "exit_codes": [0] * 3,
        }
        for name in commands
    ]
    return json.dumps({"results": results})


def test_two_files_are_the_baseline_and_then_the_candidate(times):
    report = bp.gate([times("zeta.csv"), times("alpha.csv", 2)], margin="5%")
    assert (report["baseline"], report["candidate"]) == ("zeta", "alpha")
    assert report["verdict"] == "regression"


@pytest.mark.parametrize("data", ["results", "results/*.csv"])
def test_the_alphabet_does_not_make_new_the_baseline(times, data):
    times("results/old.csv"), times("results/new.csv", 2)
    report = bp.gate(data, margin="5%")
    assert (report["baseline"], report["verdict"]) == ("old", "regression")


def test_an_order_that_the_user_did_not_choose_gets_a_caveat(times):
    times("results/x.csv"), times("results/y.csv", 2)
    assert "baseline-assumed" in codes(analytic("results"))
    reversed_ = bp.Model().design([times("new.csv"), times("old.csv")])
    assert [
        one["severity"] for one in reversed_["caveats"] if one["code"] == "baseline-assumed"
    ] == ["blocks"]


@pytest.mark.parametrize(
    ("names", "methods"),
    [
        (["main/out.csv", "pr/out.csv"], ("main", "pr")),
        (["main/x/out.csv", "pr/x/out.csv"], ("main", "pr")),
        (["3.10.csv", "3.11.csv"], ("3.10", "3.11")),
        (["old.log", "new.log"], ("old", "new")),
        (["run.bm25", "run.dense"], ("run.bm25", "run.dense")),
        (["lr=0.1.csv", "lr=0.2.csv"], ("lr=0.1", "lr=0.2")),
        (["a[1].csv", "b[1].csv"], ("a[1]", "b[1]")),
        (["a/2025-01-01T10.csv", "b/2025-01-02T11.csv"], ("a", "b")),
    ],
)
def test_files_are_named_by_what_tells_them_apart(times, names, methods):
    assert bp.read([times(name) for name in names]).methods == methods


@pytest.mark.parametrize(
    "data",
    [
        ["old", "new"],
        ["old/", "new/"],
        ["old/*.csv", "new/*.csv"],
        ["old/scan.csv", "old/sort.csv", "new/scan.csv", "new/sort.csv"],
    ],
)
def test_a_folder_for_each_method(times, data):
    for folder, seconds in (("old", 1), ("new", 2)):
        for workload in ("sort", "scan"):
            times(f"{folder}/{workload}.csv", seconds, [workload])
    scores = bp.read(data)
    assert (scores.methods, notes(scores)) == (("old", "new"), {})
    assert means(scores, "method") == pytest.approx({"old": 1, "new": 2})
    assert scores.frame["replicate"].nunique() == 3


@pytest.mark.parametrize("pattern", ["{}{}.csv", "{}_run{}.csv", "{}/run{}.csv"])
def test_numbered_files_are_repeated_runs(times, pattern):
    scores = bp.read([times(pattern.format(side, at)) for side in ("old", "new") for at in (1, 2)])
    assert scores.methods == ("old", "new")
    assert scores.frame["replicate"].nunique() == 6


def test_versions_in_a_folder_are_not_pooled_in_silence(times):
    names = [times(f"all/{where}/py{version}.csv") for where in "ab" for version in (36, 38)]
    assert len(bp.read(names).methods) == 4
    assert "py36.csv" in notes(bp.read("all"))["files-pooled"]


def test_labels_give_the_method_and_the_hardware(times):
    labels = ["A@m1", "A@m2", "lr=0.1@m1", "lr=0.1@m2"]
    names = {label: times(f"{at}.csv", at + 1) for at, label in enumerate(labels)}
    expected = {("A", "m1"): 1, ("A", "m2"): 2, ("lr=0.1", "m1"): 3, ("lr=0.1", "m2"): 4}
    for data in (names, [f"{label}={name}" for label, name in names.items()]):
        assert means(bp.read(data), "method", "hardware") == pytest.approx(expected)


def test_methods_labelled_on_different_machines_are_not_identified(times):
    done = run(
        "gate", f"A@m1={times('a.csv')}", f"B@m2={times('b.csv')}", "--margin", "5%", "--json"
    )
    assert (done.code, done.json["verdict"]) == (3, "not-identified")


def test_a_dictionary_takes_lists_and_data_frames(times):
    frame = pd.read_csv(times("b.csv", 2))
    scores = bp.read({"B": frame, "A": [times("a1.csv", 1), times("a2.csv", 5)]})
    assert scores.methods == ("B", "A")
    assert means(scores, "method") == pytest.approx({"A": 3, "B": 2})


def test_a_file_of_several_methods_takes_only_a_hardware_label(write):
    write("method,score\nA,1\nB,2\n", "both.csv")
    assert means(bp.read("@m1=both.csv"), "method", "hardware") == {("A", "m1"): 1, ("B", "m1"): 2}
    with pytest.raises(bp.InputError, match="holds several methods"):
        bp.read("X=both.csv")


def test_a_file_given_twice_is_refused_unless_labelled(times):
    name = times("results/a.csv")
    for data in ([name, name], [name, os.path.abspath(name)], ["results", name]):
        with pytest.raises(bp.InputError, match="given twice"):
            bp.read(data)
    assert bp.read([f"A={name}", f"B={name}"]).methods == ("A", "B")


def test_a_folder_skips_links_and_hidden_files_and_names_the_rest(times, write):
    times("results/run.csv"), times("results/.old/run.csv"), write("notes", "results/plot.png")
    os.symlink("run.csv", "results/latest.csv")
    scores = bp.read("results")
    assert len(scores) == 6
    assert "plot.png" in notes(scores)["files-passed-over"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("absent.csv", "Cannot read absent.csv"),
        ("lr=0.1/absent.csv", "Cannot read lr=0.1/absent.csv"),
        ("*.json", r"Cannot read \*.json"),
        (".", "holds no file of results"),
        ("", "path is empty"),
        ({"A": "a.csv", "B": []}, 'No data given for "B"'),
    ],
)
def test_data_that_is_not_there(data, message):
    with pytest.raises(bp.InputError, match=message):
        bp.read(data)


def test_two_runs_of_one_model_are_told_apart_by_file():
    logs = [FIXTURES / "inspect" / name for name in ("small.eval", "no-samples.eval")]
    assert means(bp.read(logs), "method") == {"small": 0.4375, "no-samples": 0.375}


def test_a_models_runs_beside_another_model_are_pooled_with_a_caveat():
    scores = bp.read([FIXTURES / "inspect" / f"{n}.eval" for n in ("small", "no-samples", "large")])
    assert scores.methods == ("mockllm/small", "mockllm/large")
    assert scores.frame["replicate"].nunique() == 3
    assert "no-samples.eval" in notes(scores)["files-pooled"]


def test_hardware_names_the_machine_of_tools_files():
    folders = [FIXTURES / "mteb" / f"toy__{name}" for name in ("small", "large")]
    assert set(bp.read(folders, hardware="a100").frame["hardware"]) == {"a100"}
    assert analytic(folders, hardware=["a100", "h100"])["status"] == "not-identified"


def test_a_timing_tools_commands_are_methods_only_where_the_files_are_not(write):
    old, new = (write(hyperfine("grep", "rg"), name) for name in ("old.json", "new.json"))
    assert bp.read(old).methods == ("grep", "rg")
    assert means(bp.read([old, new]), "method", "workload").keys() == {
        (side, command) for side in ("old", "new") for command in ("grep", "rg")
    }


def read_own(path):
    if path.suffix == ".own":
        return pd.DataFrame({"score": [float(text) for text in path.read_text().split(";")]})
    return None


def test_a_registered_reader_is_tried_first(write, times, monkeypatch):
    monkeypatch.setattr(formats, "_registered", {})
    bp.register_reader("own", read_own)
    scores = bp.read([write("1;3", "a.own"), write("5;7", "b.own")])
    assert means(scores, "method") == {"a": 2, "b": 6}
    assert len(bp.read(times("plain.csv"))) == 6


def test_an_installed_package_can_add_a_reader(write, tmp_path, monkeypatch, request):
    write("Name: own\nVersion: 1\n", "site/own-1.dist-info/METADATA")
    write("[benchpost.readers]\nown = own_format:read\n", "site/own-1.dist-info/entry_points.txt")
    write(
        "import pandas\nread = lambda path: pandas.DataFrame({'score': [4]})", "site/own_format.py"
    )
    monkeypatch.syspath_prepend(tmp_path / "site")
    formats._installed.cache_clear()
    request.addfinalizer(formats._installed.cache_clear)
    request.addfinalizer(lambda: sys.modules.pop("own_format", None))
    assert list(bp.read(write("anything", "a.own")).frame["score"]) == [4]
