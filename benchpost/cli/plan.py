"""benchpost plan"""

from typing import Any

import click

import benchpost
from benchpost.cli import exits, options
from benchpost.cli.emit import emit
from benchpost.cli.options import flag, repeated


@click.command(
    cls=options.Command, most_used="--budget --width --margin --keep --hardware-cost --output"
)
@options.data_argument
@options.section(
    "The goal",
    flag(
        "--budget",
        "COST",
        "The most to spend. Measuring one cell, which is a workload on a machine, costs 1.",
        type=float,
    ),
    flag(
        "--width",
        "SIZE",
        "Plan until the interval is this narrow: a share such as 5%, or a plain number "
        "(a log-ratio, if scores are compared by ratio).",
    ),
    flag("--margin", "SIZE", "Plan until a drop of this size is likely to be settled."),
    flag(
        "--keep",
        "SIZE",
        "Choose which workloads to keep: how many, or a share of the information such as 90%.",
    ),
)
@options.section(
    "What can be measured",
    flag(
        "--candidates",
        "FILE",
        "A table of the only workloads and machines that can be measured, with their costs.",
    ),
    flag(
        "--workload-cost",
        "COST",
        "The extra cost of adding a workload. inf rules that out.",
        type=float,
    ),
    flag(
        "--hardware-cost",
        "COST",
        "The extra cost of adding a machine. inf rules that out.",
        type=float,
    ),
    repeated(
        "--assume",
        "TERM=SD",
        "Without data, say how much the gap varies, as in hardware=0.1. May be repeated.",
    ),
)
@options.section("The question", *options.PAIR, options.INTERVAL)
@options.section(
    "Which size comes next",
    options.SMOOTH,
    repeated("--by", "COLUMN", "Give each value of this column a curve of its own."),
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
