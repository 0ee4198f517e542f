"""Aggregate tasks, experiments and revisions in MTEB's folders."""

import json

import pytest

import benchpost as bp
from tests.reading.formats.evaluation.helpers import means, notes
from tests.support import analytic, caveat

PARTS = {"ForumGisRetrieval": 0.3, "ForumTexRetrieval": 0.4}


@pytest.fixture
def results(write, tmp_path):
    def made(folder, scores, revision="x", language="eng-Latn", **entry):
        for task, score in scores.items():
            found = {"main_score": score, "ndcg_at_10": score, "languages": [language], **entry}
            result = {"task_name": task, "dataset_revision": revision, "scores": {"test": [found]}}
            write(json.dumps(result), f"{folder}/{task}.json")
        return tmp_path / folder.partition("/")[0]

    return made


def tasks(*data, **options):
    return set(bp.read(list(data), **options).frame["workload"])


@pytest.mark.parametrize("revision", ["x", "1"])
@pytest.mark.parametrize("metric", [None, "ndcg_at_10"])
def test_a_task_that_averages_its_namesakes_is_left_out(results, metric, revision):
    folder = results("A/1", PARTS | {"ForumRetrieval": 0.35, "SciFact": 0.35}, revision)
    results("A/1", {"ForumGisRetrieval-Fa": 0.1}, language="fas-Arab")
    assert tasks(folder, metric=metric) == {*PARTS, "SciFact", "ForumGisRetrieval-Fa"}
    assert "ForumRetrieval, which averages" in notes(bp.read(folder))["summary-rows"]


@pytest.mark.parametrize(
    "scores", [PARTS | {"ForumRetrieval": 0.36}, {"STS12": 0.6, "STS13": 0.7, "STS14": 0.8}]
)
def test_a_name_or_a_mean_alone_makes_no_aggregate(results, scores):
    assert tasks(results("A/1", scores)) == scores.keys()


@pytest.mark.parametrize(
    ("whole", "part", "score"),
    [
        ("CQADupstack-NL", "CQADupstackGis-NL", None),
        ("CQADupstackRetrieval-PL", "CQADupstack-Gis-PL", 0.2),
        ("SynPerChatbotConvSAClassification", "SynPerChatbotConvSAFear", 0.2),
        ("VisualSTS-b-Eng", "STSBenchmarkMultilingualVisualSTS", 0.2),
    ],
)
def test_mtebs_mark_finds_an_aggregate_beside_some_of_its_parts(results, whole, part, score):
    results("A/1", {"SciFact": 0.6})
    folder = results("A/1", {whole: score}, revision="1")
    assert tasks(folder) == {whole, "SciFact"}
    results("A/1", {part: 0.5}, recall_at_1=0.1)
    assert tasks(folder) == {part, "SciFact"}


def test_the_aggregate_counts_when_it_is_all_that_one_model_has(results):
    first = results("A/1", PARTS | {"ForumRetrieval": 0.35})
    scores = bp.read([first, results("B/1", {"ForumRetrieval": 0.45})])
    assert means(scores, "method") == {"A": 0.35, "B": 0.45}


@pytest.mark.parametrize("described", [False, True])
def test_an_experiment_is_another_method(results, write, described):
    first = results("A/1", PARTS | {"SciFact": 0.6})
    second = results(
        "B/1", {task: score + 0.02 for task, score in PARTS.items()} | {"SciFact": 0.62}
    )
    results("A/1/experiments/dim_64", {"SciFact": 0.2})
    if described:
        meta = {
            "name": "A",
            "revision": "1",
            "release_date": None,
            "experiment_kwargs": {"dim": 64},
        }
        write(json.dumps(meta), "A/1/experiments/dim_64/model_meta.json")
    assert bp.read(first).methods == ("A", "A (dim_64)")
    assert means(bp.read({"x": first}), "workload")["SciFact"] == 0.6
    report = analytic([first, second])
    assert report["headline"]["mean"] == pytest.approx(0.02, abs=1e-3)
    remedy = caveat(report, "experiments-left-out").rpartition(": ")[2]
    for other, score in ((first, 0.6), (second, 0.62)):
        found = means(bp.read([str(other), remedy], where="workload=SciFact"), "method")
        assert found == {other.name: score, "experiment": 0.2}


def test_a_users_own_folder_of_experiments_holds_models(results):
    results("experiments/A", PARTS)
    assert bp.read(results("experiments/B", PARTS)).methods == ("A", "B")


def test_revisions_are_apart_where_they_repeat_a_task(results):
    first, second = results("A/1", PARTS), results("B/1", PARTS)
    results("A/2", {"SciFact": 0.5})
    scores = bp.read([first, second])
    assert (scores.methods, list(notes(scores))) == (("A", "B"), ["revisions-pooled"])
    results("A/2", PARTS)
    assert bp.read([first, second]).methods == ("A (revision 1)", "A (revision 2)", "B")


def test_the_encoders_options_and_the_first_stage_are_settings(results, write):
    folders = [
        results("A/1", {"SciFact": 0.5}),
        results("B/1", {"SciFact": 0.6}, previous_results_model_meta={"model_name": "bm25"}),
    ]
    for name, options in (("A", {"batch_size": 8}), ("B", {"batch_size": 2, "precision": "int8"})):
        line = {"task": "SciFact", "version": {}, "encode_kwargs": options}
        write(json.dumps(line), f"{name}/1/run_settings.jsonl")
    others = bp.read(folders)._others
    assert {name: list(one) for name, one in others.items() if one.nunique() > 1} == {
        "first_stage": ["default", "bm25"],
        "encode_kwargs.precision": ["default", "int8"],
    }
