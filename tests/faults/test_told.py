"""Whatever the user says takes effect, is refused, or is named. All tables are constructed."""

import numpy as np
import pandas as pd
import pytest

import benchpost as bp
from tests.questions.gate.test_timings import suite
from tests.support import analytic, caveat, codes, command, grid, prose, remedies, two

SIZES = two([1, 2, 3], [4, 5, 6], size=[8, 16, 100] * 2, name=["a=1", "b", "c"] * 2)


def test_where_can_leave_a_workload_out():
    report = command("gate times.csv --margin 5% --where 'benchmark!=render' --json").json
    assert [(w["name"], w["verdict"]) for w in report["workloads"]] == [("parse", "regression")]


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("size>8", [2, 3]),
        ("size >= 16", [2, 3]),
        ("size<100", [1, 2]),
        ("size<=8", [1]),
        ("size==16", [2]),
        ("name<>b", [1, 3]),
        ("name=a=1", [1]),
        (["size>8", "size<100"], [2]),
        (["name!=b", "name!=c"], [1]),
        (["name=b", "name=c"], [2, 3]),
    ],
)
def test_where_takes_the_usual_comparisons(where, kept):
    assert list(bp.read(SIZES, where=where).frame.query("method == 'A'")["score"]) == kept


@pytest.mark.parametrize(
    "where",
    [
        "name~=b",
        "!name=b",
        "name^=b",
        "name=~b",
        "size=>8",
        "name>b",
        "name!=z",
        "size>100",
        {"name!": "b"},
    ],
)
def test_any_other_condition_is_refused(where):
    with pytest.raises(bp.InputError):
        bp.read(SIZES, where=where)


def gated(report):
    return {one["metric"]["name"]: one["verdict"] for one in report["metrics"]}


def test_a_metrics_table_adds_to_the_tools_own_metric():
    report = command("gate go-old.txt go-new.txt --config second-metric.toml --json").json
    assert gated(report) == {"ns/op": "regression", "B/op": "pass"}


@pytest.mark.parametrize("form", ["wide", "long", "named"])
def test_a_metrics_table_adds_to_a_tables_other_metric(form):
    table = suite([2, 1]).assign(memory=suite([1, 1], seed=1)["seconds"])
    if form == "long":
        table = pd.melt(table, ["method", "workload", "replicate"], var_name="metric")
    if form == "named":
        table = table.rename(columns={"seconds": "score"})
    report = bp.gate(table, margin="5%", better="lower", metrics={"memory": {"margin": "9%"}})
    assert list(gated(report).values()) == ["regression", "pass"]


def test_without_a_common_margin_only_the_named_metrics_are_gated():
    report = bp.gate(["go-old.txt", "go-new.txt"], metrics={"B/op": {"margin": "1%"}})
    assert (report["metric"]["name"], report["verdict"]) == ("B/op", "pass")


def test_a_misspelt_metric_is_refused():
    result = command("gate time-and-memory.csv --config misspelt-metric.toml")
    assert result.code == 2
    assert 'unknown metric "memroy". Did you mean "memory"?' in result.err


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("gate times.csv --margin 5% --sheet 2", "--sheet"),
        ("gate times.csv --margin 5% --plus-minus sd", "--plus-minus"),
        ("gate times.csv --margin 5% --missing=-1", "--missing -1"),
        ("gate times.csv --margin 5% --bounds 0,1000", "--bounds"),
        ("gate negated.csv --margin 5% --per workload", "--per workload"),
        ("show go-old.txt --wide methods", "--wide"),
        ("compare times.csv --engine analytic --draws 50", "--draws"),
        ("rank times.csv --engine analytic --chains 2", "--chains"),
        ("plan times.csv --sheet 2", "--sheet"),
        ("audit prompts-and-topics.csv --score coherence --signal-to-noise 3", "--signal-to-noise"),
        ("audit --example retrieval --effect 0.1 --where method=off", "--effect"),
    ],
)
def test_a_setting_with_nothing_to_act_on_is_named(line, named):
    assert named in caveat(command(f"{line} --json").json, "option-unused")


def test_settings_that_take_effect_are_not_named(write):
    write("| method | ms |\n|-|-|\n| A | 5 ± 1 |\n| B | 6 ± 1 |\n| B | -1 |", "t.md")
    assert "option-unused" not in codes(
        bp.read("t.md", sheet=1, plus_minus="se", missing=-1).report()
    )


def test_the_more_specific_margin_wins():
    assert command("gate times.csv --config overlapping-margins.toml").code == 1


@pytest.mark.parametrize(
    ("margins", "stated"),
    [
        ({"par*": "50%", "*": "1%"}, "50%"),
        ({"p*": "50%", "pa*": "1%", "*": "9%"}, "1%"),
        ({"pars*": "50%", "*e": "1%"}, "1%"),
        ({"*": "1%", "parse": "50%"}, "50%"),
    ],
)
def test_the_order_of_margins_does_not_matter(margins, stated):
    for given in (margins, dict(reversed(margins.items()))):
        found = bp.gate("times.csv", margin="25%", margins=given)["workloads"]
        assert [one["stated_margin"] for one in found if one["name"] == "parse"] == [stated]


def test_a_margin_that_others_override_throughout_is_named():
    report = bp.gate("times.csv", margin="5%", margins={"p*": "1%", "parse": "50%"})
    assert "p*" in caveat(report, "option-unused")


@pytest.mark.parametrize("flags", ["", "--run-noise 2%", "--run-noise 25%"])
def test_a_suite_that_is_slower_throughout_fails(flags):
    result = command(f"gate all-slower.csv --margin 5% --inconclusive pass {flags}")
    # An assumed shift of 25% is shared by the whole run, and could explain 1.5 times.
    assert result.code == (0 if "25%" in flags else 1)


def test_the_users_run_noise_is_the_one_assumed():
    report = command("gate all-slower.csv --margin 5% --run-noise 2% --json").json
    assert {round(one["gap"]["sd"], 9) for one in report["workloads"]} == {0.02}


def test_noisy_workloads_that_are_all_slower_fail_together():
    report = bp.gate(suite([1.2] * 60, runs=3, noise=0.15), margin="5%")
    assert report["verdict"] == "regression"
    assert "The suite as a whole is beyond the margin" in prose(report)


def test_the_overall_gap_is_held_to_the_workloads_own_margins():
    assert bp.gate(suite([1.3] * 5), margin="5%", margins={"w*": "50%"})["verdict"] == "pass"


def test_several_columns_make_one_method():
    table = grid(4, 1, 1).assign(precision=list("xxyy") * 2)
    table.to_csv("t.csv", index=False)
    report = command("rank t.csv --method method --method precision --engine analytic --json").json
    assert {one["name"] for one in report["methods"]} == {"A | x", "A | y", "B | x", "B | y"}


@pytest.mark.parametrize(
    "flags",
    [
        "--margin 50%",
        "--better lower --better higher",
        "--score ms --score benchmark",
        "--seed 1 --seed 2",
    ],
)
def test_a_flag_with_two_values_is_refused(flags):
    assert command(f"gate times.csv --margin 5% {flags}").code == 2


def test_a_flag_that_is_only_repeated_is_not():
    assert command("gate times.csv --margin 5% --margin 5%").code == 1


def test_values_of_the_wrong_type_are_refused():
    assert command("gate times.csv --config wrong-type.toml").code == 2
    with pytest.raises(bp.InputError, match="executor must be a pool"):
        bp.rank("times.csv", executor=2)
    with pytest.raises(bp.InputError, match="TERM=SD"):
        bp.plan("times.csv", assume=1.5)


def test_numpys_values_serve_as_pythons_do():
    given = {"baseline": np.int64(1), "interval": np.float32(0.5), "seed": np.int64(3)}
    report = analytic(
        SIZES.replace({"method": {"A": 2, "B": 1}}), workload=pd.Index(["size"]), **given
    )
    assert (report["baseline"], report["interval"], report["cells"]) == ("1", 0.5, 3)


def test_the_remedies_for_a_setting_that_varies_work():
    table = pd.concat([grid(3, 1, seed=n).assign(batch=n) for n in (1, 2)])
    table.drop(columns="replicate").iloc[:-1].to_csv("t.csv", index=False)
    line = "compare t.csv --engine analytic --json"
    keep, part = remedies(caveat(command(line).json, "setting-varies"))
    for flags, cells in ((keep.replace("VALUE", "1"), 3), (part, 5)):
        report = command(f"{line} {flags}").json
        assert (report["cells"], "setting-varies" in codes(report)) == (cells, False)


def test_slowdowns_are_not_taken_for_noise():
    times = [10.0, 20, 30, 40, 50, 60]
    table = two(times, np.multiply(times, [2, 2, 2, 1, 1, 1]), "workload", "ms")
    assert bp.gate(table, margin="5%")["verdict"] == "regression"
