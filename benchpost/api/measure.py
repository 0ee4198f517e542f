"""Run two commands until the gate between them settles."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from benchpost.api.gate import Size, gate_report, paired
from benchpost.api.histories import check_recording, record_build
from benchpost.api.options import given, not_normalised, read_scores, subset
from benchpost.basics.errors import InputError, check_choice
from benchpost.basics.wording import listing, quote
from benchpost.caveats import BLOCKS
from benchpost.files.kinds import RUNS
from benchpost.files.storage import check_replaceable
from benchpost.measuring.pair import Pair
from benchpost.options.checks import checked, flag, unused
from benchpost.questions.consequences import heed
from benchpost.questions.gate.margins import Margins
from benchpost.questions.gate.result import Gate
from benchpost.questions.gate.settings import gather, read_metrics
from benchpost.questions.gate.summary import summarise_gate
from benchpost.reading.formats import Data
from benchpost.reading.metrics import Found, Settings
from benchpost.reading.read import ReadOptions
from benchpost.reading.roles.requests import FAILURE_SHARE
from benchpost.reading.scores import Scores
from benchpost.render.report import Report
from benchpost.running.blocks import Blocks
from benchpost.running.checkouts import Base
from benchpost.running.commands import OUTPUT, Command, on_both_sides, parse_commands
from benchpost.running.outputs import STDOUT, TIME, Outputs
from benchpost.running.selection import selects

_BUDGET = 600.0


@checked
def measure(
    commands: Mapping[str, str | Sequence[str]] | Sequence[str],
    *,
    base: str | None = None,
    setup: str | None = None,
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
    history: Data | None = None,
    record: str | os.PathLike[str] | None = None,
    build_name: str | None = None,
    removed: str | Sequence[str] | None = None,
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
        which each run's results are read. `{workloads}` stands for the names that are still
        unsettled, and `{filter}` for a regular expression that matches just those.
    base
        A git revision. `commands` is then one line, which runs in a worktree of that revision and
        in the checkout.
    setup
        A command that builds each side once, before the budget starts.
    history
        Past builds, whose noise lets quiet workloads settle sooner.
    budget
        How long to measure at most: seconds, or text such as `"90s"` or `"1h30m"`. The default is
        ten minutes.
    read
        `"time"`, `"stdout"`, or the path of a file that the commands write. By default, they are
        timed unless what they print is certain to be results.
    warmup
        How many runs of each command to discard first. The default is 1, or 0 with
        `{workloads}` or `{filter}`.
    save
        A CSV file that receives the table as it grows.
    progress
        Whether to show progress on stderr. By default it is shown.
    seed
        Seeds the order within each block.
    margin, margins, metrics, per, inconclusive, baseline, candidate, scale, run_noise
        As in `gate`.
    interval, unmatched, bounds, record, build_name, removed, config
        As in `gate`.
    **options
        The keywords of `read`, for the commands' results.
    """
    common, own = gather(given(locals()) | {"sequential": True})
    if any("normalise" in settings for settings in (common, *own.values())):
        raise not_normalised("measure")
    for table in own.values() or [{}]:
        Margins.parse((common | table).get("margin"), None)
    check_recording(common)
    both = (on_both_sides if base else parse_commands)(common["commands"])
    for name in subset(common, ("baseline", "candidate")).values():
        check_choice("command", name, [one.name for one in both])
    if "example" in common:
        raise InputError("measure makes its own data.\nTo gate an example, use gate.")
    outputs = _outputs(both, common, own)
    # Benchmark tools warm up by themselves.
    usual = {
        "budget": _BUDGET,
        "progress": True,
        "warmup": int(not selects(both[0].line)),
        "seed": 0,
    }
    settings: Settings = usual | common
    limit, shown, revision = settings["budget"], settings["progress"], base and Base.find(base)
    blocks = Blocks(both, outputs, limit, _path(save), shown, revision or None, setup)
    judge = _Judge(outputs, common, own)
    found = blocks.measure(judge, settings["warmup"], settings["seed"])
    report = gate_report(
        replace(found, caveats=[*found.caveats, *blocks.caveats, *outputs.caveats])
    )
    record_build(judge.read, judge.pairs, bool(report))
    return report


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
    if len({selects(one.line) for one in commands}) > 1:
        raise InputError("{workloads} or {filter} must be in both commands, or in neither.")
    if selects(commands[0].line):
        if source == TIME:
            raise InputError("A command's time has no workloads to choose.\nLeave out --read time.")
        source = source or STDOUT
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


@dataclass
class _Judge:
    """Gates the table as it is saved, and keeps what it last `read` and the `pairs` of that."""

    outputs: Outputs
    common: Settings
    own: dict[str, Settings]
    read: Found = field(default_factory=list)
    pairs: list[tuple[Pair, Mapping[str, Any]]] = field(default_factory=list)

    def __call__(self, table: pd.DataFrame) -> Gate:
        metrics = self.outputs.metrics or {"": self.common}
        found = {name: self._scores(table, name, settings) for name, settings in metrics.items()}
        failed = found.pop(FAILURE_SHARE, None)
        self.read = [
            (replace(one, _failed=failed), {**metrics[name]}) for name, one in found.items()
        ]
        self.pairs = paired(self.read, self.own)
        return heed(summarise_gate(self.pairs))

    def _scores(self, table: pd.DataFrame, name: str, settings: Mapping[str, Any]) -> Scores:
        keywords = subset(settings, ["better"]) | {"metric": [name]} if name else {}
        rows = table[table["metric"] == name].dropna(axis=1, how="all") if name else table
        if name and len(sides := rows["method"].unique()) < 2:
            raise InputError(
                f"Only {sides[0]} gives {quote(name)}.\nGive the metric one name on both sides."
            )
        if name:
            # Each run's own reading has settled these roles.
            roles = ["hardware", "replicate", "se", *["workload"] * self.outputs.by_tool]
            keywords |= {role: [role] * (role in rows) for role in (*roles, "score")}
        scores = read_scores(rows, keywords | subset(settings, ["allow"]))
        return replace(scores, _tool=self.outputs.by_tool, _sources=(("The runs", "row"),))
