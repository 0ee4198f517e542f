import json
import math
import shutil

import pytest

import benchpost as bp
from tests.reading.formats.evaluation.helpers import FIXTURES, load, means, notes
from tests.support import analytic, caveat, codes

SMALL, LARGE = (FIXTURES / "lm-eval" / f"toy__{name}" for name in ("small", "large"))
RESULTS = next(SMALL.glob("results_*"))


def samples(task, folder=SMALL):
    return next(folder.glob(f"samples_{task}_*"))


def test_results_give_tasks_with_standard_errors_and_leave_out_groups():
    scores = bp.read(RESULTS, metric="acc")
    assert scores.methods == ("toy/small",)
    assert means(scores, "workload") == pytest.approx({"add": 2 / 6, "sub": 3 / 4})
    assert list(scores.frame["se"]) == pytest.approx([math.sqrt(2 / 9 / 5), math.sqrt(3 / 16 / 3)])
    assert "hardware" not in scores.frame
    assert "sums" in notes(scores)["summary-rows"]
    assert "say" in notes(scores)["metric-absent"]


@pytest.mark.parametrize(
    "metric",
    ["acc,none", "acc_norm,none", "exact_match,strict-match", "exact_match,flexible-extract"],
)
def test_a_folder_is_read_once_from_its_samples_and_agrees_with_the_harness(metric):
    results = load(RESULTS)
    tasks = [task for task in ("add", "sub", "say") if metric in results["results"][task]]
    scores = bp.read(SMALL, metric=metric)
    assert means(scores, "workload") == pytest.approx(
        {t: results["results"][t][metric] for t in tasks}
    )
    assert len(scores) == sum(results["n-samples"][task]["effective"] for task in tasks)
    assert scores.better == "higher"


def test_tasks_without_a_common_metric_list_the_choices():
    with pytest.raises(bp.InputError, match=r'"acc".*"exact_match,flexible-extract"'):
        bp.read(SMALL)


def test_two_folders_pair_their_examples_in_the_order_given():
    report = bp.gate([SMALL, LARGE], metric="acc", margin=0.05)
    assert (report["baseline"], report["candidate"], report["n"]) == ("toy/small", "toy/large", 10)
    assert report["gap"]["mean"] == pytest.approx(0.4 - 0.5)


def test_a_metric_that_is_no_mean_comes_from_the_results_with_its_direction():
    scores = bp.read(SMALL, metric="brier_score")
    assert means(scores, "workload") == pytest.approx({"add": 0.6156, "sub": 0.5697}, abs=1e-4)
    assert (scores.better, "se" in scores.frame) == ("lower", False)
    assert "se-absent" in notes(scores)


def test_log_likelihoods_are_not_taken_for_perplexity(write):
    line = {"filtered_resps": [], "metrics": ["perplexity", "acc"], "perplexity": -2.0, "acc": 1}
    path = write("\n".join(json.dumps(line | {"doc_id": at}) for at in range(2)), "s.jsonl")
    with pytest.raises(bp.InputError, match='Valid choices: "acc"'):
        bp.read(path, metric="perplexity")


def test_a_run_without_samples_makes_both_use_their_results():
    report = analytic([RESULTS, LARGE], metric="acc")
    assert report["headline"]["mean"] == pytest.approx((4 / 6 - 2 / 6 + 0 - 3 / 4) / 2)
    assert "samples-unused" in codes(report)


def test_settings_that_differ_get_a_caveat(write):
    other = load(RESULTS) | {"model_name": "other", "n-shot": {"add": 5, "sub": 5}}
    report = analytic([RESULTS, write(json.dumps(other), "other.json")], metric="acc")
    assert "few_shot" in caveat(report, "setting-differs")


def test_a_second_run_on_the_same_examples_does_not_shrink_the_error(tmp_path):
    again, other = shutil.copy(RESULTS, tmp_path / "again.json"), next(LARGE.glob("results_*"))
    once, twice = (
        analytic({"A": a, "B": other}, metric="acc") for a in (RESULTS, [RESULTS, again])
    )
    assert twice["headline"]["sd"] == pytest.approx(once["headline"]["sd"])


def test_two_runs_in_one_folder_are_two_methods(tmp_path):
    for day in ("01", "02"):
        for task in ("add", "sub"):
            shutil.copy(samples(task), tmp_path / f"samples_{task}_2025-01-{day}T00-00-00.1.jsonl")
    counts = bp.read(tmp_path).frame["method"].value_counts().to_dict()
    assert counts == {"2025-01-01T00-00-00.1": 10, "2025-01-02T00-00-00.1": 10}


def test_samples_that_disagree_with_their_results_get_a_caveat(write):
    write(RESULTS.read_bytes(), RESULTS.name)
    text = samples("sub").read_text().replace('"acc": 0.0', '"acc": 1.0')
    assert "reports 0.75" in notes(bp.read(write(text, samples("sub").name)))["summary-differs"]


def test_unnamed_filters_are_refused(write):
    lines = [json.loads(line) for line in samples("say").read_text().splitlines()]
    text = "\n".join(json.dumps({k: v for k, v in one.items() if k != "filter"}) for one in lines)
    with pytest.raises(bp.InputError, match="line 7: example 0 comes twice"):
        bp.read(write(text, "old.jsonl"))


def test_results_of_version_0_3(write):
    old = {
        "results": {"arc": {"acc": 0.4, "acc_stderr": 0.01, "acc_norm": 0.5}},
        "versions": {"arc": 0},
        "config": {"model_args": "pretrained=gpt2,dtype=half"},
    }
    frame = bp.read(write(json.dumps(old), "r.json")).frame
    assert frame.to_dict("records") == [
        {"method": "gpt2", "workload": "arc", "score": 0.4, "se": 0.01}
    ]


def test_real_files(shared):
    folder = shared("native/lm-eval")
    results = bp.read(next(folder.glob("results_*")))
    assert means(results, "workload") == {"math_perturbed_full": 0, "math_rephrased_full": 0.0004}
    both = bp.read(folder)
    assert (len(both), both.methods) == (10, results.methods)
    assert "5,000" in notes(both)["samples-incomplete"]
    assert "math_rephrased_full" in notes(both)["samples-absent"]


@pytest.mark.parametrize(
    ("name", "size", "aliases"), [("b", 7e9, ["params"]), ("b", 1e8, []), ("a", 7e9, [])]
)
def test_models_of_unlike_sizes_cannot_be_told_from_their_size(write, name, size, aliases):
    def file(model, count, path):
        results = load(RESULTS)
        results["config"]["model_num_parameters"] = count
        return write(json.dumps(results | {"model_name": model}), path)

    files = {"A": file("a", 1e8, "a.json"), "B": file(name, size, "b.json")}
    assert analytic(files, metric="acc")["design"]["aliased_with"] == aliases
