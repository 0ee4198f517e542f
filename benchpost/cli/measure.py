"""benchpost measure"""

from pathlib import Path
from typing import Any

import click

import benchpost
from benchpost.cli import options
from benchpost.cli.gate import QUESTION, RECORDING, REMOVED, emit_gate
from benchpost.cli.options import flag
from benchpost.cli.refusal import GateCommand
from benchpost.files.kinds import RUNS


@click.command(cls=GateCommand, most_used="--margin --base --setup --budget --save --output")
@click.argument("commands", nargs=-1, metavar="NAME=COMMAND NAME=COMMAND | COMMAND")
@options.section(
    "Measuring",
    flag("--base", "REF", "Run one COMMAND in a worktree of this git revision, and here."),
    flag("--setup", "COMMAND", "Build each side once with this, before measuring."),
    flag("--budget", "TIME", "How long to measure at most: 90s, 10m or 1h30m. Default: 10m."),
    flag(
        "--read",
        "SOURCE",
        "Where a run's score comes from: time, stdout, or a file that the commands write. "
        "Default: time, unless what they print is certain to be results.",
    ),
    flag(
        "--warmup",
        "N",
        "How many first runs of each command to discard. Default: 1, or 0 with {workloads} or "
        "{filter}.",
        type=int,
    ),
    flag(
        "--save",
        "FILE",
        "Save the runs to a CSV file as they are measured.",
        type=click.Path(path_type=Path, readable=False),
    ),
    options.PROGRESS,
)
@options.section("The question", *QUESTION, REMOVED)
@options.section(
    "The history",
    flag("--history", "PATH", "Past builds, whose noise lets quiet workloads settle sooner."),
    *RECORDING,
)
@options.reading
@options.output
def measure(commands: tuple[str, ...], **flags: Any) -> int:
    """Run two commands in turn until the gate between them settles.

    Each COMMAND runs in the shell, and fails if any part of it does. {output} in both stands for
    a new path, from which each run's results are read. {workloads} stands for the names that are
    still unsettled, and {filter} for a regular expression that matches just those.

    \b
    Examples:
      benchpost measure old=./old new=./new --margin 5% --budget 10m --save runs.csv
      benchpost measure --base main --margin 5% "pytest {workloads} --benchmark-json {output}"
      benchpost measure --base main --margin 5% "go test -run XXX -bench {filter} ./..."

    Exit code: as for gate, with 2 if a command fails, and 130 if interrupted.
    """

    def make(_: None, **given: Any) -> Any:
        return benchpost.measure(list(commands), **given)

    saved = flags["save"]
    return emit_gate(make, flags | {"data": ()}, *[(saved, RUNS)] * bool(saved))
