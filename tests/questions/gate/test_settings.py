import pandas as pd
import pytest

import benchpost as bp
from tests.questions.gate.test_timings import suite
from tests.support import REFERENCE


def test_workloads_take_their_own_margins_by_name_or_pattern(write):
    config = write('margin = "5%"\n[margins]\n"w1*" = "50%"\nw10 = "1%"\n', "gate.toml")
    report = bp.gate(suite([1] * 10 + [1.03, 1.3]), config=config)
    verdicts = {one["name"]: (one["stated_margin"], one["verdict"]) for one in report["workloads"]}
    assert verdicts["w0"] == ("5%", "pass")
    assert verdicts["w10"] == ("1%", "regression")
    assert verdicts["w11"] == ("50%", "pass")


def test_a_keyword_overrides_the_file(write):
    config = write('margin = "5%"', "gate.toml")
    assert bp.gate(suite([1.2]), config=config, margin="50%")["verdict"] == "pass"


def test_the_worst_of_several_metrics_decides(write):
    frame = suite([1, 1]).assign(memory=suite([1, 1.5], seed=1)["seconds"])
    config = write('margin = "5%"\n[metrics.seconds]\n[metrics.memory]\nmargin = "10%"', "g.toml")
    report = bp.gate(frame, config=config)
    assert [one["verdict"] for one in report["metrics"]] == ["pass", "regression"]
    assert (report["verdict"], report["metric"]["name"]) == ("regression", "memory")
    assert report["tests"] == 4
    long = pd.melt(frame, ["method", "workload", "replicate"], var_name="metric")
    assert bp.gate(long, metric=["seconds", "memory"], margin="5%")["verdict"] == "regression"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("margn = 1", 'Did you mean "margin"'),
        ('margin = "5%"\n[margins]\nwl = "9%"', 'unknown workload "wl"'),
        ('margin = "5%"\ninconclusive = true', '"fail" and "pass"'),
        ("margin = -1", "from 0 up"),
        ("format = 2", "Upgrade benchpost"),
        ("margin = 5%", "not valid TOML"),
        ("", "needs a margin"),
    ],
)
def test_a_bad_gate_file_is_refused(write, text, message):
    with pytest.raises(bp.InputError, match=message):
        bp.gate(suite([1, 1]), config=write(text, "gate.toml"))


def test_a_gate_never_guesses_the_direction():
    with pytest.raises(bp.InputError, match="better="):
        bp.gate(suite([1], name="score"), margin="5%")


def test_the_assertion_helper_fails_with_the_report():
    bp.assert_no_regression(suite([1]), margin="5%")
    with pytest.raises(AssertionError, match=r"Regression\. B is 2"):
        bp.assert_no_regression(suite([2]), margin="5%")
    with pytest.raises(AssertionError, match="inconclusive"):
        bp.assert_no_regression(REFERENCE / "gate_27_queries.csv", margin=0.05)


def test_a_failed_gate_is_falsy():
    assert [bool(bp.gate(suite([slow]), margin="5%")) for slow in (1, 2)] == [True, False]
