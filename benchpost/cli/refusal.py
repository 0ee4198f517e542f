"""Keep a gate's --output files true of this run, even if it gives no verdict."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from benchpost.basics.errors import NO_MEMORY, InputError
from benchpost.basics.wording import visible
from benchpost.cli import options
from benchpost.cli.emit import say
from benchpost.files import toml
from benchpost.files.kinds import report_kind
from benchpost.files.storage import STDIN, STDOUT, check_replaceable, is_of_kind, is_same, replacing

# The flags, and keys of a gate's file, that name a file other than a report.
_FILES = ("config", "history", "record", "qrels", "normalise", "normalize", "read", "save")
_ARGUMENTS = "benchpost.arguments"
_UNFINISHED = "The run has not finished, or was cut short.\nThe job's log says why."


class GateCommand(options.Command):
    """A command that writes the reason for a refusal to each --output."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_ARGUMENTS] = [*args]
        with _reporting(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _reporting(ctx):
            # A crash or a kill leaves no time to take an earlier run's report away.
            _report(ctx, _UNFINISHED, only_stale=True)
            return super().invoke(ctx)


@contextmanager
def _reporting(ctx: click.Context) -> Iterator[None]:
    try:
        yield
    except click.ClickException as error:
        _report(ctx, f"{error.format_message()}\nFor the flags, run: {ctx.command_path} --help")
        raise
    except InputError as error:
        _report(ctx, str(error))
        raise
    except MemoryError as error:
        traceback.clear_frames(error.__traceback__)
        _report(ctx, NO_MEMORY)
        raise


def _report(ctx: click.Context, error: str, only_stale: bool = False) -> None:
    """Write `error` to each output that may be written, or only over an earlier report."""
    outputs, sources = _named(ctx)
    error = "\n".join(map(visible, error.split("\n")))
    for path in outputs:
        # An output that is itself at fault has its own message.
        with suppress(InputError):
            is_stale = os.path.isfile(path) and is_of_kind(path, report_kind(path))
            if (is_stale or not only_stale) and not _is_taken(path, sources):
                try:
                    _write(path, error)
                except InputError:
                    if is_stale and not _removed(path) and not only_stale:
                        say(f"Could not replace {visible(str(path))}. It is not this run's report.")


def _write(path: Path, error: str) -> None:
    from benchpost.render.refusal import refusal_report

    with replacing(path, report_kind(path)) as draft:
        draft.write_text(refusal_report(error, path.suffix.lower()) + "\n", encoding="utf-8")


def _removed(path: Path) -> bool:
    """A full disk takes no new report, but lets go of the old one."""
    try:
        check_replaceable(path, report_kind(path))
        os.unlink(os.path.realpath(path))
    except (InputError, OSError):
        return False
    return True


def _named(ctx: click.Context) -> tuple[list[Path], list[str]]:
    """Return the outputs, and all that may name another file, from a line that may not parse."""
    valued: list[click.Parameter] = [
        one for one in ctx.command.params if isinstance(one, click.Option) and not one.is_flag
    ]
    command = click.Command(None, params=valued, add_help_option=False)
    lenient = click.Context(command, resilient_parsing=True, ignore_unknown_options=True)
    flags, sources, _ = command.make_parser(lenient).parse_args([*ctx.meta[_ARGUMENTS]])
    sources += [value for name in _FILES for value in flags.get(name, ())]
    outputs = [*map(Path, flags.get("output", ()))]
    # A pipe can be read only once.
    for config in filter(os.path.isfile, flags.get("config", ()) if outputs else ()):
        with suppress(InputError):
            sources += _files_in(toml.load(toml.read_text(Path(config)), config))
    return outputs, sources


def _files_in(table: dict[str, Any]) -> Iterator[str]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _files_in(value)
        elif key in _FILES:
            yield from map(str, value if isinstance(value, list) else [value])


def _is_taken(path: Path, sources: list[str]) -> bool:
    """Say whether the command reads or keeps `path`, though it may not have come to it yet."""
    from benchpost.reading.formats.sources import files_named

    others: list[Path | int] = [STDIN, STDOUT, *(f for one in sources for f in files_named(one))]
    return any(is_same(path, other) for other in others)
