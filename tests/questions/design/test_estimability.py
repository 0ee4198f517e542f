"""Which layouts identify the algorithm, and what the others are aliased with."""

import pandas as pd
import pytest

import benchpost as bp
from benchpost.api import model as model_api
from tests.support import analytic, caveat, codes, grid

PAPER = bp.Model.load("linear-gaussian")


def described(*rows):
    frame = pd.DataFrame(rows, columns=["shape", "affinity"])
    return frame.assign(workload=[f"w{n}" for n in frame.index], gap=0.3, se=0.02)


def states(report):
    return {latent["term"]: (latent["levels"], latent["state"]) for latent in report["inventory"]}


def test_opposite_rows_identify_the_algorithm_without_full_rank():
    report = analytic(described((1, 1), (-1, -1)), model=PAPER)
    design = report["design"]
    assert (design["rank"], design["columns"], design["aliased_with"]) == (2, 3, [])
    assert design["condition_number"] is None
    assert report["status"] == "identified"
    # The mean of the two gaps measures the algorithm alone.
    assert report["algorithm"]["sd"] == pytest.approx((1 + 2 / 0.02**2) ** -0.5)


@pytest.mark.parametrize(
    ("rows", "rank", "aliased"),
    [
        ([(1, 1)], 1, ["shape", "affinity"]),
        ([(1, 1), (1, 1), (1, 1)], 1, ["shape", "affinity"]),
        ([(0, 2), (1, 2), (3, 2)], 2, ["affinity"]),
        ([(2, 0)], 1, ["shape"]),
        ([(0, 1), (1, 0), (0.5, 0.5)], 2, ["shape", "affinity"]),
        ([(0, 0)], 1, []),
        ([(1, 2), (2, 4)], 2, []),
    ],
)
@pytest.mark.parametrize("unit", [1.0, 1e12, 1e-12])
def test_aliases_are_the_columns_that_can_stand_in_for_the_algorithm(rows, rank, aliased, unit):
    report = PAPER.design(described(*[(shape * unit, affinity) for shape, affinity in rows]))
    assert (report["design"]["rank"], report["design"]["aliased_with"]) == (rank, aliased)
    assert ("too-few-rows" in codes(report)) == bool(aliased)


def test_the_remedy_counts_the_missing_rows():
    message = caveat(PAPER.design(described((1, 1))), "too-few-rows")
    assert "shape = 0 and affinity = 0" in message
    assert "2 more cells" in message


def test_one_workload_is_not_identified_however_often_it_runs():
    report = analytic(grid(1, 4, 50, gap=1.0))
    assert (report["status"], report["verdict"]) == ("not-identified", "not-identified")
    assert report["design"]["aliased_with"] == ["workload"]
    assert "second workload" in caveat(report, "one-workload")


def test_one_machine_gives_a_local_answer_only():
    report = analytic(grid(20, 1, 3, gap=1.0))
    assert (report["status"], report["scope"]) == ("not-identified", "this-hardware")
    assert report["design"]["aliased_with"] == ["hardware"]
    assert (report["verdict"], report["local_verdict"]) == ("not-identified", "worse")
    assert "second machine" in caveat(report, "one-hardware")


def test_unrecorded_hardware_is_listed_and_does_not_alias():
    report = analytic(grid(20, 1, 3, gap=1.0).drop(columns="hardware"))
    assert (report["status"], report["scope"], report["local"]) == (
        "identified",
        "unrecorded",
        None,
    )
    assert states(report)["hardware"] == (0, "not-recorded")


def test_methods_that_never_share_hardware_get_no_claim():
    frame = grid(10, 1, 3, gap=1.0)
    report = analytic(frame.assign(hardware=frame["method"].map({"A": "old", "B": "new"})))
    assert (report["verdict"], report["local_verdict"]) == ("not-identified", None)
    assert report["design"]["aliased_with"] == ["hardware"]
    assert "Run A on new, or B on old" in caveat(report, "confounded-hardware")


def test_a_crossed_grid_has_one_latent_rank_for_each_cell():
    report = bp.Model().design(grid(5, 3, 2).drop(columns="replicate"))
    assert (report["design"]["latent_rank"], report["design"]["latent_columns"]) == (15, 24)
    levels = {"algorithm": 1, "workload": 5, "hardware": 3, "cell": 15, "noise": 15}
    assert states(report) == {term: (count, "measured") for term, count in levels.items()}


def test_one_run_a_cell_merges_noise_with_the_cell_effect():
    noise = bp.Model().design(grid(5, 3, 1))["inventory"][-1]
    assert (noise["term"], noise["state"], noise["merged_with"]) == ("noise", "merged", "cell")


@pytest.mark.parametrize(("reference", "outside"), [(0, True), (11, False), (20, True)])
def test_the_algorithm_is_the_gap_at_the_reference_point_not_at_the_mean(reference, outside):
    frame = pd.DataFrame({"workload": ["a", "b", "c"], "size": [10, 12, 14], "se": 1e-3})
    wide = bp.Prior("Normal", sigma=100)
    workload = bp.Workload(scale=0, descriptors={"size": reference}, descriptor_prior=wide)
    report = analytic(
        frame.assign(gap=1 + 0.5 * frame["size"]),
        model=bp.Model(bp.Algorithm(wide), workload, without=["hardware", "cell"]),
    )
    assert report["algorithm"]["mean"] == pytest.approx(1 + 0.5 * reference, abs=1e-5)
    assert report["design"]["reference"] == {"size": reference}
    assert f"size = {reference}" in str(report)
    assert ("reference-outside-range" in codes(report)) == outside


def test_the_design_report_needs_no_fit(monkeypatch):
    monkeypatch.setattr(model_api, "analyse", lambda *_: pytest.fail("an engine ran"))
    report = bp.Model().design(grid(6, 1, 2))
    assert (report["design"]["rank"], report["design"]["columns"]) == (1, 2)
    assert "aliased with hardware" in str(report)
    assert "algorithm" not in report.to_dict()
