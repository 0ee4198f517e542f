"""One comparison on several metrics. Every table here is constructed."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import benchpost as bp
from benchpost.api import model
from benchpost.cli.program import run

BOTH = ["time_ms", "memory_mb"]


def table(time=0.5, memory=1.5, seed=0):
    """`new` takes `time` times as long as `old`, and `memory` times the memory."""
    random, rows = np.random.default_rng(seed), []
    for w in range(6):
        for method, ratios in (("old", (1, 1)), ("new", (time, memory))):
            scores = np.array([2, 100]) * (w + 1) * ratios * np.exp(random.normal(0, 0.02, 2))
            rows.append([method, f"w{w}", 2**w, *scores])
    return pd.DataFrame(rows, columns=["method", "workload", "size", *BOTH])


def compare(data, **keywords):
    return bp.compare(data, **{"metric": BOTH, "engine": "analytic", **keywords})


@pytest.fixture(scope="module")
def fits():
    return compare(table())


@pytest.fixture
def cli(write, capsys):
    def cli(data, flags):
        path = write(data.to_csv(index=False))
        code = run(["compare", str(path), "--engine", "analytic", *flags.split()])
        return code, *capsys.readouterr()

    return cli


def test_each_metric_is_its_own_ordinary_comparison(fits):
    report = fits.report()
    for name, ratio, claim, found in zip(
        BOTH, (0.5, 1.5), report["claims"], report["metrics"], strict=True
    ):
        alone = compare(table(), metric=name).report().to_dict()
        assert fits[name].report().to_dict() == alone
        assert found.items() <= alone.items()
        assert claim["name"] == name
        assert claim["lower"] < np.log(ratio) < claim["upper"]
    assert not {"better", "scale", "metric"} & report.to_dict().keys()


@pytest.mark.parametrize(
    ("time", "memory", "equivalence", "verdict", "lead"),
    [
        (0.5, 1.5, None, "trade-off", "A trade-off."),
        (0.5, 0.7, None, "better", "Better on every metric."),
        (2, 1.5, None, "worse", "Worse on every metric."),
        (0.5, 1, None, "inconclusive", "Unsettled."),
        (0.5, 1, "20%", "better", "Better or equivalent on every metric."),
        (1, 1, "20%", "equivalent", "Equivalent on every metric."),
    ],
)
def test_the_lead_needs_every_metric(time, memory, equivalence, verdict, lead):
    report = compare(table(time, memory), equivalence=equivalence).report()
    assert report["verdict"] == verdict
    assert str(report).split("\n\n")[1].startswith(lead)


@settings(max_examples=4)
@given(st.randoms(use_true_random=True))
def test_a_long_table_in_any_order_agrees_with_the_wide_one(fits, random):
    long = table().melt(["method", "workload"], BOTH, "metric_name")
    long["method"] = long["method"].map({"old": "p", "new": "q"})
    report = compare(long.iloc[random.sample(range(24), 24)]).report()
    sign = 1 if report["baseline"] == "p" else -1
    assert {one["baseline"] for one in report["metrics"]} == {report["baseline"]}
    for ours, wide in zip(report["claims"], fits.report()["claims"], strict=True):
        assert sign * ours["mean"] == pytest.approx(wide["mean"], abs=0.1 * wide["sd"])


def test_a_failed_run_costs_its_own_metric_alone():
    data = table()
    data.loc[3, "memory_mb"] = np.nan
    report = compare(data).report()
    assert [one["cells"] for one in report["metrics"]] == [6, 5]
    failed = [one["message"] for one in report["caveats"] if one["code"] == "failed-runs"]
    assert [text.split(":")[0] for text in failed] == ["memory_mb"]
    assert len({one["message"] for one in report["caveats"]}) == len(report["caveats"])


def test_a_guessed_direction_is_in_the_lead_and_its_advice_can_be_pasted(cli):
    data, flags = table().rename(columns={"time_ms": "score"}), "--metric score --metric memory_mb"
    text = " ".join(cli(data, flags)[1].split())
    assert "Worse on every metric, if higher is better for score." in text
    assert "--better score=lower" in text
    for told in (
        "--better score=lower --scale score=log-ratio",
        "--better lower",
        "--unit score=ms",
    ):
        assert json.loads(cli(data, f"{flags} {told} --json")[1])["verdict"] == "trade-off"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--better higher", 'would reverse "time_ms"'),
        ("--unit ms", "--unit time_ms=ms"),
        ("--equivalence 0.1", "--equivalence time_ms=0.1"),
        ("--se size", "--se memory_mb="),
        ("--better tim_ms=lower", 'Did you mean "time_ms"'),
        ("--better time_ms=up", "metrics.time_ms: better must be"),
        ("--better time_ms=lower --better time_ms=higher", "Keep one"),
    ],
)
def test_what_cannot_serve_every_metric_is_refused_before_any_fit(cli, monkeypatch, flags, message):
    monkeypatch.delattr(model, "analyse")
    code, _, error = cli(table(), f"--metric time_ms --metric memory_mb {flags}")
    assert code == 2
    assert message in error


def test_repeated_scores_point_to_metrics(cli):
    error = cli(table(), "--score time_ms --score memory_mb")[2]
    assert "--metric time_ms --metric memory_mb" in error


def test_one_metric_with_its_own_settings_is_a_fit():
    fit = compare(table(), metric=None, metrics={"time_ms": {"better": "higher"}})
    assert isinstance(fit, bp.Fit)
    assert fit.report()["better"] == "higher"
    assert isinstance(compare(table(), metric=["time_ms", "time_ms"]), bp.Fit)


def test_what_needs_one_fit_says_so(fits):
    with pytest.raises(bp.InputError, match="for one metric"):
        bp.plan(fits)
    with pytest.raises(AttributeError, match="Each metric has its own"):
        fits.by("workload")


def test_one_withheld_metric_withholds_the_verdict(cli, monkeypatch):
    summarise = bp.Fit._summarise

    def failing(self, question):
        found = summarise(self, question)
        return replace(found, withheld_by=["low-ess"] * (found.metric.name == "memory_mb"))

    monkeypatch.setattr(bp.Fit, "_summarise", failing)
    code, text, _ = cli(table(), "--metric time_ms --metric memory_mb")
    assert code == 3
    assert "Verdict withheld. The computation for memory_mb failed" in text


def test_a_curve_that_changes_sign_is_no_win():
    data = table(memory=0.7)
    data.loc[data["method"] == "new", "time_ms"] *= np.geomspace(0.3, 3, 6)
    report = compare(data, smooth="size", by="workload", predict={"size": 3}).report()
    assert [one["verdict"] for one in report["claims"]] == ["crosses", "better"]
    assert report["verdict"] == "inconclusive"
    assert "time_ms · It depends on the size." in str(report)
    assert [len(one["predictions"]) for one in report["metrics"]] == [1, 1]


def test_a_tools_own_metrics_are_compared(write):
    def go(name, time, size):
        runs = [(w, 1 + 0.01 * run * (w + 1)) for w in range(4) for run in range(5)]
        lines = [f"BenchmarkW{w}-8 100 {time * k} ns/op {size * k:.0f} B/op\n" for w, k in runs]
        return write("".join(lines), name)

    files = [go("old.txt", 200, 1000), go("new.txt", 100, 3000)]
    claims = compare(files, metric=["ns/op", "B/op"]).report()["claims"]
    assert [np.exp(one["mean"]) for one in claims] == pytest.approx([0.5, 3], rel=0.02)


def test_every_format_has_both_metrics(fits):
    report = fits.report()
    assert r"memory\_mb & lower" in report.to_latex()
    assert "| Metric |" in report.to_markdown()
    assert "trade-off plot" in report.to_html()
    assert "memory_mb" in fits._repr_html_()


def test_the_plot_has_each_workload_and_names_the_better_corner(fits):
    axes = Figure().subplots()
    assert fits.plot(ax=axes) is axes.figure
    assert np.exp(axes.lines[0].get_xydata()) == pytest.approx(np.tile([0.5, 1.5], (6, 1)), rel=0.1)
    corners = {text.get_text(): text.get_position() for text in axes.texts}
    assert max(corners["better on both"]) < 0.5 < min(corners["worse on both"])


def test_three_metrics_get_a_panel_for_each_pair():
    data = table().assign(accuracy=np.linspace(0.5, 0.9, 12) ** 2)
    fits = compare(data, metric=[*BOTH, "accuracy"])
    assert len(fits.plot().axes) == 3
    with pytest.raises(bp.InputError, match="One Axes holds two"):
        fits.plot(ax=Figure().subplots())
    axes = fits.plot(metric=["time_ms", "accuracy"], ax=Figure().subplots()).axes[0]
    x, y = axes.texts[0].get_position()
    assert x < 0.5 < y
