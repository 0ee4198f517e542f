"""Priors, terms and models are checked when they are made, and never change."""

import pickle

import pytest

import benchpost as bp
from benchpost import Prior
from tests.support import analytic, grid


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("Normall", {}, r'(?s)Did you mean "Normal"\?.*"HalfNormal"'),
        ("Normal", {"sd": 1}, r"takes \(mu, sigma\) or \(tau, mu\), not \(sd\)"),
        ("Normal", {"sigma": 1, "tau": 1}, "Normal takes"),
        ("HalfCauchy", {}, r"takes \(beta\)"),
        ("Normal", {"sigma": "1"}, "sigma must be a finite number"),
        ("Normal", {"sigma": True}, "sigma must be a finite number"),
        ("Normal", {"mu": float("nan")}, "mu must be a finite number"),
        ("Flat", {}, "Use a wide Normal"),
    ],
)
def test_a_misspelt_prior_is_an_error_that_says_what_is_valid(name, params, message):
    with pytest.raises(bp.InputError, match=message):
        Prior(name, **params)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("Normal", {"sigma": 0}),
        ("Normal", {"sigma": -1}),
        ("Normal", {"tau": -1}),
        ("Exponential", {"lam": 0}),
        ("Uniform", {"lower": 2, "upper": 1}),
        ("HalfStudentT", {"nu": -3}),
        ("Beta", {"mu": 0.5, "sigma": 0.9}),
        ("Beta", {"mu": 0.5, "sigma": -0.1}),
        ("Gamma", {"mu": 1, "sigma": -1}),
        ("InverseGamma", {"mu": 1, "sigma": -1}),
    ],
    ids=str,
)
def test_impossible_parameters_are_refused(name, params):
    with pytest.raises(bp.InputError, match="is not a distribution"):
        Prior(name, **params)


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: bp.Workload(scale=Prior("Normal")), "allows negative values"),
        (lambda: bp.Hardware(scale=-1), "hardware scale must be a number above 0"),
        (lambda: bp.Workload(scale="wide"), "must be a number or a prior"),
        (lambda: bp.Algorithm(prior=1.0), "must be a prior"),
        (lambda: bp.Noise(scale=0), "cannot be 0"),
        (lambda: bp.Interaction("workload", "workload"), "two or more factors"),
        (lambda: bp.Model(bp.Interaction("workload", "hardwear")), 'Did you mean "hardware"'),
        (lambda: bp.Model(bp.Workload(), bp.Workload()), '"workload" twice'),
        (lambda: bp.Model(bp.Workload(descriptors="n"), bp.Hardware(descriptors="n")), '"n" twice'),
        (lambda: bp.Model(bp.Workload(descriptors=["algorithm"])), "cannot be called"),
        (lambda: bp.Model("workload"), "made of terms"),
        (lambda: bp.Model(without="hardwear"), 'Did you mean "hardware"'),
        (lambda: bp.Model(without=["algorithm"]), '"workload", "hardware" and "cell"'),
        (lambda: bp.Model(without=bp.Hardware()), "without must be a name"),
        (lambda: bp.Model(bp.Hardware(), without="hardware"), 'both declares "hardware"'),
        (
            lambda: bp.Model(bp.Interaction("hardware", "workload"), without="cell"),
            'both declares "cell"',
        ),
    ],
)
def test_a_term_that_makes_no_sense_is_refused(declare, message):
    with pytest.raises(bp.InputError, match=message):
        declare()


@pytest.mark.parametrize(
    ("value", "attribute"),
    [
        (Prior("Normal"), "name"),
        (bp.Algorithm(), "prior"),
        (bp.Workload(), "scale"),
        (bp.Hardware(), "descriptors"),
        (bp.Interaction("workload", "hardware"), "factors"),
        (bp.Noise(), "scale"),
        (bp.Model(), "terms"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_declarations_cannot_be_changed(value, attribute):
    with pytest.raises(AttributeError):
        setattr(value, attribute, None)


def test_a_priors_parameters_cannot_be_changed():
    with pytest.raises(TypeError):
        Prior("Normal", sigma=1).params["sigma"] = 2


def test_a_term_does_not_follow_the_dictionary_it_was_given():
    descriptors = {"size": 1}
    term = bp.Workload(descriptors=descriptors)
    descriptors["size"] = 2
    assert term == bp.Workload(descriptors={"size": 1})


def test_a_model_keeps_nothing_of_the_data_it_was_fitted_to():
    model = bp.Model()
    analytic(grid(4, 2, gap=50.0), model=model)
    assert analytic(grid(5, 3), model=model).to_dict() == analytic(grid(5, 3)).to_dict()


def test_the_order_of_terms_and_parameters_does_not_matter():
    one = bp.Model(bp.Hardware(), bp.Algorithm(Prior("Normal", mu=0, sigma=2)))
    other = bp.Model(bp.Algorithm(Prior("Normal", sigma=2.0, mu=0)), bp.Hardware())
    assert len({one, other}) == 1
    assert one != bp.Model(bp.Hardware(), bp.Algorithm(Prior("Normal", mu=0, sigma=3)))


def test_a_model_survives_pickling_and_its_own_repr():
    model = bp.Model(
        bp.Workload(scale=Prior("HalfStudentT", nu=3), descriptors={"size": 12}),
        bp.Interaction("workload", "hardware", scale=0.1),
        without="hardware",
    )
    assert pickle.loads(pickle.dumps(model)) == model
    assert eval(repr(model), {name: getattr(bp, name) for name in bp.__all__}) == model
