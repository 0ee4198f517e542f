"""benchpost rank"""

from typing import Any

import click

import benchpost
from benchpost.cli import exits, options
from benchpost.cli.emit import emit_fit


@click.command(cls=options.Command, most_used="--metric --better --normalise --engine --output")
@options.data_argument
@options.section(
    "The question",
    options.BETTER,
    options.SCALE,
    options.INTERVAL,
    options.flag(
        "--direct",
        None,
        "Also compare each pair of methods by itself, and add that to the JSON.",
        is_flag=True,
    ),
)
@options.reading
@options.modelling
@options.fitting
@options.output
@options.section("Output", options.SAVE)
def rank(**flags: Any) -> int:
    """Which method is best, and which cannot be told apart?

    DATA holds the scores of two or more methods. They need not all have run everywhere.

    \b
    Examples:
      benchpost rank results.csv --engine analytic
      benchpost rank logs/ --metric acc --output leaderboard.html

    Exit code: 0 for any ranking, 2 for bad input, 3 if the computation failed its checks.
    """
    return exits.UNDECIDED if emit_fit(benchpost.rank, flags)["withheld_by"] else exits.OK
