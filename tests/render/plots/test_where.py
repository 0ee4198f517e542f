"""The plots of where the candidate wins, against gaps that are known by construction."""

import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import benchpost as bp
from tests.support import ROOT, grid

SIZES = 2.0 ** np.arange(4, 15)


def timed(gaps, **columns):
    """Return five nearly exact runs of A and B, whose log-ratios are `gaps`."""
    cells = pd.DataFrame(columns).assign(gap=gaps)
    runs = cells.merge(pd.DataFrame({"method": ["A", "B"]}), "cross")
    runs = runs.merge(pd.DataFrame({"replicate": range(5)}), "cross")
    noise = np.random.default_rng(0).normal(0, 0.01, len(runs))
    return runs.assign(seconds=np.exp(runs.pop("gap") * (runs["method"] == "B") + noise))


def fitted(table, *terms, **options):
    return bp.Model(*terms).fit(table, engine="analytic", draws=200, run_noise=0, **options)


def kernels(crossings):
    """Return times whose ratio is (crossing / size) ** 0.3 for each kernel."""
    names, sizes = np.repeat([*crossings], len(SIZES)), np.tile(SIZES, len(crossings))
    gaps = 0.3 * np.log(np.repeat([*crossings.values()], len(SIZES)) / sizes)
    return fitted(timed(gaps, kernel=names, size=sizes), bp.Smooth("size", by="kernel"))


def lines(axes):
    return {line.get_gid() or line.get_label(): line for line in axes.lines}


def rows(axes):
    """Return each named row's mean and verdict."""
    names = {one.get_position()[1]: one.get_text() for one in axes.get_yticklabels()}
    return {
        names[y]: (x, verdict)
        for verdict, line in lines(axes).items()
        if verdict in ("better", "worse", "inconclusive")
        for x, y in line.get_xydata()
    }


@pytest.fixture(scope="module")
def machines():
    """B takes half the time on `fast`, the same on `even` and three times as long on `slow`."""
    gaps = np.add.outer(np.linspace(-0.02, 0.02, 5), np.log([0.5, 1, 3])).ravel()
    table = timed(gaps, workload=np.repeat([*"abcde"], 3), hardware=["fast", "even", "slow"] * 5)
    return fitted(table.query("not (workload == 'e' and hardware == 'slow')"))


@pytest.mark.parametrize("kind", ["hardware", "effects"])
def test_each_machine_is_drawn_at_its_whole_gap(machines, kind):
    axes = machines.plot(kind).axes[0]
    for name, ratio, verdict in (("fast", 0.5, "better"), ("slow", 3, "worse")):
        assert rows(axes)[name] == (pytest.approx(np.log(ratio), abs=0.02), verdict)
    assert rows(axes)["even"][1] == "inconclusive"
    assert len({lines(axes)[one].get_marker() for one in ("better", "worse", "inconclusive")}) == 3


def test_the_machines_are_set_against_their_mean_and_the_reports_intervals(machines):
    axes = machines.plot("hardware").axes[0]
    assert rows(axes)["machines' mean"][0] == pytest.approx(np.log(1.5) / 3, abs=0.02)
    drawn = sorted(tuple(one[:, 0]) for bars in axes.collections for one in bars.get_segments())
    report = machines.report()
    stated = [*report["by"]["hardware"], report["local"], report["algorithm"]]
    assert drawn == sorted((one["lower"], one["upper"]) for one in stated)


@pytest.mark.parametrize(
    ("name", "gap", "words"),
    [("seconds", -np.log(2), "2×\nfaster"), ("tokens_per_second", -np.log(2), "2×\nslower")],
)
def test_ticks_say_which_way_is_faster(name, gap, words):
    fit = fitted(grid(4, 2).rename(columns={"seconds": name}))
    assert fit.plot("hardware").axes[0].xaxis.get_major_formatter()(gap) == words


def test_effects_leave_out_interactions_and_the_runs_noise():
    table = grid(6, 3, 3).assign(family=lambda rows: rows["workload"] < "w3")
    model = bp.Model(bp.Group("family"), bp.Interaction("family", "hardware"))
    axes = model.fit(table, engine="analytic", draws=200, run_noise="2%").plot("effects").axes[0]
    assert sorted(one.get_text() for one in axes.texts) == ["family", "hardware", "workload"]


def test_effects_need_no_repeats_and_no_machine():
    table = timed(np.log([0.5, 1, 2]), workload=[*"abc"]).query("replicate == 0")
    drawn = rows(fitted(table).plot("effects").axes[0])
    assert np.exp([drawn[name][0] for name in "abc"]) == pytest.approx([0.5, 1, 2], rel=0.05)


def test_of_many_workloads_the_extremes_are_drawn():
    names = [f"w{n}" for n in range(60)]
    fit = fitted(timed(np.linspace(-3, 3, 60), workload=names))
    figure = fit.plot("by", column="workload")
    assert set(rows(figure.axes[0])) & set(names) == {*names[:12], *names[-12:]}
    assert "the 12 at each end of 60" in figure.get_suptitle()


def test_the_map_writes_and_marks_each_measured_cell(machines):
    axes = machines.plot("map").axes[0]
    names = [one.get_text() for one in axes.get_xticklabels()]
    table = pd.DataFrame(np.exp(axes.images[0].get_array().filled(np.nan)), columns=names)
    assert dict(table.mean()) == pytest.approx({"fast": 0.5, "even": 1, "slow": 3}, rel=0.02)
    assert (table.isna().sum().sum(), len(axes.texts)) == (1, 14)
    assert {"2.0× faster", "3.0× slower"} <= {one.get_text() for one in axes.texts}
    marked = {
        name.split(" (")[0]: [names[round(x)] for x in line.get_xdata()]
        for name, line in lines(axes).items()
    }
    assert (marked["clear win"].count("fast"), marked["clear loss"].count("slow")) == (5, 4)
    assert "slow" not in marked["clear win"]


def test_a_curve_is_drawn_through_its_gaps_with_its_crossover():
    axes = kernels({"_$a$": 300, "b": 1e6}).plot("curve").axes[0]
    drawn = lines(axes)
    x, y = drawn["b: slower throughout"].get_data()
    assert y == pytest.approx(0.3 * np.log(1e6 / x), abs=0.02)
    assert (axes.get_xscale(), x[0], x[-1]) == ("log", 16, pytest.approx(16384))
    lower, upper = drawn["crossover interval"].get_xdata()
    assert 270 < lower < drawn["crossover"].get_xdata()[0] < upper < 330
    assert re.fullmatch(r"crosses at \d{3} \(2\d\d to 3\d\d\)", axes.texts[0].get_text())
    assert axes.get_legend().texts[0].get_text().strip() == r"_\$a\$"
    assert sum(len(one.get_xdata()) for one in axes.lines if one.get_marker() in ("o", "s")) == 22


def test_many_curves_get_a_panel_each_or_else_those_that_cross_come_first():
    fit = kernels({"a": 1e6, "b": 1, "c": 1e7, "d": 2, "e": 100, "f": 1000})
    assert [axes.get_title()[0] for axes in fit.plot("curve").axes] == [*"efabcd"]
    fit.plot("curve", ax=(axes := Figure().subplots()))
    assert [one.get_text()[0] for one in axes.get_legend().texts] == [*"efab"]
    assert "4 of 6 curves" in " ".join(axes.get_title().split())


def test_a_descriptor_gives_a_line_that_crosses_where_it_was_made_to():
    depth, width = np.arange(12.0), np.tile([-1.0, 1, 1, -1], 3)
    gaps = 0.1 * (depth - 4) + 0.2 * width
    table = timed(gaps, workload=[*"abcdefghijkl"], depth=depth, depth2=width)
    fit = fitted(table, bp.Workload(descriptors={"depth2": 0, "depth": 10}))
    axes = fit.plot("curve", column="depth").axes[0]
    x, y = axes.lines[0].get_data()
    assert y == pytest.approx(0.1 * (x - 4), abs=0.01)
    assert lines(axes)["crossover"].get_xdata()[0] == pytest.approx(4, abs=0.1)
    with pytest.raises(bp.InputError, match='Did you mean "depth"'):
        fit.plot("curve", column="dept")


def test_a_fit_saved_by_the_first_release_has_the_new_plots():
    fit = bp.load(ROOT / "tests" / "fitfiles" / "format-1.nc")
    drawn = rows(fit.plot("hardware").axes[0])
    means = fit.by("hardware")["mean"]
    assert [drawn[name][0] for name in means.index] == list(means)
    assert "machines' mean" in drawn
    assert all(fit.plot(kind).axes for kind in ("map", "effects"))


def test_a_page_starts_with_where_it_wins_and_repeats_nothing():
    fit = bp.compare(example="sorting-sizes", smooth="size", by="hardware", engine="analytic")
    names = re.findall(r'<img alt="(.*?)"', fit.report().to_html())
    assert names[:4] == ["curve plot of size", "by plot of hardware", "map plot", "posterior plot"]
    assert not {"gaps plot", "effects plot"} & set(names)
