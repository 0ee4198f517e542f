"""Send a report to stdout and to files."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchpost.errors import InputError
from benchpost.storage import check_writable

if TYPE_CHECKING:
    from benchpost.reports.report import Report


def check_output(path: Path, inputs: Sequence[str]) -> None:
    check_writable(path)
    if path.exists() and any(os.path.exists(one) and path.samefile(one) for one in inputs):
        raise InputError(f"Writing {path} would overwrite the data. Choose another name.")


def emit(make: Callable[..., "Report"], flags: dict[str, Any]) -> "Report":
    """Call `make` with the data and the flags that the user gave, and write out its report."""
    from benchpost.reports.report import document_of, writer_for
    from benchpost.reports.text import to_text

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
    for path in outputs:
        writer_for(path)
        check_output(path, inputs)
    # Only the report may reach stdout, whatever a library prints.
    with redirect_stdout(sys.stderr):
        report = make(list(inputs) or None, **given)
    text = report.to_markdown() if as_markdown else to_text(document_of(report), sys.stdout)
    try:
        print(report.to_json() if as_json else text, flush=True)
    except BrokenPipeError:
        # The reader has seen enough, as with `| head`. The exit code must still be the verdict's.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    for path in outputs:
        report.save(path)
    return report
