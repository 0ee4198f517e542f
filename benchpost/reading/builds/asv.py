"""asv's results folder as a history, in which each commit is a build."""

import os
from pathlib import Path

from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing
from benchpost.reading.builds.stamps import SHORT_HASH, utc_date
from benchpost.reading.formats import Request, Table
from benchpost.reading.formats.files import File
from benchpost.reading.formats.registry import opened, reading_as
from benchpost.reading.formats.sources import expand
from benchpost.reading.formats.timing.asv import INDEX, AsvRows, is_asv, read_index
from benchpost.reading.formats.timing.fields import name_of, number

_KIND = "an asv result file"


def is_asv_folder(source: str) -> bool:
    return any(os.path.isfile(Path(source, *inner, INDEX)) for inner in ([], ["results"]))


def read_asv_folder(sources: list[str], request: Request) -> Table | None:
    """Return None if the sources are not asv's results."""
    # The folder `.asv` also holds the environments.
    sources = [f"{s}/results" if os.path.isfile(Path(s, "results", INDEX)) else s for s in sources]
    found = [path for source in sources for path in expand(source)[0] if path.suffix == ".json"]
    paths = [path for path in dict.fromkeys(found) if path.name not in (INDEX, "machine.json")]
    if not paths and any(path.name == "machine.json" for path in found):
        raise InputError(
            f"{listing(sources, 2)} holds no result of asv.\nCheck that asv run ended."
        )
    if not paths or not os.path.isfile(paths[0]) or not is_asv(opened(paths[0])):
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
            # The date is the one that the commit's author gave it, in milliseconds.
            commit, date = name_of(file.json["commit_hash"]), number(file.json["date"]) / 1000
            stamps = {"build": commit[:SHORT_HASH], "commit": commit, "date": utc_date(date)}
            rows.add_file(file, index, stamps)
    return rows.finish()
