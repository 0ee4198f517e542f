"""The expected scores are those that Inspect 0.3.299 gave to these grades."""

import json
import math

import pytest

import benchpost as bp
from tests.reading.formats.evaluation.helpers import means, notes
from tests.reading.formats.evaluation.test_inspect import archive
from tests.support import analytic, caveat, codes

GRADES = ["CCCC", "CICC", "IPCI", "IIII", "CCII", "PPCI"]
REDUCED = {
    "pass_k_2": [1, 0.5, 0, 0, 1 / 6, 0],
    "pass_at_2": [1, 1, 0.5, 0, 5 / 6, 0.5],
    "at_least_2": [1, 1, 0, 0, 1, 0],
    "mean": [1, 0.75, 0.375, 0, 0.5, 0.5],
    "median": [1, 1, 0.25, 0, 0.5, 0.5],
    "mode": [1, 1, 0, 0, 1, 0.5],
    "majority": [1, 1, math.nan, 0, math.nan, math.nan],
    "max": [1, 1, 1, 0, 1, 1],
    "min": [1, 0, 0, 0, 0, 0],
}


def log(grades=GRADES, reducers=None, model="m", task="quiz", topics=None, cluster="topic"):
    samples = [
        {"id": at, "epoch": epoch, "input": f"q{at}", "metadata": topics and {"topic": topics[at]}}
        | {"scores": {} if grade == "-" else {"grade": {"value": grade}}}
        for at, own in enumerate(grades)
        for epoch, grade in enumerate(own, start=1)
    ]
    metrics = [{"name": "inspect_ai/accuracy"}]
    if topics and cluster:
        metrics.append({"name": "inspect_ai/stderr", "options": {"cluster": cluster}})
    config = {"epochs": len(grades[0]), "epochs_reducer": reducers}
    spec = {"task": task, "model": model, "config": config}
    spec["scorers"] = [{"name": "grade", "metrics": metrics}]
    return {"status": "success", "eval": spec, "samples": samples}


def reduction(reducer, values):
    samples = [{"sample_id": at, "value": value} for at, value in enumerate(values)]
    return {"reductions": [{"scorer": "grade", "reducer": reducer, "samples": samples}]}


@pytest.fixture(params=["json", "eval"])
def save(request, tmp_path):
    """An archive has the older layout, whose summaries hold no metadata."""

    def saved(content, name="log"):
        path = tmp_path / f"{name}.{request.param}"
        path.parent.mkdir(exist_ok=True)
        if request.param == "json":
            path.write_text(json.dumps(content))
            return path
        samples = content["samples"]
        members = {f"samples/{one['id']}_epoch_{one['epoch']}.json": one for one in samples}
        members["header.json"] = content | {"samples": None, "reductions": None}
        members["summaries.json"] = [one | {"metadata": None} for one in samples]
        return archive(path, members | {"reductions.json": content.get("reductions", [])})

    return saved


def by_sample(scores):
    return list(means(scores, "item").values())


@pytest.mark.parametrize("reducer", REDUCED)
def test_each_reducer_gives_what_inspect_gives(save, reducer):
    alone = bp.read(save(log(reducers=[reducer])))
    chosen = bp.read(save(log(reducers=[*REDUCED]), "all"), metric=reducer)
    for scores in (alone, chosen):
        assert by_sample(scores) == pytest.approx(REDUCED[reducer], nan_ok=True)
        assert (scores.better, notes(scores)) == ("higher", {})


def test_of_several_reducers_the_headline_is_read_and_the_others_are_named(save):
    content = log(reducers=["min", "max"])
    scores = bp.read(save(content))
    assert by_sample(scores) == REDUCED["min"]
    assert "--metric: max" in notes(scores)["reducers-unused"]
    content["results"] = {"headline": {"reducer": "max"}}
    assert by_sample(bp.read(save(content))) == REDUCED["max"]


@pytest.mark.parametrize("reducer", ["mine", "at_least_2"])
@pytest.mark.parametrize("logged", [True, False])
def test_the_logs_reductions_give_a_custom_reducer_or_threshold(save, reducer, logged):
    content = log(reducers=[reducer]) | reduction(reducer, [1, 1, "C", 0, 1, 0.25])
    scores = bp.read(save(content if logged else content | {"samples": []}))
    assert (by_sample(scores), notes(scores)) == ([1, 1, 1, 0, 1, 0.25], {})


@pytest.mark.parametrize("recorded", [{}, reduction("mine", [list(one) for one in GRADES])])
def test_a_reducer_that_cannot_be_reproduced_is_named(save, recorded):
    scores = bp.read(save(log(reducers=["mine"]) | recorded))
    assert '"mine"' in notes(scores)["summary-differs"]


def test_a_threshold_that_the_log_does_not_record_shows_in_its_summary(save):
    entry = {"name": "grade", "reducer": "at_least_2", "metrics": {"accuracy": {"value": 5 / 6}}}
    scores = bp.read(save(log(reducers=["at_least_2"]) | {"results": {"scores": [entry]}}))
    assert "average 0.5 on grade, but the tool reports 0.8333" in notes(scores)["summary-differs"]


def test_a_failed_epoch_is_not_hidden_by_the_reducer(save):
    scores = bp.read(save(log(["CI-", "III"], ["max"])))
    assert list(scores.frame["score"]) == pytest.approx([1, math.nan, 0], nan_ok=True)


def test_a_fall_in_reliability_is_a_regression_though_the_mean_holds(save):
    old = save(log(["CCCC", "CCCC", "CCCC", "IIII"] * 15, ["pass_k_4"], "old"), "old")
    new = save(log(["CCCI"] * 60, ["pass_k_4"], "new"), "new")
    assert bp.gate([old, new], margin=0.1)["verdict"] == "regression"


@pytest.mark.parametrize(
    ("reducer", "epochs", "said"), [("min", 4, "min of 4"), ("max", 2, "max of 2")]
)
def test_another_reducer_or_number_of_epochs_is_a_setting(save, reducer, epochs, said):
    old = save(log(GRADES, ["max"], "old"), "old")
    new = save(log([one[:epochs] for one in GRADES], [reducer], "new"), "new")
    message = caveat(bp.gate([old, new], margin=0.1), "setting-differs")
    assert f"max of 4 for old, {said} for new" in message


TOPICS = [topic for topic in "abcd" for _ in range(5)]
BEFORE, AFTER = ["I"] * 20, ["C"] * 10 + ["I"] * 10


@pytest.mark.parametrize("declared", ["topic", None])
def test_declared_clusters_give_the_standard_error(save, declared):
    old = save(log(BEFORE, model="old", topics=TOPICS, cluster=declared), "old")
    new = save(log(AFTER, model="new", topics=TOPICS), "new")
    report = bp.gate([old, new], margin=0.1)
    # The clusters' gaps are 1, 1, 0 and 0, whose sd is √(1/3).
    assert report["gap"]["sd"] == pytest.approx(math.sqrt(1 / 3) / 2)
    assert "samples-clustered" in codes(report)
    assert "setting-differs" not in codes(report)
    assert analytic([old, new])["headline"]["mean"] == pytest.approx(0.5, abs=0.01)


def test_each_task_has_clusters_of_its_own(save):
    for task in ("one", "two"):
        old = save(log(BEFORE, model="old", task=task, topics=TOPICS), f"old/{task}")
        new = save(log(AFTER, model="new", task=task, topics=TOPICS), f"new/{task}")
    folders = [old.parent, new.parent]
    # Four gaps of 1 and four of 0 have the variance 2/7.
    gap = bp.gate(folders, margin=0.1, allow="method-all-worst")["gap"]
    assert gap["sd"] == pytest.approx(math.sqrt(2 / 7 / 8))
    assert [*means(bp.read(folders, where="task=two"), "workload")] == [f"two/{t}" for t in "abcd"]


def test_clusters_that_the_log_does_not_record_are_not_ignored(save):
    content = log(AFTER, topics=TOPICS) | reduction(None, AFTER) | {"samples": []}
    assert '"topic"' in notes(bp.read(save(content)))["summary-differs"]


def test_a_run_that_failed_before_any_sample_is_unfinished_until_it_is_retried(save):
    failed = log(task="other") | {"status": "error", "samples": []}
    failed["eval"]["task_id"] = "x"
    save(log(), "logs/fine")
    folder = save(failed, "logs/failed").parent
    assert "run-unfinished" in notes(bp.read(folder))
    save(log() | {"eval": failed["eval"]}, "logs/retry")
    assert "run-unfinished" not in notes(bp.read(folder))
