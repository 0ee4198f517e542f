"""Curves and crossovers. The tables are constructed unless they are read."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline, make_smoothing_spline

import benchpost as bp
from benchpost.model.splines import Spline
from tests.support import analytic, prose

OPTIONS = {"better": "lower", "scale": "log-ratio", "engine": "analytic"}
SIZES = 2.0 ** np.arange(4, 15)


def curve(function, sizes=SIZES, noise=0.02, seed=0, **labels):
    gap = np.random.default_rng(seed).normal(function(np.log2(sizes)), noise)
    return pd.DataFrame({"size": sizes, "gap": gap, "se": noise, **labels})


def falling(octave, at=9.5):
    return -np.tanh((octave - at) / 2)


def test_a_spline_is_the_natural_cubic_through_its_knots():
    knots, between = np.array([0, 0.1, 0.45, 0.5, 1]), np.linspace(0, 1, 23)
    spline = Spline(knots, 10)
    expected = CubicSpline(knots, spline.bends(knots), bc_type="natural")(between)
    assert_allclose(spline.bends(between), expected, atol=1e-10)
    assert_allclose(spline.leftover(knots), 0, atol=1e-12)
    # Twice integrated noise, pinned at both ends, has the variance t²(1 − t)² / 3.
    assert_allclose(
        Spline(knots[[0, -1]], 10).leftover(between), (between * (1 - between)) ** 2 / 3, atol=1e-12
    )


def test_at_known_scales_the_curve_is_a_smoothing_spline():
    frame, scale = curve(falling, noise=0.1), 0.2
    wide = bp.Algorithm(bp.Prior("Normal", mu=0, sigma=1e3))
    fit = bp.Model(
        wide, bp.Workload(scale=0), bp.Smooth("size", scale=scale), without=["hardware", "cell"]
    ).fit(frame, **OPTIONS)
    # `scale` is the root mean square of what a straight line leaves of the prior's curves.
    t = np.linspace(0, 1, len(SIZES))
    line = np.c_[np.ones_like(t), t]
    rest = np.eye(len(t)) - line @ np.linalg.pinv(line)
    unit = np.trace(rest @ (np.abs(t[:, None] - t) ** 3 / 12) @ rest) / len(t)
    expected = make_smoothing_spline(t, frame["gap"], lam=0.1**2 * unit / scale**2)
    found = fit.predict({"size": 2 ** (4 + 10 * (between := np.linspace(0, 1, 17)))})
    assert_allclose(found["mean"], expected(between), atol=1e-3)
    assert fit.report()["algorithm"]["mean"] == pytest.approx(frame["gap"].mean(), abs=1e-6)


def test_uncertainty_grows_outside_the_measured_range():
    fit = bp.compare(curve(falling), smooth="size", **OPTIONS)
    found = fit.predict({"size": 2 ** np.array([13.5, 15, 17, 20])})
    assert (found["sd"].diff()[1:] > 0).all()
    assert list(found["new"].str.contains("size range")) == [False, True, True, True]


def test_a_crossovers_interval_holds_the_truth():
    held = 0
    for seed in range(20):
        frame = curve(falling, noise=0.1, seed=seed)
        (row,) = bp.compare(frame, smooth="size", **OPTIONS).crossover("size").itertuples()
        assert (row.status, row.below, row.above) == ("crosses", "worse", "better")
        held += row.lower < 2**9.5 < row.upper < 3 * row.lower
    assert held >= 16  # 95% of 20 falls short of this once in 400 times


def test_each_level_has_its_own_curve_or_says_that_it_does_not_cross():
    shapes = {
        "early": lambda x: falling(x, 7),
        "late": lambda x: falling(x, 12),
        "never": lambda x: 0.5 + 0 * x,
    }
    frame = pd.concat(curve(f, seed=len(name), kernel=name) for name, f in shapes.items())
    fit = bp.Model(bp.Smooth("size", log=True, by="kernel")).fit(frame, **OPTIONS)
    found = fit.crossover()
    assert_allclose(np.log2(found["mean"][:2]), [7, 12], atol=0.2)
    assert (found.loc["never", "status"], found.loc["never", "above"]) == ("none", "worse")
    assert "slower at every size from 16 to 16,384" in prose(fit.report())
    known, new = fit.predict({"size": 2**14, "kernel": ["never", "other"]})["sd"]
    assert new > 5 * known


def test_a_workload_run_at_several_sizes_gets_a_curve():
    parts = {"a": lambda x: falling(x, 7), "b": lambda x: falling(x, 12)}
    frame = pd.concat(curve(f, workload=name) for name, f in parts.items())
    fit = bp.compare(frame, smooth="size", **OPTIONS)
    assert fit.report()["cells"] == 22
    assert list(fit.crossover().index) == ["a", "b"]
    found = fit.predict({"workload": ["a", "b"], "size": 2**9.5})
    assert_allclose(found["mean"], [falling(9.5, 7), falling(9.5, 12)], atol=0.06)


def test_the_units_of_the_column_do_not_matter():
    frame = curve(falling)
    fits = (
        bp.compare(one, smooth="size", **OPTIONS)
        for one in (frame, frame.eval("size = size / 1024"))
    )
    in_bytes, in_kilobytes = (fit.crossover()[["mean", "lower", "upper"]] for fit in fits)
    assert_allclose(in_bytes, 1024 * in_kilobytes, rtol=1e-3)


def test_a_new_workload_may_lie_anywhere_on_the_curve():
    frame = curve(falling)
    new = analytic(frame, smooth="size", better="lower", scale="log-ratio")["new"]
    assert new["sd"] == pytest.approx(frame["gap"].std(ddof=0), rel=0.05)


def test_an_exact_line_is_fitted():
    frame = curve(lambda x: 0.25 * (x - 9.5), noise=0).drop(columns="se")
    fit = bp.compare(frame, smooth="size", **OPTIONS)
    assert fit.report()["verdict"] != "withheld"
    assert fit.crossover()["mean"].item() == pytest.approx(2**9.5, rel=0.01)


def test_model_files_and_saved_fits_keep_the_curve(tmp_path):
    model = bp.Model(bp.Smooth("size", log=False, by="hardware", scale=0.3))
    assert bp.Model.from_toml(model.to_toml()) == model
    frame = pd.concat(
        curve(falling, seed=n, workload="ab"[n % 2], hardware="xy"[n // 2]) for n in range(4)
    )
    fit = bp.compare(frame, smooth="size", by="hardware", **OPTIONS)
    fit.save(tmp_path / "fit.nc")
    loaded, rows = (
        bp.load(tmp_path / "fit.nc"),
        {"workload": "a", "hardware": "x", "size": [99, 1e6]},
    )
    assert str(loaded) == str(fit)
    pd.testing.assert_frame_equal(loaded.crossover(), fit.crossover())
    pd.testing.assert_frame_equal(loaded.predict(rows), fit.predict(rows))


@pytest.mark.parametrize(
    ("term", "sizes", "message"),
    [
        (bp.Smooth("size"), [1, 2], "at least 3 values"),
        (bp.Smooth("size", log=True), [0, 1, 2], "no logarithm"),
        (bp.Smooth("size", by="hardware"), [1, 2, 3], "records no hardware"),
        (bp.Smooth("length"), [1, 2, 3], 'unknown column "length"'),
        (bp.Smooth("size"), [1, 2, 3, "big"], "not a plain number"),
    ],
)
def test_a_curve_that_cannot_be_fitted_is_refused(term, sizes, message):
    frame = pd.DataFrame({"size": sizes, "gap": np.arange(len(sizes)) ** 2, "se": 0.1})
    with pytest.raises(bp.InputError, match=message):
        bp.Model(term).fit(frame, **OPTIONS)


def test_ligers_kernel_leads_with_its_crossover_and_never_with_an_extrapolation(shared):
    options = {"baseline": "ref", "where": "kernel=relu_squared", **OPTIONS}
    fit = bp.compare(shared("data/liger.csv"), smooth="size", **options)
    assert 1024 < fit.crossover()["mean"].item() < 2048  # the measured gaps change sign there
    assert "It depends on the size." in prose(fit)
    model = bp.Model(bp.Workload(descriptors=["size"]), bp.Hardware(), without="cell")
    lead = str(model.fit(shared("data/liger.csv"), **options)).split("\n\n")[1]
    assert lead.startswith("It depends on the workload.")
