"""Plans along constructed curves, against a dense Gaussian process."""

import itertools

import numpy as np
import pandas as pd
import pytest

import benchpost as bp
from tests.support import analytic, caveat, prose, run

GAPS = {"better": "higher", "smooth": "size"}
HOLE = [8, 16, 32, 64, 4096, 8192, 16384]
EVEN = [2**n for n in range(3, 15)]
MACHINES = ["m0", "m1"]
SCALES = {"workload": 0.02, "hardware": 0.1, "cell": 0.01, "size_curve": 0.15}
NOISE = 0.03


def cells(sizes, **labels):
    return pd.DataFrame(itertools.product(sizes, *labels.values()), columns=["size", *labels])


def constructed(sizes, zero=1.0, **labels):
    """Return gaps on a bent curve that changes sign at the size `zero`."""
    frame = cells(sizes, **labels)
    noise = np.random.default_rng(0).normal(0, NOISE, len(frame))
    return frame.assign(gap=np.arcsinh(np.log(frame["size"] / zero) / 2) / 2 + noise, se=NOISE)


def known(by=None):
    return bp.Model(
        bp.Algorithm(bp.Prior("Normal", sigma=100)),
        bp.Workload(scale=SCALES["workload"]),
        bp.Hardware(scale=SCALES["hardware"]),
        bp.Interaction("workload", "hardware", scale=SCALES["cell"]),
        bp.Smooth("size", by=by, scale=SCALES["size_curve"]),
    )


def dense_sd(measured, added):
    """Return the root mean variance of the curve on these machines, by universal kriging."""
    low, high = np.log(measured["size"].agg(["min", "max"]))
    rows = pd.concat([measured, added])
    x, grid = (np.log(rows["size"].to_numpy(float)) - low) / (high - low), np.linspace(0, 1, 65)
    machine = pd.get_dummies(rows["hardware"]).to_numpy(float)

    def cubes(left, right):
        return np.abs(np.subtract.outer(left, right)) ** 3 / 12

    # The scale is the typical distance from a straight line at the sizes measured.
    knots = np.unique(x[: len(measured)])
    line = np.vander(knots, 2)
    off = np.eye(len(knots)) - line @ np.linalg.pinv(line)
    unit = SCALES["size_curve"] ** 2 / np.diag(off @ cubes(knots, knots) @ off).mean()
    size, same = np.equal.outer(x, x), machine @ machine.T
    total = unit * cubes(x, x) + NOISE**2 * np.eye(len(x)) + SCALES["hardware"] ** 2 * same
    total += size * (SCALES["workload"] ** 2 + SCALES["cell"] ** 2 * same)
    shared = SCALES["hardware"] ** 2 / machine.shape[1]
    system = np.block([[total, np.vander(x, 2)], [np.vander(x, 2).T, np.zeros((2, 2))]])
    across = np.vstack([unit * cubes(x, grid) + shared, np.vander(grid, 2).T])
    return np.sqrt(np.mean(shared - (across * np.linalg.solve(system, across)).sum(axis=0)))


def cells_of(steps):
    return pd.DataFrame([{**step["descriptors"], "hardware": step["hardware"]} for step in steps])


def sizes_of(report):
    return [step["descriptors"]["size"] for step in report["steps"]]


def before_data(frame, **options):
    model = bp.Model(*known().terms[:-1])
    return bp.plan(frame, model=model, smooth="size", assume=SCALES | {"noise": NOISE}, **options)


def test_every_sd_is_that_of_a_dense_gaussian_process():
    frame = cells(HOLE, hardware=MACHINES)
    report = before_data(frame, budget=8)
    added = cells_of(report["steps"])
    found = [report["now"]["sd"], *(step["sd_after"] for step in report["steps"])]
    assert found == pytest.approx([dense_sd(frame, added[:n]) for n in range(9)], rel=1e-3)


def test_the_first_candidate_is_the_one_that_brute_force_finds():
    frame, offer = cells(HOLE, hardware=MACHINES), cells([12, 64, 100, 700, 6000], hardware=["m1"])
    sds = {size: dense_sd(frame, offer[offer["size"] == size]) for size in offer["size"]}
    report = before_data(frame, candidates=offer)
    found = {one["descriptors"]["size"]: one["sd_after"] for one in report["options"]}
    assert found == pytest.approx(sds, rel=1e-3)
    assert sizes_of(report)[0] == min(sds, key=sds.get)


def test_a_hole_is_measured_first_and_the_steps_spread_out():
    report = bp.plan(constructed(HOLE, hardware=MACHINES), model=known(), better="higher")
    sizes = sizes_of(report)
    assert report["estimand"] == "curve"
    assert 250 <= sizes[0] <= 1000
    assert len(set(sizes)) >= 4
    assert f"Next: size = {sizes[0]:,.0f} on m" in prose(report)


@pytest.mark.parametrize("zero", [45, 350, 3000])
def test_among_even_sizes_the_crossover_is_measured_first(zero):
    assert zero / 1.5 < sizes_of(bp.plan(constructed(EVEN, zero), **GAPS))[0] < zero * 1.5


def test_the_curve_with_the_hole_is_named_and_each_keeps_to_its_range():
    frame = pd.concat([constructed(EVEN[:5], kernel=["a"]), constructed(HOLE[2:], kernel=["b"])])
    report = bp.plan(frame, by="kernel", budget=20, **GAPS)
    assert (report["steps"][0]["curve"], report["steps"][0]["groups"]) == ("b", {"kernel": "b"})
    assert "for b." in prose(report)
    for step, size in zip(report["steps"], sizes_of(report), strict=True):
        low, high = {"a": (8, 128), "b": (32, 16384)}[step["curve"]]
        assert low <= size <= high
        assert size == round(size)


def test_fractions_are_offered_between_fractions():
    sizes = sizes_of(bp.plan(constructed([0.1, 0.2, 0.3, 0.9, 1.0], 0.6), **GAPS))
    assert 0.3 < sizes[0] < 0.9
    assert sizes == [round(size, 3) for size in sizes]


def test_one_machine_still_gets_a_size_and_is_told_of_a_second():
    report = bp.plan(constructed(HOLE, hardware=["A100"]), **GAPS)
    assert f"Next: size = {sizes_of(report)[0]:,.0f} on A100." in prose(report)
    assert "second machine" in caveat(report, "one-hardware")


def test_a_target_stays_about_the_claim_and_a_missing_cell_gains_what_a_refit_does():
    frame = constructed(EVEN[:5], hardware=MACHINES)
    frame, model = frame.drop(index=5), known("hardware")
    asked = {"model": model, "better": "higher", "width": 0.01, "budget": 1}
    report = bp.plan(frame, workload_cost=np.inf, hardware_cost=np.inf, **asked)
    listed = bp.plan(frame, candidates=cells([32], hardware=["m1"]), **asked)
    (missing,) = (one for one in report["options"] if one["kind"] == "cell")
    assert (report["estimand"], missing["descriptors"]) == ("algorithm", {"size": 32})
    assert missing["sd_after"] == pytest.approx(listed["options"][0]["sd_after"], rel=1e-9)
    assert missing["sd_after"] < report["now"]["sd"]


@pytest.mark.parametrize(("label", "by"), [("kernel", "kernel"), ("workload", None)])
def test_candidates_bring_new_sizes_to_a_group_or_a_series(label, by):
    frame = constructed(HOLE, **{label: ["a", "b"]})
    offer = pd.DataFrame({label: ["a", "b"], "size": [64, 500]})
    options = bp.plan(frame, by=by, candidates=offer, **GAPS)["options"]
    found = [(one["curve"], one["descriptors"]["size"], one["kind"]) for one in options]
    assert found == [("b", 500, "workload"), ("a", 64, "runs")]
    with pytest.raises(bp.InputError, match="never measured"):
        bp.plan(frame, by=by, candidates=offer.assign(**{label: "c"}), **GAPS)


def test_a_named_workload_keeps_its_size():
    frame = constructed(HOLE).assign(workload=lambda t: "w" + t["size"].astype(str))
    offer = pd.DataFrame({"workload": ["w8", "other"], "size": [8, 500]})
    assert bp.plan(frame, candidates=offer, **GAPS)["steps"][0]["workload"] == "other"
    with pytest.raises(bp.InputError, match="row 0: this workload was measured with another size"):
        bp.plan(frame, candidates=offer.assign(size=500), **GAPS)


def test_a_new_value_of_a_machines_column_is_a_new_machine():
    frame = constructed(HOLE, workload=["a", "b"]).assign(hardware=lambda t: t["size"].astype(str))
    first = bp.plan(frame, **GAPS)["steps"][0]
    assert (first["kind"], first["new_hardware"]) == ("hardware", 1)
    assert 64 < first["descriptors"]["size"] < 4096


@pytest.mark.parametrize(("label", "by"), [("kernel", "kernel"), ("workload", None)])
def test_the_scales_that_planned_cells_are_asked_for_are_accepted(label, by):
    frame, assumed = cells(HOLE, **{label: ["a", "b"]}), {"noise": NOISE}
    for term in ("workload", by or "series", "size_curve"):
        with pytest.raises(bp.InputError, match=r"assume=.(workload|kernel|series|size_curve)=SD"):
            bp.plan(frame, smooth="size", by=by, assume=assumed)
        assumed[term] = 0.1
    assert 64 < sizes_of(bp.plan(frame, smooth="size", by=by, assume=assumed))[0] < 4096


def test_the_remedy_of_more_machines_is_that_of_the_larger_design():
    def fitted(machines):
        frame = constructed(HOLE, hardware=machines).assign(
            gap=lambda t: t["gap"] - t["gap"].mean()
        )
        return analytic(frame, model=known("hardware"), better="higher")

    small, large = fitted(MACHINES), fitted([*MACHINES, "m2", "m3"])
    expected = 1 - large["algorithm"]["sd"] / small["algorithm"]["sd"]
    assert small["remedies"]["hardware"] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("by", [None, "hardware"])
def test_only_a_lone_curves_scale_is_carried_over(by):
    model = bp.Model(bp.Smooth("size", by=by))
    fit = model.fit(constructed(HOLE, hardware=MACHINES), better="higher", engine="analytic")
    assert (model.with_scales_from(fit).terms[-1].scale is None) == bool(by)


def test_the_command_takes_a_smooth(tmp_path):
    flags = ["plan", "--example", "sorting-sizes", "--by", "hardware"]
    result = run(*flags, "--smooth", "size", "--json", "--output", tmp_path / "plan.html")
    assert all(step["curve"] == step["hardware"] for step in result.json["steps"])
    assert "--smooth COLUMN" in run(*flags).err
