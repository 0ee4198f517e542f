"""Tell whether data that were given as plain results are a history."""

import os

from benchpost.reading.builds.action import action_file
from benchpost.reading.builds.asv import is_asv_folder
from benchpost.reading.builds.read import paths_of
from benchpost.reading.builds.stamps import stamp_names
from benchpost.reading.formats import Data
from benchpost.reading.scores import Scores
from benchpost.reading.words.values import to_labels

# Two files, or two commits, are the sides of a comparison.
FEWEST = 3


def is_action(data: Data) -> bool:
    # Looking into a compressed file would unpack it a second time.
    paths = paths_of(data)
    return bool(paths and not paths[0].endswith(".gz") and action_file(paths))


def is_asv(data: Data) -> bool:
    return len(paths := paths_of(data)) == 1 and is_asv_folder(paths[0])


def may_hold_builds(data: Data, scores: Scores) -> bool:
    """`scores` are the data as plain results."""
    columns = [*scores._others, *(name for names in scores.columns.values() for name in names)]
    stamps = stamp_names(columns)
    if name := stamps.get("build") or stamps.get("commit"):
        if name not in scores._others or "format" in scores._others:
            return True
        if len(to_labels(scores._others[name]).categories) > 1:
            return True
    paths = paths_of(data)
    return len(paths) == 1 and not os.path.isfile(paths[0]) and len(scores._sources) >= FEWEST
