"""Every fit can be saved and opened, and its figures are those of the saved draws.

All tables are constructed.
"""

import arviz as az
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import benchpost as bp
from tests.support import command, grid, prose, two

ANALYTIC = {"engine": "analytic", "draws": 3000}


def uneven(seed=0):
    """Return times whose noise grows with the gap, and of which a few cells are absent."""
    rng, frame = np.random.default_rng(seed), grid(8, 3, 4, noise=1e-9, seed=seed)
    at = frame["workload"].str[1:].astype(int)
    logs = rng.normal(0, 0.02 + 0.08 * at) + 0.1 * at * (frame["method"] == "B")
    frame = frame.assign(seconds=frame["seconds"] * np.exp(logs))
    return frame[~((at < 2) & (frame["hardware"] == "m2"))]


def ingredients(seed=0, workloads=12, machines=2):
    rng = np.random.default_rng(seed)
    a, b, w, h = np.indices((2, 2, workloads, machines)).reshape(4, -1)
    gain = 0.2 + rng.normal(0, 0.05, workloads)[w] + np.linspace(-0.12, 0.12, machines)[h]
    seconds = np.exp(rng.normal(0, 1, workloads)[w] - a * gain + rng.normal(0, 0.02, len(w)))
    return pd.DataFrame({"fused": a, "cache": b, "workload": w, "hardware": h, "seconds": seconds})


def reopened(fit, folder):
    fit.save(folder / "fit.nc")
    with xr.open_dataset(folder / "fit.nc", group="posterior") as draws:
        return bp.load(folder / "fit.nc"), draws.load()


def check(figures, draws):
    """12,000 draws place an end to about 0.03 sds, or a few times that in a heavy tail."""
    values, sd = np.ravel(draws), figures["sd"]
    assert values.mean() == pytest.approx(figures["mean"], abs=0.05 * sd)
    assert values.std() == pytest.approx(sd, rel=0.08)
    found = np.quantile(values, [0.025, 0.975])
    assert found == pytest.approx([figures["lower"], figures["upper"]], abs=0.15 * sd)


def test_a_comparison_is_its_draws(tmp_path):
    fit, draws = reopened(bp.compare(uneven(), **ANALYTIC), tmp_path)
    report, z = fit.report(), np.random.default_rng(0).normal(size=(4, *draws["algorithm"].shape))
    algorithm, workload, machine = (
        draws[name] for name in ("algorithm", "workload_effect", "hardware_effect")
    )
    check(report["algorithm"], algorithm)
    check(report["headline"], draws["headline"])
    check(report["local"], algorithm + machine.mean("hardware"))
    fresh = np.sqrt(sum(draws[f"{name}_scale"] ** 2 for name in ("workload", "hardware", "cell")))
    check(report["new"], algorithm + fresh * z[0])
    check(report["scales"]["workload"], draws["workload_scale"])
    for name, row in fit.by("hardware").iterrows():
        check(row, algorithm + machine.sel(hardware=name))
    for name, row in fit.by("workload").iterrows():
        cells = draws["cell_effect"].reindex(combination=[f"{name} on m{n}" for n in range(3)])
        cells = cells.fillna(draws["cell_scale"] * z[1]).mean("combination")
        check(row, algorithm + workload.sel(workload=name) + machine.mean("hardware") + cells)


def test_a_prediction_is_the_draws_and_new_noise(tmp_path):
    fit, draws = reopened(bp.compare(uneven().drop(columns="replicate"), **ANALYTIC), tmp_path)
    noise = fit.idata["constant_data"]["noise_sd"]
    z = np.random.default_rng(0).normal(size=draws["algorithm"].shape)
    known, new = fit.predict({"workload": ["w2", "other"], "hardware": "m1"}).to_dict("records")
    on_machine = draws["algorithm"] + draws["hardware_effect"].sel(hardware="m1")
    own = draws["workload_effect"].sel(workload="w2")
    own = own + draws["cell_effect"].sel(combination="w2 on m1")
    ratio = draws["noise_ratio_scale"]
    check(known, on_machine + own + float(noise.sel(cell="w2 on m1")) * ratio * z)
    fresh = draws["workload_scale"] ** 2 + draws["cell_scale"] ** 2
    fresh = fresh + float((noise**2).mean()) * ratio**2
    check(new, on_machine + np.sqrt(fresh) * z)


def test_one_run_a_cell_on_one_machine_is_its_draws(tmp_path):
    fit, draws = reopened(bp.compare(grid(12, 1), **ANALYTIC), tmp_path)
    report, z = fit.report(), np.random.default_rng(0).normal(size=draws["local"].shape)
    check(report["local"], draws["local"])
    check(report["local_new"], draws["local"] + draws["workload_scale"] * z)
    for key in ("headline", "elsewhere"):  # their tails are too heavy for draws to give an sd
        found = np.quantile(draws[key], [0.025, 0.5, 0.975])
        expected = [report[key][name] for name in ("lower", "mean", "upper")]
        assert found == pytest.approx(expected, abs=0.04 * np.ptp(expected))
    for _, row in fit.by("workload").iterrows():
        check(row, row["observed"] + draws["assumed_noise"] * z)


@pytest.mark.parametrize("interval", [0.5, 0.95, 0.99])
@pytest.mark.parametrize("engine", ["analytic", "mcmc"])
def test_few_runs_give_students_t_at_every_level(engine, interval):
    """Six runs a side with one sd leave ten degrees of freedom."""
    times = np.exp(np.linspace(-0.05, 0.05, 6))
    frame = two(times, 1.2 * times, score="seconds", hardware="m")
    fit = bp.compare(frame, engine=engine, interval=interval, draws=5000, progress=False)
    reach = stats.t.ppf((1 + interval) / 2, 10) * np.sqrt(2) * stats.sem(np.log(times))
    found = fit.report()["local"]
    assert (found["upper"] - found["lower"]) / 2 == pytest.approx(reach, rel=0.04)


def test_cells_count_alike_where_noise_follows_the_gap():
    fit = bp.compare(uneven().query("hardware != 'm2'"), **ANALYTIC)
    rows = fit.by("workload")
    assert rows["mean"].mean() == pytest.approx(rows["observed"].mean(), abs=0.005)


def test_a_ranking_opens_whole_and_is_its_draws(tmp_path):
    third = grid(8, 1, seed=1).query("method == 'B'").assign(method="C")
    found = bp.rank(pd.concat([grid(8, 1), third]), **ANALYTIC)
    again, draws = reopened(found, tmp_path)
    assert (type(again), str(again), again.to_dict()) == (bp.Ranking, str(found), found.to_dict())
    for pair in again.report()["pairs"]:
        first, second = (draws["standing"].sel(name=pair[n]) for n in ("baseline", "candidate"))
        check(pair["gap"], second - first)
    for one in again["methods"]:
        own = draws["relative_scale"].sel(name=one["name"])
        assert float(own.mean()) == pytest.approx(one["relative_scale"], rel=0.02)
    assert again.plot().axes
    again.save(tmp_path / "page.md")
    assert "P(best)" in (tmp_path / "page.md").read_text(encoding="utf-8")


def test_an_ablation_opens_whole_and_is_its_draws(tmp_path):
    found = bp.ablate(ingredients(machines=4), ingredient=["fused", "cache"], **ANALYTIC)
    again, draws = reopened(found, tmp_path)
    assert (type(again), str(again), again.to_dict()) == (bp.Ablation, str(found), found.to_dict())
    pd.testing.assert_frame_equal(again.by("hardware"), found.by("hardware"))
    for effect in again["effects"]:
        own = draws.sel(change="{ingredient}={level}".format(**effect))
        check(effect, own["algorithm"])
        check(effect["local"], own["algorithm"] + own["hardware_effect"].mean("hardware"))
        for row in effect["by"]["hardware"]:
            check(row, own["algorithm"] + own["hardware_effect"].sel(hardware=row["name"]))
    check(again["interactions"][0], draws["interaction_effect"])
    check(again["conditional"][0], draws["conditional_effect"].isel(conditional=0))


def test_several_metrics_open_whole_and_are_their_draws(tmp_path):
    frame = grid(8, 4).assign(memory_mb=grid(8, 4, seed=1)["seconds"])
    fits = bp.compare(frame, metric=["seconds", "memory_mb"], **ANALYTIC)
    again, draws = reopened(fits, tmp_path)
    assert (type(again), str(again)) == (bp.Fits, str(fits))
    assert "not joint" in draws.attrs["note"]
    assert len(az.summary(again.idata, var_names=["algorithm"])) == 2
    for name, fit in again.items():
        check(fit.report()["algorithm"], draws["algorithm"].sel(metric_name=name))
        assert fit.report(interval=0.8).to_dict() == fits[name].report(interval=0.8).to_dict() | {
            "readings": fit.report()["readings"]
        }


def test_an_ablation_says_what_holds_on_these_machines():
    frame = ingredients()
    found = bp.ablate(frame, ingredient=["fused", "cache"], by="workload", engine="analytic")
    fused, cache = found["effects"]
    assert [fused[f"{n}verdict"] for n in ("", "local_", "headline_")] == [
        *("inconclusive", "better", "better")
    ]
    assert {cache[f"{n}verdict"] for n in ("", "local_", "headline_")} == {"inconclusive"}
    logs = np.log(frame.pivot_table("seconds", ["workload", "hardware", "cache"], "fused"))
    gaps = (logs[1] - logs[0]).groupby(["workload", "hardware"]).mean()
    assert fused["headline"]["mean"] == pytest.approx(gaps.mean())
    assert f"better on {(gaps < 0).sum()} of 24 cells" in prose(found)
    assert "On these 2 machines: fused matters." in prose(found)
    assert "By workload" in str(found)
    with pytest.raises(bp.InputError, match='group="fused"'):
        found.by("fused")


def test_one_of_many_useless_ingredients_seldom_seems_to_matter():
    rng, names, found = np.random.default_rng(0), [*"abcdefghij"], 0
    method, workload = np.indices((11, 12)).reshape(2, -1)
    frame = pd.DataFrame(np.eye(11, dtype=int)[method, 1:], columns=names).assign(workload=workload)
    for _ in range(12):
        table = frame.assign(accuracy=rng.normal(size=len(frame)))
        effects = bp.ablate(table, ingredient=names, engine="analytic")["effects"]
        found += any(one["verdict"] in ("better", "worse") for one in effects)
    assert found <= 2  # each taken by itself, about 4 of 12 tables would have one


@pytest.mark.parametrize("line", ["rank --method fused", "ablate --ingredient fused"])
def test_every_command_that_fits_can_save(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ingredients().query("cache == 0").drop(columns="cache").to_csv("t.csv", index=False)
    done = command(f"{line} t.csv --engine analytic --save fit.nc --json")
    assert bp.load("fit.nc").to_dict() == done.json
    assert "A plan is for two methods" in command("plan fit.nc").err
    assert "no comparison on one metric" in command("learn fit.nc --output m.toml").err


def test_by_only_displays():
    options = {"example": "sorting-sizes", "smooth": "size", "engine": "analytic"}
    plain, shown = (bp.compare(**options, by=by).report() for by in ((), "hardware"))
    assert (plain["algorithm"], plain["curves"]) == (shown["algorithm"], shown["curves"])
    assert plain["curves"]["size"]["by"] == "hardware"
    assert bp.compare(**options, curve_by="").report()["curves"]["size"]["by"] is None
