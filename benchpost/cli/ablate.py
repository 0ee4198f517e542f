"""benchpost ablate"""

from typing import Any

import click

import benchpost
from benchpost.cli import exits, options
from benchpost.cli.emit import emit_fit


@click.command(cls=options.Command, most_used="--ingredient --baseline --better --engine --output")
@options.data_argument
@options.section(
    "The question",
    options.repeated(
        "--ingredient",
        "COLUMN",
        "A column that says which form of one ingredient a row used. Repeat it for each one.",
    ),
    options.flag(
        "--baseline", "NAME", "The method that gains are measured from. Default: the first."
    ),
    options.repeated("--by", "COLUMN", "Show each effect on every workload, machine or group."),
    options.BETTER,
    options.SCALE,
    options.EQUIVALENCE,
    options.INTERVAL,
)
@options.reading
@options.modelling
@options.fitting
@options.output
@options.section("Output", options.SAVE)
def ablate(**flags: Any) -> int:
    """Which ingredient of a method gives the gain?

    DATA has a column for each ingredient. It may hold every combination, leave one ingredient out
    at a time, or add one at a time.

    \b
    Example:
      benchpost ablate results.csv --ingredient agent --ingredient encoder --engine analytic

    Exit code: 0 for any verdict, 2 for bad input, 3 if the computation failed its checks.
    """
    return exits.UNDECIDED if emit_fit(benchpost.ablate, flags)["withheld_by"] else exits.OK
