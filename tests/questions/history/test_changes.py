"""Steps, drift and noise. All histories are constructed unless they are read."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import benchpost as bp
from tests.questions.history.builds import logs, table
from tests.support import AWKWARD, codes, command, prose


def steps(values, **options):
    return [
        (one["workload"], one["build"]) for one in bp.history(table(values), **options)["changes"]
    ]


@settings(max_examples=20)
@given(st.integers(1, 8), st.integers(15, 45), st.sampled_from([-0.3, 0.15]), st.integers(0, 99))
def test_a_step_is_found_at_its_build_with_its_size(workloads, build, size, seed):
    values = logs(60, workloads, runner=0.02 * (workloads > 1), seed=seed)
    values[build:, 0] += size
    (found,) = bp.history(table(values))["changes"]
    assert (found["workload"], found["build"]) == ("w0", str(build))
    assert abs(found["gap"]["mean"] - size) < 5 * found["gap"]["sd"] < 0.05


def test_noise_and_spikes_are_no_change():
    for seed in range(5):
        values = logs(150, 20, noise=0.03, runner=0.1, seed=seed)
        values[[20, 90, 149], [1, 1, 5]] += 1
        report = bp.history(table(values))
        assert (report["changes"], report["drift"]) == ([], [])
    assert "Steady." in prose(report)


def test_a_new_runner_is_one_finding():
    values = logs(80, 50, runner=0.02)
    values[30:] += np.random.default_rng(0).normal(0.3, 0.06, 50)
    values[60:, 7] += 0.1
    assert steps(values) == [("w7", "60"), (None, "30")]
    assert bp.history(table(values))["changes"][1]["gap"]["mean"] == pytest.approx(0.3, abs=0.04)


def test_a_slow_drift_is_one_finding_and_no_step():
    values = logs(130, 10, noise=0.015, runner=0.05)
    values[100:, 2] += 0.01 * np.arange(1, 31)
    report = bp.history(table(values))
    (drift,) = report["drift"]
    assert (drift["workload"], drift["last"], report["changes"]) == ("w2", "129", [])
    assert drift["per_build"] == pytest.approx(0.01, rel=0.15)


def test_the_margin_is_the_least_step_reported():
    values = logs(60, 5, noise=0.002)
    values[30:, 0] += 0.02
    assert (steps(values), steps(values, margin="1%")) == ([], [("w0", "30")])


def test_a_step_across_missing_builds_belongs_to_the_first_that_shows_it():
    values = logs(60, 5)
    values[25:, 0] += 0.2
    values[20:30, 0], values[:40, 1], values[10:, 2], values[1:, 3] = np.nan, np.nan, np.nan, np.nan
    assert steps(values) == [("w0", "30")]


def test_the_noisiest_workloads_come_first():
    report = bp.history(table(logs(200, 6, noise=np.array([1, 1, 8, 1, 3, 1]) / 100, runner=0.1)))
    assert [one["workload"] for one in report["noise"][:2]] == ["w2", "w4"]
    assert [one["sd"] for one in report["noise"][:2]] == pytest.approx([0.08, 0.03], rel=0.3)
    assert report["runner"]["sd"] == pytest.approx(0.1, rel=0.3)


def test_short_histories():
    with pytest.raises(bp.InputError, match="3 builds"):
        bp.history(table(logs(3, 4)))
    assert "history-too-short" in codes(bp.history(table(logs(6, 4))))


def test_the_command_writes_a_page_with_its_plot_and_keeps_names_as_text(tmp_path):
    values = logs(40, len(AWKWARD))
    values[20:, :3] += [0.2, -0.2, 0.4]
    frame = table(values).replace({f"w{n}": name for n, name in enumerate(AWKWARD)})
    frame.to_csv(path := tmp_path / "past.csv", index=False)
    result = command(f"history {path} --output {tmp_path / 'past.html'}")
    assert result.code == 0
    assert "where $x$ became 49% slower" in prose(result.out)
    page = (tmp_path / "past.html").read_text()
    assert "<img" in page
    assert "&lt;b&gt;" in page
    heights = [line.get_ydata()[0] for line in bp.history(frame).plot().axes[1].lines[1:3]]
    assert heights == pytest.approx([0, 0.4], abs=0.01)


def test_djangos_known_speed_up_is_found(shared):
    # The table's own times of this workload fall 17-fold from build 166 to 167.
    changes = bp.history(shared("data/histories/django_same_job.csv"))["changes"]
    largest = min(changes, key=lambda one: one["gap"]["mean"])
    assert (largest["workload"], largest["build"]) == ("Urlize.time_urlize", "167")
    assert np.exp(-largest["gap"]["mean"]) == pytest.approx(17, rel=0.05)
