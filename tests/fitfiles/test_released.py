"""Fits and model files that a release wrote keep their meaning, by that release's own figures."""

import json
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
import xarray as xr

import benchpost as bp
from tests.support import analytic, caveat, codes, grid

FOLDER = Path(__file__).with_name("fab1dcb")
FIGURES = json.loads((FOLDER / "figures.json").read_text())
ALL = ("workload", "hardware", "cell")


def attributes(path):
    with xr.open_dataset(path, group="benchpost") as stored:
        return stored.attrs


@pytest.mark.parametrize("name", ["items", "judge", "learned", "prior-only", "smooth"])
def test_a_released_fit_opens_whole_and_can_be_saved_again(name, tmp_path):
    path, figures = FOLDER / f"{name}.nc", FIGURES[name]
    bp.load(path).save(tmp_path / "again.nc")
    for fit in (bp.load(path), bp.load(tmp_path / "again.nc")):
        assert fit.model.without == (ALL if name == "prior-only" else ())
        assert fit.report().to_dict() == json.loads(attributes(path)["report"])
        with xr.open_dataset(path, group="posterior") as stored:
            assert fit.idata["posterior"]["algorithm"].equals(stored["algorithm"])
        report = fit.report(interval=0.8)
        for key in ("headline", "algorithm"):
            assert report[key] == pytest.approx(figures[key])
        assert [one["term"] for one in report["inventory"]] == figures["terms"]
    for column, rows in fit.report()["by"].items():
        assert list(fit.by(column)["mean"]) == pytest.approx([row["mean"] for row in rows])
    assert "Design rank" in str(fit)
    assert "<img" in fit.report().to_html()
    assert fit.plot().axes
    plt.close("all")


@pytest.mark.parametrize(
    ("name", "without", "mean", "sd"),
    [
        ("prior-only.toml", ALL, 0.15824240, 0.01095379),
        ("learned.toml", (), 0.15788029, 0.04907380),
    ],
)
def test_a_released_model_file_gives_the_same_answer(name, without, mean, sd):
    """The figures are fab1dcb's. The noise is stated, so only the terms decide them."""
    model = bp.Model.load(FOLDER / name)
    assert model.without == without
    assert bp.Model.from_toml(model.to_toml()) == model
    table = grid(5, 3).drop(columns="replicate").assign(se=lambda rows: 0.03 * rows["seconds"])
    report = analytic(table, model=FOLDER / name)
    assert [report["algorithm"][key] for key in ("mean", "sd")] == pytest.approx([mean, sd])
    assert ("effect-not-modelled" in codes(report)) == bool(without)


def test_a_new_report_on_a_released_fit_says_how_to_get_its_effects_back():
    report = bp.load(FOLDER / "prior-only.nc").report(interval=0.8)
    assert codes(report).count("effect-not-modelled") == 1
    assert '"hardware" and "cell" out of `without`' in caveat(report, "effect-not-modelled")


def test_a_new_fit_is_saved_in_format_2(tmp_path):
    fit = bp.compare(grid(5, 3, 2), model=FOLDER / "prior-only.toml", engine="analytic")
    fit.save(tmp_path / "fit.nc")
    stored = attributes(tmp_path / "fit.nc")
    assert stored["format"] == 2
    assert stored["model"].startswith("format = 2\nwithout = [")
