import numpy as np
import pytest
from matplotlib.collections import LineCollection

import benchpost as bp
from tests.support import REFERENCE, awkward, grid

QUERIES = REFERENCE / "gate_27_queries.csv"


def segments(axes, label):
    (found,) = (
        c for c in axes.collections if isinstance(c, LineCollection) and c.get_label() == label
    )
    return np.array(found.get_segments())


@pytest.mark.parametrize(
    "kind", ["posterior", "gaps", "map", "hardware", "effects", "variance", "workloads"]
)
def test_names_that_look_like_mathematics_stay_text(kind):
    figure = bp.compare(awkward(), baseline="<b>$x$", engine="analytic").plot(kind)
    assert figure._repr_png_().startswith(b"\x89PNG")  # bad mathematics would raise here
    assert r"<b>\$x\$" in figure.get_suptitle()


def test_the_posterior_plot_draws_a_density_and_the_reports_interval():
    fit = bp.compare(grid(30, 8), engine="analytic")
    lines = {line.get_label(): line for line in fit.plot().axes[0].lines}
    x, y = lines["posterior, analytic"].get_data()
    assert np.trapezoid(y, x) == pytest.approx(1, abs=0.01)
    assert list(lines["95% interval"].get_xdata()) == [
        fit.report()["algorithm"][end] for end in ("lower", "upper")
    ]


def test_the_gap_map_marks_a_missing_cell():
    figure = bp.compare(grid(4, 3).iloc[1:], engine="analytic").plot("gaps")
    assert figure.axes[0].images[0].get_array().mask.sum() == 1


@pytest.mark.parametrize("kind", ["gaps", "effects"])
def test_many_long_names_are_thinned_and_shortened(kind):
    table = grid(1600, 2)
    table["workload"] = "x" * 200 + table["workload"]
    labels = bp.compare(table, engine="analytic", draws=50).plot(kind).axes[0].get_yticklabels()
    assert len({label.get_text() for label in labels}) == len(labels) <= 40
    assert max(len(label.get_text()) for label in labels) <= 36


def test_the_margin_is_drawn_on_the_worse_side():
    for better, side in (("higher", -1), ("lower", 1)):
        axes = bp.gate(QUERIES, margin=0.05, better=better).plot().axes[0]
        assert segments(axes, "margin")[0, 0, 0] == 0.05 * side


def test_the_lattice_counts_every_item_and_the_power_curve_meets_the_requirement():
    audit = bp.audit(QUERIES, effect=0.05)
    counts = {
        line.get_label(): sum(line.get_ydata()) for line in audit.plot("lattice").axes[0].lines
    }
    assert (counts["tied"], counts["better"] + counts["worse"]) == (19, 8)
    items, power = audit.plot("power").axes[0].lines[1].get_data()
    assert 65 < np.interp(80, power, items) <= 66


def test_a_plot_that_does_not_apply_says_why():
    fit = bp.compare(grid(4, 3), engine="analytic")
    with pytest.raises(bp.InputError, match="Without descriptors"):
        fit.plot("conditioning")
    with pytest.raises(bp.InputError, match='Did you mean "effects"'):
        fit.plot("efects")
