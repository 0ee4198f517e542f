"""Write a file whole or not at all, never over one of another kind or one that was read."""

import os
import secrets
import shutil
import signal
import stat
import sys
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from benchpost.basics.errors import InputError

STDIN, STDOUT = 0, 1
_MOST_BLANKS = 100

Identity = tuple[int, int, int, int]

# Every file that this process has read as data or settings, with the name that it was read by.
_inputs: dict[Identity, str] = {}
_outputs: ContextVar[Sequence[Path | int]] = ContextVar("outputs", default=())


@dataclass(frozen=True)
class Kind:
    """A kind of file, which may replace only its like. `recognises` may raise on other files.

    One that `grows` keeps all that the file held, so it may replace a file that was read.
    """

    name: str
    recognises: Callable[[Path], bool]
    grows: bool = False


Output = tuple[Path, Kind]


def _identity(file: Path | int) -> Identity | None:
    """Tell a regular file from all others, under any name, for as long as it is unchanged."""
    try:
        found = os.stat(file)
    except OSError:
        return None
    facts = found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns
    return facts if stat.S_ISREG(found.st_mode) else None


def is_same(path: Path, other: Path | int) -> bool:
    """Say whether these are one file, which need not exist yet."""
    if (identity := _identity(path)) or isinstance(other, int):
        return identity is not None and identity == _identity(other)
    return os.path.realpath(path) == os.path.realpath(other)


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
        if not replaceable:
            _inputs[identity] = _name(source)
        for output in _outputs.get():
            if _identity(output) == identity:
                raise _overwrites(output, _name(source))


def note_kept(path: Path, kind: Kind) -> None:
    """Check and protect a file that will be added to, though it may not exist yet."""
    check_replaceable(path, kind)
    note_input(path)
    for output in _outputs.get():
        if isinstance(output, Path) and os.path.realpath(output) == os.path.realpath(path):
            raise InputError(f"{output} and {path} are one file. Give each output its own name.")


@contextmanager
def reserving(outputs: Sequence[Output]) -> Iterator[None]:
    """Check a command's outputs now, and refuse to read one of them meanwhile."""
    taken: dict[object, Path | int] = {_identity(STDOUT): STDOUT}
    for path, kind in outputs:
        _check_writable(path)
        _check_kind(path, kind)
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


def is_of_kind(path: Path, kind: Kind) -> bool:
    try:
        return kind.recognises(path)
    except Exception:  # each parser has its own ways to fail on a foreign file
        return False


def _check_kind(path: Path, kind: Kind) -> None:
    try:
        with path.open("rb") as file:
            is_blank = not file.read(_MOST_BLANKS).strip() and not file.read(1)
    except FileNotFoundError:
        return
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: what it holds cannot be checked ({error.strerror}). Nothing was "
            "changed there.\nChoose another name."
        ) from None
    if not is_blank and not is_of_kind(path, kind):
        link = f" leads to {os.path.realpath(path)}, which" * path.is_symlink()
        raise InputError(
            f"Cannot write {path}: it{link} exists, and is not {kind.name}. Nothing was changed "
            "there.\nChoose another name, or first delete the file if you do not need it."
        )


def check_replaceable(path: Path, kind: Kind) -> None:
    """Refuse now what `replacing` would refuse."""
    _check_writable(path)
    if (identity := _identity(path)) and identity in _inputs and not kind.grows:
        raise _overwrites(path, _inputs[identity])
    _check_kind(path, kind)


@contextmanager
def replacing(path: Path, kind: Kind) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place only if the writing succeeds."""
    with _drafting(path, kind, secrets.token_hex(4)) as (draft, mode), _created(draft, mode):
        yield draft


def rewrite(path: Path, kind: Kind, content: bytes) -> None:
    """Replace a file that the caller has locked, and remove any draft that a kill left of it."""
    name = os.fsencode(os.path.basename(os.path.realpath(path)))
    with _drafting(path, kind, f"{zlib.crc32(name):08x}") as (draft, mode):
        draft.unlink(missing_ok=True)
        if not _write_unnamed(draft, mode, content):
            with _created(draft, mode):
                draft.write_bytes(content)


def _write_unnamed(draft: Path, mode: int, content: bytes) -> bool:
    """Name the draft only once it is whole, so that a kill leaves none. Not every disk can."""
    if sys.platform != "linux":
        return False
    try:
        with open(os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, mode), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file)
            # Python follows the link in /proc only if it is given a descriptor.
            os.link(f"/proc/self/fd/{file.fileno()}", draft, src_dir_fd=file.fileno())
    except OSError:
        return False
    return True


@contextmanager
def _created(draft: Path, mode: int) -> Iterator[None]:
    draft.touch(mode, exist_ok=False)
    yield
    with draft.open("r+b") as written:
        os.fsync(written)  # some disks only now say that they are full


@contextmanager
def _drafting(path: Path, kind: Kind, token: str) -> Iterator[tuple[Path, int]]:
    """Yield the name and mode for a draft, and then put it in the place of `path`."""
    check_replaceable(path, kind)
    identity, target = _identity(path), Path(os.path.realpath(path))
    try:
        with _temporary(target.with_name(f".benchpost-{token}.part")) as draft:
            # What replaces a private file is never open to others, even as a draft.
            yield draft, 0o600 if identity else 0o666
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
