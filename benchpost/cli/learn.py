"""benchpost learn"""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

import benchpost
from benchpost.cli import exits, options
from benchpost.cli.emit import print_out
from benchpost.files.kinds import MODEL
from benchpost.files.storage import reserving


@click.command(cls=options.Command, most_used="--output --name --model")
@click.argument("fits", nargs=-1)
@options.section(
    "Most used",
    options.flag(
        "--output",
        "FILE",
        "Also write the model file, for compare --model FILE.",
        type=click.Path(path_type=Path, readable=False),
    ),
    options.flag(
        "--name", "TEXT", "A name for these benchmarks, which reports give as the prior's source."
    ),
    options.flag(
        "--model",
        "FILE",
        "The model that gets the learned prior: a name or a model file. Default: hierarchical.",
    ),
)
def learn(fits: tuple[str, ...], output: Path | None, name: str | None, model: str | None) -> int:
    """How much do gaps vary from machine to machine in my benchmarks?

    FITS are files from compare --save, each of several workloads on two or more machines. It
    prints a model file whose prior later comparisons on few machines can use.

    \b
    Example:
      benchpost learn fits/*.nc --output ours.toml
    """
    with reserving([(output, MODEL)] if output else []), redirect_stdout(sys.stderr):
        learned = benchpost.learn(fits, model=model, name=name)
    print_out(learned.to_toml().rstrip())
    if output:
        learned.save(output)
    return exits.OK
