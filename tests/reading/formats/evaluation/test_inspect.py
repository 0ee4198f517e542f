import json
import shutil
import zipfile

import pytest

import benchpost as bp
from benchpost.reading.formats import files
from tests.reading.formats.evaluation.helpers import FIXTURES, load, means, notes
from tests.support import analytic

LOGS = FIXTURES / "inspect"


def log_with(values, **changes):
    """Return a JSON log whose one scorer gave these values."""
    samples = [
        {"id": at, "epoch": 1, "input": f"q{at}", "scores": {"grade": {"value": value}}}
        for at, value in enumerate(values)
    ]
    spec = {"task": "quiz", "model": "m"}
    return {"version": 2, "status": "success", "eval": spec, "samples": samples} | changes


def archive(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in members.items():
            packed.writestr(name, json.dumps(content))
    return path


def test_epochs_are_replicates_of_items():
    scores = bp.read(LOGS / "small.eval")
    assert means(scores, "item") == {"1": 1, "2": 0, "3": 0.75, "4": 0}
    assert means(scores, "replicate") == {"1": 0.375, "2": 0.5}
    assert (scores.methods, scores.better, notes(scores)) == (("mockllm/small",), "higher", {})


def test_two_logs_compare_and_gate_by_item():
    logs = [LOGS / "small.eval", LOGS / "large.eval"]
    assert analytic(logs)["headline"]["mean"] == pytest.approx(0.8125 - 0.4375)
    assert bp.gate(logs, margin=0.1, metric="grade")["n"] == 4


def test_values_are_read_as_inspect_reads_them(write):
    values = ["C", "P", "I", "N", "Yes", "false", True, "0.25", 3, "c", [1]]
    scores = bp.read(write(json.dumps(log_with(values)), "log.json"))
    assert list(scores.frame["score"]) == [1, 0.5, 0, 0, 1, 0, 1, 0.25, 3, 0, 0]
    assert "2 samples" in notes(scores)["odd-scores"]


def test_a_scorer_of_labels_has_not_scored_zero(write):
    scores = bp.read(write(json.dumps(log_with(["safe", "unsafe"])), "log.json"))
    assert scores.frame["score"].isna().all()


def test_scorers_and_their_keys_are_metrics():
    with pytest.raises(bp.InputError, match='"grade", "style/short" and "style/polite"'):
        bp.read(LOGS / "scorers.json")
    for metric, mean in {"grade": 0.375, "style/short": 0.25, "style/polite": 0.8125}.items():
        scores = bp.read(LOGS / "scorers.json", metric=metric)
        assert scores.frame["score"].mean() == mean
        assert scores.better == ("higher" if metric == "grade" else None)


def test_an_errored_sample_is_a_failed_run_that_a_gate_will_not_pass():
    scores = bp.read(LOGS / "errored.eval")
    assert list(scores.frame["item"][scores.frame["score"].isna()]) == ["2"]
    assert scores.frame["score"].mean() == 0.5
    with pytest.raises(bp.InputError, match="2 of quiz"):
        bp.gate([LOGS / "large.eval", LOGS / "errored.eval"], margin=0.1)


def test_an_unfinished_log_fails_the_samples_that_it_lacks():
    scores = bp.read(LOGS / "stopped.eval")
    assert (len(scores), scores.frame["score"].count(), scores.better) == (4, 1, "higher")
    assert '"error"' in notes(scores)["run-unfinished"]


def test_a_running_log_is_read_from_its_journal_and_the_last_attempt_counts(tmp_path):
    wrong, right = log_with(["I", "I"]), log_with(["C"])
    members = {
        "_journal/start.json": {"version": 2, "eval": wrong["eval"]},
        "_journal/summaries/10.json": right["samples"],
        "_journal/summaries/9.json": wrong["samples"],
    }
    scores = bp.read(archive(tmp_path / "log.eval", members))
    assert means(scores, "item") == {"0": 1, "1": 0}
    assert "run-unfinished" in notes(scores)


def test_the_logs_own_reducer_gives_each_samples_score():
    scores = bp.read(LOGS / "max.eval")
    assert (means(scores, "item"), notes(scores)) == ({"1": 1, "2": 0, "3": 1, "4": 0}, {})


def test_a_log_without_samples_is_read_from_its_reductions():
    assert means(bp.read(LOGS / "no-samples.eval"), "item") == {"1": 1, "2": 0, "3": 0.5, "4": 0}


def test_a_retry_replaces_the_log_that_it_took_over(write):
    spec = {"task": "quiz", "model": "m", "task_id": "x"}
    write(json.dumps(log_with(["C"], eval=spec, status="error")), "logs/first.json")
    write(json.dumps({"eval_set_id": "y", "tasks": []}), "logs/eval-set.json")
    write(json.dumps({"first.json": {"eval": spec}}), "logs/logs.json")
    scores = bp.read(write(json.dumps(log_with(["C", "I"], eval=spec)), "logs/retry.json").parent)
    assert (scores.methods, list(scores.frame["score"])) == (("m",), [1, 0])
    assert "first.json" in notes(scores)["run-superseded"]


def test_an_unscored_log_is_an_error_alone_and_a_caveat_in_a_folder(write, tmp_path):
    path = write(json.dumps(log_with([])), "logs/unscored.json")
    for data in (path, [path, LOGS / "small.eval"]):
        with pytest.raises(bp.InputError, match="no scored samples"):
            bp.read(data)
    shutil.copy(LOGS / "small.eval", path.parent)
    assert "unscored.json" in notes(bp.read(path.parent))["no-scores"]


def test_an_archive_over_the_limit_is_refused(tmp_path, monkeypatch):
    path = archive(
        tmp_path / "log.eval", {"header.json": log_with([]), "summaries.json": " " * 10**6}
    )
    monkeypatch.setattr(files, "MAX_LOADED_BYTES", 10**5)
    with pytest.raises(bp.InputError, match="unpacks to over"):
        bp.read(path)


def test_a_cut_off_archive_is_named_as_one(write):
    with pytest.raises(bp.InputError, match="cut-off Inspect log"):
        bp.read(write((LOGS / "small.eval").read_bytes()[:-200], "log.eval"))


def test_real_logs_agree_with_their_own_accuracy(shared):
    checked = 0
    for path in shared("native/inspect").iterdir():
        if path.suffix == ".json":
            header = load(path)
        else:
            with zipfile.ZipFile(path) as packed:
                header = json.loads(packed.read("header.json"))
        for entry in header["results"]["scores"]:
            accuracy = entry["metrics"]["accuracy"]["value"]
            assert means(bp.read(path), "method") == pytest.approx(
                {header["eval"]["model"]: accuracy}
            )
            checked += 1
    assert checked == 7


def test_a_real_folder_of_several_models(shared):
    scores = bp.read(shared("native/inspect"))
    assert (len(scores.methods), len(scores)) == (6, 10 + 3 + 5 + 2 + 1 + 1)
    assert notes(scores).keys() == {"no-scores", "run-superseded"}
