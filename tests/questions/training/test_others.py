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


def test_an_ingredient_that_only_adds_parameters_does_not_matter():
    small, large = [0.3, 1, 3], [1, 3, 10]
    found = ablation({"A": small, "B": small, "C": large, "D": large}, {"B": 2, "D": 2})
    gated, deep = found["effects"]
    assert (gated["verdict"], holds(gated["multiplier"], 2)) == ("better", True)
    assert (deep["verdict"], deep["local_verdict"]) == ("inconclusive", "better")
    assert "gated=True is worth" in prose(found)


def test_an_ablation_of_single_runs_keeps_the_models_as_they_are():
    found = ablation({"A": [1], "B": [1], "C": [3], "D": [3]}, {})
    assert [one["aliased_with"] for one in found["effects"]] == [["training_run"], ["params"]]
    assert "As the models are:" in prose(found)
    assert found["effects"][1]["local_verdict"] == "better"
    assert "The cause is not identified." in prose(found)


def test_several_metrics_say_what_is_held_equal_and_keep_the_models_as_they_are():
    table = results(TILTED, {"A": 3})
    table["f1"] = 0.9 * table["accuracy"]
    text = prose(report(table, metric=["accuracy", "f1"]))
    assert "Worse on every metric." in text
    assert "on f1, at equal params, across workloads like these" in text
    assert text.count("as they are, B is") == 2
    assert "noise (from training runs)" in text


def test_the_method_is_identified_as_planned_sizes_are_added():
    """The paper's phase transition: the prior's sd at rank 1 of 2, and far less at 2 of 2."""
    sizes = {"A": [1], "B": [10]}
    plan, found = bp.plan(fit(results(sizes, {"B": 3}))), [report(results(sizes, {"B": 3}))]
    assert (plan["aliased_with"], plan["steps_to_identify"]) == (["params"], 2)
    assert "To identify the algorithm, train" in prose(plan)
    assert "and all 5 steps below take it to" in prose(plan)
    for step in plan["steps"]:
        sizes[step["method"]] = [*sizes[step["method"]], step["descriptors"]["params"] / 1e9]
        found.append(report(results(sizes, {"B": 3})))
    assert [one["status"] == "not-identified" for one in found[:4]] == [True, True, False, False]
    first, last = found[0], found[-1]
    assert [(one["design"]["rank"], one["design"]["columns"]) for one in (first, last)] == [
        (1, 2),
        (2, 2),
    ]
    assert first["algorithm"]["contraction"] < 0.4 < 0.85 < last["algorithm"]["contraction"]
    assert last["verdict"] == "better"


def test_a_plans_gain_is_about_what_the_runs_then_give():
    sizes, gains = {"A": [0.1, 0.2, 0.4, 0.8], "B": [0.8, 1.6, 3.2, 6.4]}, []
    for seed in range(6):
        plan = bp.plan(fit(results(sizes, luck=0.02, seed=seed)), budget=4, workload_cost=np.inf)
        more = {name: [*own] for name, own in sizes.items()}
        for step in plan["steps"]:
            more[step["method"]].append(step["descriptors"]["params"] / 1e9)
        after = report(results(more, luck=0.02, seed=100 + seed))["algorithm"]["sd"]
        gains.append([plan["now"]["sd"], plan["sd_after"], after])
    now, foreseen, after = np.exp(np.log(gains).mean(axis=0))
    assert foreseen == pytest.approx(after, rel=0.3)
    assert after < 0.75 * now


def test_a_plan_scores_what_exists_and_keeps_to_the_candidates():
    table = results(TILTED, luck=1e-4, noise=0.01)
    plan = bp.plan(fit(table.query("model != 'B-0' or benchmark < 'task2'")))
    assert (plan["steps"][0]["kind"], plan["steps"][0]["method"]) == ("scoring", "B-0")
    offers = pd.DataFrame({"family": [*"AB"], "params": ["30B", "100M"], "cost": [300, 1]})
    steps = bp.plan(fit(table), candidates=offers, budget=3)["steps"]
    assert [(one["method"], one["descriptors"]) for one in steps] == [("B", {"params": 1e8})] * 3


def test_the_flags_and_the_harnesss_counts(tmp_path):
    results(TILTED, {"B": 3}).rename(columns={"params": "n", "model": "id"}).to_csv(
        tmp_path / "t.csv", index=False
    )
    flags = "--method family --training-run id --at-equal n --engine analytic --json".split()
    assert run("compare", tmp_path / "t.csv", *flags).json["multiplier"]["column"] == "n"
    for name, score in ("old", 0.44), ("new", 0.7):
        found = {"results": {"mmlu": {"acc,none": score, "acc_stderr,none": "N/A"}}, "n-shot": {}}
        found |= {"n-samples": {"mmlu": {"effective": 14042}}, "model_name": name}
        (tmp_path / f"{name}.json").write_text(json.dumps(found))
    gap = bp.compare([tmp_path / "old.json", tmp_path / "new.json"], engine="analytic").report()
    assert gap["headline"]["sd"] == pytest.approx(np.sqrt((0.44 * 0.56 + 0.21) / 14042), rel=0.01)


def test_every_open_model_has_its_place_at_equal_compute(shared):
    path = shared("data/models/open_llms.csv")
    found = bp.rank(path, at_equal="FLOPs (1E21)", better="higher", engine="analytic")
    ranked = [one for one in found["methods"] if one["rank_lower"]]
    assert (len(found["methods"]), len(ranked), found["cells"]) == (148, 123, 14)


def test_families_that_cannot_be_levelled_are_ranked_as_they_are_and_it_says_so():
    table = results(TILTED)
    found = rank(table.assign(tokens=np.where(table["family"] == "A", 3e11, 9e11)))
    means = table.groupby("family")["accuracy"].mean()
    assert abs(found["pairs"][0]["gap"]["mean"]) == pytest.approx(np.ptp(means), rel=0.02)
    assert "tokens" in caveat(found, "budget-unequal")
    assert "Bear in mind. Ranked the models as they are" in prose(found)


def test_an_ablations_models_are_the_runs_of_their_recipe():
    table = results(TILTED).rename(columns={"family": "moe"})
    named, plain = (
        bp.ablate(one, ingredient="moe", engine="analytic")["effects"][0]
        for one in (table, table.drop(columns="model"))
    )
    assert named["verdict"] == plain["verdict"] == "inconclusive"


def test_a_blank_cell_hides_no_budget_and_a_slip_is_named():
    table = results(TILTED)
    blank = table.assign(params=table["params"].mask(table.index == 2))
    assert ends(report(blank)["algorithm"]) == pytest.approx(ends(report(table)["algorithm"]))
    with pytest.raises(bp.InputError, match="params differs"):
        report(blank.fillna(5))


def verdicts(found):
    return {"".join(sorted((p["baseline"], p["candidate"]))): p["verdict"] for p in found["pairs"]}


@pytest.mark.parametrize(
    ("column", "values", "code"),
    [("shots", (0, 5, 0), "setting-differs"), ("tokens", (1e11, 1e12, 1e11), "aliased-budget")],
)
def test_a_ranking_leaves_open_the_pairs_that_differ_in_more_than_method(column, values, code):
    table = results(THREE, {"B": 9, "C": 3})
    table[column] = table["family"].map(dict(zip("ABC", values, strict=True)))
    found = rank(table)
    assert verdicts(found) == {"AB": "not-identified", "BC": "not-identified", "AC": "better"}
    assert column in caveat(found, code)
    assert (found["status"], found["methods"][1]["multiplier"]) == ("not-identified", None)
    # The pair that is alike keeps the luck of its runs, as when it is compared by itself.
    pair = next(one["gap"] for one in found["pairs"] if one["verdict"] == "better")
    direct = report(table[table["family"] != "B"], candidate="C")["algorithm"]
    assert 0.5 < pair["sd"] / direct["sd"] < 2


def test_a_setting_is_the_method_of_a_ranking_if_the_user_says_so():
    table = results(THREE, {"B": 9, "C": 3})
    table["shots"] = 5 * (table["family"] == "B")
    assert set(verdicts(rank(table, allow="setting-differs")).values()) == {"better"}
    as_they_are = rank(table, at_equal="")
    assert "not-identified" not in verdicts(as_they_are).values()
    assert "shots differs between A and B" in caveat(as_they_are, "setting-differs")


def test_seeds_keep_their_luck_where_the_trend_runs_across_methods():
    sizes = {name: [size] * 3 for name, size in zip("ABCD", [1, 1, 4, 16], strict=True)}
    table = results(sizes, luck=0.02, noise=0.0005)
    found = rank(table, at_equal="params")
    gap = next(p["gap"] for p in found["pairs"] if {p["baseline"], p["candidate"]} == {*"AB"})
    assert "trend-across-methods" in codes(found)
    assert gap["sd"] == pytest.approx(0.02 * np.sqrt(2 / 3), rel=0.5)


def test_an_ingredient_that_changes_with_a_setting_is_not_identified():
    table = results({name: [1, 3, 10] for name in "ABCD"}, {"B": 3, "D": 3})
    table["moe"] = table["family"].isin([*"CD"]).map({True: "yes", False: "no"})
    table["rope"] = table["family"].isin([*"BD"]).map({True: "yes", False: "no"})
    table["shots"] = 5 * (table["moe"] == "yes")
    table["accuracy"] += 0.02 * table["shots"]
    found = bp.ablate(table, method="family", ingredient=["moe", "rope"], engine="analytic")
    assert [(one["verdict"], one["aliased_with"]) for one in found["effects"]] == [
        ("not-identified", ["shots"]),
        ("better", []),
    ]


def test_an_ingredient_that_only_adds_size_is_seldom_said_to_matter():
    texts = []
    for seed in range(10):
        table = results({"A": [1, 2, 4], "B": [4, 8, 16]}, seed=seed)
        table["moe"] = table["family"].map({"A": "no", "B": "yes"})
        texts.append(prose(bp.ablate(table, method="family", ingredient="moe", engine="analytic")))
    lead = re.compile("cannot say whether moe matters.*As the models are: they differ by moe")
    # At 5% false verdicts, three of ten would happen once in a hundred.
    assert sum(bool(lead.search(text)) for text in texts) >= 8
