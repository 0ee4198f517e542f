import datetime

import openpyxl
import pytest

import benchpost as bp

TABLE = [["method", "workload", "score"], ["A", "w1", 1.5], ["B", "w1", 2]]


@pytest.fixture
def workbook(tmp_path):
    def save(edit=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if edit:
            edit(sheet)
        book.save(tmp_path / "results.xlsx")
        return tmp_path / "results.xlsx"

    return save


def test_merged_labels_are_repeated_and_a_merged_title_is_not_a_header(workbook):
    def merge(sheet):
        sheet.merge_cells("B2:D2")
        sheet.merge_cells("B4:B5")

    rows = [["Results"], TABLE[0], ["A", "w1", 1], [None, "w2", 2], ["B", "w1", 3]]
    path = workbook(merge, data=[[], *([None, *row] for row in rows)])
    assert bp.read(path).frame.to_dict("list") == {
        "method": ["A", "A", "B"],
        "workload": ["w1", "w2", "w1"],
        "score": [1, 2, 3],
    }


def test_cells_are_read_as_they_are_shown(workbook):
    def show(sheet):
        sheet["A2"].number_format = "0.00"
        sheet["B2"].number_format = sheet["B3"].number_format = "0.0%"

    scores = bp.read(workbook(show, data=[["method", "accuracy"], [3.1, 0.713], [3.1, 0.01234]]))
    assert scores.frame.to_dict("list") == {"method": ["3.10", "3.1"], "score": [71.3, 1.234]}


def test_a_real_number_is_not_reread_with_the_decimal_mark_of_typed_ones(workbook):
    path = workbook(data=[["method", "score"], ["A", 1.125], ["B", "1.234,5"]])
    assert list(bp.read(path).frame["score"]) == [1.125, 1234.5]


def test_durations_are_seconds_and_dates_are_refused(workbook):
    rows = [["method", "score"], ["A", datetime.time(0, 1, 30)], ["B", datetime.timedelta(days=2)]]
    assert list(bp.read(workbook(data=rows)).frame["score"]) == [90, 172800]
    with pytest.raises(bp.InputError, match='row 4: score "2024-05-01'):
        bp.read(workbook(data=[*TABLE, ["A", "w2", datetime.date(2024, 5, 1)]]))


def test_a_sheet_of_notes_is_passed_over_and_two_of_results_are_chosen_from(workbook):
    assert len(bp.read(workbook(notes=[["Read me"]], data=TABLE))) == 2
    path = workbook(march=TABLE, april=[*TABLE, ["A", "w2", 3]])
    with pytest.raises(bp.InputError, match='"march" and "april"'):
        bp.read(path)
    assert len(bp.read(path, sheet="april")) == 3
    with pytest.raises(bp.InputError, match='Did you mean "april"'):
        bp.read(path, sheet="apirl")


def test_a_stray_cell_far_away_is_refused_before_the_sheet_is_loaded(workbook):
    with pytest.raises(bp.InputError, match="stray cells"):
        bp.read(workbook(lambda sheet: sheet.cell(1_000_000, 16_000, 1), data=TABLE))
