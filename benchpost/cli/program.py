"""The command group, and what becomes of every kind of failure."""

import io
import sys
import traceback
from collections.abc import Sequence
from typing import NoReturn

import click

from benchpost._version import __version__
from benchpost.cli import exits
from benchpost.cli.compare import compare
from benchpost.cli.gate import audit, gate
from benchpost.cli.plan import plan
from benchpost.cli.rank import rank
from benchpost.cli.show import show
from benchpost.errors import InputError
from benchpost.text import visible


@click.group(
    commands=[compare, gate, audit, rank, plan, show],
    context_settings={"max_content_width": 100, "help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="benchpost")
def benchpost() -> None:
    """Does a benchmark comparison mean what you think?

    Try it: benchpost compare --example sorting
    """


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    try:
        return benchpost.main(arguments, "benchpost", standalone_mode=False) or exits.OK
    except click.ClickException as error:
        error.show()
        return exits.BAD_INPUT
    except InputError as error:
        click.echo("Error: " + "\n".join(map(visible, str(error).split("\n"))), err=True)
        return exits.BAD_INPUT
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted.", err=True)
        return exits.INTERRUPTED
    except BaseException:
        # A panic in a compiled library is not an Exception, and Python would exit with 1.
        traceback.print_exc()
        click.echo("benchpost failed, so there is no verdict. Please report this.", err=True)
        return exits.INTERNAL


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    sys.exit(run())
