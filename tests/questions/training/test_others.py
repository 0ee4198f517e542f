"""Ranking, ablating and planning trained models. All tables are constructed, unless shared."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import benchpost as bp
from tests.questions.training.models import TILTED, ends, fit, holds, report, results
from tests.support import caveat, codes, prose, run

THREE = TILTED | {"C": [0.03, 0.1, 0.3, 1]}


def rank(table, **options):
    return bp.rank(table, **{"method": "family", "engine": "analytic"} | options)


def order(found):
    return [one["name"] for one in found["methods"]]


@pytest.mark.parametrize("engine", ["analytic", "mcmc"])
def test_families_are_ranked_at_equal_budget(engine):
    table = results(THREE, {"C": 9, "A": 3})
    found = rank(table, engine=engine, progress=False)
    assert (order(found), found["at_equal"], found["withheld_by"]) == ([*"CAB"], ["params"], [])
    assert [
        holds(one["multiplier"], n) for one, n in zip(found["methods"][1:], [3, 9], strict=True)
    ] == [True] * 2
    pair, direct = found["pairs"][-1], report(table, baseline="B", candidate="A")["algorithm"]
    assert pair["gap"]["mean"] == pytest.approx(direct["mean"], abs=direct["sd"])
    draws = found.idata["posterior"]["standing"]
    assert float((draws.sel(name="A") - draws.sel(name="B")).std()) == pytest.approx(
        pair["gap"]["sd"], rel=0.1
    )
    assert order(rank(table, at_equal=""))[0] == "B"


def test_equal_families_with_lucky_runs_seldom_have_a_winner():
    found = (rank(results(THREE, luck=0.02, seed=seed)) for seed in range(12))
    assert sum(any(pair["verdict"] == "better" for pair in one["pairs"]) for one in found) <= 2


def test_single_models_are_ranked_as_they_are_unless_asked():
    table = results(THREE, {"C": 9})
    table.loc[table["model"] == "A-0", "params"] = np.nan
    assert order(rank(table, method="model"))[0] == "B-3"
    found = rank(table, method="model", at_equal="params")
    assert ({name[0] for name in order(found)[:4]}, found["status"]) == ({"C"}, "weakly-identified")
    assert (order(found)[-1], found["methods"][-1]["rank_lower"]) == ("A-0", None)
    assert "A-0" in caveat(found, "budget-blank")
    alone = rank(table.drop(columns="family"), method="model", at_equal="params")
    assert (alone["status"], "trend-across-methods" in codes(alone)) == ("not-identified", True)


def test_two_families_rank_as_they_compare():
    table = results(TILTED, {"A": 3})
    found, expected = rank(table), report(table, baseline="B", candidate="A")
    assert found["pairs"][0]["gap"]["lower"] == pytest.approx(expected["algorithm"]["lower"])
    assert ends(found["methods"][1]["multiplier"]) == pytest.approx(
        ends(expected["multiplier"]), rel=0.01
    )


def ablation(sizes, worth):
    table = results(sizes, worth)
    table = table.assign(gated=table["family"].isin(["B", "D"]), deep=table["family"] > "B")
    return bp.ablate(
        table.drop(columns="family"), ingredient=["gated", "deep"], method="", engine="analytic"
    )


def test_an_ingredient_that_only_adds_size_is_seldom_said_to_matter():
    texts = []
    for seed in range(10):
        table = results({"A": [1, 2, 4], "B": [4, 8, 16]}, seed=seed)
        table["moe"] = table["family"].map({"A": "no", "B": "yes"})
        texts.append(prose(bp.ablate(table, method="family", ingredient="moe", engine="analytic")))
    lead = re.compile("cannot say whether moe matters.*As the models are: they differ by moe")
    # At 5% false verdicts, three of ten would happen once in a hundred.
    assert sum(bool(lead.search(text)) for text in texts) >= 8
