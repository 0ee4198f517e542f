"""Flags that several commands share. Each is a keyword of the function with the command's name."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from benchpost.errors import listing

Decorator = Callable[[Any], Any]


class Command(click.Command):
    """Lists its options under the headings that `section` gave them."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for param in self.get_params(ctx):
            if record := param.get_help_record(ctx):
                sections.setdefault(getattr(param, "heading", "Other"), []).append(record)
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
    "--better", "higher lower", "Which scores are better. Default: from the metric's name or unit."
)
SCALE = choice(
    "--scale",
    "difference log-ratio",
    "How to compare two scores. Default: ratios for times, rates and sizes.",
)
PAIR = (
    flag("--baseline", "NAME", "The method to compare against."),
    flag("--candidate", "NAME", "The method under test. A gap is candidate minus baseline."),
    BETTER,
    SCALE,
)
INTERVAL = flag(
    "--interval", "P", "The probability inside each interval. Default: 0.95.", type=float
)
EQUIVALENCE = flag(
    "--equivalence", "SIZE", "A gap too small to matter: 2%, or a number on the gap's scale."
)
HUMAN = repeated(
    "--human",
    "COLUMN",
    "People's scores on some items, beside a model's. For rows that a column marks: rater=human.",
)
RUN_NOISE = flag(
    "--run-noise",
    "SHARE",
    "The sd of the gap between runs, for timings from one process. Default: 2%.",
)
SMOOTH = repeated(
    "--smooth", "COLUMN", "Fit a curve against a number such as size, one for each level of --by."
)
SEED = flag("--seed", "N", "The same input and seed give the same result. Default: 0.", type=int)
PROGRESS = flag(
    "--progress/--no-progress", None, "Show progress on stderr. Default: on.", default=None
)

reading = section(
    "Reading the data",
    flag(
        "--example",
        "NAME",
        "Use built-in data in place of DATA: sorting, sorting-sizes or retrieval.",
    ),
    repeated(
        "--method", "COLUMN", "The column that names the method. Repeat it to combine columns."
    ),
    repeated(
        "--workload", "COLUMN", "The column that names the workload. Repeat it to combine columns."
    ),
    repeated(
        "--hardware",
        "COLUMN",
        'The column that names the machine, or for a tool\'s files its name. "" ignores it.',
    ),
    repeated("--item", "COLUMN", "The query or question, which both methods share."),
    repeated("--process", "COLUMN", "The process or fork that an iteration ran in."),
    repeated("--replicate", "COLUMN", "The number of a repeated run."),
    repeated("--score", "COLUMN", "The column of scores. With --wide, repeat it for each."),
    flag("--gap", "COLUMN", "A column of ready gaps, in place of methods and scores."),
    flag("--se", "COLUMN", 'The standard error of each row. --se "" ignores such a column.'),
    flag("--total", "COLUMN", "The size of the test set behind each accuracy or count."),
    flag("--folds", "K", "The replicates are folds of a K-fold cross-validation.", type=int),
    repeated(
        "--metric",
        "NAME",
        "Which metric to read, where there are several. compare and gate take more than one.",
    ),
    choice("--wide", "methods workloads", "What the columns of a wide table are."),
    choice("--plus-minus", "sd se", "What follows the ± in 71.3 ± 0.4."),
    flag("--decimal", "MARK", "The decimal mark, . or , where 1,234 leaves it open."),
    flag("--sheet", "NAME", "The sheet of a workbook to read."),
    flag("--qrels", "FILE", "The relevance judgements that score TREC runs."),
    flag(
        "--normalise --normalize",
        "HOW",
        "Put unlike workloads on one scale: by range, baseline, or a FILE of workload, low, high.",
    ),
    flag("--unit", "UNIT", "The scores' unit, such as ms."),
    repeated(
        "--where",
        "COLUMN=VALUE",
        "Keep only matching rows. Also !=, <, <=, > and >=. May be repeated.",
    ),
    repeated(
        "--summary", "LABEL", 'A row that summarises others, to leave out. "" keeps them all.'
    ),
    repeated(
        "--missing", "VALUE", "Another value that marks a failed run, such as -1. May be repeated."
    ),
)

modelling = section(
    "Fitting",
    flag(
        "--model",
        "FILE",
        "A model file, or hierarchical (the default), independent, robust, pass-fail, nested or "
        "cross-validation.",
    ),
    repeated("--group", "COLUMN", "One more effect, such as a workload's family. May be repeated."),
)
fitting = section(
    "Fitting",
    choice(
        "--engine",
        "mcmc analytic",
        "mcmc (the default) samples with PyMC and checks that against the analytic posterior. "
        "analytic alone is much faster.",
    ),
    RUN_NOISE,
    SEED,
    flag("--draws", "N", "Draws for each chain. Default: 1000.", type=int),
    flag("--tune", "N", "Warm-up steps for each chain. Default: 500.", type=int),
    flag("--chains", "N", "Default: 4.", type=int),
    flag("--target-accept", "P", "Raise it if draws diverge. Default: 0.9.", type=float),
    PROGRESS,
)

output = section(
    "Output",
    flag("--json as_json", None, "Print JSON in place of text.", is_flag=True),
    flag("--markdown", None, "Print Markdown in place of text.", is_flag=True),
    repeated(
        "--output",
        "FILE",
        "Also write FILE, by its ending: .txt, .json, .md, .tex or .html. May be repeated.",
        type=click.Path(path_type=Path, readable=False),
    ),
)
