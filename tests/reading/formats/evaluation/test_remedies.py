"""What a message tells the user to do works."""

import re
import shutil

import pytest

import benchpost as bp
from tests.reading.formats.evaluation.helpers import FIXTURES, means, notes

SMALL, LARGE = (FIXTURES / "lm-eval" / f"toy__{name}" for name in ("small", "large"))
TREC = FIXTURES / "trec"


def refusal(data, **options):
    with pytest.raises(bp.InputError) as caught:
        bp.read(data, **options)
    return str(caught.value)


@pytest.mark.parametrize(
    "data", [[SMALL, LARGE], FIXTURES / "inspect/scorers.json", TREC / "bm25.txt"]
)
def test_every_metric_on_offer_can_be_read(data):
    metrics = re.findall(r'"(.+?)"', refusal(data))
    assert metrics
    for metric in metrics:
        assert len(bp.read(data, metric=metric))


def test_a_run_is_read_by_following_its_refusals(tmp_path):
    for name in ("bm25.run", "dense.run", "qrels.txt"):
        shutil.copy(TREC / name, tmp_path)
    qrels = re.search(r'qrels="(.+)"\.$', refusal(tmp_path / "qrels.txt"))[1]
    offered = refusal(tmp_path, qrels=qrels).partition("`metric=`: ")[2]
    metrics = re.findall(r"\w+@\d+|AP|ndcg_cut_10", offered)
    assert len(metrics) == 7
    for metric in metrics:
        assert bp.read(tmp_path, qrels=qrels, metric=metric).methods == ("bm25", "dense")


def test_results_files_alone_count_the_tasks_whose_samples_are_lost_or_cut(tmp_path):
    folder = shutil.copytree(SMALL, tmp_path / "small")
    next(folder.glob("samples_sub_*")).unlink()
    cut = next(folder.glob("samples_add_*"))
    cut.write_text("\n".join(cut.read_text().splitlines()[:3]))
    assert notes(bp.read(folder, metric="acc")).keys() >= {"samples-absent", "samples-incomplete"}
    scores = bp.read(str(folder / "results_*"), metric="acc")
    assert means(scores, "workload") == pytest.approx({"add": 2 / 6, "sub": 3 / 4})


def test_the_run_itself_names_the_queries_that_trec_eval_did_not_list(write):
    lines = [line for line in (TREC / "bm25.txt").read_text().splitlines() if "q3" not in line]
    output = write("\n".join(lines), "out")
    assert "--qrels" in notes(bp.read(output, metric="P_5"))["queries-missing"]
    lines = [line for line in (TREC / "bm25.run").read_text().splitlines() if "q3" not in line]
    scores = bp.read(write("\n".join(lines), "run"), metric="P_5", qrels=TREC / "qrels.txt")
    assert "q3" in notes(scores)["queries-missing"]


def test_scores_that_fall_with_the_rank_keep_a_runs_order(write):
    qrels, path = write("q 0 a 1\n", "qrels"), write("q Q0 a 1 -1 r\nq Q0 b 2 -2 r\n", "run")
    scores = bp.read(path, qrels=qrels, metric="RR@10")
    assert (list(scores.frame["score"]), notes(scores)) == ([1], {})
