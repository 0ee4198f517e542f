"""benchpost compare"""

from pathlib import Path
from typing import Any

import click

import benchpost
from benchpost.cli import exits, options
from benchpost.cli.emit import emit
from benchpost.errors import InputError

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
    options.flag(
        "--save",
        "FILE",
        "Save the whole fit to a netCDF file, for plan, learn or Python.",
        type=click.Path(path_type=Path, readable=False),
    ),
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
    saved = flags.pop("save")
    options.split_by_metric(flags, _OWN)
    if saved and len(set(flags["metric"] or flags.get("metrics", ()))) > 1:
        raise InputError(
            "A saved fit holds one metric.\nGive --metric once, or keep the report on them all "
            "with --output."
        )

    def make(data: Any, **given: Any) -> Any:
        fit = benchpost.compare(data, **given)
        if saved:
            fit.save(saved)
        return fit.report()

    report = emit(make, flags, *[saved] * bool(saved))
    return exits.UNDECIDED if report._result.verdict == "withheld" else exits.OK
