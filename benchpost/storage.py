"""Write a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchpost.errors import InputError


def check_writable(path: Path) -> None:
    """Fail before slow work whose result could not be kept."""
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Give a file's name.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place only if the writing succeeds."""
    check_writable(path)
    target = path.resolve()
    draft = target.with_name(f".benchpost-{secrets.token_hex(4)}.part")
    try:
        yield draft
        os.replace(draft, target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        if os.path.exists(draft):
            draft.unlink()
