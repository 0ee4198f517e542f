"""format-1.nc is a constructed table's MCMC fit, saved on Python 3.11. Never rewrite it."""

import json
from pathlib import Path

import arviz as az
import h5py
import numpy as np
import pytest
import xarray as xr
from scipy import stats

import benchpost as bp
from tests.support import awkward, grid, run, two

FIXTURE = Path(__file__).with_name("format-1.nc")
TABULATED = bp.Model(
    bp.Workload(scale=stats.gamma(2, scale=0.1)), bp.Hardware(), bp.Group("a/b"), without="cell"
)
FITS = {
    "mcmc": lambda: bp.compare(grid(4, 3, 2), progress=False, equivalence="5%"),
    "names": lambda: bp.compare(awkward(), engine="analytic", run_noise="3%"),
    "one machine": lambda: bp.compare(grid(4, 1), engine="analytic"),
    "one cell": lambda: bp.compare(two([1, 2, np.nan], [2, 4]), engine="analytic"),
    "items": lambda: bp.compare(example="retrieval", engine="analytic"),
    "tabulated": lambda: TABULATED.fit(
        grid(5, 3, 4).assign(**{"a/b": lambda t: t["replicate"] % 2}), engine="analytic"
    ),
}


@pytest.mark.parametrize("name", FITS)
def test_a_loaded_fit_is_the_saved_one(name, tmp_path):
    fit = FITS[name]()
    fit.add_predictive()
    fit.save(tmp_path / "first.nc")
    bp.load(tmp_path / "first.nc").save(tmp_path / "second.nc")
    loaded = bp.load(tmp_path / "second.nc")
    assert loaded.model == fit.model
    assert loaded.report().to_dict() == fit.report().to_dict()
    assert str(loaded.report(interval=0.8)) == str(fit.report(interval=0.8))
    assert loaded.idata["posterior_predictive"].equals(fit.idata["posterior_predictive"])
    assert np.allclose(
        *(one.add_log_likelihood()["log_likelihood"]["gap"] for one in (fit, loaded))
    )
    assert az.from_netcdf(tmp_path / "first.nc")["posterior"].equals(fit.idata["posterior"])


def test_format_1_opens_whole():
    fit = bp.load(FIXTURE)
    report = fit.report()
    with xr.open_dataset(FIXTURE, group="benchpost") as stored:
        assert json.loads(stored.attrs["report"]) == report.to_dict()
    draws = fit.idata["posterior"]["algorithm"]
    assert draws.mean() == pytest.approx(report["algorithm"]["mean"])
    assert fit.report(interval=0.5)["algorithm"]["upper"] == pytest.approx(
        float(draws.quantile(0.75)), abs=1e-3
    )
    assert fit.model.terms[2] == bp.Hardware(scale=bp.Prior("HalfNormal", sigma=0.2))
    assert "Design rank" in str(report)
    assert report.to_html().count("<img") == 5
    assert "Method." in report.to_latex()


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.99])
def test_a_truncated_file_is_refused(share, write):
    content = FIXTURE.read_bytes()
    with pytest.raises(bp.InputError, match="not a whole saved fit"):
        bp.load(write(content[: int(share * len(content))], "fit.nc"))


def test_a_changed_draw_is_noticed(write):
    with h5py.File(FIXTURE) as file:
        at = file["posterior/algorithm"].id.get_chunk_info(0).byte_offset
    content = bytearray(FIXTURE.read_bytes())
    content[at + 6] ^= 1
    with pytest.raises(bp.InputError, match="damaged"):
        bp.load(write(bytes(content), "fit.nc"))


def test_a_newer_format_asks_for_an_upgrade(write):
    path = write(FIXTURE.read_bytes(), "fit.nc")
    with h5py.File(path, "r+") as file:
        file["benchpost"].attrs["format"] = 3
    with pytest.raises(bp.InputError, match="Upgrade benchpost"):
        bp.load(path)


def test_a_failed_save_keeps_the_old_file(write, monkeypatch):
    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    path = write("old", "fit.nc")
    monkeypatch.setattr(type(path), "write_bytes", fill_the_disk)
    result = run("compare", "--example", "sorting", "--engine", "analytic", "--save", path)
    assert (result.code, path.read_text(), list(path.parent.iterdir())) == (2, "old", [path])


def test_a_report_with_nulls_for_numbers_that_were_not_finite_opens(write):
    path = write(FIXTURE.read_bytes(), "fit.nc")
    with h5py.File(path, "r+") as file:
        stored = json.loads(file["benchpost"].attrs["report"])
        stored["diagnostics"]["rhat"] = stored["cross_check"]["quantities"][0]["errors"] = None
        stored["cross_check"]["passed"] = False
        stored["inventory"][1]["contraction"] = stored["scales"]["cell"]["contraction"] = None
        file["benchpost"].attrs["report"] = json.dumps(stored)
    fit = bp.load(path)
    assert fit.report().to_dict() == stored
    assert "R-hat undefined" in str(fit)
    assert "inf standard errors apart" in fit.report(interval=0.5).to_markdown()
