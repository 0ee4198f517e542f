import json
import math
import statistics

import pytest

import benchpost as bp
from tests.reading.formats.timing.support import FILES, caveats, levels, load, values
from tests.support import analytic, codes, run

FORKS, MODES = FILES / "jmh_forks.json", FILES / "jmh_modes.json"
SMALL, LARGE = (f"demo.Sums.fill/kind=long/size={size}" for size in (100, 1000))


def without_raw_data(entries):
    for entry in entries:
        for result in (entry["primaryMetric"], *entry["secondaryMetrics"].values()):
            result["rawData"] = []
    return entries


def test_forks_are_processes_and_parameters_are_part_of_the_workload():
    scores = bp.read(FORKS, unit="us/op")
    assert values(scores, SMALL) == pytest.approx([1, 2, 3, 4, 5, 6])
    assert values(scores, LARGE) == pytest.approx([10, 20, 30, 40, 50, 60])
    assert values(scores, LARGE, "process") == list("111222")
    assert scores.better == "lower"


def test_modes_are_separate_metrics():
    with pytest.raises(bp.InputError, match='"sample_time", "single_shot_time" and "throughput"'):
        bp.read(MODES)
    scores = bp.read(MODES, metric="throughput")
    assert (values(scores), scores.better) == ([0.5, 0.4, 0.25, 0.2], "higher")
    assert LARGE in caveats(scores)["metric-absent"]
    with pytest.raises(bp.InputError, match="throughput"):
        bp.read([FORKS, MODES], metric="time")


def test_each_histogram_gives_the_mean_of_its_iteration():
    assert values(bp.read(MODES, metric="sample_time")) == [2, 2, 3, 4]


def test_secondary_metrics_are_read_and_the_allocation_rate_has_no_direction():
    per_call = bp.read(FORKS, metric="gc.alloc.rate.norm")
    assert (values(per_call), per_call.better) == ([816] * 6, "lower")
    assert bp.read(FORKS, metric="gc.alloc.rate").better is None


def test_numbers_written_as_text_are_failed_iterations(dump):
    entries = load(FORKS.name)
    entries[0]["primaryMetric"]["rawData"][0][:2] = "NaN", "+INF"
    assert list(map(math.isnan, values(bp.read(dump(entries)))[:3])) == [True, True, False]


def test_a_sum_over_iterations_is_not_taken_for_their_mean(dump):
    path = dump(without_raw_data(load(FORKS.name)))
    assert values(bp.read(path, metric="gc.count.overall")) == [6]


def test_merged_files_keep_their_forks_and_thread_counts_apart(dump):
    entry, again = (load(FORKS.name)[0] for _ in range(2))
    again["primaryMetric"]["rawData"] = [[1.5, 2.5, 3.5], [4.5, 5.5, 6.5]]
    assert levels(bp.read(dump([entry, again])), "process") == list("1234")
    scores = bp.read(dump([entry, entry | {"threads": 4}]))
    assert levels(scores, "workload") == [f"{SMALL}/threads=1", f"{SMALL}/threads=4"]


@pytest.mark.parametrize("change", [{"threads": 4}, {"jdkVersion": "21.0.2"}])
def test_a_change_of_threads_or_jdk_gets_a_caveat(dump, change):
    other = dump([entry | change for entry in load(FORKS.name)])
    assert "setting-differs" in codes(analytic([FORKS, other]))


def test_iterations_average_to_the_score_and_the_error_gives_their_spread(shared, dump):
    path = shared("native/jmh/blake3-2022-05-17/jmh-result.m1.json")
    entries = json.loads(path.read_text(encoding="utf-8"))
    raw = bp.read(path)
    iterations = [values(raw, workload) for workload in levels(raw, "workload")]
    means = [entry["primaryMetric"]["score"] for entry in entries]
    assert list(map(statistics.mean, iterations)) == pytest.approx(means)
    errors = [statistics.stdev(one) / len(one) ** 0.5 for one in iterations]
    summary = bp.read(dump(without_raw_data(entries)))
    assert values(summary, column="se") == pytest.approx(errors, rel=1e-4)


def batched(mode, size, unit, scores, **secondary):
    def result(unit, scores):
        fields = {"score": statistics.mean(scores), "scoreError": scores[0] / 10, "scoreUnit": unit}
        return fields | {"rawData": [[score] for score in scores]}

    entry = {"benchmark": "x.B.run", "mode": mode, "threads": 1, "forks": len(scores)}
    entry |= {"measurementIterations": 1, "measurementBatchSize": size}
    entry["primaryMetric"] = result(unit, scores)
    entry["secondaryMetrics"] = {name: result(*one) for name, one in secondary.items()}
    return [entry]


@pytest.mark.parametrize(
    ("mode", "unit", "old", "new"),
    [
        ("ss", "ms/op", 100, 20),
        ("avgt", "ms/op", 100, 20),
        ("sample", "ms/op", 100, 20),
        ("thrpt", "ops/s", 10, 50),
    ],
)
def test_a_smaller_batch_does_not_hide_calls_that_take_twice_as_long(dump, mode, unit, old, new):
    files = [
        dump(batched(mode, size, unit, [0.99 * score, score, 1.01 * score]), f"{name}.json")
        for name, size, score in (("old", 1000, old), ("new", 100, new))
    ]
    report = run("gate", *files, "--margin", "5%", "--json").json
    assert report["verdict"] == "regression"
    assert math.exp(abs(report["gap"]["mean"])) == pytest.approx(2)
    assert "setting-differs" in codes(report)


@pytest.mark.parametrize(
    ("mode", "unit", "expected"),
    [
        ("avgt", "B/op", 8),
        ("avgt", "#/op", 8),
        ("avgt", "MB/sec", 800),
        ("ss", "counts", 800),
        # A percentile or a group's method, and then one of the @AuxCounters.
        ("sample", "ms/op", 8),
        ("avgt", "ms/op", 800),
    ],
)
def test_secondary_results_that_are_per_batch_become_per_call(dump, mode, unit, expected):
    path = dump(batched(mode, 100, "ms/op", [1, 2], other=(unit, [800, 800])))
    assert values(bp.read(path, metric="other")) == pytest.approx([expected] * 2)


@pytest.mark.parametrize(
    ("fork", "kept"),
    [
        ([800], 2),
        ([812], 2),
        ([800, 800, 800, 800, 800], 2),
        ([800.31], 1),
        ([81, 79, 84, 80], 1),
    ],
)
def test_equal_forks_are_copies_only_with_enough_digits_or_values(dump, fork, kept):
    entries = batched("avgt", 1, "ms/op", [1, 2])
    entries[0]["primaryMetric"]["rawData"] = [fork, fork]
    scores = bp.read(dump(entries))
    assert len(levels(scores, "process")) == kept
    assert ("duplicate-rows" in caveats(scores)) == (kept == 1)


def test_the_error_of_a_summary_is_per_call_too(dump):
    single, batch = (
        bp.read(dump(without_raw_data(batched("ss", n, "ms/op", [2 * n, 3 * n])))) for n in (1, 50)
    )
    for column in ("score", "se"):
        assert values(batch, column=column) == pytest.approx(values(single, column=column))
