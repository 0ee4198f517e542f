import pandas as pd
import pytest

import benchpost as bp

CLEAN = "method,workload,score\nA,w1,1.5\nB,w1,2\nA,w2,3\nB,w2,4\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("A,w2", "\n,,\nA,w2") + "\n\n",
        CLEAN.replace(",", ", "),
        CLEAN.replace("method,workload,score", "Method,WORKLOAD, Score "),
        CLEAN.replace("A", '"A"'),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(write, content):
    frame = bp.read(write(content)).frame
    assert frame.to_dict("list") == {
        "method": ["A", "B", "A", "B"],
        "workload": ["w1", "w1", "w2", "w2"],
        "score": [1.5, 2, 3, 4],
    }


def test_labels_stay_text(write):
    scores = bp.read(write("method,score\n3.10,1\n3.1,2\nNA,3\n007,4\n"))
    assert scores.methods == ("3.10", "3.1", "NA", "007")


def test_text_far_down_a_long_column_is_found_by_line(write):
    lines = [f"A,{n + 0.5}" for n in range(5000)]
    lines[4000] = "A,unknown"
    with pytest.raises(bp.InputError, match='line 4002: score "unknown"'):
        bp.read(write("\n".join(["method,score", *lines])))


def test_a_row_with_too_many_fields_is_refused_by_line(write):
    with pytest.raises(bp.InputError, match="line 3: 4 fields, but the header has 3"):
        bp.read(write("method,workload,score\nA,w1,1\nB,w,1,2\nA,w2,3\n"))


def test_a_repeated_column_is_refused(write):
    with pytest.raises(bp.InputError, match='"score" appears twice'):
        bp.read(write("method,score,score\nA,1,2\n"))


def test_a_data_frame_is_read_with_its_named_index_and_left_unchanged():
    frame = pd.DataFrame({"method": ["A", "B"], "workload": [1, 1], "score": [1, 2]})
    indexed = frame.set_index(["method", "workload"])
    before = indexed.copy()
    assert list(bp.read(indexed).frame["workload"]) == ["1", "1"]
    pd.testing.assert_frame_equal(indexed, before)
