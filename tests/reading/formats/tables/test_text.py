"""CSV files and Markdown tables as people save them."""

import gzip
import io
import sys

import pytest

import benchpost as bp

CLEAN = "method,workload,score\nA,café,1.5\nB,café,2\nA,w2,3.25\nB,w2,4\n"
ROWS = {
    "method": ["A", "B", "A", "B"],
    "workload": ["café", "café", "w2", "w2"],
    "score": [1.5, 2, 3.25, 4],
}
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "declared separator": "sep=:\n" + CLEAN.replace(",", ":"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows": EUROPEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Results,,\n,,\n" + CLEAN,
    "comments": f'# a 5" disk, 2 cores\n{HEADER}\n# first, and last\n{BODY}',
    "commented header": "# " + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "index": "".join(f"{n - 1 if n else ''},{x}\n" for n, x in enumerate(CLEAN.splitlines())),
    "concatenated": CLEAN.replace("A,w2", f"\ufeff{HEADER}\nA,w2"),
    "row of units": f"{HEADER}\n,,-\n{BODY}",
    "separate accent": CLEAN.replace("é", "e\u0301", 1),
    "colours": CLEAN.replace("1.5", "\x1b[32m1.5\x1b[0m"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_saved_file_reads_like_a_clean_one(write, content):
    scores = bp.read(write(content))
    assert scores.frame.to_dict("list") == ROWS
    assert scores.report()["caveats"] == []


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("Machine,m1\nThreads,8\n\n" + CLEAN, "1 and 2"),
        ("Results, March\n" + CLEAN, "1"),
        (CLEAN + "#A,w3,9\n", "6"),
        (CLEAN + "\nMeasured by the night job,,\n", "7"),
    ],
)
def test_a_row_that_could_be_data_is_not_left_out_silently(write, content, line):
    scores = bp.read(write(content))
    (caveat,) = scores.report()["caveats"]
    assert scores.frame.to_dict("list") == ROWS
    assert f"line {line})" in caveat["message"]


def test_standard_input_is_read_once(monkeypatch):
    packed = io.BytesIO(gzip.compress(CLEAN.encode()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(packed))
    assert bp.read("-").frame.to_dict("list") == ROWS


def test_a_column_of_bare_numbers_keeps_its_first(write):
    assert list(bp.read(write("1.5\n2.5\n")).frame["score"]) == [1.5, 2.5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f'Title\n\n{HEADER}\n# note\nA,"w\n1",1\n\nB,w1,soon\n', 'line 8: score "soon"'),
        (CLEAN + "A,w", "line 6: the file ends after 2 of 3 fields"),
        (CLEAN.replace("B,café", 'B,"café'), "line 3: a quote opens here"),
        (CLEAN + "workload,method,score\nw3,A,1\n", "line 6: the header appears again"),
        ("task,3.10,3.11\nu,1,2\n\ntask,3.12,3.13\nu,3,4\n", "line 4: the header appears again"),
        ("A,w1,1.5\nB,w1,2.5\nA,w2,3.5\n", "no header"),
        (CLEAN.replace(".", ","), "line 2: 4 fields"),
    ],
)
def test_a_fault_is_named_with_its_line(write, content, message):
    with pytest.raises(bp.InputError, match=message):
        bp.read(write(content))


LONG = [f"{'AB'[n % 2]},w{n // 2},{n + 0.25}" for n in range(6000)]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: "\ufeffRésultats\r\n\r\n" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("A,w2500,", f"{HEADER}\nA,w2500,"),
        lambda text: text.replace("A,w2500,", "\n# a note\nA,w2500,"),
        lambda text: text.replace("A,w2500,", "\n\nA,w2500,"),
        lambda text: text.replace("A,w2500,", 'A, "w2500",'),
    ],
)
def test_a_large_file_reads_like_a_small_one(write, change):
    frame = bp.read(write(change("\n".join([HEADER, *LONG])))).frame
    assert list(frame["score"]) == [n + 0.25 for n in range(6000)]
    assert list(frame["workload"]) == [f"w{n // 2}" for n in range(6000)]


@pytest.mark.parametrize("above", ["\n\nA,w,1", 'A,"w\n\n",1'])
def test_lines_of_a_large_file_are_counted_as_an_editor_counts_them(write, above):
    with pytest.raises(bp.InputError, match='line 6006: score "soon"'):
        bp.read(write("\n".join(["Title", HEADER, *LONG, above, "A,w,soon"])))


def test_many_identifiers_keep_their_rows_and_lose_their_summary(write):
    items = [f"{n * 7919 % 30011:05}" for n in range(30000)]
    lines = ["item,score", *(f"{item},{int(item) % 2}" for item in items), "Average,0.5"]
    frame = bp.read(write("\n".join(lines))).frame
    assert list(frame["item"]) == items
    assert list(frame["item"].cat.categories) == sorted(items)


README = """[![CI](ci.svg)](ci)
# Fast
Pipe it: `a | b`.

## Accuracy
| Model | Params | MMLU ↑ | [ARC](https://example.org) ↑ | Avg. |
|:--|--:|:-:|---|---|
| *Open models* | | | | |
| [Small](s.md)[^1] | 7B | 61.5% | 70.5%<sup>a</sup> | 66.0% |
| **Big\\|2** | 70B | **71.3%** | <u>80.1%</u>† | **75.7%** |

[^1]: Ours.
"""


def test_a_table_is_found_in_a_readme(write):
    scores = bp.read(write(README, "README.md"))
    assert scores.frame.to_dict("list") == {
        "method": ["Small", "Small", "Big|2", "Big|2"],
        "workload": ["MMLU", "ARC"] * 2,
        "score": [61.5, 70.5, 71.3, 80.1],
    }
    assert scores.better == "higher"


def test_one_of_several_tables_is_chosen_by_its_heading(write):
    path = write(README + "\n## Speed\nbenchmark | old | new\n--- | --- | ---\nw | 3 | soon\nv|1|2")
    with pytest.raises(bp.InputError, match=r'"Accuracy" and "Speed"\.\nChoose one with `sheet='):
        bp.read(path)
    with pytest.raises(bp.InputError, match='line 17, column "new": score "soon"'):
        bp.read(path, sheet="speed")


def test_names_that_look_like_markup_are_kept(write):
    names = ["__add__", "vector<int>", "a*b*c", "A*", "snake_case_name"]
    rows = "".join(f"| {name} | 1 |\n" for name in [*names, "10<sup>3</sup>"])
    assert bp.read(write("| method | score |\n|-|-|\n" + rows)).methods == (*names, "10^3")
