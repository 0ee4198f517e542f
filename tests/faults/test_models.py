"""Tables on which the model once erred. All are constructed."""

from pathlib import Path

import pytest

import benchpost as bp

FOLDER = Path(__file__).with_name("models")


def test_a_seeds_luck_is_shared_by_all_that_it_was_scored_on():
    seeds = FOLDER / "seeds-null.csv"
    report = bp.compare(seeds, engine="analytic").report()
    assert report["verdict"] == "inconclusive"
    assert str(report).split("\n\n")[1].startswith("Over training runs: inconclusive.")


def test_a_quiet_workloads_draws_are_as_sure_as_its_report():
    fit = bp.compare(FOLDER / "uneven-noise.csv", engine="analytic")
    draws, rows = fit.idata["posterior"], fit.by("workload")
    quiet = rows["sd"].idxmin()
    own = draws["cell_effect"].sel(combination=[f"{quiet} on h{n}" for n in range(3)])
    gap = draws["algorithm"] + draws["workload_effect"].sel(workload=quiet)
    gap = gap + draws["hardware_effect"].mean("hardware") + own.mean("combination")
    assert float(gap.std()) == pytest.approx(rows["sd"][quiet], rel=0.1)
    assert rows["sd"][quiet] < 0.05
    assert float(gap.mean()) == pytest.approx(rows["observed"][quiet], abs=0.02)


def test_a_rankings_draws_are_its_reports():
    found = bp.rank(FOLDER / "five.csv", engine="analytic")
    standing = found.idata["posterior"]["standing"]
    for pair in found["pairs"]:
        gap = standing.sel(name=pair["candidate"]) - standing.sel(name=pair["baseline"])
        assert float(gap.std()) == pytest.approx(pair["gap"]["sd"], rel=0.08)


@pytest.mark.parametrize("engine", ["analytic", "mcmc"])
def test_one_erratic_method_does_not_blur_the_others(engine):
    found = bp.rank(FOLDER / "five.csv", engine=engine, direct=True, progress=False)
    for pair in found["pairs"]:
        assert pair["gap"]["sd"] == pytest.approx(pair["direct"]["sd"], rel=0.2)
    assert found["cross_check"]["passed"] is (True if engine == "mcmc" else None)
    assert "E (2" in str(found)
