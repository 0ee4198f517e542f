"""Text reads the same in every encoding that people save it in."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import benchpost as bp
from benchpost.files import toml
from benchpost.files.decoding import decode
from benchpost.reading.formats import files

ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-be cp1252".split()
LABELS = ["café", "µs", "±", "Intel® Core™", "€", "ÉÈ", "São Paulo"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("label", LABELS)
def test_a_short_table_keeps_its_labels(write, label, encoding):
    text = f"method;score\r\n{label};1,5\r\n"
    assert bp.read(write(text.encode(encoding))).methods == (label,)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_table_may_start_like_a_bitmap(write, encoding):
    path = write("BM25,Réordonné\n0.5,0.6\n0.4,0.7\n".encode(encoding))
    assert bp.read(path, wide="methods").methods == ("BM25", "Réordonné")


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("text", ['name = "Größe in µs"\n', ""])
def test_settings_read_the_same(write, text, encoding):
    assert toml.read_text(write(text.encode(encoding))) == text


@pytest.mark.parametrize("encoding", ENCODINGS[:-2])
@pytest.mark.parametrize("padding", range(4))
def test_a_large_table_may_have_a_character_across_the_end_of_its_head(write, padding, encoding):
    label = "🙂" * 50
    text = f"method,durée{'s' * padding}\n" + f"{label},1.5\n" * 3000
    scores = bp.read(write(text.encode(encoding)))
    assert scores.methods == (label,)
    assert scores.columns["score"] == (f"durée{'s' * padding}",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_large_table_in_utf8_is_never_loaded_whole(write, monkeypatch, encoding):
    monkeypatch.setattr(files, "MAX_LOADED_BYTES", 1000)
    text = "method,score\n" + "".join(f"café,{at}.5\n" for at in range(40_000))
    assert len(bp.read(write(text.encode(encoding)))) == 40_000


def test_one_accent_at_the_end_of_a_large_table_is_read(write):
    text = "method,score\n" + "A,1.5\n" * 60_000 + "café,2\n"
    assert bp.read(write(text.encode("cp1252"))).methods == ("A", "café")


@pytest.mark.parametrize(
    "content",
    [
        "method,score\n方法、一,1\n".encode("shift-jis"),
        ("method,score\n" + "A,1.5\n" * 3).encode("utf-16")[:-1],
        ("method,score\n" + "A,1.5\n" * 60_000).encode("utf-16")[:-1],
    ],
    ids=["Shift JIS", "cut UTF-16", "large cut UTF-16"],
)
def test_bytes_that_fit_no_encoding_are_refused(write, content):
    with pytest.raises(bp.InputError, match=r"(?s)common encoding.*UTF-8"):
        bp.read(write(content))


def test_a_zero_in_a_note_does_not_make_utf16_binary(write):
    text = "method,score,note\nB,2,a\0b\n" + "A,1.5,fine\n" * 20
    assert bp.read(write(text.encode("utf-16"))).methods == ("B", "A")


# What a detector might take for a sign of another encoding, or of a binary file.
LURES = ["", "GIF89a,", "+AGE-", "\x1b[32m", "\x1b$B", "# coding: cp1252\n", "# coding: utf-16\n"]
LURES += ['<meta charset="windows-1252">', '<meta charset="utf-16">']


@pytest.mark.parametrize("lure", LURES)
@settings(max_examples=100)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_valid_utf8_is_never_garbled(lure, text):
    assert decode(f"{lure}{text}".encode(), "a file") == f"{lure}{text}"


@pytest.mark.parametrize("inside", [1, 2, 3])
def test_the_first_accent_may_be_cut_by_the_end_of_the_head(write, monkeypatch, inside):
    monkeypatch.setattr(files, "MAX_LOADED_BYTES", 1000)
    rows = "method,score\n" + "A,1.5\n" * 43_680
    label = "x" * (files._HEAD_BYTES - len(rows) - inside) + "™"
    assert bp.read(write(f"{rows}{label},2\n")).methods == ("A", label)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_table_may_have_a_terminals_colours(write, encoding):
    text = "method,score\ncafé,\x1b[32m1.5\x1b[0m\n"
    assert bp.read(write(text.encode(encoding))).methods == ("café",)
