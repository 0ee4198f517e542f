"""Run two commands until the gate between them settles."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from benchpost.api.gate import Size, gate_report
from benchpost.api.options import given, not_normalised, read_scores, subset
from benchpost.basics.errors import InputError, check_choice
from benchpost.basics.wording import listing
from benchpost.caveats import BLOCKS
from benchpost.files.kinds import RUNS
from benchpost.files.storage import check_replaceable
from benchpost.options.checks import checked, flag, unused
from benchpost.questions.consequences import heed
from benchpost.questions.gate.guesses import settled_pair
from benchpost.questions.gate.margins import Margins
from benchpost.questions.gate.result import Gate
from benchpost.questions.gate.settings import gather, read_metrics
from benchpost.questions.gate.summary import summarise_gate
from benchpost.reading.metrics import Settings
from benchpost.reading.read import ReadOptions
from benchpost.render.report import Report
from benchpost.running.blocks import Blocks
from benchpost.running.commands import OUTPUT, Command, parse_commands
from benchpost.running.outputs import STDOUT, TIME, Outputs

_BUDGET = 600.0


@checked
def measure(
    commands: Mapping[str, str | Sequence[str]] | Sequence[str],
    *,
    margin: Size | None = None,
    budget: float | str | None = None,
    read: str | os.PathLike[str] | None = None,
    warmup: int | None = None,
    save: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
    margins: Mapping[str, Size] | None = None,
    metrics: Mapping[str, Mapping[str, Any]] | None = None,
    per: str | None = None,
    inconclusive: str | None = None,
    baseline: str | None = None,
    candidate: str | None = None,
    scale: str | None = None,
    run_noise: Size | None = None,
    interval: float | None = None,
    unmatched: str | None = None,
    bounds: tuple[float, float] | str | None = None,
    config: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    **options: Unpack[ReadOptions],
) -> Report:
    """Run two commands in randomised blocks until the sequential gate settles, and return that.

    Parameters
    ----------
    commands
        The baseline's and the candidate's, by name: `{"old": "./old", "new": "./new"}`. Each is a
        line for the shell or a list of arguments. `{output}` in them stands for a new path, from
        which each run's results are read.
    budget
        How long to measure at most: seconds, or text such as `"90s"` or `"1h30m"`. The default is
        ten minutes.
    read
        `"time"`, `"stdout"`, or the path of a file that the commands write. By default, they are
        timed unless what they print is certain to be results.
    warmup
        How many runs of each command to discard first. The default is 1.
    save
        A CSV file that receives the table as it grows.
    progress
        Whether to show progress on stderr. By default it is shown.
    seed
        Seeds the order within each block.
    margin, margins, metrics, per, inconclusive, baseline, candidate, scale, run_noise
        As in `gate`.
    interval, unmatched, bounds, config
        As in `gate`.
    **options
        The keywords of `read`, for the commands' results.
    """
    common, own = gather(given(locals()) | {"sequential": True})
    if any("normalise" in settings for settings in (common, *own.values())):
        raise not_normalised("measure")
    for table in own.values() or [{}]:
        Margins.parse((common | table).get("margin"), None)
    both = parse_commands(common["commands"])
    for name in subset(common, ("baseline", "candidate")).values():
        check_choice("command", name, [one.name for one in both])
    if "example" in common:
        raise InputError("measure makes its own data.\nTo gate an example, use gate.")
    outputs = _outputs(both, common, own)
    settings: Settings = {"budget": _BUDGET, "progress": True, "warmup": 1, "seed": 0} | common
    blocks = Blocks(both, outputs, settings["budget"], _path(save), settings["progress"])
    found = blocks.measure(partial(_gate, outputs, common), settings["warmup"], settings["seed"])
    return gate_report(replace(found, caveats=[*found.caveats, *blocks.caveats, *outputs.caveats]))


def _path(save: str | os.PathLike[str] | None) -> Path | None:
    if save is None:
        return None
    check_choice("ending for the table", Path(save).suffix.lower(), [".csv"], str(save))
    check_replaceable(Path(save), RUNS)
    return Path(save)


def _outputs(commands: list[Command], common: Settings, own: dict[str, Settings]) -> Outputs:
    def read_one(path: Path, settings: Settings, passed_over: Sequence[str]) -> Any:
        # One run's output names neither method.
        return read_scores(path, subset(settings, ReadOptions.__annotations__), passed_over)

    source = os.fspath(common["read"]) if "read" in common else None
    if any(writes := [OUTPUT in one.line for one in commands]):
        if not all(writes) or source not in (None, TIME):
            raise InputError(f"{OUTPUT} must be in both commands, and takes the place of --read.")
        source = source or OUTPUT
    if source and "save" in common and Path(source).resolve() == Path(common["save"]).resolve():
        raise InputError(f"--read and --save both name {source}.\nGive each its own file.")
    # Whoever says how to read results expects some. A time's direction says nothing new.
    told = [
        flag(k)
        for k in ReadOptions.__annotations__
        if common.get(k, "lower") != "lower" and k != "allow"
    ]
    told += ["The tables for metrics"] * bool(own)
    idle = [unused(listing(told), "the commands were timed", BLOCKS)] * bool(
        told and source == TIME
    )
    source = source or (STDOUT if told else None)
    return Outputs(
        source, lambda path: read_metrics(partial(read_one, path), common, own), {}, idle
    )


def _gate(outputs: Outputs, common: Settings, table: pd.DataFrame) -> Gate:
    """Gate the table as it is saved, so that `gate --sequential` comes to the same."""
    pairs = []
    for name, settings in outputs.metrics.items() or [("", common)]:
        keywords = subset(settings, ["better"]) | {"metric": [name]} if name else {}
        keywords |= subset(settings, ["allow"])
        pairs.append((settled_pair(read_scores(table, keywords), settings), settings))
    return heed(replace(summarise_gate(pairs), source="The runs"))
