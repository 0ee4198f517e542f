import statistics

import pytest

import benchpost as bp
from tests.reading.formats.timing.support import FILES, levels, load, machine, values
from tests.support import analytic, codes, run


def session(factor=1.0):
    report = load("pytest_summary.json")
    for entry in report["benchmarks"]:
        entry["stats"]["mean"] *= factor
        entry["stats"]["stddev"] = entry["stats"]["mean"] / 1000
    return report


@pytest.mark.parametrize("name", ["pytest_raw.json", "pytest_summary.json"])
def test_the_score_is_the_mean_of_the_rounds_with_its_standard_error(name):
    rounds = [entry["stats"]["data"] for entry in load("pytest_raw.json")["benchmarks"]]
    scores = bp.read(FILES / name)
    assert levels(scores, "workload") == [f"test_sum.py::test_sum[{n}]" for n in (100, 1000)]
    assert values(scores) == pytest.approx([statistics.mean(one) for one in rounds], rel=1e-9)
    errors = [statistics.stdev(one) / 6**0.5 for one in rounds]
    assert values(scores, column="se") == pytest.approx(errors, rel=1e-6, abs=0)
    assert values(bp.read(FILES / name, metric="min_time")) == [min(one) for one in rounds]


def test_a_session_does_not_differ_from_its_own_summary():
    report = analytic([FILES / "pytest_summary.json", FILES / "pytest_raw.json"])
    assert report["headline"]["mean"] == pytest.approx(0, abs=1e-9)


def test_one_session_a_side_cannot_pass_a_margin_within_the_noise_of_runs(dump):
    files = dump(session(), "old.json"), dump(session(1.03), "new.json")
    report = run("gate", *files, "--margin", "5%", "--json").json
    assert report["verdict"] == "inconclusive"
    assert "run-noise-assumed" in codes(report)


@pytest.mark.parametrize(("factor", "verdict"), [(1.03, "pass"), (1.2, "regression")])
def test_three_sessions_a_side_measure_that_noise(dump, tmp_path, factor, verdict):
    for side, size in (("old", 1), ("new", factor)):
        for at, luck in enumerate((0.999, 1, 1.001)):
            dump(session(size * luck), f"{side}/run{at}.json")
    report = run("gate", tmp_path / "old", tmp_path / "new", "--margin", "5%", "--json").json
    assert report["verdict"] == verdict
    assert "run-noise-assumed" not in codes(report)


def test_a_single_round_has_no_standard_error(dump):
    report = session()
    for entry in report["benchmarks"]:
        entry["stats"] |= {"rounds": 1, "stddev": 0}
    assert "se" not in bp.read(dump(report)).frame


def test_like_runners_are_one_machine_and_other_generations_are_not(dump):
    report = session()
    info = report["machine_info"]
    info |= {"node": "runner-9", "release": "6.5.0"}
    info["cpu"] |= {"hz_actual": [3100000000, 0], "hz_actual_friendly": "3.1 GHz"}
    assert machine(dump(report)) == machine(FILES / "pytest_summary.json")
    info["cpu"]["model"] = 1
    assert machine(dump(report)) != machine(FILES / "pytest_summary.json")


def test_another_python_gets_a_caveat(dump):
    report = session()
    report["machine_info"]["python_version"] = "3.13.1"
    assert "setting-differs" in codes(analytic([FILES / "pytest_summary.json", dump(report)]))


def test_a_session_without_benchmarks_is_refused_even_beside_others(dump):
    empty = dump(session() | {"benchmarks": []})
    with pytest.raises(bp.InputError, match="holds no benchmark"):
        bp.read([FILES / "pytest_raw.json", empty])
