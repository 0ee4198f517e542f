import gzip
import io
import textwrap

import pytest

import benchpost as bp
from tests.reading.formats.evaluation.helpers import FIXTURES, means

CSV = "method,workload,seconds\nold,a,1\nold,b,3\nnew,a,2\nnew,b,6\n"
MARKDOWN = "| benchmark | old | new |\n|---|---|---|\n| a | 1 | 2 |\n| b | 3 | 6 |\n"
JSON = '{\n "old": {"a": 1, "b": 3},\n "new": {"a": 2, "b": 6}\n}'
MEANS = {"old": 2, "new": 4}


class Pipe(io.BytesIO):
    def seekable(self):
        return False


def test_open_files_and_buffers(write):
    packed = gzip.compress(CSV.encode())
    path, zipped = write(CSV, "t.csv"), write(packed, "t.csv.gz")
    with path.open() as text, path.open("rb") as binary, gzip.open(zipped, "rt") as unzipped:
        buffers = [io.StringIO(CSV), io.BytesIO(CSV.encode("utf-16")), io.BytesIO(packed)]
        # A notebook's cell is often run twice.
        for stream in [text, binary, unzipped, *buffers] * 2:
            assert means(bp.read(stream), "method") == MEANS


def test_a_buffer_that_was_just_written():
    buffer = io.StringIO()
    buffer.write(CSV)
    assert means(bp.read(buffer), "method") == MEANS


def test_a_tools_archive_in_a_buffer():
    buffer = io.BytesIO((FIXTURES / "inspect/small.eval").read_bytes())
    assert bp.read(buffer).methods == ("mockllm/small",)


@pytest.mark.parametrize("kind", [str, io.StringIO, lambda text: Pipe(text.encode())])
@pytest.mark.parametrize("labelled", [True, False])
def test_a_gate_reads_several_metrics_from_one_pass(kind, labelled):
    old, new = (
        kind(
            "run,seconds,bytes\n"
            + "".join(f"{at},{t + at / 99},{9 + at / 99}\n" for at in range(5))
        )
        for t in (1, 2)
    )
    data = {"old": old, "new": [new]} if labelled else [old, new]
    report = bp.gate(data, margin="5%", metric=["seconds", "bytes"], better="lower")
    assert report["verdict"] == "regression"


@pytest.mark.parametrize("text", [CSV, CSV.replace(",", "\t"), MARKDOWN, JSON])
@pytest.mark.parametrize("indent", ["", "    ", "\t"])
def test_pasted_text(text, indent):
    indented = textwrap.indent(text, indent)
    for pasted in (indented, f"\n{indented}{indent}", indented.lstrip()):
        assert means(bp.read(pasted), "method") == MEANS


def test_a_pasted_history():
    text = "build,workload,seconds\n" + "".join(f"{at},a,{1 + at % 3 / 99}\n" for at in range(40))
    for data in (text, io.StringIO(text)):
        assert "40 builds" in str(bp.history(data))


def test_faults_name_the_source():
    with pytest.raises(bp.InputError, match="text, line 3"):
        bp.read("\n  method,score\n  a,1\n  b,oops\n")
    with pytest.raises(bp.InputError, match="buffer 2 is given twice"):
        bp.read([io.StringIO(CSV), *[io.StringIO(CSV)] * 2])
    closed = io.StringIO(CSV)
    closed.close()
    with pytest.raises(bp.InputError, match=r"Cannot read buffer: .*closed"):
        bp.read(closed)


@pytest.mark.parametrize("function", [bp.read, bp.history, bp.plan])
@pytest.mark.parametrize(
    "path",
    ["x" * 5000, "x" * 300 + ".json", "a/" * 3000 + "*", "a=" + "x" * 300, "\ud800", "t.csv\n"],
    ids=lambda path: ascii(path[-9:]),
)
def test_an_odd_path_is_a_short_error(function, path):
    with pytest.raises(bp.InputError) as error:
        function(path)
    assert len(str(error.value)) < 500
