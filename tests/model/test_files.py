"""Models as TOML, and the ready-made ones."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import benchpost as bp
from benchpost import Prior
from tests.support import ROOT

numbers, widths = st.floats(-1e6, 1e6), st.floats(1e-9, 1e9)
priors = st.none() | st.builds(Prior, st.just("Normal"), mu=numbers, sigma=widths)
positive = st.none() | widths | st.builds(Prior, st.just("HalfCauchy"), beta=widths)
scales = positive | st.just(0)


def described(kind, columns):
    descriptors = st.dictionaries(st.sampled_from(columns), numbers)
    return st.builds(kind, scale=scales, descriptors=descriptors, descriptor_prior=priors)


@given(
    st.builds(bp.Algorithm, priors),
    st.none() | described(bp.Workload, ["name", "log size", "größe"]),
    st.none() | described(bp.Hardware, ["l2.bytes", 'a "quoted" one']),
    st.none() | st.builds(bp.Interaction, st.just("workload"), st.just("hardware"), scale=scales),
    st.none() | st.builds(bp.Noise, positive),
)
def test_a_model_round_trips_through_toml(algorithm, workload, hardware, interaction, noise):
    model = bp.Model(*filter(None, [algorithm, workload, hardware, interaction, noise]))
    assert bp.Model.from_toml(model.to_toml()) == model


def test_a_file_declares_what_the_same_python_does(write):
    text = """
    [algorithm]
    prior = { name = "Normal", mu = 0, sigma = 0.5 }
    [workload]
    descriptors = { log_size = 12 }
    [hardware]
    scale = { name = "HalfNormal", sigma = 0.1 }
    [[interaction]]
    factors = ["workload", "hardware"]
    """
    assert bp.Model.load(write(text, "model.toml")) == bp.Model(
        bp.Algorithm(prior=Prior("Normal", mu=0, sigma=0.5)),
        bp.Workload(descriptors={"log_size": 12}),
        bp.Hardware(scale=Prior("HalfNormal", sigma=0.1)),
        bp.Interaction("workload", "hardware"),
    )


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("[workload]\nscael = 1", ["[workload]", 'Did you mean "scale"', '"descriptor_prior"']),
        ("[hardwear]", ['Did you mean "hardware"', '"algorithm"', '"interaction"', '"noise"']),
        ('[algorithm]\nprior = { name = "Gauss" }', ["[algorithm] prior", '"Normal"']),
        ('[algorithm]\nprior = { name = "Normal", sd = 1 }', ["(mu, sigma)", "not (sd)"]),
        ("[algorithm]\nprior = { sigma = 1 }", ["needs a name"]),
        ("[algorithm]\nprior = { name = 3 }", ["unknown distribution"]),
        ('[algorithm]\nprior = "Normal"', ["must be a prior"]),
        ("[workload]\nscale = -1", ["[workload]", "above 0"]),
        ('[workload]\ndescriptors = { size = "big" }', ["reference value of size"]),
        ("[workload]\ndescriptors = 3", ["descriptors must map"]),
        ('[[interaction]]\nfactors = "workload"', ["two or more factors"]),
        ("[[workload]]\n[[workload]]", ["twice"]),
        ("workload = 1", ["expected a table"]),
        ("[workload", ["not valid TOML", "end of document"]),
        ("format = 99\n[workload]", ["format 99", "Upgrade"]),
        ("", ["declares nothing"]),
        ('without = ["cell"]\n[workload]', ["format = 2"]),
        ('format = 2\nwithout = ["hardwear"]', ['Did you mean "hardware"']),
        ('format = 2\nwithout = "hardware"\n[hardware]', ["both declares"]),
        ("format = 2\nwithout = 3", ["without must be"]),
    ],
)
def test_a_faulty_file_is_named_with_the_fault_and_the_choices(write, text, parts):
    with pytest.raises(bp.InputError) as caught:
        bp.Model.load(write(text, "mine.toml"))
    for part in ["mine.toml", *parts]:
        assert part.lower() in str(caught.value).lower()


def test_an_unknown_name_lists_the_ready_models():
    with pytest.raises(bp.InputError, match=r'(?s)Did you mean "hierarchical".*"linear-gaussian"'):
        bp.Model.load("hierarchal")


@pytest.mark.parametrize("path", sorted((ROOT / "models").glob("*.toml")), ids=lambda p: p.stem)
def test_every_ready_model_loads_by_name_from_any_folder(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert bp.Model.load(path.stem) == bp.Model.from_toml(path.read_text(encoding="utf-8"))


CELL = '[[interaction]]\nfactors = ["hardware", "workload"]\n'


@pytest.mark.parametrize("start", ["", "format = 1\n"])
@pytest.mark.parametrize(
    ("text", "without"),
    [
        ("[algorithm]", ("workload", "hardware", "cell")),
        ("[noise]\nfolds = 5", ("workload", "hardware", "cell")),
        ('[[group]]\ncolumn = "family"', ("workload", "hardware", "cell")),
        ('[workload]\n[[smooth]]\ncolumn = "size"', ("hardware", "cell")),
        ("[workload]\n" + CELL, ("hardware",)),
        ("[workload]\n[hardware]\n" + CELL, ()),
        ('[[smooth]]\ncolumn = "size"\n[likelihood]\n[learned]', ()),
        ('[[basis]]\nname = "own"\ncolumns = ["size"]', ()),
    ],
)
def test_format_1_leaves_out_what_it_does_not_list_and_format_2_does_not(start, text, without):
    model = bp.Model.from_toml(start + text)
    assert model.without == without
    assert model.to_toml().startswith("format = 2\n")
    assert bp.Model.from_toml(model.to_toml()) == model
    assert bp.Model.from_toml("format = 2\n" + text).without == ()


@pytest.mark.parametrize(
    ("name", "term"),
    [
        ("cross-validation", bp.Noise(folds=10)),
        ("independent", bp.LearnedPrior(unlike=1)),
        ("nested", bp.Group("family")),
        ("pass-fail", bp.Likelihood("binomial")),
        ("robust", bp.Likelihood("student-t", nu=4)),
    ],
)
def test_a_ready_model_is_the_default_and_one_term(name, term):
    assert set(bp.Model.load(name).terms) == {*bp.Model().terms, term}


def test_the_hierarchical_model_is_the_default():
    assert bp.Model.load("hierarchical") == bp.Model()


def test_the_linear_gaussian_model_has_three_unit_normal_latents():
    unit = Prior("Normal", mu=0, sigma=1)
    assert bp.Model.load("linear-gaussian") == bp.Model(
        bp.Algorithm(unit),
        bp.Workload(scale=0, descriptors=["shape"], descriptor_prior=unit),
        bp.Hardware(scale=0, descriptors=["affinity"], descriptor_prior=unit),
        without="cell",
    )
