"""Damaged, hostile and over-size tables are refused with our own error."""

import gzip
import io
import json
import random
import zipfile

import pandas as pd
import pytest

import benchpost as bp
from benchpost.reading.formats import files
from benchpost.reading.formats.tables import excel, grid

FRAME = pd.DataFrame({"method": list("ABAB"), "workload": list("xxyy"), "ms": [1.5, 2, 3, 4]})
CSV = FRAME.to_csv(index=False).encode()


def saved(method, **options):
    stream = io.BytesIO()
    getattr(FRAME, method)(stream, **options)
    return stream.getvalue()


def zipped(parts):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return stream.getvalue()


XLSX, PARQUET = saved("to_excel", index=False), saved("to_parquet")
with zipfile.ZipFile(io.BytesIO(XLSX)) as _archive:
    PARTS = {name: _archive.read(name) for name in _archive.namelist()}
REFUSED = {
    "empty": (b"", "is empty"),
    "only a mark": (b"\xef\xbb\xbf\r\n", "is empty"),
    "binary": (bytes(range(256)) * 20, "binary file"),
    "cut gzip": (gzip.compress(CSV)[:-9], "cut-off gzip"),
    "cut workbook": (XLSX[:-200], "cut-off workbook"),
    "cut Parquet": (PARQUET[:-50], "cut-off Parquet"),
    "cut JSON": (FRAME.to_json().encode()[:-9], "not valid JSON"),
    "ragged JSON": (b'{"columns": ["method", "score"], "data": [["A", 1], [2]]}', "in size"),
    "old workbook": (b"\xd0\xcf\x11\xe0" + bytes(600), r"\.xlsx"),
    "deep lists": (b"[" * 200_000, "nested too deeply"),
    "deep records": (b'{"a":1,"b":' * 50 + b"1" + b"}" * 50, "nested too deeply"),
    "long heading": (b"a" * 100_000 + b",b\n1,2\n3,4\n", "several columns"),
    "many columns": (b"a," * 100_000 + b"\n1,2\n", "20,000 columns"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_what_is_not_a_table_is_refused(write, content, message):
    with pytest.raises(bp.InputError, match=message):
        bp.read(write(content))


@pytest.mark.parametrize(
    "content",
    [gzip.compress(CSV * 50_000), zipped(PARTS | {"xl/big.xml": bytes(2 << 20)})],
    ids=["gzip", "workbook"],
)
def test_the_size_limit_applies_once_decompressed(write, monkeypatch, content):
    for module in (files, excel):
        monkeypatch.setattr(module, "MAX_LOADED_BYTES", 1 << 20)
    with pytest.raises(bp.InputError, match="over 1 MB"):
        bp.read(write(content))


@pytest.mark.parametrize(
    "content", [CSV, CSV + b"A,x,1\n" * 9000, PARQUET], ids=["small", "large", "Parquet"]
)
def test_too_many_rows_are_refused(write, monkeypatch, content):
    monkeypatch.setattr(grid, "MAX_ROWS", 3)
    with pytest.raises(bp.InputError, match="more than 3 rows"):
        bp.read(write(content))


SEEDS = {
    "long": CSV,
    "wide": "Title\nModel;Size;a ↑;b ↑;Mean\nA;7B;1,5%;OOM;2%\nB;8B;1.234,5%;2%;3%\n".encode(),
    "spread": "benchmark,old,new\nw,1 ± 0.1 ms,2 s ± 3 ms\nAverage,1 ± 0 ms,2 ± 1 s\n".encode(),
    "Markdown": b"# T\n\n| task | **A** | [B](b) |\n|---|:-:|---|\n| x | 1 | 2 |\n| y | 3 | 4 |\n",
    "records": FRAME.to_json(orient="records").encode(),
    "split": FRAME.to_json(orient="split").encode(),
    "nested": b'{"A": {"x": [1, 2], "y": 3}, "B": {"x": [4], "y": {"score": 5}}}',
    "Parquet": PARQUET,
    "workbook": XLSX,
    "sheet": PARTS["xl/worksheets/sheet1.xml"],
}
PIECES = [one.encode() for one in [*',;|"\n\r\t#-.0[]{}: %±é\0', "1e999", "mean", "null", "score"]]
OPTIONS = [{}, {"wide": "methods"}, {"wide": "workloads"}, {"decimal": ","}, {"plus_minus": "sd"}]


def mutated(content, rng):
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(content) + 1)
        piece = rng.choice([rng.choice(PIECES), b"", rng.randbytes(1), content[at // 2 : at][:30]])
        content = content[:at] + piece + content[at + rng.choice([0, len(piece), 1, 8]) :]
    return content


def random_value(rng, depth=0):
    names = ["method", "workload", "score", "se", "A", "B", "0", "1", "data", "columns", "mean"]
    kind, size = rng.random() * (depth < 3) + (depth == 0) * 0.4, rng.randint(0, 3)
    if kind < 0.4:
        return rng.choice([1, 2.5, 0, None, True, "A", "OOM", "1,5", "\ud800", 10**400, ""])
    if kind < 0.7:
        return [random_value(rng, depth + 1) for _ in range(size)]
    return {name: random_value(rng, depth + 1) for name in rng.sample(names, size)}


def outcomes(inputs, rng):
    """Any other exception, or a warning from our arithmetic, fails the test."""
    for data in inputs:
        try:
            yield len(bp.read(data, **rng.choice(OPTIONS))) > 0
        except bp.InputError:
            yield False


@pytest.mark.parametrize("name", SEEDS)
def test_a_mutated_file_is_read_or_refused(write, name):
    rng = random.Random(name)
    contents = (mutated(SEEDS[name], rng) for _ in range(60))
    if name == "sheet":
        contents = (zipped(PARTS | {"xl/worksheets/sheet1.xml": one}) for one in contents)
    assert False in list(outcomes(map(write, contents), rng))


def test_json_of_any_shape_is_read_or_refused(write):
    rng = random.Random(0)
    paths = (write(json.dumps(random_value(rng))) for _ in range(300))
    assert set(outcomes(paths, rng)) == {True, False}
