import json
import shutil

import pytest

import benchpost as bp
from tests.reading.formats.evaluation.helpers import FIXTURES, load, means, notes
from tests.support import run

SMALL, LARGE = (FIXTURES / "mteb" / f"toy__{name}" for name in ("small", "large"))


def test_a_task_is_one_workload_whatever_its_splits_and_subsets():
    scores = bp.read(SMALL)
    assert means(scores, "workload", "item") == {
        ("Search", "test/default"): 0.25,
        ("Topics", "validation/en"): 0.4,
        ("Topics", "test/en"): 0.5,
        ("Topics", "test/fr"): 0.6,
    }
    assert (scores.methods, scores.better, notes(scores)) == (("Toy/Small",), "higher", {})


def test_two_models_compare_in_the_order_given():
    report = run("compare", SMALL, LARGE, "--engine", "analytic", "--json").json
    assert (report["baseline"], report["candidate"]) == ("Toy/Small", "Toy/Large")
    assert report["headline"]["mean"] == pytest.approx((0.05 + (0.1 + 0.1 + 0.12) / 3) / 2)


def test_splits_can_be_chosen_and_subsets_made_workloads():
    scores = bp.read(SMALL, where="split=test", workload=["workload", "subset"])
    assert means(scores, "workload") == {
        "Search | default": 0.25,
        "Topics | en": 0.5,
        "Topics | fr": 0.6,
    }


def test_a_gate_pools_splits_and_subsets():
    report = bp.gate([LARGE, SMALL], margin=0.01)
    assert report["gap"]["mean"] == pytest.approx(-(0.05 + 0.1 + 0.1 + 0.12) / 4)


def test_another_metric_names_the_tasks_that_lack_it():
    scores = bp.read(SMALL.parent, metric="ndcg_at_10")
    assert means(scores, "method") == {"Toy/Large": 0.3, "Toy/Small": 0.25}
    assert "Topics" in notes(scores)["metric-absent"]


def test_without_its_notes_the_folder_names_the_model(tmp_path):
    folder = shutil.copytree(SMALL, tmp_path / SMALL.name)
    (folder / "1" / "model_meta.json").unlink()
    (folder / "1" / "run_settings.jsonl").write_text(
        '{"task": "a", "version": {}, "encode_kwargs": {}}'
    )
    assert bp.read(folder).methods == ("toy/small",)


def test_two_revisions_of_one_model_are_told_apart(tmp_path):
    for revision in ("1", "2"):
        shutil.copytree(SMALL / "1", tmp_path / revision)
    assert bp.read(tmp_path).methods == ("1", "2")


def test_a_null_main_score_is_a_failed_run(write):
    result = load(SMALL / "1" / "Topics.json")
    result["scores"]["test"][1]["main_score"] = None
    frame = bp.read(write(json.dumps(result), "Topics.json")).frame
    assert list(frame["item"][frame["score"].isna()]) == ["test/fr"]


def test_files_that_hold_no_usable_scores_say_so(write):
    with pytest.raises(bp.InputError, match="holds no scores"):
        bp.read(SMALL / "1" / "model_meta.json")
    with pytest.raises(bp.InputError, match=r"before 1\.11"):
        bp.read(write('{"mteb_dataset_name": "STS12", "test": {}}', "STS12.json"))


def test_real_results(shared):
    folder, expected = shared("native/mteb"), {}
    for path in set(folder.glob("*/*/*.json")) - set(folder.glob("*/*/model_meta.json")):
        found = [one["main_score"] for split in load(path)["scores"].values() for one in split]
        expected[path.parts[-3].replace("__", "/"), path.stem] = sum(found) / len(found)
    assert len(expected) == 12
    assert means(bp.read(folder), "method", "workload") == pytest.approx(expected)
