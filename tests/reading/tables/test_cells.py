"""What people write in a cell of scores."""

import numpy as np
import pandas as pd
import pytest

import benchpost as bp
from benchpost.measuring.failures import uneven_failures
from tests.support import analytic, caveat, codes, two


def column(*cells, **options):
    return bp.read(pd.DataFrame({"method": "A", "score": cells}), **options).frame


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["71.3%", "**80 %**"], [71.3, 80]),
        (["**71.3**", r"$\mathbf{2.5}$", "3.5*", "4.25²", "5†"], [71.3, 2.5, 3.5, 4.25, 5]),
        (["12 ms", "2s"], [0.012, 2]),
        (["−1.5", "1e−3"], [-1.5, 0.001]),
        (["1,234.5", "1,234", "1'000", "2\u202f000"], [1234.5, 1234, 1000, 2000]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["1.234,5", "1,234", "1.234"], [1234.5, 1.234, 1234]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["1.234", "987"], [1.234, 987]),
        (["pass", "FAIL", "✓"], [1, 0, 1]),
    ],
)
def test_a_number_is_read_as_it_is_written(cells, values):
    assert list(column(*cells)["score"]) == pytest.approx(values)


@pytest.mark.parametrize("cells", [["1,234", "987"], ["1,5", "2.5", "3.5"]])
def test_an_open_decimal_mark_is_asked_for(cells):
    with pytest.raises(bp.InputError, match=rf'(?s)"{cells[0]}" is ambiguous.*decimal='):
        column(*cells)


def test_the_decimal_mark_settles_it(write):
    assert list(column("1,234", decimal=",")["score"]) == [1.234]
    assert list(column("1,234", decimal=".")["score"]) == [1234]
    path = write("method;score\nA;987\nB;1.234\n")
    with pytest.raises(bp.InputError, match=r'line 3: score "1\.234" is ambiguous'):
        bp.read(path)
    assert list(bp.read(path, decimal=",").frame["score"]) == [987, 1234]


def test_thousands_that_only_other_cells_suggest_are_reported():
    assert "1,125" in caveat(bp.read(two(["1.25"], ["1,125"])).report(), "thousands-assumed")


def test_each_file_has_its_own_decimal_mark(write):
    files = [
        write("score\n1.125\n2.5\n", "old.csv"),
        write("task;score\nx;1,125\nx;2,5", "new.csv"),
    ]
    assert list(bp.read(files, workload=[]).frame["score"]) == [1.125, 2.5] * 2


@pytest.mark.parametrize("text", ["soon", "inf", ">3600", "1.2.3", "10²", "1-2", "12 34", "fail"])
def test_other_text_is_refused_until_it_is_declared_a_failure(text):
    with pytest.raises(bp.InputError, match=r"(?s)row 2.*missing="):
        column("1", "0", text)
    assert column("1", "0", text, missing=text)["score"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("cell", "score", "se"),
    [
        ("71.3 ± 0.4", 71.3, 0.4),
        ("**71.3**+/-0.4", 71.3, 0.4),
        (r"$71.3 \pm 0.4$", 71.3, 0.4),
        ("71,3 (± 0,4)", 71.3, 0.4),
        ("71.3% ± 0.4%", 71.3, 0.4),
        ("1.2 s ± 30 ms", 1.2, 0.03),
        ("200 ms ± 3%", 200, 6),
    ],
)
def test_a_standard_error_follows_the_plus_minus(cell, score, se):
    assert list(column(cell, plus_minus="se")[["score", "se"]].iloc[0]) == pytest.approx(
        [score, se]
    )


def test_the_meaning_of_a_plus_minus_is_never_guessed():
    with pytest.raises(bp.InputError, match='plus_minus="sd" or plus_minus="se"'):
        column("71.3 ± 0.4")
    assert "se" not in column("71.3 ± 0.4", "70", se=[])


def test_an_sd_is_of_one_run_unless_the_runs_are_counted():
    table = two(["70 ± 0.4"], ["71 ± 0.8"], n=100)
    alone, counted = (bp.read(one, plus_minus="sd") for one in (table, table.assign(runs=[4, 16])))
    assert (list(alone.frame["se"]), codes(alone.report())) == ([0.4, 0.8], ["sd-of-one-run"])
    assert list(counted.frame["se"]) == [0.2, 0.2]


@pytest.mark.parametrize(
    "mark", ["OOM", "Timeout", "timed out", "error: 137", "failed", "DNF", "—", "-", "n/a", ""]
)
def test_a_failed_run_needs_no_flag(mark):
    report = analytic(two([1.5, 2, 3], [2, mark, 5], "workload"))
    assert report["cells"] == 2
    assert "1 of B" in caveat(report, "failed-runs")


def test_a_crash_among_outcomes_is_not_a_wrong_answer():
    assert column("pass", "fail", "timeout")["score"].fillna(-1).tolist() == [1, 0, -1]


def test_the_method_that_fails_more_often_is_named():
    frame = bp.read(two([1, 2], [1, 2, 3, 4])).frame
    assert uneven_failures(frame, np.array([1, 0, 1, 1, 0, 0], bool)) == []
    (found,) = uneven_failures(frame, np.array([0, 0, 1, 1, 0, 0], bool))
    assert "B failed 2 of 4 runs, and A failed 0 of 2" in found.message
    assert "flatters B" in found.message
