"""Gaps that the effects explain exactly, in whole or but for one workload. All are constructed."""

import numpy as np
import pandas as pd
import pytest

import benchpost as bp
from tests.support import analytic, command

SCORES = {
    "equal": lambda method, workload: workload % 2,
    "constant gap": lambda method, workload: workload % 2 + method,
    "gap by group": lambda method, workload: method * (workload % 2),
    "but for one": lambda method, workload: (method % 2) * (workload % 2) * (workload < 5),
}


def test_passes_and_failures_in_groups_give_a_report():
    result = command("compare binary-groups.csv --engine analytic --group fam --json")
    assert result.code == 0
    assert result.json["headline"]["mean"] == pytest.approx(2 / 6)


def test_the_answer_without_a_workload_is_that_of_the_table_without_it():
    table = pd.read_csv("binary-groups.csv")
    # Default priors follow the data, so they would differ between the two tables.
    scale = bp.Prior("HalfNormal", sigma=1)
    model = bp.Model(
        bp.Algorithm(bp.Prior("Normal")), bp.Workload(scale=scale), bp.Group("fam", scale)
    )
    found = {one["workload"]: one["without"] for one in analytic(table, model=model)["influence"]}
    expected = analytic(table.query("workload != 'w5'"), model=model)["algorithm"]
    for key in ("mean", "lower", "upper"):
        assert found["w5"][key] == pytest.approx(expected[key])


@pytest.mark.parametrize("groups", [1, 2])
@pytest.mark.parametrize("kind", SCORES)
def test_every_question_answers_with_finite_intervals(kind, groups):
    method, workload = np.indices((4, 6)).reshape(2, -1)
    table = pd.DataFrame({"method": method, "workload": workload, "fam": workload % groups})
    table["accuracy"] = SCORES[kind](method, workload)
    pair, options = table[method < 2], {"group": "fam", "engine": "analytic"}
    effect = analytic(pair, group="fam")["algorithm"]
    assert -np.inf < effect["lower"] < effect["upper"] < np.inf
    for report in (
        bp.rank(table, **options),
        bp.ablate(table.assign(a=method % 2, b=method // 2), ingredient=["a", "b"], **options),
        bp.plan(pair, group="fam", budget=4),
    ):
        assert " nan" not in str(report)
