"""Wide tables, and the rows and columns that summarise others."""

import pytest

import benchpost as bp
from tests.support import analytic, caveat, codes

ROWS = {("A", "u", 1), ("B", "u", 2), ("A", "v", 4), ("B", "v", 8)}


def rows(scores):
    return set(scores.frame[["method", "workload", "score"]].itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("benchmark,A,B\nu,1,2\nv,4,8", {}),
        ("Model,u,v\nA,1,4\nB,2,8", {}),
        (",A,B\nu,1,2\nv,4,8", {"wide": "methods"}),
        ("name,u,v\nA,1,4\nB,2,8", {"wide": "workloads"}),
        ("model,A,B\nu,1,2\nv,4,8", {"wide": "methods"}),
        ("benchmark,A (s),B (ms)\nu,1,2000\nv,4,8000", {}),
        ("benchmark,A,B\n,s,ms\nu,1,2000\nv,4,8000", {}),
        ("Model,Tasks,\n,u,v\nA,1,4\nB,2,8", {}),
        ("task,metric,A,B\nu,f1,1,2\nv,f1,4,8\nv,loss,0,0", {"metric": "f1"}),
    ],
)
def test_a_wide_table_reads_like_a_long_one(write, text, options):
    assert rows(bp.read(write(text), **options)) == ROWS


@pytest.mark.parametrize(
    "text",
    ["name,A,B\nu,1,2\nv,4,8", "name,u,v\nA,1,4\nB,2,8", "model,A,B\nu,1,2\nv,4,8"],
)
def test_the_methods_asked_for_tell_which_way_it_runs(write, text):
    report = analytic(write(text), baseline="A", candidate="B")
    assert (report["cells"], report["headline"]["mean"]) == (2, pytest.approx(2.5))


@pytest.mark.parametrize(
    "text",
    [
        "name,A,B\nu,1,2\nv,4,8",
        "model,accuracy,latency\nA,1,2\nB,4,8",
        "method,PSNR,SSIM\nA,1,2\nB,4,8",
        "method,foo,bar\nA,1,2\nA,1,3\nB,4,8",
        "benchmark,cpu_time,real_time\nu,1,2\nv,4,8",
        "library,map,filter,fold_left\nA,1,2,3\nB,4,8,9",
    ],
)
def test_an_unclear_table_is_not_guessed_at(write, text):
    with pytest.raises(bp.InputError, match=r'score=.*wide="methods" or wide="workloads"'):
        bp.read(write(text))


def test_two_files_are_not_taken_for_wide_tables_of_methods(write):
    files = [write("benchmark,foo,bar\nu,1,2\nv,4,8", name) for name in ("old.csv", "new.csv")]
    with pytest.raises(bp.InputError, match="score="):
        bp.read(files)


@pytest.mark.parametrize(
    "text",
    [
        "model,n,total,accuracy\nA,10,20,0.5\nB,30,40,0.75",
        "model,Params (B),accuracy\nA,7,0.5\nB,70,0.75",
        "method,workload,foo,bar,seconds\nA,u,1,2,0.5\nB,u,3,4,0.75",
    ],
)
def test_a_long_table_with_several_numbers_stays_long(write, text):
    assert list(bp.read(write(text)).frame["score"]) == [0.5, 0.75]


def test_sizes_and_derived_columns_are_left_out_and_named(write):
    scores = bp.read(
        write("Model,#Params,u,v,Latency (ms)\nA,7,1,4,9\nB,70,2,8,9"), wide="workloads"
    )
    assert rows(scores) == ROWS
    assert 'take "Latency (ms)" in' in caveat(scores.report(), "columns-left-out")
    assert rows(bp.read(write("task,size,A,B,speedup\nu,5,1,2,2x\nv,6,4,8,2x"))) == ROWS


@pytest.mark.parametrize("names", [("NA", "3.10"), ("3.1", "3.10"), ("cpu", "gpu")])
def test_a_heading_keeps_its_name(write, names):
    assert bp.read(write("benchmark,{},{}\nu,1,2\nv,4,8".format(*names))).methods == names


def test_a_method_that_always_failed_is_still_a_method(write):
    assert bp.read(write("task,A,B,C\nu,1,2,OOM\nv,4,8,OOM")).methods == ("A", "B", "C")


def test_numbered_runs_are_replicates_and_not_workloads(write):
    frame = bp.read(write("method,run 1,run 2\nA,1,2\nB,4,8")).frame
    assert list(frame) == ["method", "replicate", "score"]


def test_arrows_give_the_direction_and_must_agree(write):
    assert bp.read(write("Model,u ↓,v (↓)\nA,1,4\nB,2,8")).better == "lower"
    assert bp.read(write("Model,FID (lower is better)\nA,1\nB,2")).better == "lower"
    with pytest.raises(bp.InputError, match='higher is better in "u ↑", but lower in "v ↓"'):
        bp.read(write("Model,u ↑,v ↓\nA,1,4\nB,2,8"))


def test_a_fit_of_a_wide_table_is_saved_and_loaded(write, tmp_path):
    fit = bp.compare(write("task,A,B\nu,1,2\nv,4,OOM\nw,3,7\nx,1,3"), engine="analytic")
    fit.save(tmp_path / "fit.nc")
    assert bp.load(tmp_path / "fit.nc").report()["headline"]["mean"] == pytest.approx(7 / 3)


@pytest.mark.parametrize(
    "text",
    [
        "task,A,B\nu,1,2\nv,4,8\nAverage,2.5,5",
        "task,A,B\ngeomean,2,4\nu,1,2\nv,4,8",
        "task,A,B\nu,1,2\nv,4,8\n**Geo. mean (57 tasks)**,1.0x,about 2",
        "task,A,B\nu,1,2\nv,4,8\nmean,2.5,5\nstd,1.5,3",
        "task,A,B\nu,1,2\nv,4,8\nsum,5,10",
        "task,A,B\nu,1,2\nv,4,8\nMean,3,6",
        "task,A,B,Mean\nu,1,2,1.5\nv,4,8,6",
        "Model,u,v,Avg.\nA,1,4,2.5\nB,2,8,5",
        "method,workload,score\nA,u,1\nB,u,2\nA,v,4\nB,v,8\nTotal,,15",
    ],
)
def test_a_summary_is_left_out_and_reported(write, text):
    scores = bp.read(write(text))
    assert rows(scores) == ROWS
    assert "summary-left-out" in codes(scores.report())


def test_operations_named_like_summaries_are_kept(write):
    scores = bp.read(write("task,A,B\ndot,9,8\nsort,20,21\nsum,1,2\naverage,3,3\nmean,12,11"))
    assert set(scores.frame["workload"]) == {"dot", "sort", "sum", "average", "mean"}
    assert '"mean"' in caveat(scores.report(), "summary-kept")


def test_a_method_called_average_is_kept_when_it_is_one_of_two_or_asked_for(write):
    assert bp.read(write("method,score\naverage,1\nvote,2")).methods == ("average", "vote")
    path = write("method,score\nvote,1\nstack,3\naverage,2")
    assert analytic(path, baseline="vote", candidate="average")["headline"]["mean"] == 1
