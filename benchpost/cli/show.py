"""benchpost show"""

from typing import Any

import click

import benchpost
from benchpost.cli import exits, options
from benchpost.cli.emit import emit


@click.command(cls=options.Command, most_used="--method --score --workload --metric --where --wide")
@options.data_argument
@options.reading
@options.section("What the scores are", options.BETTER, options.HUMAN)
@options.output
def show(**flags: Any) -> int:
    """What does benchpost understand of these files?

    It prints each column's role, the methods, workloads and machines, the unit, which way is
    better, what each method ran, and the rows left out.

    \b
    Examples:
      benchpost show old.json new.json
      benchpost show old@laptop=runs/old/ new@laptop='runs/new-*.json'
    """
    emit(lambda data, **given: benchpost.read(data, **given).report(), flags)
    return exits.OK
