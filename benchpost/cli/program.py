"""The command group, and what becomes of every kind of failure."""

import io
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

import click

from benchpost._version import __version__
from benchpost.basics.errors import IN_SHELL, NO_MEMORY, InputError
from benchpost.basics.wording import visible
from benchpost.cli import exits
from benchpost.cli.ablate import ablate
from benchpost.cli.compare import compare
from benchpost.cli.emit import say
from benchpost.cli.gate import audit, gate
from benchpost.cli.history import history
from benchpost.cli.learn import learn
from benchpost.cli.measure import measure
from benchpost.cli.plan import plan
from benchpost.cli.rank import rank
from benchpost.cli.show import show
from benchpost.running.environment import remember_environment


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """Keep the order of the user's jobs, where click would sort by name."""
        return list(self.commands)


@click.group(
    cls=_Program,
    commands=[compare, rank, ablate, gate, measure, history, audit, plan, learn, show],
    context_settings={"max_content_width": 100, "help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="benchpost")
def benchpost() -> None:
    """Does a benchmark comparison mean what you think?

    Try it: benchpost compare --example sorting

    For a command's flags and examples: benchpost COMMAND --help
    """


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    token = IN_SHELL.set(True)
    try:
        return benchpost.main(arguments, "benchpost", standalone_mode=False) or exits.OK
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        return exits.BAD_INPUT
    except InputError as error:
        say("Error: " + "\n".join(map(visible, str(error).split("\n"))))
        return exits.BAD_INPUT
    except (click.Abort, KeyboardInterrupt):
        say("Interrupted.")
        return exits.INTERRUPTED
    except MemoryError as error:
        # The frames hold the memory, and the message needs a little.
        traceback.clear_frames(error.__traceback__)
        say(f"Error: {NO_MEMORY}")
        return exits.BAD_INPUT
    except BaseException:
        # A panic in a compiled library is not an Exception, and Python would exit with 1.
        say(
            f"{traceback.format_exc()}benchpost failed, so there is no verdict. Please report this."
        )
        return exits.INTERNAL
    finally:
        IN_SHELL.reset(token)


def main() -> NoReturn:
    remember_environment()
    # Arrow's own allocator reserves a gigabyte of addresses, which a memory cap counts.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.exit(run())
