"""Plans for constructed tables, against refits of the designs that they propose."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import benchpost as bp
from tests.engines.cases import GAPS, dense_of, table
from tests.support import REFERENCE, analytic, codes, grid, prose, run, two


def known(workload=0.3, hardware=0.2, cell=0.1):
    cells = bp.Interaction("workload", "hardware", scale=cell)
    return bp.Model(
        bp.Algorithm(bp.Prior("Normal")),
        bp.Workload(scale=workload),
        bp.Hardware(scale=hardware),
        cells,
    )


def with_cells(frame, cells, se=0.05):
    added = pd.DataFrame(cells, columns=["workload", "hardware"]).assign(gap=0.0, se=se)
    return pd.concat([frame, added])


def cells_of(steps):
    return [
        (s["workload"] or f"new {s['new_workload']}", s["hardware"] or f"new {s['new_hardware']}")
        for s in steps
    ]


@given(st.integers(0, 1000), st.lists(st.floats(0.01, 1), min_size=3, max_size=3))
def test_every_step_is_brute_forces_and_its_sd_the_dense_one(seed, sds):
    frame, scales = (
        table(3, 3, seed=seed, equal_noise=True, missing=0.2),
        dict(zip(["workload", "hardware", "cell"], sds, strict=True)),
    )

    def sd(rows):
        return dense_of(rows, **scales).sds("algorithm")[0]

    steps = bp.plan(frame, model=known(**scales), **GAPS)["steps"]
    for step, cell in zip(steps, cells_of(steps), strict=True):
        workloads, machines = set(frame["workload"]), set(frame["hardware"])
        choices = [
            (w, h) for w in {*workloads, "?"} for h in {*machines, "?"} if (w, h) != ("?", "?")
        ]
        best = min(sd(with_cells(frame, [choice])) for choice in choices)
        frame = with_cells(frame, [cell])
        assert step["sd_after"] == pytest.approx(sd(frame), rel=1e-6)
        assert step["sd_after"] == pytest.approx(best, rel=1e-6)


def test_listed_candidates_are_ranked_by_gain_for_their_cost():
    frame = pd.read_csv(REFERENCE / "phase_transition.csv")
    offer = frame[3:].drop(columns="gap")
    first = bp.plan(frame[:3], model="linear-gaussian", candidates=offer)["steps"][0]
    refits = {
        w: analytic(frame[(frame.index < 3) | (frame["workload"] == w)], model="linear-gaussian")
        for w in offer["workload"]
    }
    sds = {w: report["algorithm"]["sd"] for w, report in refits.items()}
    assert (first["workload"], first["sd_after"]) == (
        min(sds, key=sds.get),
        pytest.approx(min(sds.values())),
    )
    dear = offer.assign(cost=np.where(offer["workload"] == first["workload"], 1000, 1))
    assert (
        bp.plan(frame[:3], model="linear-gaussian", candidates=dear)["steps"][0]["workload"]
        != first["workload"]
    )


def test_methods_on_different_machines_are_first_run_on_each_others():
    steps = bp.plan(two([1.0], [2.0], score="seconds", hardware=["m1", "m2"]))["steps"]
    assert [(step["method"], step["hardware"]) for step in steps] == [("A", "m2"), ("B", "m1")]


@pytest.mark.parametrize(
    ("kept", "count"),
    [
        ("hardware == 'm0'", 1),
        ("workload == 'w0'", 1),
        ("hardware == 'm0' and workload == 'w0'", 1),
        ("(method == 'A') == (hardware == 'm0')", 2),
    ],
)
def test_the_repairs_do_identify_the_algorithm(kept, count):
    frame = grid(4, 2, 2).query(kept).drop(columns="replicate")
    report = bp.plan(frame)
    assert analytic(frame)["status"] == "not-identified"
    assert report["steps_to_identify"] == len(report["steps"]) == count
    for step, (workload, hardware) in zip(report["steps"], cells_of(report["steps"]), strict=True):
        added = pd.DataFrame(
            {
                "method": [*(step["method"] or "AB")],
                "workload": workload,
                "hardware": hardware,
                "seconds": 1.5,
            }
        )
        frame = pd.concat([frame, added])
    assert analytic(frame)["status"] != "not-identified"


def test_one_cell_at_the_reference_point_repairs_too_few_rows():
    frame = pd.read_csv(REFERENCE / "phase_transition.csv")
    report = bp.plan(frame[:1], model="linear-gaussian")
    assert (report["steps_to_identify"], report["steps"][0]["descriptors"]) == (
        1,
        {"shape": 0, "affinity": 0},
    )
    assert (
        bp.plan(frame[:1], model="linear-gaussian", candidates=frame[1:])["steps_to_identify"] == 2
    )


def test_a_large_hardware_scale_asks_for_a_machine_and_large_noise_for_runs():
    assert bp.plan(grid(10, 3, 3, scales=(0.05, 0.5, 0.02)))["steps"][0]["kind"] == "hardware"
    noisy = table(4, 2).assign(se=1.0)
    assert (
        bp.plan(noisy, model=known(0.01, 0.01, 0.01), workload_cost=1, hardware_cost=1, **GAPS)[
            "steps"
        ][0]["kind"]
        == "runs"
    )


def test_a_target_is_met_and_reruns_are_said_not_to_reach_it():
    frame = table(5, 3, equal_noise=True)
    report = bp.plan(frame, model=known(), width=0.4, hardware_cost=5, **GAPS)
    refit = analytic(with_cells(frame, cells_of(report["steps"])), model=known(), **GAPS)[
        "algorithm"
    ]
    assert 0.38 < refit["upper"] - refit["lower"] <= 0.4
    assert report["cost"] == len(report["steps"]) + 5 * sum(
        s["kind"] == "hardware" for s in report["steps"]
    )
    assert "Reruns alone could never reach the target" in prose(report)
    assert (
        bp.plan(frame, model=known(), width=0.4, hardware_cost=math.inf, budget=50, **GAPS)[
            "reached"
        ]
        is False
    )


def test_a_budget_is_kept():
    assert (
        10 < bp.plan(grid(5, 3, 2), budget=12.5, hardware_cost=4, workload_cost=1)["cost"] <= 12.5
    )


def test_the_chance_of_settling_matches_simulated_experiments():
    frame = table(5, 3, equal_noise=True).assign(gap=lambda t: t["gap"] - t["gap"].mean() + 0.2)
    report = bp.plan(frame, model=known(), budget=30, **GAPS)
    rows = with_cells(frame, cells_of(report["steps"]))
    dense, old = dense_of(rows, workload=0.3, hardware=0.2, cell=0.1), len(frame)
    total = np.diag(dense.se**2) + sum(
        t.sd**2 * t.columns @ t.columns.T for t in dense.terms.values()
    )
    slopes = np.linalg.solve(total[:old, :old], total[:old, old:]).T
    future = np.random.default_rng(0).multivariate_normal(
        slopes @ frame["gap"], total[old:, old:] - slopes @ total[:old, old:], 20_000
    )
    means = np.column_stack([np.tile(frame["gap"], (len(future), 1)), future]) @ np.linalg.solve(
        total, np.ones(len(rows))
    )
    assert report["chance"] == pytest.approx(
        np.mean(np.abs(means) > 1.96 * dense.sds("algorithm")[0]), abs=0.015
    )


def test_a_goal_on_one_machine_is_planned_for_that_machine():
    report = bp.plan(grid(6, 1, 3), width="10%")
    assert (report["estimand"], report["reached"]) == ("local", True)
    assert "one-hardware" in codes(report)


def test_planned_cells_earn_the_textbook_interval():
    cells = table(6, 3)[["workload", "hardware"]]
    model = bp.Model(bp.Algorithm(bp.Prior("Normal", sigma=100)))
    report = bp.plan(cells, model=model, assume={"workload": 0.2, "hardware": 0.1, "noise": 0.3})
    assert report["now"]["sd"] == pytest.approx(np.sqrt(0.04 / 6 + 0.01 / 3 + 0.09 / 18), rel=1e-4)
    assert "4 Interval algorithm to within ±0.24" in prose(report)
    with pytest.raises(bp.InputError, match=r"assume=.hardware=SD"):
        bp.plan(cells, assume=["workload=0.2", "noise=0.3"])


def test_a_subset_keeps_the_information_that_it_claims():
    frame = table(40, 2)
    model = known(0.01, 0.005, 0.01)
    kept = bp.plan(frame, model=model, keep="80%", **GAPS)["subset"]
    whole, part = (
        analytic(t, model=model, **GAPS)["algorithm"]["sd"]
        for t in (frame, frame[frame["workload"].isin(kept["workloads"])])
    )
    assert kept["information"] == pytest.approx((whole / part) ** 2, rel=1e-6)
    assert kept["information"] >= 0.8
    assert len(kept["workloads"]) < 20


def test_a_reports_remedies_are_those_of_the_larger_designs():
    frame = table(4, 2, equal_noise=True).assign(gap=lambda t: t["gap"] - t["gap"].mean())

    def sd(rows):
        return dense_of(rows, workload=0.3, hardware=0.2, cell=0.1).sds("algorithm")[0]

    larger = {
        "runs": pd.concat([frame, frame]),
        "workloads": table(8, 2, equal_noise=True),
        "hardware": table(4, 4, equal_noise=True),
    }
    expected = {name: 1 - sd(rows) / sd(frame) for name, rows in larger.items()}
    assert analytic(frame, model=known(), **GAPS)["remedies"] == pytest.approx(expected)


def test_the_command_plans_from_a_saved_fit(tmp_path):
    bp.compare(grid(5, 3, 2), engine="analytic").save(tmp_path / "fit.nc")
    result = run(
        "plan", tmp_path / "fit.nc", "--budget", 3, "--json", "--output", tmp_path / "plan.html"
    )
    assert (result.code, len(result.json["steps"])) == (0, 3)
    assert "<img" in (tmp_path / "plan.html").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("workload\nw9\n", 'no column "hardware"'),
        ("workload,hardware,cost\nw9,m0,-1\n", "line 2: cost is not a positive number"),
        ("workload,hardware\nw9,m0\nw9,m0\n", "line 3: this cell is listed twice"),
    ],
)
def test_bad_candidates_are_refused_by_line(write, text, message):
    with pytest.raises(bp.InputError, match=message):
        bp.plan(grid(4, 2), candidates=write(text))


def test_repeating_a_cross_validation_leaves_the_overlap():
    folds = pd.DataFrame({"fold": range(10), "gap": np.sin(np.arange(10))})
    report = bp.plan(
        folds,
        model=bp.Model(
            bp.Algorithm(bp.Prior("Normal", sigma=1e3)), without=["workload", "hardware", "cell"]
        ),
        budget=9,
    )
    expected = np.sqrt((1 / 100 + 1 / 9) / (1 / 10 + 1 / 9))
    assert report["sd_after"] / report["now"]["sd"] == pytest.approx(expected)


def test_a_measured_cell_under_a_crossed_group_is_a_rerun():
    frame = grid(4, 2, 4).assign(cc=lambda t: np.where(t["replicate"] < 2, "gcc", "clang"))
    offer = pd.DataFrame({"workload": ["w0"], "hardware": "m0", "cc": "gcc"})
    assert bp.plan(frame, group="cc", candidates=offer)["options"][0]["kind"] == "runs"
    with pytest.raises(bp.InputError, match="levels already measured"):
        bp.plan(frame, group="cc", candidates=offer.assign(cc="icc"))


def test_what_is_ruled_out_is_never_chosen():
    offer = pd.DataFrame({"workload": ["w9"], "hardware": "m9"})
    assert "No way forward" in prose(
        bp.plan(grid(4, 2, 2), candidates=offer, hardware_cost=math.inf)
    )


def test_no_subset_is_chosen_from_a_design_that_cannot_answer():
    with pytest.raises(bp.InputError, match="identifies the algorithm"):
        bp.plan(grid(4, 2).query("(method == 'A') == (hardware == 'm0')"), keep="90%")


def test_items_are_added_and_not_rerun():
    assert "300 new items" in prose(bp.plan(example="retrieval"))
