"""Flags that several commands share. Each is a keyword of the function with the command's name."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from benchpost.basics.wording import listing

Decorator = Callable[[Any], Any]


class Command(click.Command):
    """Lists its `most_used` flags first, and the rest under the headings that `section` gave."""

    def __init__(self, *args: Any, most_used: str, **keywords: Any) -> None:
        super().__init__(*args, **keywords)
        self.most_used = most_used.split()
        # Click would cut the question short in the list of commands.
        self.short_help = (self.help or "").partition("\n")[0]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        params = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        rest = {p: record for p in params if (record := p.get_help_record(ctx))}
        named = {name: param for param in params for name in param.opts}
        sections = {"Most used": [rest.pop(named[name]) for name in self.most_used]}
        for param, record in rest.items():
            sections.setdefault(getattr(param, "heading", "Help"), []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


class _Option(click.Option):
    def __init__(self, *args: Any, heading: str, **keywords: Any) -> None:
        super().__init__(*args, **keywords)
        self.heading = heading

    def add_to_parser(self, parser: Any, ctx: click.Context) -> None:
        # Click keeps only the last value of a flag that is given twice.
        if self.is_flag or self.multiple:
            super().add_to_parser(parser, ctx)
        else:
            parser.add_option(obj=self, opts=self.opts, dest=self.name, action="append")

    def type_cast_value(self, ctx: click.Context, value: Any) -> Any:
        if not self.multiple and isinstance(value, list):
            if len(set(value)) > 1:
                raise click.BadParameter(f"it is given as {listing(value)}. Keep one.", ctx, self)
            value = value[0]
        return super().type_cast_value(ctx, value)


Flag = tuple[tuple[str, ...], dict[str, Any]]


def flag(names: str, metavar: str | None, text: str, **keywords: Any) -> Flag:
    return tuple(names.split()), {"metavar": metavar, "help": text, **keywords}


def choice(name: str, choices: str, text: str) -> Flag:
    return flag(name, None, text, type=click.Choice(choices.split()))


repeated = partial(flag, multiple=True)


def section(heading: str, *flags: Flag) -> Decorator:
    def decorate(function: Any) -> Any:
        for names, keywords in reversed(flags):
            function = click.option(*names, cls=_Option, heading=heading, **keywords)(function)
        return function

    return decorate


def for_each_metric(*names: str) -> Decorator:
    """Let a command's flags of these names be repeated, as METRIC=VALUE."""

    def decorate(command: click.Command) -> click.Command:
        for param in command.params:
            if param.name in names:
                shown = param.metavar or "|".join(getattr(param.type, "choices", ()))
                param.multiple, param.type, param.metavar = True, click.STRING, f"[METRIC=]{shown}"
        return command

    return decorate


def split_by_metric(flags: dict[str, Any], names: Sequence[str]) -> None:
    """Move each METRIC=VALUE among these flags to the keyword `metrics`."""
    for name in names:
        found: dict[str, str] = {}
        for text in flags[name]:
            # Without --metric, an = can only be a part of a column's name.
            whole = name == "se" and not flags["metric"]
            metric, _, value = ("", "", text) if whole else text.rpartition("=")
            if found.setdefault(metric, value) != value:
                message = f"it is given as {listing(flags[name])}. Keep one."
                raise click.BadParameter(message, param_hint=f"'--{name.replace('_', '-')}'")
        flags[name] = found.pop("", None)
        for metric, value in found.items():
            flags.setdefault("metrics", {}).setdefault(metric, {})[name] = value


data_argument = click.argument("data", nargs=-1)

BETTER = choice(
    "--better",
    "higher lower",
    "Whether higher or lower scores are better. Default: what the metric's name or unit says.",
)
SCALE = choice(
    "--scale",
    "difference log-ratio",
    "Compare two scores by their difference or by their ratio. Default: ratios for times, rates "
    "and sizes.",
)
PAIR = (
    flag("--baseline", "NAME", "The method to compare against."),
    flag("--candidate", "NAME", "The method under test. The gap is its score less the baseline's."),
    BETTER,
    SCALE,
)
INTERVAL = flag(
    "--interval", "P", "How sure each interval should be. Default: 0.95, for 95%.", type=float
)
EQUIVALENCE = flag(
    "--equivalence",
    "SIZE",
    "The largest gap that is too small to matter: a share such as 2%, or a plain number "
    "(a log-ratio, if scores are compared by ratio).",
)
HUMAN = repeated(
    "--human",
    "COLUMN",
    "The column of people's scores on some items, to correct a model judge. If people's "
    "scores are in rows of their own, say which, as in rater=human.",
)
RUN_NOISE = flag(
    "--run-noise",
    "SHARE",
    "How much the gap varies from run to run, as a standard deviation. It is assumed where a "
    "method was timed in only one process. Default: 2%.",
)
SMOOTH = repeated(
    "--smooth",
    "COLUMN",
    "Fit the gap as a curve against a numeric column, such as size.",
)
SAVE = flag(
    "--save",
    "FILE",
    "Save the whole fit to a netCDF file, for plan, learn or Python.",
    type=click.Path(path_type=Path, readable=False),
)
SEED = flag(
    "--seed", "N", "The random seed, which makes a result repeatable. Default: 0.", type=int
)
PROGRESS = flag(
    "--progress/--no-progress", None, "Show progress on stderr. Default: on.", default=None
)

_columns = section(
    "Columns, if their names are not recognised",
    repeated(
        "--method", "COLUMN", "The column that names the method. Repeat it to combine columns."
    ),
    repeated("--score", "COLUMN", "The column of scores. With --wide, repeat it for each one."),
    repeated(
        "--workload",
        "COLUMN",
        "The column that names the benchmark, task or data set. Repeat it to combine columns.",
    ),
    repeated(
        "--hardware",
        "COLUMN",
        "The column that names the machine. For a tool's own files, give the name of the one "
        'machine that they all came from. --hardware "" ignores machines.',
    ),
    repeated("--item", "COLUMN", "The column that names the query or question that was scored."),
    repeated("--replicate", "COLUMN", "The column that numbers repeated, independent runs."),
    repeated("--process", "COLUMN", "The column that names the process that an iteration ran in."),
    flag("--se", "COLUMN", 'The column of standard errors. --se "" ignores such a column.'),
    flag(
        "--total",
        "COLUMN",
        "The column with the number of test cases behind each accuracy or count.",
    ),
    flag(
        "--gap", "COLUMN", "A column of candidate minus baseline, in place of methods and scores."
    ),
)
_scores = section(
    "What the scores are",
    repeated(
        "--metric",
        "NAME",
        "Which metric to read, where there are several. compare and gate take more than one.",
    ),
    flag("--unit", "UNIT", "The scores' unit, such as ms."),
    flag(
        "--normalise --normalize",
        "HOW",
        "Put unlike workloads on one scale. HOW is range, baseline, or a file with the columns "
        "workload, low and high.",
    ),
    flag(
        "--folds", "K", "Treat the repeated runs as folds of a K-fold cross-validation.", type=int
    ),
)
_rows = section(
    "Rows",
    repeated(
        "--where",
        "COLUMN=VALUE",
        "Keep only the rows that match. It also takes !=, <, <=, > and >=, and may be repeated.",
    ),
    repeated(
        "--summary",
        "LABEL",
        'Leave out a row that summarises others, such as Average. --summary "" keeps all rows.',
    ),
    repeated(
        "--missing", "VALUE", "Take this value, such as -1, for a failed run. May be repeated."
    ),
    flag(
        "--statistic",
        "NAME",
        "Take the rows for requests, and score each run by their mean, median, p95 or p99.",
    ),
)
_files = section(
    "Files and their format",
    flag(
        "--example",
        "NAME",
        "Use built-in data in place of DATA: sorting, sorting-sizes, retrieval or families.",
    ),
    choice(
        "--wide",
        "methods workloads",
        "Say whether a table has a column for each method or workload.",
    ),
    choice(
        "--plus-minus",
        "sd se",
        "Say whether the 0.4 in 71.3 ± 0.4 is a standard deviation or a standard error.",
    ),
    flag(
        "--decimal", "MARK", "The decimal mark (a point or a comma), where 1,234 could be either."
    ),
    flag("--sheet", "NAME", "Which sheet of a workbook, or table of a Markdown file, to read."),
    flag("--qrels", "FILE", "The relevance judgements to score TREC runs against."),
)


_doubts = section(
    "Doubts",
    repeated(
        "--allow",
        "CODE",
        "Say that you have checked the caveat with this code, so that it no longer blocks.",
    ),
)


def reading(function: Any) -> Any:
    return _columns(_scores(_rows(_files(_doubts(function)))))


modelling = section(
    "Fitting",
    flag(
        "--model",
        "FILE",
        "The statistical model: hierarchical (the default), independent, robust, pass-fail, "
        "nested, cross-validation, or a model file of your own.",
    ),
    repeated(
        "--group",
        "COLUMN",
        "Let the gap also vary with this column, such as a workload's family. May be repeated.",
    ),
    repeated(
        "--at-equal",
        "COLUMN",
        "Compare trained models at equal values of this budget, such as parameters or FLOPs. May "
        'be repeated. Default: every budget that is recognised. --at-equal "" holds none equal.',
    ),
    flag("--training-run", "COLUMN", "The column that names each trained model of a method."),
)
fitting = section(
    "Fitting",
    choice(
        "--engine",
        "mcmc analytic",
        "How to compute the answer. analytic is much faster. mcmc, the default, samples with PyMC "
        "and checks the result against analytic.",
    ),
    RUN_NOISE,
    SEED,
    flag("--chains", "N", "How many independent MCMC chains to run. Default: 4.", type=int),
    flag("--draws", "N", "How many samples each chain keeps. Default: 1000.", type=int),
    flag("--tune", "N", "How many warm-up steps each chain takes. Default: 500.", type=int),
    flag(
        "--target-accept",
        "P",
        "The sampler's acceptance rate. Raise it if a report counts divergences. Default: 0.9.",
        type=float,
    ),
    PROGRESS,
)

output = section(
    "Output",
    flag("--json as_json", None, "Print JSON in place of text.", is_flag=True),
    flag("--markdown", None, "Print Markdown in place of text.", is_flag=True),
    repeated(
        "--output",
        "FILE",
        "Also write the report to a .txt, .json, .md, .tex or .html file. May be repeated.",
        type=click.Path(path_type=Path, readable=False),
    ),
)
