import math
import shutil
import sys

import pytest

import benchpost as bp
from tests.reading.formats.evaluation.helpers import FIXTURES, means, notes
from tests.support import caveat, codes

BM25, DENSE, QRELS, OUTPUT = (
    FIXTURES / "trec" / name for name in ("bm25.run", "dense.run", "qrels.txt", "bm25.txt")
)


@pytest.mark.parametrize("metric", ["recip_rank", "RR", "mrr"])
@pytest.mark.parametrize(("path", "qrels"), [(OUTPUT, None), (BM25, QRELS)])
def test_queries_are_items_under_either_tools_names(path, qrels, metric):
    scores = bp.read(path, qrels=qrels, metric=metric)
    assert means(scores, "item") == {"q1": 0.5, "q2": 1, "q3": 0}
    assert (scores.methods, scores.better, notes(scores)) == (("bm25",), "higher", {})


@pytest.mark.parametrize("metric", ["nDCG@2", "ndcg@2", "ndcg_cut_2", "ndcg_cut.2"])
def test_ndcg_uses_the_grades(metric):
    expected = (2 / math.log2(3)) / (2 + 1 / math.log2(3))
    assert means(bp.read(BM25, qrels=QRELS, metric=metric), "item")["q1"] == pytest.approx(expected)


def test_output_is_read_below_a_wrappers_lines_and_with_windows_line_ends(write):
    text = "Running command: trec_eval\nResults:\n" + OUTPUT.read_text()
    scores = bp.read(write(text.replace("\n", "\r\n"), "out"), metric="P@5")
    assert means(scores, "item") == {"q1": 0.4, "q2": 0.2, "q3": 0}


def test_means_alone_are_read_with_a_caveat(write):
    lines = [line for line in OUTPUT.read_text().splitlines() if "\tall\t" in line]
    scores = bp.read(write("\n".join(lines), "out"), metric="P_5")
    assert scores.frame.to_dict("records") == [{"method": "bm25", "score": 0.2}]
    assert "-q" in notes(scores)["summary-only"]


def test_queries_counted_but_not_listed_get_a_caveat(write):
    path = write(OUTPUT.read_text().replace("all\t3", "all\t5"), "out")
    assert "over 5" in notes(bp.read(path, metric="P_5"))["queries-missing"]


def test_a_table_that_names_trec_measures_is_still_a_table(write):
    path = write("metric\tmethod\tscore\nmap\tA\t0.1\nmap\tB\t0.2\n", "t.tsv")
    assert means(bp.read(path), "method") == {"A": 0.1, "B": 0.2}


def test_a_judged_query_that_a_run_lacks_stops_a_gate(write):
    path = write(DENSE.read_text().replace("q2 ", "q9 "), "dense.run")
    options = {"qrels": QRELS, "metric": "RR@10", "margin": 0.1}
    with pytest.raises(bp.InputError, match="q2"):
        bp.gate([BM25, path], **options)
    report = bp.gate([BM25, path], unmatched="worst", **options)
    assert report["gap"]["mean"] == pytest.approx((1 + 0 + 0.25) / 3 - 0.5)
    assert "q2" in caveat(report, "queries-missing")
    assert "q9" in caveat(report, "queries-unjudged")


def test_runs_that_share_a_tag_are_not_pooled(write):
    other = write(DENSE.read_text().replace("dense", "bm25"), "tuned.run")
    assert bp.read([BM25, other, DENSE], qrels=QRELS, metric="AP").methods == (
        "bm25",
        "tuned",
        "dense",
    )


def test_a_folder_may_hold_its_qrels(tmp_path):
    *_, qrels = (shutil.copy(path, tmp_path) for path in (BM25, DENSE, QRELS))
    scores = bp.read(tmp_path, qrels=qrels, metric="P@1")
    assert means(scores, "method") == pytest.approx({"bm25": 1 / 3, "dense": 1 / 3})


def test_beir_qrels_and_negative_grades(write):
    qrels = write("query-id\tcorpus-id\tscore\nq1\ta\t1\nq1\tc\t-2\nq2\td\t-2\n", "test.tsv")
    assert means(bp.read(BM25, qrels=qrels, metric="RR"), "item") == {"q1": 0.5, "q2": 0}


@pytest.mark.parametrize(
    ("metric", "measure", "relevant"), [("P@1", None, 2 + 1 + 1), ("P(rel=2)@1", "p@1", 1)]
)
def test_the_qrels_give_the_audit_its_floors(metric, measure, relevant):
    report = bp.audit([BM25, DENSE], qrels=QRELS, metric=metric, measure=measure, candidates=10)
    assert report["validity"]["floor"] == pytest.approx(relevant / 3 / 10)
    assert "floor-approximate" not in codes(report)


def test_trec_evals_counts_give_floors_too():
    report = bp.audit(OUTPUT, metric="P_5", candidates=10)
    assert report["validity"]["floor"] == pytest.approx(4 / 3 / 10)


def test_the_audit_asks_for_candidates_and_flags_graded_floors(write):
    options = {"qrels": QRELS, "metric": "nDCG@3"}
    assert "--candidates" in caveat(bp.audit(BM25, **options), "floors-unknown")
    assert "are graded, so" in caveat(bp.audit(BM25, candidates=10, **options), "floor-approximate")
    options["qrels"] = write(QRELS.read_text().replace("a 2", "a 1"), "binary")
    assert "floor-approximate" not in codes(bp.audit(BM25, candidates=10, **options))


def test_a_noise_run_is_scored_like_the_real_one():
    report = bp.audit(DENSE, qrels=QRELS, metric="RR@10", candidates=4, noise=str(BM25))
    assert report["validity"]["noise"] == 0.5


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        (BM25, {}, 'qrels="FILE"'),
        (QRELS, {}, "relevance judgements, not results"),
        (OUTPUT, {}, '"recip_rank" and "P_5"'),
        (BM25, {"qrels": QRELS}, "`metric=`: nDCG@10"),
        (BM25, {"qrels": DENSE, "metric": "AP"}, "line 1: .* is not a judgement"),
        (BM25, {"qrels": "absent", "metric": "AP"}, "Cannot read absent"),
        (FIXTURES / "inspect" / "small.eval", {"qrels": QRELS}, "holds none"),
        *[
            (BM25, {"qrels": QRELS, "metric": name}, "Unknown measure")
            for name in ("speed", "P", "P@0", "P@", "P(rel=0)@5", "official")
        ],
    ],
)
def test_errors_say_what_to_pass(path, options, message):
    with pytest.raises(bp.InputError, match=message):
        bp.read(path, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("q1 Q0 a 1 2 x\nq1 Q0 a 2 1 x\n", "line 2: a is ranked twice"),
        ("q1 Q0 a 1 2 x\nq1 Q0 b 1 2 y\n", "line 2: the tag changes"),
        ("q1 Q0 a 1 2 x\nq1 Q0 b 2 nan x\n", "line 2: .* not a ranked document"),
        ("1 Q0 a 1 2 x\n", "shares no query"),
        ("map\tq1\t0.1\nmap\tq1\t0.2\n", "line 2: map comes twice"),
    ],
)
def test_faulty_lines_are_named(write, text, message):
    with pytest.raises(bp.InputError, match=message):
        bp.read(write(text, "run"), qrels=QRELS, metric="map")


def test_the_extra_is_named_when_it_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "ir_measures", None)
    with pytest.raises(bp.InputError, match=r"benchpost\[trec\]"):
        bp.read(BM25, qrels=QRELS, metric="AP")


@pytest.mark.parametrize("name", ["out.test.a", "out.test.aq", "results.test"])
def test_real_files_give_trec_evals_means(shared, name):
    folder = shared("native/trec_eval")
    answers = {"map": 0.1785, "recip_rank": 0.4064, "P_10": 0.3, "ndcg_cut_10": 0.3016}
    for metric, mean in answers.items():
        scores = bp.read(folder / name, qrels=folder / "qrels.test", metric=metric)
        assert means(scores, "method") == pytest.approx({"STANDARD": mean}, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "qrels", "metric", "output"),
    [
        ("results.trunc", "qrels.test", "AP", "out.test.aqc"),
        ("results.test", "qrels.rel_level", "AP(rel=2)", "out.test.aql"),
    ],
)
def test_real_runs_agree_with_trec_eval_on_each_query(shared, name, qrels, metric, output):
    folder = shared("native/trec_eval")
    ours = bp.read(folder / name, qrels=folder / qrels, metric=metric)
    theirs = bp.read(folder / output, metric="map")
    # trec_eval -c gives 0 to a query that the run lacks.
    assert list(ours.frame["score"].fillna(0)) == pytest.approx(
        list(theirs.frame["score"]), abs=1e-4
    )
    ranked = ours.frame["score"].notna().to_numpy()
    assert list(ours._others["relevant"][ranked]) == list(theirs._others["relevant"][ranked])


def tied(write, scores, relevant, metric):
    lines = [f"q Q0 {name} {at} {score} r" for at, (name, score) in enumerate(scores.items())]
    qrels = write(f"q 0 {relevant} 1\n", "qrels")
    return bp.read(write("\n".join(lines), "run"), qrels=qrels, metric=metric)


@pytest.mark.parametrize("metric", ["RR@10", "RR", "AP", "P@1", "Judged@1", "Success@1"])
@pytest.mark.parametrize(
    ("scores", "first"),
    [
        ({"dA": 1, "dB": 1}, "dB"),
        ({"d10": -2, "d9": -2, "D99": -2}, "d9"),
        ({"dA": 1.00000001, "dB": 1}, "dB"),
        ({"dA": "inf", "dB": 1e300}, "dB"),
    ],
)
def test_every_measure_puts_the_last_name_first_among_ties(write, scores, first, metric):
    found = tied(write, scores, first, metric)
    assert list(found.frame["score"]) == [1]
    assert "ties-matter" in notes(found)


def test_the_caveat_on_ties_gives_their_range(write):
    found = tied(write, {"a": 1, "b": 1, "c": 1, "d": 1}, "c", "RR@10")
    assert "gives 0.5000; other orders give 0.2500 to 1.0000" in notes(found)["ties-matter"]


@pytest.mark.parametrize(("relevant", "metric"), [("a", "RR@10"), ("b", "P@3"), ("b", "RR@1")])
def test_ties_that_move_nothing_get_no_caveat(write, relevant, metric):
    assert not notes(tied(write, {"a": 2, "b": 1, "c": 1}, relevant, metric))


def test_means_over_other_queries_get_a_caveat(write):
    paths = [write(f"num_q\tall\t{n}\nmap\tall\t0.{n}\n", f"{n}.txt") for n in (43, 200)]
    assert list(bp.read(paths, metric="map")._others["queries"]) == [43, 200]
