"""benchpost show"""

from typing import Any

import click

import benchpost
from benchpost.cli import exits, options
from benchpost.cli.emit import emit


@click.command(cls=options.Command)
@options.data_argument
@options.section("Reading the data", options.BETTER)
@options.reading
@options.output
def show(**flags: Any) -> int:
    """What does benchpost understand of these files?

    It prints the columns' roles, the levels, the unit and direction, what each method covers, and
    the rows left out.

    \b
    Examples:
      benchpost show old.json new.json
      benchpost show old@laptop=runs/old/ new@laptop='runs/new-*.json'
    """
    emit(lambda data, **given: benchpost.read(data, **given).report(), flags)
    return exits.OK
