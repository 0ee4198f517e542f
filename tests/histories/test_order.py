"""The order of a history's builds."""

import pandas as pd
import pytest

import benchpost as bp
from benchpost.api.histories import read_history
from tests.histories.constructed import sha, table


def read(data):
    return read_history(data, {})


def builds(names, **columns):
    return pd.DataFrame({"build": names, "ms": 1.5, **columns})


@pytest.mark.parametrize(
    "names",
    [
        "0 9 10 29",
        "run2 run9 run10",
        "v1.2 v1.2.3 v1.10.0rc1 v1.10.0 2.0",
        "99-1 123-1 123-2 123-10",
        "2023-12-31 2024-01-02 2024-02-01",
        "py3.12-run9 py3.12-run10",
        f"8_{sha(1)[:7]} 9_abc1234 10_{sha(3)}",
    ],
)
def test_numbers_order_builds_however_they_are_listed(write, tmp_path, names):
    names = names.split()
    for listed in (names[::-1], names[1:] + names[:1]):
        history = read(builds(listed))
        assert (history.builds, history.ordered) == (names, True)
    files = [write("ms\n1.5\n", f"h/{name}.csv") for name in names]
    assert read(tmp_path / "h").builds == read(sorted(files)).builds == names


def test_ties_in_dates_go_by_number_or_else_as_the_rows_run():
    dates = ["2024-01-02", "2024-01-02", "2024-01-01", "2024-01-01"]
    assert read(builds([3, 4, 2, 1], date=dates)).builds == [*"1234"]
    assert read(builds([*"wxyz"], date=dates)).builds == [*"zyxw"]
    assert read(builds([*"wxyz"], date=dates[::-1])).builds == [*"wxyz"]


def test_numbers_may_stray_from_the_dates_but_not_run_against_them():
    dates = pd.date_range("2024", periods=5).astype(str)
    assert read(builds([7, 8, 9, 1, 2], date=dates)).builds == [*"78912"]
    with pytest.raises(bp.InputError, match="run against their dates"):
        read(builds([5, 4, 3, 2, 1], date=dates))


def test_files_named_by_hash_have_no_order(write, tmp_path):
    files = [write("ms\n1.5\n", f"h/{sha(n)[:7]}.csv") for n in range(12)]
    for source in (tmp_path / "h", sorted(files), files, str(tmp_path / "h" / "*.csv")):
        with pytest.raises(bp.InputError, match="order of the builds is unknown"):
            read(source)
    for n, file in enumerate(files):
        file.write_text(f"date,ms\n2024-01-{n + 1:02},1.5\n")
    assert read(tmp_path / "h").builds == [file.stem for file in files]


@pytest.mark.parametrize("names", [[sha(n)[:7] for n in range(5)], ["02-01-2024", "01-02-2024"]])
def test_a_table_without_dates_or_numbers_keeps_its_rows_in_doubt(names):
    history = read(builds(names))
    assert (history.builds, history.ordered) == (names, False)
    assert [(one.code, one.severity) for one in history.caveats] == [("order-assumed", "blocks")]


def test_a_recorded_history_keeps_its_rows_whatever_their_names():
    rows = builds(["9", "x", "1"], format="benchpost-1", method="candidate", metric="ms")
    history = read(rows.rename(columns={"ms": "score"}).assign(date="2024-01-01"))
    assert (history.builds, history.ordered) == (["9", "x", "1"], True)


def test_a_commit_measured_again_goes_back():
    rows = [(n, commit, 1.5) for n, commit in enumerate(["p", "q", "q", None, "r", "p", None, "q"])]
    history = read(table("build commit ms", *rows))
    assert history.builds == [*"05127346"]
    assert history.commits == ["p", "p", "q", "q", "q", None, "r", None]
    assert "2 builds (5 and 7)" in history.caveats[0].message
    assert not read(table("build commit ms", *rows[:5])).caveats
