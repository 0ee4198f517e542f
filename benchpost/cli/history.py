"""benchpost history"""

from typing import Any

import click

import benchpost
from benchpost.cli import exits, options
from benchpost.cli.emit import emit
from benchpost.cli.options import flag


@click.command(cls=options.Command, most_used="--margin --build --metric --better --output")
@options.data_argument
@options.section(
    "The question",
    flag("--margin", "SIZE", "The smallest change to report. Default: 3%."),
    flag("--build", "COLUMN", "The column that names the build. Default: build, or else commit."),
    *options.PAIR,
    options.INTERVAL,
)
@options.reading
@options.output
def history(**flags: Any) -> int:
    """When did each workload change, and how noisy is it?

    DATA is a table with a build or commit column, asv's results folder, a data.js of
    github-action-benchmark, or a folder with a file for each build.

    \b
    Examples:
      benchpost history history.csv
      benchpost history .asv/results --output history.html

    Exit code: 0 whatever it finds, 2 for bad input.
    """
    emit(benchpost.history, flags)
    return exits.OK
