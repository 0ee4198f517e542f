"""benchpost gate and benchpost audit"""

import sys
from collections.abc import Callable
from typing import Any

import click

import benchpost
from benchpost.cli import exits, options
from benchpost.cli.emit import emit, say
from benchpost.cli.options import choice, flag, repeated
from benchpost.cli.refusal import GateCommand
from benchpost.files.storage import Output

_SAMPLE = (
    flag("--config", "FILE", "Read settings from a TOML file. Flags override it."),
    choice(
        "--unmatched",
        "drop worst",
        "Leave out failed or missing scores, or count the candidate's as the worst possible.",
    ),
    flag(
        "--bounds",
        "LOW,HIGH",
        "The lowest and highest score that an item can have, or none. Default: detected.",
    ),
    options.INTERVAL,
    options.RUN_NOISE,
    options.SEED,
)
QUESTION = (
    flag(
        "--margin",
        "SIZE",
        "Required. The drop that you would roll back for: a share of the baseline such as 5%, or "
        "a number in the score's units such as 0.02.",
    ),
    *options.PAIR,
    choice(
        "--per",
        "workload overall",
        "Gate each workload, or their mean. Default: workload for timings, overall for items.",
    ),
    choice(
        "--inconclusive",
        "fail pass",
        "Whether an inconclusive verdict fails the job. Default: fail.",
    ),
    *_SAMPLE,
)
REMOVED = repeated(
    "--removed", "NAME", "A workload that was removed or renamed on purpose. Repeatable."
)
RECORDING = (
    flag("--record", "FILE", "Add this build's scores to a history, a CSV file that may be new."),
    flag(
        "--build-name",
        "NAME",
        "The name to record this build under. Default: the GitHub run, or the next number.",
    ),
)


@click.command(
    cls=GateCommand, most_used="--margin --baseline --candidate --better --history --output"
)
@options.data_argument
@options.section(
    "The question",
    *QUESTION,
    repeated("--slice", "COLUMN", "Also gate each level of this, such as a language. Repeatable."),
    REMOVED,
    options.HUMAN,
    flag(
        "--sequential/--no-sequential",
        None,
        "Use an interval that holds however often you add data and look again.",
        default=None,
    ),
)
@options.section(
    "The history",
    flag(
        "--history",
        "PATH",
        "Learn the noise from these past builds. DATA may then hold only the new build.",
    ),
    *RECORDING,
    flag(
        "--accept",
        None,
        "With --record: this build's changes were meant, so pass it and judge later builds by it.",
        is_flag=True,
        default=None,
    ),
    repeated("--accept-build", "NAME", "An earlier build or commit whose changes were meant."),
)
@options.reading
@options.output
def gate(**flags: Any) -> int:
    """Is the candidate worse by more than a margin?

    DATA holds both methods' scores on the same items, or their repeated timings.

    \b
    Examples:
      benchpost gate --example retrieval --margin 0.05
      benchpost gate old.csv new.csv --margin 5% --output comment.md

    Exit code: 0 for pass, no-losses or within-noise, 1 for a regression or a likely one, 2 for bad
    input, 3 for inconclusive or not-identified.
    """
    return emit_gate(benchpost.gate, flags)


def emit_gate(make: Callable[..., Any], flags: dict[str, Any], *others: Output) -> int:
    """Write out a gate's report as `emit` does, and return its exit code."""
    from benchpost.questions.gate.result import Gate
    from benchpost.render.gate import log_line
    from benchpost.render.report import result_of

    diverted = (flags["as_json"] or flags["markdown"]) and not (sys.stdout and sys.stdout.isatty())
    found = result_of(emit(make, flags, *others), Gate)
    if diverted:
        say(log_line(found))
    if found.passed:
        return exits.OK
    return exits.REGRESSION if found.verdict.endswith("regression") else exits.UNDECIDED


@click.command(
    cls=options.Command, most_used="--effect --threshold --baseline --candidate --better --output"
)
@options.data_argument
@options.section(
    "The question",
    flag(
        "--threshold",
        "SCORE",
        "Say how reliable a gate on this fixed mean score would be.",
        type=float,
    ),
    flag(
        "--effect",
        "SIZE",
        "Say how many items would detect a gap of this size, such as 0.05 or 5%.",
    ),
    flag("--power", "P", "The chance with which a gap must be detected. Default: 0.8.", type=float),
    repeated(
        "--hypothesis",
        "COLUMN",
        "Test whether this column tells which items change their score. May be repeated. "
        "Default: every column that describes the items.",
    ),
    *options.PAIR,
    options.HUMAN,
    *_SAMPLE,
)
@options.section(
    "Checks of a retrieval benchmark",
    flag(
        "--measure",
        "NAME",
        "What the score is: rr@K, hit@K, precision@K, recall@K, ndcg@K, ap@K or accuracy.",
    ),
    flag("--candidates", "N", "How many documents are ranked for a query: a number or a column."),
    flag("--relevant", "N", "How many documents are relevant to a query: a number or a column."),
    flag("--noise", "RUN", "A run with random rankings: a method, column, file or mean score."),
    flag(
        "--signal-to-noise",
        "RATIO",
        "How many times a random ranking's score the baseline must reach. Default: 5.",
        type=float,
    ),
)
@options.reading
@options.output
def audit(**flags: Any) -> int:
    """Can this benchmark resolve what a gate asks of it?

    DATA holds two methods' scores on the same items.

    \b
    Examples:
      benchpost audit --example retrieval --effect 0.05
      benchpost audit runs.csv --threshold 0.357

    Exit code: 0 whatever it finds, 2 for bad input.
    """
    emit(benchpost.audit, flags)
    return exits.OK
