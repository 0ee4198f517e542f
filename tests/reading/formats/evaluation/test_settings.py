"""Settings that change what a score means are noticed, and those that do not are not."""

import json

import pytest

import benchpost as bp
from tests.reading.formats.evaluation.helpers import FIXTURES, load, notes
from tests.support import analytic, caveat, codes

RESULTS = load(next((FIXTURES / "lm-eval" / "toy__small").glob("results_*")))
OLD_RESULTS = {
    "results": {"arc": {"acc": 0.4, "acc_stderr": 0.01}},
    "versions": {"arc": 0},
    "config": {
        "model_args": "pretrained=m",
        "num_fewshot": 0,
        "limit": None,
        "description_dict": {},
    },
}
LOG = {
    "status": "success",
    "eval": {
        "task": "quiz",
        "model": "m",
        "config": {"epochs": 2},
        "scorers": [{"name": "grade", "options": {}}],
    },
    "plan": {"steps": [{"solver": "generate", "params": {}}], "config": {}},
    "samples": [
        {"id": at, "epoch": 1, "input": f"q{at}", "scores": {"grade": {"value": at % 2}}}
        for at in range(4)
    ],
}
SAY = "exact_match,strict-match"


def changed(document, changes):
    """Return a copy with a value set at each path, such as `config/limit`."""
    document = json.loads(json.dumps(document))
    for path, value in changes.items():
        *keys, last = (int(key) if key.isdigit() else key for key in path.split("/"))
        inner = document
        for key in keys:
            inner = inner[key]
        inner[last] = value
    return json.dumps(document)


def differences(write, document, changes, first=None, **options):
    """Return each column in which two files differ, with both values."""
    files = {
        "A": write(changed(document, first or {}), "a.json"),
        "B": write(changed(document, changes), "b.json"),
    }
    scores = bp.read(files, **options)
    keys = [scores.frame[role] for role in ("workload", "item") if role in scores.frame]
    return {
        name: tuple(values)
        for name, column in scores._others.items()
        for _, cell in column.groupby(keys, observed=True)
        if len(values := cell.dropna().unique()) > 1
    }


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"config/num_fewshot": 5}, {"few_shot": ("0", "5")}),
        ({"config/limit": 100}, {"limit": ("default", "100")}),
        (
            {"config/description_dict": {"arc": "Be brief."}},
            {"description": ("default", "Be brief.")},
        ),
        (
            {"config/model_args": "pretrained=n,revision=step1000"},
            {"revision": ("default", "step1000")},
        ),
        (
            {"config/model_args": "pretrained=m,revision=1234e56"},
            {"revision": ("default", "1234e56")},
        ),
        (
            {"config/model_args": "pretrained=m,load_in_8bit=True"},
            {"load_in_8bit": ("default", "true")},
        ),
        ({"config/model_args": "pretrained=m,peft=out/lora"}, {"peft": ("default", "yes")}),
        ({"config/model_args": "pretrained=n,revision=0a1b2c3d4e"}, {}),
        ({"config/model_args": "pretrained=n,revision=main,dtype=auto,load_in_4bit=False"}, {}),
        ({"config/model_args": "pretrained=n,token=secret,parallelize=True"}, {}),
        ({"config/batch_size": 64, "config/device": "cpu", "versions/arc": 0.0}, {}),
    ],
)
def test_the_harness_0_3(write, changes, expected):
    assert differences(write, OLD_RESULTS, changes) == expected


@pytest.mark.parametrize(
    ("metric", "changes", "expected"),
    [
        ("acc", {"system_instruction": "Be brief."}, {"system_instruction"}),
        ("acc", {"chat_template": "{{ x }}"}, {"chat_template"}),
        ("acc", {"config/model_args/dtype": "float16"}, {"dtype"}),
        ("acc", {"configs/add/doc_to_text": "Q: {{q}}"}, {"doc_to_text"}),
        ("acc", {"configs/add/test_split": "train"}, {"test_split"}),
        ("acc", {"config/limit": 5}, {"limit"}),
        (SAY, {"config/gen_kwargs": "top_p=0.9"}, {"gen_kwargs.top_p"}),
        (SAY, {"configs/say/generation_kwargs/temperature": 0.7}, {"gen_kwargs.temperature"}),
        (SAY, {"configs/say/metric_list/0/ignore_case": True}, {"exact_match.ignore_case"}),
        (SAY, {"configs/say/filter_list/0/filter/0/regex_pattern": "y"}, {"filter.strict-match"}),
        (SAY, {"configs/say/filter_list/1/filter": []}, set()),
        ("acc", {"config/gen_kwargs": {"top_p": 0.9}, "config/limit": 1000}, set()),
        ("acc", {"fewshot_as_multiturn": True, "configs/add/fewshot_split": "dev"}, set()),
        ("acc", {"configs/add/metadata/pretrained": "x", "config/random_seed": 7}, set()),
        ("acc", {"model_name": "lora", "config/model_args/peft": "lora"}, set()),
    ],
)
def test_the_harness_0_4(write, metric, changes, expected):
    assert differences(write, RESULTS, changes, metric=metric).keys() == expected


def test_turns_matter_once_there_are_shots(write):
    shots = {"n-shot/add": 5}
    found = differences(write, RESULTS, shots | {"fewshot_as_multiturn": True}, shots, metric="acc")
    assert found == {"fewshot_as_multiturn": ("default", "true")}


def test_a_functions_address_is_no_setting(write):
    one, other = ({"configs/add/process_docs": f"<function f at 0x7f{n}>"} for n in (1, 2))
    assert not differences(write, RESULTS, one, other, metric="acc")


def test_long_texts_that_differ_at_their_ends_stay_short_and_apart(write):
    one, other = ({"system_instruction": "Think.\n" * 99 + end} for end in "ab")
    (values,) = differences(write, RESULTS, one, other, metric="acc").values()
    assert all(len(value) < 50 and "\n" not in value for value in values)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"plan/config/temperature": 0.0}, {"temperature": ("default", "0")}),
        ({"eval/model_generate_config": {"max_tokens": 16}}, {"max_tokens": ("default", "16")}),
        ({"plan/config/reasoning_effort": "high"}, {"reasoning_effort": ("default", "high")}),
        ({"plan/steps/0/solver": "inspect_ai/react"}, {"solver": ("generate", "react")}),
        ({"plan/steps/0/params/cot": True}, {"generate.cot": ("default", "true")}),
        ({"eval/config/message_limit": 10}, {"message_limit": ("default", "10")}),
        ({"eval/config/epochs_reducer": ["max"]}, {"epochs_reducer": ("default", "max of 2")}),
        ({"eval/scorers/0/options/numeric": True}, {"scorer.numeric": ("default", "true")}),
        ({"eval/scorers/0/options/model": "judge"}, {"grader": ("default", "judge")}),
        ({"eval/model_roles": {"grader": {"model": "judge"}}}, {"grader": ("default", "judge")}),
        ({"plan/config": {"max_connections": 9, "seed": 1, "timeout": 60}}, {}),
        ({"eval/config": {"epochs": 5, "epochs_reducer": ["mean"], "limit": 4}}, {}),
        ({"plan/steps/0/params/tool_calls": "loop", "plan/steps/0/params_passed": {}}, {}),
        ({"eval/model": "n", "eval/model_args": {"api_key": "secret", "device": "cpu"}}, {}),
    ],
)
def test_inspect(write, changes, expected):
    assert differences(write, LOG, changes) == expected


def test_models_that_grade_themselves_have_different_graders(write):
    log = json.loads(json.dumps(LOG).replace('"grade"', '"model_graded_qa"'))
    assert differences(write, log, {"eval/model": "n"}) == {"grader": ("m", "n")}


def test_a_changed_answer_is_noticed_but_shuffled_choices_are_not(write):
    def asked(choices, target):
        return {"samples/0/choices": choices, "samples/0/target": target}

    first = asked(["red", "blue"], "A")
    assert not differences(write, LOG, asked(["blue", "red"], "B"), first)
    assert differences(write, LOG, asked(["red", "blue"], "B"), first).keys() == {"answer_key"}


def test_a_setting_reaches_the_report_and_can_select_rows(write):
    paths = [
        write(changed(LOG, {"eval/model": model, "plan/config": config}), f"{at}.json")
        for at, (model, config) in enumerate(
            [("x", {}), ("y", {"reasoning_effort": "high"}), ("y", {})]
        )
    ]
    assert "default for x, high for y" in caveat(analytic(paths[:2]), "setting-differs")
    assert "setting-differs" not in codes(analytic(paths, where="reasoning_effort=default"))


def checkpoints(write, *arguments):
    return [
        write(changed(OLD_RESULTS, {"config/model_args": f"pretrained={one}"}), f"runs/r{at}.json")
        for at, one in enumerate(arguments)
    ]


@pytest.mark.parametrize(("name", "value"), [("revision", "v2"), ("peft", "a"), ("dtype", "half")])
def test_two_builds_of_one_model_are_two_methods(write, name, value):
    paths = checkpoints(write, "m", f"m,{name}={value}", "n")
    expected = (f"m ({name} default)", f"m ({name} {value})", "n")
    assert bp.read(paths).methods == bp.read(paths[0].parent).methods == expected
    assert bp.read(paths[:2]).methods == ("r0", "r1")


def test_a_branch_that_moved_is_another_revision(write):
    paths = [write(changed(RESULTS, {"config/model_sha": sha}), f"{sha}.json") for sha in "ab"]
    paths.append(write(changed(RESULTS, {"model_name": "other"}), "other.json"))
    assert len(bp.read(paths, metric="acc").methods) == 3


def test_repeats_of_one_build_are_still_one_method(write):
    assert bp.read(checkpoints(write, "m", "m,revision=main,batch=2", "n")).methods == ("m", "n")


def test_a_label_pools_revisions_with_a_caveat_and_two_labels_do_not(write):
    first, second, other = checkpoints(write, "m,revision=v1", "m,revision=v2", "n")
    pooled = bp.read({"A": [first, second], "B": other})
    assert "revision v1 and revision v2" in notes(pooled)["revisions-pooled"]
    assert not notes(bp.read({"A": first, "B": second, "C": other}))
