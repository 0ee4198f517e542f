"""Designs too large to hold dense, and the same arithmetic in pieces against the dense referee."""

import resource
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

import benchpost as bp
from benchpost.engines.analytic.effects import effect_sds
from benchpost.engines.analytic.integration import solver_for
from benchpost.engines.mcmc import arrays, kernel
from benchpost.engines.mcmc.collapsed import graph_data
from benchpost.engines.rotation import as_rows
from benchpost.model import grouped
from benchpost.model.least_squares import least_squares
from benchpost.questions.compare import draws
from tests.engines.cases import cases
from tests.support import ROOT, grid, run


@given(cases())
def test_pieces_of_one_row_give_the_dense_answers(case):
    problem, scales, dense = case.internals()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grouped, "_PIECE", 1)
        solver, sds, residual = (
            solver_for(problem),
            effect_sds(problem, scales),
            least_squares(problem),
        )
    found = solver.condition(solver.information(scales[None]), scales[None])
    assert found.log_evidence[0] == pytest.approx(dense.log_evidence, rel=1e-7, abs=1e-6)
    for k, levels in sds.items():
        name = problem.factors[k].name
        expected = dense.terms[name].columns @ dense.sds(name)
        assert_allclose(levels[problem.codes(k)], expected, rtol=1e-6)
    shared = [dense.terms[problem.factors[k].name].columns for k in problem.shared]
    design = np.column_stack([problem.columns, *shared])
    fit, _, rank, _ = np.linalg.lstsq(design, problem.gaps, rcond=1e-10)
    assert residual.dof == len(design) - rank
    assert_allclose(residual.values, problem.gaps - design @ fit, atol=1e-7 * problem.spread)


def test_summarised_rows_give_the_sampler_the_dense_likelihood(monkeypatch):
    table = grid(9, 4).drop([0, 5, 6, 36, 41, 42])
    problem = bp.compare(table, engine="analytic", better="lower")._analysis.resolved.problem
    monkeypatch.setattr(arrays, "_MOST_DENSE", 0)
    data = graph_data(as_rows(problem))
    assert (data["blocks"][:, 0] == 1).all()

    def error(scales):
        total = np.diag(problem.noise) + problem.normal_priors[1][0] ** 2
        for k, scale in enumerate(scales):
            total += scale**2 * np.equal.outer(problem.codes(k), problem.codes(k))
        misfit = problem.gaps @ np.linalg.solve(total, problem.gaps)
        inputs = (data[name] for name in arrays.ARRAYS)
        found = kernel.marginal(np.array(scales) / problem.spread, *inputs)[0]
        return found + (np.linalg.slogdet(total)[1] + misfit) / 2

    assert error([0.2, 0.1, 0.05]) == pytest.approx(error([0.03, 0.4, 0.2]), abs=1e-6)


def capped(*arguments):
    """Run the command with 1.5 GB of address space."""
    return subprocess.run(
        [sys.executable, "-m", "benchpost", *arguments],
        cwd=ROOT,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (3 << 29, 3 << 29)),
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_wide_design_fits_under_a_cap_that_dense_arrays_exceed(tmp_path):
    grid(2000, 100).to_csv(path := tmp_path / "wide.csv", index=False)
    result = capped("compare", path, "--engine", "analytic", "--better", "lower")
    assert result.returncode == 0, result.stderr
    assert "Worse." in result.stdout


def test_running_out_of_memory_is_bad_input_and_not_a_damaged_file(monkeypatch, tmp_path):
    import pyarrow as pa
    from pyarrow import parquet

    def fail(*arguments, **keywords):
        raise pa.ArrowMemoryError

    grid(3, 2).to_parquet(path := tmp_path / "runs.parquet")
    monkeypatch.setattr(parquet.ParquetFile, "read", fail)
    result = run("gate", path, "--margin", "5%")
    assert result.code == 2
    assert "not enough memory" in result.err


def test_a_csv_is_not_parsed_without_room_for_it(monkeypatch, tmp_path):
    monkeypatch.setattr("benchpost.reading.formats.tables.regular._row_bytes", lambda *_: 1e14)
    grid(500, 2).to_csv(path := tmp_path / "runs.csv", index=False)
    assert "not enough memory" in run("show", path).err


def test_effects_that_would_take_hours_are_left_out_until_there_are_fewer_draws(monkeypatch):
    monkeypatch.setattr(draws, "MAX_WORK", 15 * 3 * 400)
    fit = bp.compare(grid(5, 3), engine="analytic", better="lower")
    assert "workload_effect" not in fit.idata.posterior
    with pytest.raises(bp.InputError, match="fewer draws"):
        fit.add_predictive()
    assert bp.compare(grid(5, 3), engine="analytic", better="lower", draws=100).add_predictive()
