"""Constructed tables, in the forms that papers and evaluation scripts give them."""

import pytest

import benchpost as bp
from tests.support import analytic, caveat, codes, two

TASKS = "| Dataset | # Test | base | ours | Δ |\n|-|-|-|-|-|\n"
TASKS += "| a | 9,815 | 84.6 | 86.1 (+1.5) | +1.5 |\n| b | 277 | 66.4 | **71.1** (+4.7) | +4.7 |\n"


def test_a_column_of_test_set_sizes_is_not_a_method(write):
    path = write(TASKS, "table.md")
    assert bp.read(path).methods == ("base", "ours")
    assert "--total" in caveat(analytic(path), "columns-left-out")
    frame = bp.read(path, total="# Test").frame
    assert list(frame["total"]) == [9815, 9815, 277, 277]
    assert list(frame["score"]) == pytest.approx([84.6, 86.1, 66.4, 71.1])
    assert "Δ" not in analytic(path).to_latex()


def test_a_row_of_test_set_sizes_is_not_a_method(write):
    scores = bp.read(write("Method,a,b\nTest size,9815,277\nbase,84.6,66.4\nours,86.1,71.1\n"))
    assert scores.methods == ("base", "ours")
    assert "notes-left-out" in codes(scores.report())


def test_two_sizes_of_one_model_are_two_training_runs(write):
    path = write("Model,#Params,a,b\nbig,7B,1,2\nbig,65B,3,4\nours,7B,2,3\n")
    report = bp.compare(path, wide="workloads", better="higher", engine="analytic").report()
    assert report["training"]["budgets"][0]["baseline"] == [7e9, 65e9]
    with pytest.raises(bp.InputError, match='several rows are "big"'):
        bp.read(
            write("Model,Year,a,b\nbig,2020,1,2\nbig,2021,3,4\nours,2021,2,3\n"), wide="workloads"
        )


def test_an_id_pairs_items_only_if_the_methods_share_it():
    table = two([1, 0, 1, 1], [1, 1, 1, 0], score="correct")
    assert bp.read(table.assign(id=[0, 1, 2, 3] * 2)).columns["item"] == ("id",)
    assert "item" not in bp.read(table.assign(id=range(8))).columns
