"""A declared term leaves the others alone, and `without` leaves one out. Tables are constructed."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import benchpost as bp
from tests.support import analytic, caveat, codes, grid, prose

CODE = "effect-not-modelled"
NARROW = bp.Prior("Normal", mu=0, sigma=0.05)
NO_HARDWARE = bp.Model(without="hardware")
TIMES = grid(5, 3, 2)


@pytest.mark.parametrize(
    "term",
    [
        bp.Algorithm(NARROW),
        bp.Workload(scale=0.1),
        bp.Interaction("hardware", "workload", scale=0.1),
        bp.Group("family"),
        bp.Noise(0.1),
    ],
    ids=lambda term: term.name,
)
def test_a_term_replaces_the_default_of_its_name_and_no_other(term):
    others = {one for one in bp.Model().terms if one.name != term.name}
    assert set(bp.Model(term).terms) == {term, *others}


def assert_restating_changes_nothing(data, **options):
    default = analytic(data, **options)
    prior = bp.Prior("Normal", mu=0, sigma=default["algorithm"]["prior_sd"])
    for way in ({"prior": prior}, {"model": bp.Model(bp.Algorithm(prior))}):
        restated = analytic(data, **options, **way)
        assert restated["algorithm"] == pytest.approx(default["algorithm"])
        assert restated["equation"] == default["equation"]
        assert codes(restated) == codes(default)


@pytest.mark.parametrize("scale", ["log-ratio", "difference"])
def test_restating_the_default_prior_leaves_the_answer_unchanged(scale):
    assert_restating_changes_nothing(TIMES, scale=scale)


def test_restating_the_default_prior_leaves_two_atari_agents_unchanged(shared):
    table = pd.read_csv(shared("data/atari.csv")).drop(columns=["agent", "encoder"])
    first, second = table["method"].unique()[:2]
    assert_restating_changes_nothing(table, baseline=first, candidate=second, better="higher")


@pytest.mark.parametrize("name", ["workload", "hardware", "cell"])
def test_each_name_takes_only_its_own_variance_from_the_algorithms(name):
    w, h = np.indices((5, 4)).reshape(2, -1)
    table = pd.DataFrame({"workload": w, "hardware": h, "gap": np.sin(w + 3 * h), "se": 0.1})
    terms = {
        "workload": (bp.Workload(scale=0.3), 0.3**2 / 5),
        "hardware": (bp.Hardware(scale=0.5), 0.5**2 / 4),
        "cell": (bp.Interaction("workload", "hardware", scale=0.4), 0.4**2 / 20),
    }
    kept, variances = zip(*(one for key, one in terms.items() if key != name), strict=True)
    report = analytic(table, model=bp.Model(*kept, without=name), prior=stats.norm(0, 1e4))
    assert report["algorithm"]["sd"] == pytest.approx(np.sqrt(sum(variances) + 0.1**2 / 20))
    assert f'take "{name}" out of `without`' in caveat(report, CODE)


def test_without_is_part_of_what_a_model_is():
    assert bp.Model() != NO_HARDWARE
    assert bp.Model(without=["cell", "hardware", "cell"]).without == ("hardware", "cell")
    assert bp.Model(*NO_HARDWARE.terms) == pickle.loads(pickle.dumps(NO_HARDWARE)) == NO_HARDWARE
    assert repr(NO_HARDWARE).endswith(", without=['hardware'])")
    assert "gap = algorithm + workload + cell + noise" in prose(NO_HARDWARE)


def test_a_model_that_is_made_from_another_leaves_out_the_same(tmp_path):
    fit = bp.compare(TIMES, engine="analytic")
    with_basis = bp.Model(bp.Basis("own", lambda c: c["workload"] == "w0"), without="hardware")
    with_basis.fit(TIMES, engine="analytic").save(tmp_path / "fit.nc")
    for model in (
        NO_HARDWARE.with_scales_from(fit),
        bp.learn(fit, model=NO_HARDWARE),
        bp.load(tmp_path / "fit.nc").model,
    ):
        assert model.without == ("hardware",)


def test_without_holds_beside_a_group_a_series_and_a_stated_prior():
    sizes = [grid(4, 2, seed=n).assign(size=2.0**n) for n in range(5)]
    table = pd.concat(sizes).assign(family=lambda t: t["workload"] < "w2")
    more = {"group": "family", "smooth": "size", "prior": bp.Prior.within("50%")}
    report = analytic(table, model=NO_HARDWARE, scale="difference", **more)
    assert {"series", "family", "size_curve", "cell"} <= set(report["equation"].split())
    assert "hardware" not in report["equation"]
    assert CODE in codes(report)


def test_every_question_says_what_is_left_out():
    four = pd.concat([grid(5, 3, 2, seed=b).assign(b=b) for b in (0, 1)])
    four = four.assign(a=four["method"], method=four["method"] + four["b"].astype(str))
    planned = TIMES[["workload", "hardware"]].drop_duplicates()
    assumed = {"workload": 0.2, "noise": 0.1}
    options = {"model": NO_HARDWARE, "engine": "analytic"}
    for report in (
        NO_HARDWARE.design(TIMES),
        bp.rank(TIMES, **options),
        bp.rank(four.drop(columns=["a", "b"]), **options),
        bp.ablate(four, ingredient=["a", "b"], **options),
        bp.plan(TIMES, model=NO_HARDWARE),
        bp.plan(planned, model=NO_HARDWARE, assume=assumed),
    ):
        assert '"hardware" out of `without`' in caveat(report, CODE)
    assert CODE not in codes(bp.plan(planned, assume=assumed | {"hardware": 0.1}))


def test_a_rankings_direct_fits_leave_out_the_same():
    with ThreadPoolExecutor(1) as pool:
        ranking = bp.rank(TIMES, model=NO_HARDWARE, engine="analytic", executor=pool)
    expected = analytic(TIMES, model=NO_HARDWARE)["algorithm"]["sd"]
    assert ranking["pairs"][0]["direct"]["sd"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("table", "model", "said"),
    [
        (TIMES, bp.Model(), None),
        (grid(5, 1, 2).drop(columns="hardware"), bp.Model(without=["hardware", "cell"]), None),
        (grid(5, 1, 2), bp.Model(without="cell"), None),
        (grid(5, 3), bp.Model(without="cell"), "the cell effect"),
        (TIMES, bp.Model(without=["cell", "workload"]), "the workload and cell effects"),
        (TIMES, bp.Model(bp.Hardware(scale=0)), "remove the scale of 0 from hardware"),
    ],
)
def test_the_caveat_is_for_effects_that_the_table_could_show(table, model, said):
    report = model.design(table)
    assert codes(report).count(CODE) == bool(said)
    assert not said or said in caveat(report, CODE)


def test_a_prior_joins_a_model_but_does_not_overrule_its_own():
    fit = bp.compare(TIMES, prior=NARROW, model="independent", engine="analytic")
    assert fit.model == bp.Model(bp.Algorithm(NARROW), bp.LearnedPrior(unlike=1))
    with pytest.raises(bp.InputError, match="the model has its own"):
        bp.compare(TIMES, prior=NARROW, model=fit.model)
    with pytest.raises(bp.InputError, match="must be a prior"):
        bp.compare(TIMES, prior=0.1)


def test_metrics_share_a_prior_only_if_it_has_no_units():
    table = TIMES.assign(bytes=TIMES["seconds"] ** 2, accuracy=1 / (1 + TIMES["seconds"]))

    def widths(**options):
        fits = bp.compare(table, engine="analytic", **options)
        return [fit.report()["algorithm"]["prior_sd"] for fit in fits.values()]

    assert widths(metric=["seconds", "bytes"], prior=NARROW) == pytest.approx([0.05, 0.05])
    own = {"seconds": {}, "accuracy": {"prior": bp.Prior("Normal", sigma=0.2)}}
    assert widths(metrics=own, prior=NARROW) == pytest.approx([0.05, 0.2])
    share = widths(metric=["seconds", "accuracy"], prior=bp.Prior.within("10%"))
    level = table.query("method == 'A'")["accuracy"].mean()
    assert share == pytest.approx(np.array([np.log(1.1), 0.1 * level]) / stats.norm.ppf(0.975))
    with pytest.raises(bp.InputError, match="One prior cannot serve seconds and accuracy"):
        widths(metric=["seconds", "accuracy"], prior=NARROW)
