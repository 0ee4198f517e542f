"""Statistics of constructed requests, and the share that failed."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import benchpost as bp
from tests.support import analytic, codes, run

MEAN = {"statistic": "mean", "score": "latency_ms"}


def requests(runs=4, count=400, seed=0):
    side, number, request = np.indices((2, runs, count)).reshape(3, -1)
    times = np.random.default_rng(seed).gamma(25, 4, len(side)).round()
    labels = {"method": np.array(["old", "new"])[side], "run": number, "request_id": request}
    return pd.DataFrame(labels).assign(latency_ms=times)


@pytest.mark.parametrize(("name", "level"), [("median", 0.5), ("p95", 0.95), ("mean", None)])
def test_the_runs_are_the_sample_and_the_statistic_is_their_score(name, level):
    table = requests()
    runs = table.groupby(["method", "run"])["latency_ms"]
    logs = np.log(runs.quantile(level) if level else runs.mean())
    test = stats.ttest_ind(logs["new"], logs["old"], equal_var=False)
    report = bp.gate(table, margin="5%", statistic=name)
    assert (report["metric"]["name"], report["n"]) == (f"{name} latency_ms", 4)
    assert [report["gap"][end] for end in ("lower", "upper")] == pytest.approx(
        test.confidence_interval()
    )


def test_a_slow_tail_fails_the_p99_and_not_the_median():
    table = requests()
    table.loc[(table["method"] == "new") & (table["request_id"] % 40 == 0), "latency_ms"] *= 3
    verdicts = [bp.gate(table, margin="5%", statistic=one)["verdict"] for one in ("median", "p99")]
    assert verdicts == ["pass", "regression"]


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("status", 200, 503),
        ("status", 200, 0),
        ("error", "", "timeout"),
        ("success", True, False),
        ("latency_ms", None, np.nan),
    ],
)
def test_requests_that_fail_quickly_are_a_regression(column, good, bad):
    table = requests()
    failed = (table["method"] == "new") & (table["request_id"] % 10 == 0)
    table["latency_ms"] = table["latency_ms"].mask(failed, 1)
    table[column] = np.where(failed, bad, table[column] if good is None else good)
    latency, share = (report := bp.gate(table, margin="5%", **MEAN))["metrics"]
    assert (report["verdict"], latency["verdict"]) == ("regression", "pass")
    assert abs(latency["gap"]["mean"]) < 0.02
    assert share["gap"]["mean"] == pytest.approx(0.1)
    allowed = {"failure_share": {"margin": 0.2}}
    assert bp.gate(table, margin="5%", **MEAN, metrics=allowed)["verdict"] == "pass"
    assert bp.gate(table, margin="5%", **MEAN, baseline="new")["verdict"] == "pass"
    assert "more-failures" in codes(analytic(table, **MEAN))


def test_one_jam_in_a_lone_run_is_no_evidence():
    table = requests(1, 2000)
    table.loc[(table["method"] == "new") & table["request_id"].between(500, 540), "latency_ms"] *= 3
    assert bp.gate(table, margin="5%", statistic="p99")["verdict"] == "inconclusive"


@pytest.mark.parametrize("name", ["p99_ms", "P99 latency (ms)", "latency_p999_us", "tail_latency"])
@pytest.mark.parametrize("new", [100.5, 130])
def test_a_lone_tail_has_unknown_noise(name, new):
    table = pd.DataFrame({"method": ["old", "new"], name: [100, new]})
    report = bp.gate(table, margin="10%")
    assert (report["verdict"], report["gap"]["upper"]) == ("inconclusive", None)
    assert "tail-noise-unknown" in codes(report)
    assert bp.gate(table, margin="10%", run_noise="2%")["verdict"] != "inconclusive"


@pytest.mark.parametrize("count", [1, 8])
def test_runs_that_are_too_short_have_no_statistic(count):
    with pytest.raises(bp.InputError, match="too few requests"):
        bp.gate(requests(5, count), margin="5%", statistic="p99")


def test_the_top_of_a_rate_is_not_its_slow_tail():
    table = requests().rename(columns={"latency_ms": "throughput"})
    assert "fast-tail" in codes(analytic(table, statistic="p95"))
    assert "fast-tail" not in codes(analytic(table, statistic="p5"))


def test_failures_count_whichever_metric_shows_them():
    table = requests().assign(ttft_ms=lambda t: t["latency_ms"] / 2)
    table.loc[(table["method"] == "new") & (table["request_id"] % 5 == 0), "ttft_ms"] = np.nan
    for names in (["latency_ms", "ttft_ms"], ["ttft_ms", "latency_ms"]):
        report = bp.gate(table, margin="5%", statistic="median", metric=names)
        assert report["verdict"] == "regression"


def test_a_workload_that_is_a_lone_tail_is_alone_unknown():
    table = pd.DataFrame({"workload": ["p50", "p99"], "old": [10.1, 50.3], "new": [10.2, 62.4]})
    report = bp.gate(table, margin="10%", unit="ms")
    verdicts = {one["name"]: one["verdict"] for one in report["workloads"]}
    assert verdicts == {"p50": "pass", "p99": "inconclusive"}


def served(seed, failed=0, detailed=True):
    """Return a report as vllm writes it, of 50 requests with three tokens each."""
    first = np.random.default_rng(seed).normal(0.1, 0.001, 50)
    good = np.arange(50) % 5 >= failed / 10
    report = {"model_id": "m", "num_prompts": 50, "request_rate": 2.0, "max_concurrency": 8}
    report |= {"completed": 50 - failed, "request_throughput": 2 + first[0]}
    report |= {"mean_ttft_ms": 1000 * first[good].mean(), "p99_ttft_ms": 1000 * first.max()}
    details = {
        "ttfts": list(first * good),
        "itls": [[0.02, 0.04] * int(one) for one in good],
        "output_lens": [3 * int(one) for one in good],
        "errors": [""] * 50,
    }
    return json.dumps(report | (details if detailed else {}))


@pytest.mark.parametrize(("metric", "ms"), [(None, 160), ("ttft", 100), ("tpot", 30)])
def test_vllm_gives_each_latency_of_the_requests_that_finished(write, metric, ms):
    frame = bp.read(write(served(0, 10), "a.json"), metric=metric).frame
    assert [*frame["workload"]] == ["m, 2 rps, 8 at once"]
    assert [*frame["score"]] == pytest.approx([ms], abs=0.5)


@pytest.mark.parametrize("detailed", [True, False])
@pytest.mark.parametrize(("failed", "code"), [(0, 0), (20, 1)])
def test_vllms_failed_requests_are_gated(write, detailed, failed, code):
    old, new = (
        write("\n".join(served(at + n, lost, detailed) for n in range(3)), name)
        for at, lost, name in ((0, 0, "old.json"), (3, failed, "new.json"))
    )
    assert run("gate", old, new, "--metric", "ttft", "--margin", "5%").code == code


def test_a_summary_that_vllm_did_not_save_is_refused(write):
    with pytest.raises(bp.InputError, match="--save-detailed"):
        bp.read(write(served(0, detailed=False), "a.json"), metric="ttft", statistic="p95")


@pytest.mark.parametrize(("failed", "verdict"), [(0, "pass"), (20, "regression")])
def test_measure_gates_the_failures_too(tmp_path, monkeypatch, failed, verdict):
    monkeypatch.chdir(tmp_path)
    for turn in range(1, 40):
        (tmp_path / f"old{turn}").write_text(served(turn))
        (tmp_path / f"new{turn}").write_text(served(turn, failed))
    line = "echo >> {0}.log; cat {0}$(($(wc -l < {0}.log) + {1}))"
    commands = {"old": line.format("old", 0), "new": line.format("new", 1)}
    assert bp.measure(commands, margin="5%", statistic="median")["verdict"] == verdict
