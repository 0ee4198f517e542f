"""benchpost learn"""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

import benchpost
from benchpost.cli import exits, options
from benchpost.cli.emit import print_out
from benchpost.storage import reserving


@click.command(cls=options.Command)
@click.argument("fits", nargs=-1)
@options.section(
    "Options",
    options.flag(
        "--output",
        "FILE",
        "Also write the model file, for compare --model FILE.",
        type=click.Path(path_type=Path, readable=False),
    ),
    options.flag("--name", "TEXT", "What reports should say that the prior was learned from."),
    options.flag("--model", "FILE", "The model to give the prior to. Default: hierarchical."),
)
def learn(fits: tuple[str, ...], output: Path | None, name: str | None, model: str | None) -> int:
    """How much do gaps vary from machine to machine in my benchmarks?

    FITS are files from compare --save, each of several workloads on two or more machines. It
    prints a model file whose prior later comparisons on few machines can use.

    \b
    Example:
      benchpost learn fits/*.nc --output ours.toml
    """
    with reserving([output] if output else []), redirect_stdout(sys.stderr):
        learned = benchpost.learn(fits, model=model, name=name)
    print_out(learned.to_toml().rstrip())
    if output:
        learned.save(output)
    return exits.OK
