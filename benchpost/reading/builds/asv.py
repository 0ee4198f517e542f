"""asv's results folder as a history, in which each commit is a build."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from benchpost.caveats import Caveat
from benchpost.errors import InputError, count_of, listing
from benchpost.reading.builds.stamps import SHORT_HASH, utc_date
from benchpost.reading.conditions import matching, parse_conditions
from benchpost.reading.formats import Input, Request, Table
from benchpost.reading.formats.files import File
from benchpost.reading.formats.registry import opened, reading_as
from benchpost.reading.formats.sources import expand
from benchpost.reading.formats.timing.asv import INDEX, AsvRows, is_asv, read_index
from benchpost.reading.formats.timing.fields import name_of, number

_KIND = "an asv result file"


def read_asv_folder(sources: list[str], request: Request) -> Table | None:
    """Return the rows that meet `where`, or None if the sources are not asv's results."""
    # The folder `.asv` also holds the environments.
    sources = [f"{s}/results" if Path(s, "results", INDEX).is_file() else s for s in sources]
    found = [path for source in sources for path in expand(source)[0] if path.suffix == ".json"]
    paths = [path for path in dict.fromkeys(found) if path.name not in (INDEX, "machine.json")]
    if not paths and any(path.name == "machine.json" for path in found):
        raise InputError(
            f"{listing(sources, 2)} holds no result of asv.\nCheck that asv run ended."
        )
    if not paths or not paths[0].is_file() or not is_asv(opened(paths[0])):
        return None
    rows = AsvRows(File(listing(sources, 2), None), request, "asv", ("time", "s"))
    with reading_as("asv's list of benchmarks", INDEX):
        index = read_index(paths[0])
    for file in map(opened, paths):
        if not is_asv(file):
            raise InputError(
                f"{file.name} lies among asv's results, but is none of them.\nMove it elsewhere, "
                "or choose the files with a pattern."
            )
        with reading_as(_KIND, file.name):
            commit, date = name_of(file.json["commit_hash"]), number(file.json["date"]) / 1000
            stamps = {"build": commit[:SHORT_HASH], "commit": commit, "date": utc_date(date)}
            rows.add_file(file, index, stamps)
    conditions = parse_conditions(request.options.get("where", {}))
    table = matching([Input(rows.finish(), "")], conditions)[0].table
    table = replace(table, metric=request.options.get("metric", table.metric))
    return _apart_by_version(replace(table, frame=_apart_by_environment(table.frame)), index)


def _apart_by_environment(frame: pd.DataFrame) -> pd.DataFrame:
    """Environments that ran side by side are series of their own, named as asv names them."""
    if not {"hardware", "environment"} <= {*frame}:
        return frame
    if frame.groupby(["build", "hardware"])["environment"].nunique().max() < 2:
        return frame
    return frame.assign(hardware=frame["hardware"] + "/" + frame["environment"].fillna(""))


def _apart_by_version(table: Table, index: dict[str, Any]) -> Table:
    """An edited benchmark measures something else, so its old scores are set apart."""
    frame = table.frame
    if "benchmark_version" not in frame:
        return table
    version, name = frame["benchmark_version"], frame["workload"].str.partition("(")[0]
    by_date = frame["date"].argsort(kind="stable").to_numpy()
    newest = version.iloc[by_date].groupby(name.iloc[by_date]).last().to_dict()
    current = name.map(newest | {k: v["version"] for k, v in index.items() if v.get("version")})
    if not (old := version.notna() & (version != current)).any():
        return table
    workload = frame["workload"].mask(old, frame["workload"] + " [version " + version.str[:8] + "]")
    message = (
        f"The code of {count_of(name[old].nunique(), 'benchmark')} changed "
        f"({listing(name[old].unique(), 2)}), so each earlier version is a workload of its own. "
        "To keep a series across an edit, give the benchmark a `version` in asv."
    )
    caveats = (*table.caveats, Caveat("benchmark-changed", message))
    return replace(table, frame=frame.assign(workload=workload), caveats=caveats)
