"""benchpost compare"""

from typing import Any

import click

import benchpost
from benchpost.cli import exits, options
from benchpost.cli.emit import emit_fit

_OWN = ("better", "scale", "unit", "equivalence", "run_noise", "se")


@options.for_each_metric(*_OWN)
@click.command(
    cls=options.Command, most_used="--baseline --candidate --better --metric --by --engine --output"
)
@options.data_argument
@options.section(
    "The question",
    *options.PAIR,
    options.EQUIVALENCE,
    options.INTERVAL,
    options.HUMAN,
)
@options.section(
    "Where it wins",
    options.repeated(
        "--by", "COLUMN", "Show the gap for each value of a column, such as hardware or workload."
    ),
    options.SMOOTH,
    options.flag("--curve-by", "COLUMN", "Give each value of this column a curve of its own."),
    options.flag(
        "--predict",
        "FILE",
        "Predict the gap for each row of this table of workloads and machines, measured or not.",
    ),
)
@options.reading
@options.modelling
@options.fitting
@options.output
@options.section(
    "Output",
    options.flag("--all-caveats", None, "Print every caveat, not only three.", is_flag=True),
    options.SAVE,
)
def compare(**flags: Any) -> int:
    """Is one method better, and is the algorithm the cause?

    DATA is a table with one row for each measurement and the columns method and score, and any
    of workload, hardware, item, replicate and se. Two files without a method column are the
    baseline, then the candidate.

    \b
    Examples:
      benchpost compare --example sorting-sizes --smooth size --by hardware
      benchpost compare results.csv --baseline eager --candidate compile --better lower
      benchpost compare old.csv new.csv --engine analytic --json
      benchpost compare results.csv --metric score --metric memory_mb --better score=lower

    Exit code: 0 for any verdict, 2 for bad input, 3 if the verdict is withheld because the
    computation failed its checks.
    """
    options.split_by_metric(flags, _OWN)
    report = emit_fit(benchpost.compare, flags)
    return exits.UNDECIDED if report._result.verdict == "withheld" else exits.OK
