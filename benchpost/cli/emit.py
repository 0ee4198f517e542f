"""Send a report to stdout and to files."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from benchpost.errors import InputError
from benchpost.storage import check_writable

if TYPE_CHECKING:
    from benchpost.reports.report import Report


def emit(
    make: Callable[[], "Report"], inputs: Sequence[str], as_json: bool, outputs: Sequence[Path]
) -> "Report":
    from benchpost.reports.report import document_of, writer_for
    from benchpost.reports.text import to_text

    for path in outputs:
        writer_for(path)
        check_writable(path)
        if path.exists() and any(os.path.exists(one) and path.samefile(one) for one in inputs):
            raise InputError(f"--output {path} would overwrite the data. Choose another name.")
    # Only the report may reach stdout, whatever a library prints.
    with redirect_stdout(sys.stderr):
        report = make()
    try:
        print(report.to_json() if as_json else to_text(document_of(report), sys.stdout), flush=True)
    except BrokenPipeError:
        # The reader has seen enough, as with `| head`. The exit code must still be the verdict's.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    for path in outputs:
        report.save(path)
    return report
