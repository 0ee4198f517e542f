"""Decode what is read, and write a file whole or not at all, never over one that was read."""

import json
import logging
import os
import secrets
import shutil
import signal
import stat
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from benchpost.errors import InputError

STDIN, STDOUT = 0, 1

Identity = tuple[int, int, int, int]

# Every file that this process has read as data or settings, with the name that it was read by.
_inputs: dict[Identity, str] = {}
_outputs: ContextVar[Sequence[Path | int]] = ContextVar("outputs", default=())
# It warns of replaced characters in an empty file.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def decode(content: bytes, name: str) -> str:
    """Return the text of a file in UTF-8, UTF-16, UTF-32 or Windows-1252."""
    # This tries encodings in a fixed order. charset-normalizer garbles "Core™" in UTF-8, and
    # chardet takes a table that starts with "BM25" for a bitmap.
    from bs4 import UnicodeDammit

    # `json` knows UTF-16 without a mark. Latin-1 fits any bytes, so the search ends before a guess.
    found = UnicodeDammit(
        content, user_encodings=[json.detect_encoding(content), "cp1252", "latin-1"]
    )
    text, encoding = found.unicode_markup or "", found.original_encoding
    # Damaged UTF-16 passes for Windows-1252, but for its zeros.
    if encoding == "latin-1" or (encoding == "cp1252" and "\0" in text):
        raise InputError(f"{name} is not text in any common encoding. Save it as UTF-8.")
    return text


def _identity(file: Path | int) -> Identity | None:
    """Tell a regular file from all others, under any name, for as long as it is unchanged."""
    try:
        found = os.stat(file)
    except OSError:
        return None
    facts = found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns
    return facts if stat.S_ISREG(found.st_mode) else None


def _name(file: Path | int) -> str:
    return ("standard input", "standard output")[file] if isinstance(file, int) else str(file)


def _overwrites(output: Path | int, source: str) -> InputError:
    return InputError(
        f"Writing {_name(output)} would overwrite the data or settings read from {source}.\n"
        "Choose another name, outside any folder or pattern that is read."
    )


def note_input(source: Path | int, replaceable: bool = False) -> None:
    """Protect a file that is being read. If `replaceable`, only from this command's outputs."""
    if identity := _identity(source):
        for output in _outputs.get():
            if _identity(output) == identity:
                raise _overwrites(output, _name(source))
        if not replaceable:
            _inputs[identity] = _name(source)


def note_kept(path: Path) -> None:
    """Protect a file that will be added to, though it may not exist yet."""
    _check_writable(path)
    note_input(path)
    for output in _outputs.get():
        if isinstance(output, Path) and os.path.realpath(output) == os.path.realpath(path):
            raise InputError(f"{output} and {path} are one file. Give each output its own name.")


@contextmanager
def reserving(paths: Sequence[Path]) -> Iterator[None]:
    """Check a command's outputs now, and refuse to read one of them meanwhile."""
    taken: dict[object, Path | int] = {_identity(STDOUT): STDOUT}
    for path in paths:
        _check_writable(path)
        if (key := _identity(path) or os.path.realpath(path)) in taken:
            raise InputError(
                f"{_name(taken[key])} and {path} are one file. Give each output its own name."
            )
        taken[key] = path
    token = _outputs.set(list(taken.values()))
    try:
        yield
    finally:
        _outputs.reset(token)


def _check_writable(path: Path) -> None:
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(path):
        raise InputError(f"Cannot write {path}: it is a folder. Give a file's name.")
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"Cannot write {path}: it is a device or a pipe. Give a file's name.")
    if not os.path.isdir(folder):
        raise InputError(f"Cannot write {path}: there is no folder {folder}. Create it first.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write {path}: {folder} is read-only. Choose another folder.")


def check_replaceable(path: Path, extends: bool = False) -> None:
    _check_writable(path)
    if (identity := _identity(path)) and identity in _inputs and not extends:
        raise _overwrites(path, _inputs[identity])


@contextmanager
def replacing(path: Path, extends: bool = False) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place only if the writing succeeds.

    A draft that `extends` the file loses nothing of it, so it may replace one that was read.
    """
    check_replaceable(path, extends)
    identity, target = _identity(path), Path(os.path.realpath(path))
    try:
        with _temporary(target.with_name(f".benchpost-{secrets.token_hex(4)}.part")) as draft:
            # What replaces a private file is never open to others, even as a draft.
            draft.touch(0o600 if identity else 0o666, exist_ok=False)
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written)  # some disks only now say that they are full
            if identity:
                shutil.copymode(target, draft)
            os.replace(draft, target)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Nothing was changed there.\n"
            "Make room for it, or write it elsewhere."
        ) from None


@contextmanager
def _temporary(path: Path) -> Iterator[Path]:
    """Remove `path` at the end, even if a signal ends the process."""

    def end(number: int, _: object) -> None:
        path.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    # A handler waits for compiled code to return, so it is set only while there is a draft.
    fatal = [
        number
        for number in signal.Signals
        if number.name in ("SIGTERM", "SIGHUP")
        and signal.getsignal(number) == signal.SIG_DFL
        and threading.current_thread() is threading.main_thread()
    ]
    for number in fatal:
        signal.signal(number, end)
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
