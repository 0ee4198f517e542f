import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import benchpost as bp
from benchpost.basics.estimate import Estimate
from benchpost.render.figures import alike, percent, significant
from benchpost.render.phrases import Voice
from tests.support import analytic, grid, prose


def test_the_answer_fits_a_screen_and_the_four_disclosures_follow_it():
    text = str(analytic(example="sorting"))
    labels = ["1 Inventory", "2 Design rank", "3 Contraction", "4 Interval", "Gap variance"]
    assert [label for label in labels if label not in text.partition("The evidence")[2]] == []
    assert text.splitlines().index("The evidence") <= 24
    assert max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize(
    ("name", "words"), [("seconds", "slower"), ("throughput", "faster"), ("memory", "higher")]
)
def test_a_ratio_is_put_in_the_metrics_own_words(name, words):
    frame = grid(30, 6, gap=0.7).rename(columns={"seconds": name})
    assert f"× {words} than A" in prose(analytic(frame))


def test_names_cannot_style_or_steer_the_terminal():
    frame = grid(4, 2).replace({"A": "[red]a[/red]", "B": "b\x1b[2J:smile:"})
    text = str(analytic(frame))
    assert "b\\x1b[2J:smile: vs [red]a[/red]" in text
    assert "\x1b" not in text


def test_a_fit_answers_another_question_without_refitting():
    fit = bp.compare(grid(30, 6, gap=0.0), engine="analytic")
    wide, narrow = fit.report()["algorithm"], fit.report(interval=0.5)["algorithm"]
    assert wide["lower"] < narrow["lower"] < narrow["upper"] < wide["upper"]
    assert fit.report(equivalence="50%")["verdict"] == "equivalent"
    assert fit.report()["verdict"] != "equivalent"


def test_a_reports_data_is_strict_json_and_a_copy():
    report = analytic(grid(1, 1))
    report.to_dict()["algorithm"].clear()
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["algorithm"]["sd"] > 0


@given(st.floats(1e-30, 1e30), st.sampled_from([-1, 1]))
def test_a_written_figure_is_its_value_to_three_digits(size, sign):
    assert float(significant(sign * size).replace(",", "")) == pytest.approx(sign * size, rel=5e-3)


def test_figures_have_the_digits_that_their_spread_earns():
    assert alike([1.23456, 1.2, 1.27], 0.07) == ["1.235", "1.200", "1.270"]


def test_a_probability_is_never_rounded_to_certainty():
    assert [percent(p) for p in (0, 0.996, 1)] == ["<0.1%", "99.6%", ">99.9%"]


def test_an_end_just_across_zero_is_not_worded_as_zero():
    voice = Voice(log=False, down="lower", up="higher", unit="")
    assert voice.span(Estimate(1.15, None, -0.04, 2.28)) == "0.04 lower to 2.3 higher"
