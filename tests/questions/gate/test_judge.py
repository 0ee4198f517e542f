"""A judge's scores with people's labels on some items. The tables are constructed."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import benchpost as bp
from tests.support import analytic, codes, prose, remedies, run

JUDGED = {"score": "judge", "human": "human", "better": "higher"}


def table(items=1000, labels=100, gap=-0.3, bias=0.5, error=0.3, seed=0):
    """The judge flatters the new method by `bias`, and errs with the sd `error`."""
    rng = np.random.default_rng(seed)
    side, item = np.indices((2, items)).reshape(2, -1)
    people = rng.normal(gap * side, 1)
    frame = pd.DataFrame({"method": np.array(["old", "new"])[side], "item": item})
    judge = rng.normal(people + bias * side, error)
    return frame.assign(judge=judge, human=np.where(item < labels, people, np.nan))


def gaps(frame, column):
    wide = frame.pivot(index="item", columns="method", values=column)
    return (wide["new"] - wide["old"]).dropna()


def long(frame):
    return frame.melt(["method", "item"], ["judge", "human"], "rater", "score").dropna()


def test_a_regression_that_the_judge_hides_is_caught():
    frame = table()
    fooled = bp.gate(frame, margin=0.1, score="judge", better="higher", human="")
    assert fooled["verdict"] == "pass"
    with pytest.raises(bp.InputError, match='human="human"'):
        bp.gate(frame, margin=0.1, score="judge", better="higher")
    report = bp.gate(frame, margin=0.1, **JUDGED)
    assert report["verdict"] == "regression"
    assert "labels-assumed-random" in codes(report)
    assert "its bias here is 0.5" in prose(report)


@pytest.mark.parametrize("command", ["gate", "compare", "audit"])
def test_the_estimate_is_the_regression_estimator_of_survey_sampling(command):
    frame = table()
    judge, people = gaps(frame, "judge"), gaps(frame, "human")
    line = stats.linregress(judge[people.index], people)
    sd = np.sqrt(people.var() * ((1 - line.rvalue**2) / 100 + line.rvalue**2 / 1000))
    if command == "compare":
        report = analytic(frame, **JUDGED)
    else:
        report = getattr(bp, command)(frame, margin=0.1, **JUDGED)
    found, human = report["headline" if command == "compare" else "gap"], report["human"]
    assert found["mean"] == pytest.approx(line.intercept + line.slope * judge.mean(), abs=0.02 * sd)
    assert found["sd"] == pytest.approx(sd, rel=0.08)
    assert human["bias"]["mean"] == pytest.approx((judge - people).mean())
    assert human["worth"] == pytest.approx(people.var() / sd**2 - 100, rel=0.2)
    assert (human["labelled"], human["items"]) == (100, 1000)


@pytest.mark.parametrize("useless", ["constant", "backwards"])
def test_a_useless_judge_costs_nothing(useless):
    frame = table()
    frame["judge"] = 3.0 if useless == "constant" else -frame["judge"]
    alone = bp.gate(frame.dropna().drop(columns="judge"), margin=0.1, better="higher")
    assert bp.gate(frame, margin=0.1, **JUDGED)["gap"] == pytest.approx(alone["gap"])


@given(st.integers(0, 1000), st.floats(0.1, 50), st.floats(-5, 5))
def test_neither_the_judges_units_nor_its_bias_moves_the_answer(seed, times, bias):
    frame = table(60, 20, seed=seed)
    other = frame.assign(judge=times * frame["judge"] + bias * (frame["method"] == "new"))
    first, second = (bp.gate(one, margin=0.1, **JUDGED)["gap"] for one in (frame, other))
    assert first == pytest.approx(second)


def test_every_layout_gives_the_same_answer(write):
    frame = table(60, 20)
    expected = bp.gate(frame, margin=0.1, **JUDGED)["gap"]
    wide = frame.pivot(index="item", columns="method", values=["judge", "human"])
    wide.columns = [name if rater == "judge" else f"human_{name}" for rater, name in wide]
    files = [
        write(rows.drop(columns="method").to_csv(index=False), f"{name}.csv")
        for name, rows in frame.groupby("method", sort=False)
    ]
    two = pd.concat([long(frame), long(frame).query("rater == 'human'").assign(rater="ann")])
    for data, options in [
        (long(frame), {"human": "human"}),
        (long(frame).sample(frac=1, random_state=0), {"human": "rater=human"}),
        (two, {"human": ["human", "ann"]}),
        (wide.reset_index(), {"human": ["human_old", "human_new"]}),
        (files, {"human": "human"}),
    ]:
        found = bp.gate(data, margin=0.1, better="higher", **options)["gap"]
        assert found == pytest.approx(expected)


def test_peoples_passes_may_be_words():
    frame = table(60, 20)
    numbers = frame.assign(human=(frame["human"] > 0).astype(float).where(frame["human"].notna()))
    words = numbers.assign(human=numbers["human"].map({1: "pass", 0: "fail"}))
    first, second = (bp.gate(one, margin=0.1, **JUDGED) for one in (numbers, words))
    assert (first["gap"], first["bounds"]) == (second["gap"], [0, 1])


def test_peoples_rows_are_never_averaged_with_a_judges(write):
    path = write(long(table()).to_csv(index=False))
    refused = run("gate", path, "--margin=0.1", "--better=higher")
    assert refused.code == 2
    flags = remedies(refused.err)[0].split()
    assert run("gate", path, "--margin=0.1", "--better=higher", *flags).code == 1
    # A column that only says who wrote each item marks no rater.
    frame = table().drop(columns="human")
    frame["author"] = np.where(frame["item"] % 2, "human", "model")
    assert bp.gate(frame, margin=0.1, better="higher")["verdict"] == "pass"


def test_labels_on_chosen_items_are_noticed():
    frame = table(labels=1000)
    worst = gaps(frame, "judge").nsmallest(100).index
    frame["human"] = frame["human"].where(frame["item"].isin(worst))
    assert "labels-not-random" in codes(bp.gate(frame, margin=0.1, **JUDGED))
    fair = (bp.gate(table(100, 30, seed=n), margin=0.1, **JUDGED) for n in range(100))
    assert sum("labels-not-random" in codes(one) for one in fair) <= 4


def test_the_labels_that_it_asks_for_usually_settle_it():
    asked = [bp.gate(table(4000, 30, 0, seed=n), margin=0.12, **JUDGED) for n in range(30)]
    more = [one["human"]["more_labels"] for one in asked]
    assert f"about {(first := next(filter(None, more))):,} more labels" in prose(
        asked[more.index(first)]
    )
    total = 30 + int(np.median([one for one in more if one]))
    again = (bp.gate(table(4000, total, 0, seed=n), margin=0.12, **JUDGED) for n in range(30, 60))
    assert sum(one["verdict"] == "pass" for one in again) >= 18
    hopeless = bp.gate(table(40, 30, 0), margin=0.001, **JUDGED)
    assert "Labels on all 40 items would probably not settle it" in prose(hopeless)


def test_workloads_widen_the_interval_and_one_without_labels_is_not_passed():
    frame = table(600, 0, 0)
    rng, full = np.random.default_rng(1), table(600, 600, 0)
    frame["workload"] = frame["item"] // 50
    shift = rng.normal(0, 0.5, 12)[frame["workload"]] * (frame["method"] == "new")
    labelled = (frame["item"] % 5 == 0) & (frame["workload"] > 0)
    frame = frame.assign(judge=full["judge"] + shift, human=(full["human"] + shift).where(labelled))
    report = bp.gate(frame, margin=3, per="workload", **JUDGED)
    verdicts = {one["name"]: one["verdict"] for one in report["workloads"]}
    assert (verdicts.pop("0"), set(verdicts.values())) == ("inconclusive", {"pass"})
    means = (
        gaps(frame.assign(human=full["human"] + shift), "human").groupby(lambda n: n // 50).mean()
    )
    assert report["gap"]["sd"] == pytest.approx(stats.sem(means), rel=0.25)
    # A comparison leaves out the workload without labels, and is near to what all labels give.
    every = frame.assign(human=full["human"] + shift).query("workload > 0")
    expected = analytic(every.drop(columns="judge"), score="human", better="higher")["algorithm"]
    found = analytic(frame, **JUDGED)["algorithm"]
    assert found == pytest.approx(
        expected | {k: found[k] for k in ("prior_sd",)}, abs=expected["sd"]
    )


def test_a_sequential_gate_is_wider_and_says_to_add_labels():
    frame = table(2000, 30, 0)
    fixed, looking = (bp.gate(frame, margin=0.3, sequential=s, **JUDGED) for s in (False, True))
    assert looking["gap"]["lower"] < fixed["gap"]["lower"]
    assert looking["gap"]["mean"] == fixed["gap"]["mean"]


@pytest.mark.parametrize(
    ("bias", "error", "verdict"), [(0, 0.1, "alone"), (0.5, 0.1, "with-labels"), (0, 30, "no-help")]
)
def test_an_audit_says_whether_the_judge_can_gate(bias, error, verdict):
    report = bp.audit(table(labels=300, bias=bias, error=error), effect=0.3, **JUDGED)
    assert report["human"]["verdict"] == verdict
    assert ("The judge is good enough" in prose(report)) == (verdict == "alone")


def test_a_saved_fit_keeps_peoples_labels(tmp_path):
    fit = bp.compare(table(60, 20), engine="analytic", **JUDGED)
    fit.save(tmp_path / "fit.nc")
    again = bp.load(tmp_path / "fit.nc").report(interval=0.8)
    assert again.to_dict() == fit.report(interval=0.8).to_dict()


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        (table(20, 1), {}, "on 1 of the items"),
        (table(20, 0), {}, "on 0 of the items"),
        (table(20, 9).assign(human="good"), {"human": "judge2"}, "judge2"),
        (table(20, 9).assign(human="good"), {}, 'human is "good", not a number'),
        (table(20, 9).rename(columns={"item": "workload"}), {}, "item="),
        (table(20, 9), {"scale": "log-ratio"}, "plain differences"),
        (table(20, 9), {"history": "past.csv"}, "A history holds no labels"),
        (long(table(20, 9)), {"human": "rater=ann", "score": "score"}, 'no row has rater "ann"'),
    ],
)
def test_what_cannot_be_corrected_is_refused(frame, options, words):
    with pytest.raises(bp.InputError, match=words):
        bp.gate(frame, margin=0.1, **JUDGED | options)


def test_a_ranking_refuses_labels_that_it_would_ignore():
    with pytest.raises(bp.InputError, match="two methods"):
        bp.rank(table(20, 9), **JUDGED)
