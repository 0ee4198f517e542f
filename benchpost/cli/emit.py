"""Send a report to stdout and to files."""

import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from benchpost.basics.errors import InputError
from benchpost.files.kinds import FIT, report_kind
from benchpost.files.storage import Output, note_input, reserving

if TYPE_CHECKING:
    from benchpost.render.report import Report


def emit(make: Callable[..., "Report"], flags: dict[str, Any], *others: Output) -> "Report":
    """Call `make` with the data and the flags that the user gave, and write out its report.

    `others` are the files that `make` itself writes.
    """
    import numpy as np

    from benchpost.render.report import document_of
    from benchpost.render.text import to_text

    inputs, outputs, as_json, as_markdown = map(
        flags.pop, ("data", "output", "as_json", "markdown")
    )
    if as_json and as_markdown:
        raise InputError("Choose --json or --markdown. To get both, write one with --output.")
    given = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in flags.items()
        if value not in (None, ())
    }
    reports = [(path, report_kind(path)) for path in outputs]
    # OpenBLAS takes its buffer at first use, and exits with 1 if the data have left no room.
    np.linalg.inv(np.eye(2))
    # Only the report may reach stdout, whatever a library prints.
    with reserving([*reports, *others]), redirect_stdout(sys.stderr):
        for name in inputs:
            note_input(Path(name))  # so that a slow first file cannot delay the refusal
        report = make(list(inputs) or None, **given)
    text = report.to_markdown() if as_markdown else to_text(document_of(report), sys.stdout)
    print_out(report.to_json() if as_json else text)
    for path in outputs:
        report.save(path)
    return report


def emit_fit(fit: Callable[..., Any], flags: dict[str, Any]) -> "Report":
    """As `emit`, for a function that returns a fit, which `--save` keeps."""
    saved = flags.pop("save")

    def make(data: Any, **given: Any) -> "Report":
        found = fit(data, **given)
        if saved:
            found._save_fit(saved)
        return found.report()

    return emit(make, flags, *[(saved, FIT)] * bool(saved))


def say(message: str) -> None:
    # If stderr is full, a second error would exit with 1, which reads as a regression.
    with suppress(OSError):
        click.echo(message, err=True)


def print_out(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError as error:
        # Python would try again as it exits, and replace the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # A reader that has seen enough, as with `| head`, leaves the verdict's exit code.
        if not isinstance(error, BrokenPipeError):
            raise InputError(
                f"Cannot write standard output: {error.strerror}.\n"
                "Make room for the report, or send it elsewhere."
            ) from None
