"""benchpost plan"""

from typing import Any

import click

import benchpost
from benchpost.cli import exits, options
from benchpost.cli.emit import emit
from benchpost.cli.options import flag, repeated


@click.command(cls=options.Command)
@options.data_argument
@options.section(
    "The goal",
    flag("--budget", "COST", "The most to spend. Measuring one cell costs 1.", type=float),
    flag("--width", "SIZE", "The interval's width to reach: 5%, or a number on the gap's scale."),
    flag("--margin", "SIZE", "Measure until a drop of this size is likely to be settled."),
    flag("--keep", "SIZE", "Choose a subset of workloads: a number, or 90% of the information."),
    options.INTERVAL,
)
@options.section(
    "What can be measured",
    flag("--candidates", "FILE", "The only cells on offer, with their descriptors and costs."),
    flag("--workload-cost", "COST", "A new workload's own cost. inf rules it out.", type=float),
    flag("--hardware-cost", "COST", "A new machine's own cost. inf rules it out.", type=float),
    repeated("--assume", "TERM=SD", "Before any data: a term's scale. May be repeated."),
)
@options.section("The question", *options.PAIR)
@options.section(
    "Which size comes next",
    options.SMOOTH,
    repeated("--by", "COLUMN", "Give each level of this column a curve of its own."),
)
@options.reading
@options.modelling
@options.section("Fitting", options.RUN_NOISE, options.SEED)
@options.output
def plan(**flags: Any) -> int:
    """What should I measure next?

    DATA holds results, or is a saved fit. With --assume it is a table of planned cells.

    \b
    Examples:
      benchpost plan --example sorting --budget 20 --hardware-cost 10
      benchpost plan --example sorting-sizes --smooth size --by hardware
      benchpost plan fit.nc --width 10%
      benchpost plan cells.csv --assume workload=0.2 --assume hardware=0.1 --assume noise=0.02

    Exit code: 0 whatever it finds, 2 for bad input.
    """
    emit(benchpost.plan, flags)
    return exits.OK
