"""Items are paired by what they asked. Each log is built from a known score for each question."""

import json
import random

import pytest

import benchpost as bp
from tests.reading.formats.evaluation.helpers import FIXTURES, notes
from tests.support import caveat, codes, run

ALL = list(range(30))
OLD = {question: question % 3 > 0 for question in range(60)}
# Questions 1, 2, 4 and 5 break.
NEW = {question: right and question > 5 for question, right in OLD.items()}


def shuffled(seed, questions=ALL):
    return random.Random(seed).sample(questions, len(questions))


def tally(report):
    return report["movers"]["wins"], report["movers"]["losses"], report["n"]


def gate(*paths, **options):
    return bp.gate(list(paths), margin=0.05, **options)


@pytest.fixture
def log(write):
    def made(model, scores, order, *, text="q{}".format, target="a{}".format, epochs=1, **more):
        samples = [
            {
                "id": at,
                "epoch": epoch,
                "input": text(question),
                "target": target(question),
                "choices": more["choices"](question) if "choices" in more else None,
                "scores": {"accuracy": {"value": scores[question]}},
            }
            for epoch in range(1, epochs + 1)
            for at, question in enumerate(order[: more.get("ran")], start=more.get("start", 1))
        ]
        dataset = {"shuffled": order != sorted(order), "sample_ids": [*range(1, len(order) + 1)]}
        spec = {"task": "quiz", "model": model, "dataset": dataset}
        status = "error" if "ran" in more else "success"
        found = {"status": status, "eval": spec, "samples": samples}
        return write(json.dumps(found), f"{model}.json")

    return made


def as_messages(question):
    parts = [{"type": "text", "text": f"q{question}"}, {"type": "image", "image": "x"}]
    return [{"role": "user", "content": parts}]


def after_a_passage(question):
    return [{"role": "user", "content": text} for text in (f"passage {question}", "Is it true?")]


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"epochs": 3},
        {"text": as_messages},
        {"text": after_a_passage, "target": lambda _: "yes"},
        {"text": lambda question: f"q{question // 10}"},
        {"text": lambda _: "Which?", "target": lambda _: "A", "choices": lambda q: [f"{q}", "x"]},
    ],
)
def test_shuffled_logs_pair_by_input(log, form):
    report = gate(log("old", OLD, shuffled(1), **form), log("new", NEW, shuffled(2), **form))
    assert tally(report) == (0, 4, 30)
    assert "items-renumbered" in codes(report)
    assert not {"setting-differs", "items-differ", "items-ambiguous"} & {*codes(report)}


@pytest.mark.parametrize("start", [0, 1000])
def test_other_ids_for_the_same_questions_pair(log, start):
    assert tally(gate(log("old", OLD, ALL), log("new", NEW, ALL, start=start))) == (0, 4, 30)


def test_any_two_of_three_logs_pair(log):
    paths = [log("first", OLD, shuffled(1, ALL[20:])), log("old", OLD, shuffled(2))]
    report = gate(*paths, log("new", NEW, shuffled(3)), baseline="old", candidate="new")
    assert tally(report) == (0, 4, 30)


@pytest.mark.parametrize(
    ("order", "shared"), [([*ALL[:-1], 59], 29), (shuffled(1, [*range(4, 34)]), 26)]
)
def test_questions_that_one_side_lacks_are_not_paired(log, order, shared):
    paths = log("old", OLD, ALL), log("new", OLD, order)
    with pytest.raises(bp.InputError, match="unmatched="):
        gate(*paths)
    report = gate(*paths, unmatched="drop")
    assert tally(report) == (0, 0, shared)
    assert "--item id" in caveat(report, "items-differ")


@pytest.mark.parametrize("target", ["a{}".format, lambda q: "ABCD"[q % 4], lambda _: ""])
def test_two_draws_with_no_question_in_common_are_refused(log, target):
    old = log("old", OLD, shuffled(1), target=target)
    new = log("new", NEW, shuffled(2, [*range(30, 60)]), target=target)
    with pytest.raises(bp.InputError, match="no question in common"):
        gate(old, new)
    assert len(bp.read([old, new], item="")) == 60


@pytest.mark.parametrize(
    ("order", "target"), [(ALL, "a{}".format), (shuffled(1), "a{}".format), (ALL, lambda _: "")]
)
def test_a_new_prompt_for_the_same_questions_pairs_by_id(log, order, target):
    new = log("new", NEW, order, text="Think: q{}".format, target=target)
    report = gate(log("old", OLD, order, target=target), new)
    assert tally(report) == (0, 4, 30)
    assert "input_hash differs" in caveat(report, "setting-differs")


def test_the_user_can_vouch_for_the_ids(log):
    paths = log("old", OLD, ALL), log("new", NEW, ALL, text="Q{}".format, target="({})".format)
    assert "--item id" in run("gate", *paths, "--margin", 0.05).err
    assert tally(run("gate", *paths, "--margin", 0.05, "--item", "id", "--json").json) == (0, 4, 30)


def test_one_instruction_for_every_sample_pairs_by_id(log):
    form = {"text": lambda _: "Solve the task.", "target": lambda _: ""}
    paths = log("old", OLD, ALL[:20], **form), log("new", OLD, ALL[10:], start=11, **form)
    report = gate(*paths, unmatched="drop")
    assert tally(report) == (0, 0, 10)
    assert not [code for code in codes(report) if code.startswith("items-")]
    report = gate(log("old", OLD, shuffled(1), **form), log("new", OLD, shuffled(2), **form))
    assert "30 samples" in caveat(report, "items-ambiguous")


def test_a_shuffled_log_that_stopped_fails_the_questions_that_it_never_reached(log):
    order = shuffled(2)
    paths = log("old", OLD, shuffled(1)), log("new", OLD, order, ran=20)
    lost = sum(OLD[question] for question in order[20:])
    assert tally(gate(*paths, unmatched="worst", bounds=(0, 1))) == (0, lost, 30)
    told = {"baseline": "new", "unmatched": "drop", "allow": "run-unfinished"}
    assert tally(gate(*paths[::-1], **told)) == (0, 0, 20)


def test_the_harness_pairs_by_document_with_or_without_its_hash(write):
    path = next((FIXTURES / "lm-eval" / "toy__small").glob("samples_add_*"))
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    for without in ("", "doc_hash"):
        turned = [
            {key: value for key, value in line.items() if key != without} | {"doc_id": at}
            for at, line in enumerate(lines[::-1])
        ]
        other = write("\n".join(map(json.dumps, turned)), f"other/{path.name}")
        assert tally(gate(path, other, metric="acc")) == (0, 0, 6)


def test_real_logs_of_one_task_keep_their_ids(shared):
    scores = bp.read(sorted(shared("native/inspect").glob("data_arc_*")))
    assert (set(scores.frame["item"]), notes(scores)) == ({*"12345"}, {})
