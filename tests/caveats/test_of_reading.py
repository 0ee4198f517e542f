"""Caveats about how results were read. Every input is constructed, or a toy run of lm-eval."""

import json
import shutil

import numpy as np
import pandas as pd

import benchpost as bp
from tests.caveats.pairs import around, both
from tests.reading.formats.evaluation.helpers import FIXTURES
from tests.support import analytic, codes, grid, two


def read(data, **options):
    return codes(bp.read(data, **options).report())


def judged(count=40):
    """Return a judge's scores of two methods on the same items."""
    return two(around(0.5, count, 0.1), around(0.6, count, 0.1, seed=1), "item")


@both
def test_a_score_chosen_among_several_columns(raised):
    frame = grid(4, 1).assign(wobble=around(0.5, 8))
    assert ("score-assumed" in read(frame, **{} if raised else {"score": "seconds"})) == raised


@both
def test_two_unlabelled_files_that_list_the_same_methods(raised, write):
    files = {}
    for seed, name in enumerate(["oak", "elm"]):
        frame = pd.DataFrame({"method": ["md5", "sha"] * 3, "seconds": around(1, 6, seed=seed)})
        files[name] = write(frame.to_csv(index=False), f"{name}.csv")
    assert ("method-assumed" in read([*files.values()] if raised else files)) == raised


@both
def test_numbered_files_taken_for_repeated_runs(raised, write):
    names = ["old1", "old2", "new1", "new2"] if raised else ["old1", "new1"]
    files = [write(f"workload,seconds\nw,1.{n}1\n", f"{one}.csv") for n, one in enumerate(names)]
    assert ("files-grouped" in read(files)) == raised


@both
def test_fractions_beside_percentages(raised):
    frame = two(around(0.7, 5), around(0.72, 5, seed=1) * (100 if raised else 1), "workload")
    assert ("mixed-units" in codes(analytic(frame, better="higher"))) == raised


@both
def test_times_a_thousand_times_apart(raised):
    times = around(1, 5, seed=1) * (1000 if raised else 2)
    frame = two(around(1, 5), times, "workload", "seconds")
    assert ("times-far-apart" in codes(analytic(frame))) == raised


@both
def test_a_value_that_may_mark_a_failure(raised):
    frame = judged(100)
    frame.loc[15, "score"] = -1 if raised else 0.4
    assert ("odd-value" in codes(analytic(frame, better="higher"))) == raised


@both
def test_times_that_the_timer_cannot_tell_from_zero(raised):
    frame = grid(2, 1, 4)
    frame.loc[:3, "seconds"] = [0 if raised else 0.001, 0.001, 0.002, 0.001]
    assert ("too-short" in read(frame)) == raised


@both
def test_a_column_of_peoples_scores_that_is_not_used(raised):
    frame = judged().assign(human=around(0.5, 80, 0.1, seed=2))
    options = {} if raised else {"human": "human"}
    assert ("human-unused" in read(frame, score="score", **options)) == raised


@both
def test_two_judges_averaged(raised):
    raters = ["person", "large", "small"][: 2 + raised]
    frame = pd.concat(
        judged().assign(rater=name, score=around(0.5, 80, 0.1, seed))
        for seed, name in enumerate(raters)
    )
    found = read(frame.reset_index(drop=True), human="rater=person")
    assert ("judges-averaged" in found) == raised


@both
def test_an_item_on_which_people_scored_one_method(raised):
    frame = judged()
    frame["human"] = (frame["score"] + around(0, 80, 0.03, seed=2)).where(np.arange(80) % 2 == 0)
    frame.loc[1, "human"] = 0.5 if raised else np.nan
    report = bp.gate(frame, human="human", better="higher", baseline="A", margin=0.05)
    assert ("labels-unpaired" in codes(report)) == raised


@both
def test_columns_taken_for_workloads(raised):
    frame = pd.DataFrame(
        {"method": ["A", "B"], "oak": [71.2, 72.4], "elm": [55.1, 57.3], "ash": [63.9, 64.2]}
    )
    assert ("wide-assumed" in read(frame, **{} if raised else {"wide": "workloads"})) == raised


@both
def test_a_wide_table_whose_rows_have_no_names(raised):
    frame = pd.DataFrame({"A": around(1, 4), "B": around(1, 4, seed=1)})
    frame = frame if raised else frame.assign(workload=[*"wxyz"])
    assert ("rows-unlabelled" in read(frame, wide="methods")) == raised


@both
def test_a_column_named_fold(raised):
    frame = two(around(0.7, 5), around(0.8, 5, seed=1), "fold", "accuracy")
    assert ("folds-assumed" in read(frame, **{} if raised else {"folds": 5})) == raised


@both
def test_an_sd_divided_by_the_root_of_the_runs(raised):
    frame = two(["71.3 ± 0.4"], ["72.0 ± 0.8"], "workload", runs=4)
    assert ("sd-over-runs" in read(frame, plus_minus="sd" if raised else "se")) == raised


@both
def test_an_inspect_log_with_invalid_samples(raised, write):
    samples = [{"id": n, "epoch": 1, "scores": {"grade": {"value": n % 2}}} for n in range(4)]
    log = {"version": 2, "status": "success", "eval": {"task": "quiz", "model": "m"}}
    path = write(json.dumps(log | {"samples": samples, "invalidated": raised}), "log.json")
    assert ("samples-invalidated" in read(path)) == raised


@both
def test_a_task_with_results_but_no_samples(raised, tmp_path):
    lost = shutil.ignore_patterns(*["samples_add_*"] * raised)
    folder = shutil.copytree(FIXTURES / "lm-eval" / "toy__small", tmp_path / "run", ignore=lost)
    assert ("samples-absent" in read(folder, metric="acc")) == raised
