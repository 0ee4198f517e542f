"""Every plot can be one panel of the user's figure."""

import io
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

import benchpost as bp
from tests.support import REFERENCE, grid

QUERIES = REFERENCE / "gate_27_queries.csv"
KINDS = {
    "compare": "posterior hardware by effects map gaps curve variance workloads conditioning",
    "gate": "gate lattice",
    "audit": "lattice power",
    "plan": "plan",
    "rank": "leaderboard",
}


@pytest.fixture(scope="module")
def reports():
    table = grid(30, 3, 2)
    table["size"] = table["workload"].str[1:].astype(int)
    fit = bp.Model(bp.Workload(descriptors={"size": 15})).fit(table, engine="analytic", draws=200)
    return {
        "compare": fit,
        "gate": bp.gate(QUERIES, margin=0.05),
        "audit": bp.audit(QUERIES, effect=0.05),
        "plan": bp.plan(fit),
        "rank": bp.rank(grid(6, 2), engine="analytic"),
    }


@pytest.mark.parametrize(("name", "kind"), [(n, k) for n in KINDS for k in KINDS[n].split()])
def test_a_plot_draws_only_in_the_axes_that_it_is_given(reports, name, kind):
    figure = Figure((7, 5))
    half = figure.subfigures(1, 2)[1]
    ours, other = half.subplots(2)
    before = other.get_position().bounds, len(other.get_children())
    column = "workload" if kind == "by" else None
    assert reports[name].plot(kind, column=column, ax=ours) is figure
    figure.savefig(io.BytesIO(), format="pdf")
    assert ours.has_data()
    assert ours.get_title()
    assert (other.get_position().bounds, len(other.get_children())) == before
    assert not any(one.texts or one.legends for one in (figure, half))
    assert len(figure.axes) == 2 + (kind in ("map", "gaps"))


def test_a_small_axes_gets_no_more_names_than_fit(reports):
    axes = Figure((3.3, 2.2)).subplots()
    reports["compare"].plot("effects", ax=axes).draw_without_rendering()
    boxes = [one.get_window_extent() for one in axes.get_yticklabels()]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)
    assert any("at each end of 30" in one.get_text() for one in axes.texts)


def test_worded_ticks_do_not_run_into_each_other():
    axes = Figure((3, 2), layout="constrained").subplots()
    bp.compare(example="sorting", engine="analytic").plot("hardware", ax=axes)
    axes.figure.draw_without_rendering()
    boxes = [one.get_window_extent() for one in axes.get_xticklabels()]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)


def test_a_leaderboard_in_one_axes_writes_the_possible_ranks():
    axes = Figure().subplots()
    bp.rank(grid(20, 6, gap=2), engine="analytic").plot(ax=axes)
    assert [one.get_text() for one in axes.get_yticklabels()] == ["A", "B"]
    assert [one.get_text() for one in axes.texts] == ["1", "2"]


@pytest.mark.parametrize("ax", ["left", 0, Figure(), Figure().subplots(2), np.ones(2)])
def test_anything_but_one_axes_is_refused(reports, ax):
    for report in reports.values():
        with pytest.raises(bp.InputError, match="ax must be one Matplotlib Axes"):
            report.plot(ax=ax)


def test_a_column_is_asked_for_or_refused(reports):
    with pytest.raises(bp.InputError, match="needs a column"):
        reports["compare"].plot("by")
    with pytest.raises(bp.InputError, match="takes no column"):
        reports["compare"].plot("hardware", column="workload")


def test_a_report_without_plots_does_not_import_matplotlib():
    code = (
        "import sys, benchpost as bp; repr(bp.compare(example='sorting', engine='analytic'));"
        "assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)
