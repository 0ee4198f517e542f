"""Where and what each row measured: its machine, environment and benchmark version."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Ints, group_rows
from benchpost.basics.wording import count_of, listing
from benchpost.caveats import Caveat
from benchpost.reading.scores import Scores
from benchpost.reading.words.metric import words_of
from benchpost.reading.words.values import to_labels

PLACES = {"hardware": "machine", "environment": "environment"}
_COLUMNS = {
    "environment": "environment env env_name environment_name python python_version jdk".split(),
    "version": ["benchmark_version"],
}
# A runner's patch releases come and go, and would cut every series short.
_RELEASE = {"python": r"(\d+\.\d+)\.\d\S*", "jdk": r"(1\.\d|\d+)[._]\d\S*"}
# A name that so few of the builds bear is one of a pool.
_RARE = 1 / 15


def setup_column(scores: Scores, role: str) -> str | None:
    """Return the source's column for the `hardware`, the `environment` or the `version`."""
    if role == "hardware":
        return scores.columns.get(role, (role,))[0]
    taken = {name for names in scores.columns.values() for name in names}
    free = {"_".join(words_of(name)): name for name in scores._others if name not in taken}
    return next((free[key] for key in _COLUMNS[role] if key in free), None)


def setups(scores: Scores) -> dict[str, pd.Categorical]:
    """Return each row's workload, hardware, environment and version, as far as they are named."""
    frame = scores.frame
    found = {role: frame[role].array for role in ("workload", "hardware") if role in frame}
    for role in _COLUMNS:
        if not (name := setup_column(scores, role)):
            continue
        labels = to_labels(scores._others[name])
        if pattern := _RELEASE.get(words_of(name)[0]):
            short = [*(re.sub(pattern, r"\1", one) for one in labels.categories), None]
            labels = to_labels(pd.Series(short, dtype=object)).take(labels.codes)
        found |= {role: labels} if len(labels.categories) else {}
    return found


def hardly_recur(names: Sequence[str], visits: Ints, builds: int) -> bool:
    """Tell throwaway names, as of CI hosts, from named machines. `visits` counts their builds."""
    if builds < 2 or len(names) < 2:
        return False
    # Two names may as well be two machines, unless they differ only in a serial number.
    shapes = {re.sub(r"\d+", "0", name) for name in names}
    if len(names) == 2 and (len(shapes) > 1 or len(shapes.pop()) < 4):
        return False
    return bool(visits[visits > max(1, _RARE * builds)].sum() <= visits.sum() / 2)


def pooled(
    labels: dict[str, pd.Categorical], build: Ints, side: Ints, caveats: list[Caveat]
) -> list[str]:
    """Return the roles whose names change too often to label a series."""
    found = []
    for role in (role for role in PLACES if role in labels and labels[role].categories[1:].size):
        codes, names = codes_of(labels[role]), labels[role].categories
        visits = np.bincount(
            codes[group_rows([codes, build], len(codes))[1]], minlength=len(names) + 1
        )[1:]
        names = list(names[visits > 0])
        if not hardly_recur(names, visits[visits > 0], int(build.max()) + 1):
            continue
        keys = [side, build, *(codes_of(labels[r]) for r in ("workload",) if r in labels)]
        cells, runs = (len(group_rows(one, len(codes))[1]) for one in (keys, [*keys, codes]))
        message = (
            f"Took {count_of(len(names), PLACES[role])} ({listing(names, 2)}) for one runner, "
            "since the name changes from build to build."
            + " A build's scores on several of them were averaged." * (runs > cells)
            + " To follow one of them, choose it with --where."
        )
        caveats.append(Caveat("hardware-changes", message))
        found.append(role)
    return found


def codes_of(labels: pd.Categorical) -> Ints:
    """Number the labels from 1, with 0 for a blank."""
    return np.add(labels.codes, 1, dtype=np.int32)


def with_versions_filled(
    labels: dict[str, pd.Categorical], build: Ints
) -> dict[str, pd.Categorical]:
    """Older files record no version. They are taken to have the first one that is recorded."""
    if "version" not in labels or (labels["version"].codes >= 0).all():
        return labels
    order = np.argsort(build, kind="stable")
    workload = labels["workload"].codes[order] if "workload" in labels else np.zeros(len(order))
    filled = pd.Series(labels["version"][order]).groupby(workload).bfill().groupby(workload).ffill()
    return labels | {"version": filled.array[np.argsort(order)]}


def series_labels(
    series: pd.DataFrame, seen: np.ndarray, builds: list[str], caveats: list[Caveat]
) -> pd.DataFrame:
    """Name the series, and each change of set-up. `seen` has the shape (builds, series)."""
    labels = series.filter(["workload"])
    roles = [role for role in PLACES if role in series and series[role].nunique() > 1]
    if roles:
        named = series.filter(PLACES if "environment" in roles else roles).to_numpy()
        labels["hardware"] = ["/".join(filter(None, row)) for row in named]
    for role in roles:
        caveats += _changes(series[role], seen, builds, PLACES[role])
    if "version" not in series:
        return labels
    name = series.get("workload", pd.Series("overall", series.index))
    by_age = np.argsort(last_seen(seen), kind="stable")
    newest = name.map(series["version"].iloc[by_age].groupby(name.iloc[by_age]).last())
    if (old := series["version"] != newest).any():
        labels["workload"] = name.mask(old, name + " [version " + series["version"].str[:8] + "]")
        since = seen[:, (~old & name.isin(name[old])).to_numpy()].any(axis=1).argmax()
        message = (
            f"The code of {count_of(name[old].nunique(), 'benchmark')} changed "
            f"({listing(name[old].unique(), 2)}, from build {builds[since]}), so each earlier "
            "version is a workload of its own. To keep a series across an edit, give the benchmark "
            "a `version` in asv."
        )
        caveats.append(Caveat("benchmark-changed", message))
    return labels.filter(["workload", "hardware"])


def last_seen(seen: np.ndarray) -> Ints:
    """Return each series' last build, or -1."""
    return (seen * np.arange(1, len(seen) + 1, dtype=np.int32)[:, None]).max(axis=0, initial=0) - 1


def _changes(names: pd.Series, seen: np.ndarray, builds: list[str], noun: str) -> list[Caveat]:
    starts = {
        name: int(ran.argmax())
        for name in names.unique()
        if (ran := seen[:, (names == name).to_numpy()].any(axis=1)).any()
    }
    late = [
        f"to {name or 'an unnamed one'} with build {builds[at]}"
        for name, at in sorted(starts.items(), key=lambda one: one[1])
        if at > min(starts.values())
    ]
    message = (
        f"The {noun} changed {listing(late, 3)}. Each {noun} has series of its own, so no step is "
        "measured from one to another. To follow one of them, choose it with --where."
    )
    return [Caveat("setup-changed", message)] * bool(late)
