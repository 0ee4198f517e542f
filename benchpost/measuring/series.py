"""Line a history up with the gated build, so that each workload meets only its own past."""

import os
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Mask, group_rows
from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote
from benchpost.measuring.history import History, measured, run_means
from benchpost.measuring.pair import choose_methods
from benchpost.measuring.setups import (
    PLACES,
    codes_of,
    hardly_recur,
    last_seen,
    setup_column,
    setups,
)
from benchpost.reading.builds.alike import conversion
from benchpost.reading.builds.commits import is_commit, is_hash, same_commit
from benchpost.reading.builds.recorded import UNNAMED
from benchpost.reading.builds.stamps import stamp_names
from benchpost.reading.readings import as_flags
from benchpost.reading.roles.counts import is_exact
from benchpost.reading.scores import SOURCE_STRIDE, Scores, select, source_name
from benchpost.reading.words.values import to_labels

_LABELS = ["workload", "hardware"]
# These speak of series that a lined-up history no longer has.
_CUT_AWAY = ("setup-changed", "benchmark-changed")
_SAME = 1e-7


@dataclass(frozen=True)
class Lined:
    """A `history` of the build's own machines and environment, in its units and its spelling.

    It includes the workloads that the build lacks. If none of the history's machines or
    environments is the build's, `elsewhere` names them and there is no series. The `edited`
    workloads have another version than in their latest build, and no series. `own` counts the
    builds that were left out because they are the gated one, or come after it. It may have been
    `accepted` in an earlier run.
    """

    history: History
    elsewhere: list[str]
    edited: list[str]
    own: int
    accepted: bool


def line_up(
    history: History,
    scores: Scores,
    commit: str | None,
    baseline: str | None = None,
    candidate: str | None = None,
) -> Lined:
    """`scores` hold one side or two. Of two, the candidate's set-up is the one to match."""
    _check_direction(history, scores)
    factor = conversion(history.scores, scores)
    scores = _candidate(scores, baseline, candidate)
    cells, means = _cells(scores, history.gap_scale)
    own = _of_commit(history, commit)
    lined = _lined(history, scores, cells, factor, own, commit)
    if (copy := _copy(lined.history, scores, cells, means)) is not None:
        at = history.builds.index(copy)
        own |= _of_commit(history, history.commits[at] if history.commits else None, after=False)
        own[at] = True
        lined = _lined(history, scores, cells, factor, own, commit)
    return lined


def gated_commit(
    scores: Scores, baseline: str | None = None, candidate: str | None = None
) -> str | None:
    """Return the commit that the candidate's file or column names, or else GITHUB_SHA."""
    scores = _candidate(scores, baseline, candidate)
    sources = np.unique(scores.frame.index.to_numpy() // SOURCE_STRIDE)
    names = [scores._commits[at] for at in sources if scores._commits]
    if column := stamp_names(scores._others).get("commit"):
        names += list(to_labels(scores._others[column]).categories)
    if stamp_names(scores.columns.get("method", ())).get("commit"):
        names += scores.methods
    if not (found := {name for name in names if name}):
        return os.environ.get("GITHUB_SHA", "").strip() or None
    return min(found) if len(found) == 1 and is_commit(min(found)) else None


def _candidate(scores: Scores, baseline: str | None, candidate: str | None) -> Scores:
    if len(scores.methods) < 2:
        return scores
    name = choose_methods(scores, baseline, candidate)[0][1]
    return select(scores, (scores.frame["method"] == name).to_numpy())


def _check_direction(history: History, scores: Scores) -> None:
    if scores.better not in (None, history.better):
        raise InputError(
            f"In {source_name(history.scores)} {history.better} is better, but in "
            f"{source_name(scores)} {scores.better} is.\nIf both hold the same metric, say which "
            "way is better with --better."
        )


def _cells(scores: Scores, gap_scale: str) -> tuple[pd.DataFrame, Floats]:
    """Return the build's series, and their means as we take them and as tools do: (2, cells)."""
    labels, frame = setups(scores), scores.frame
    cell, member = group_rows([codes_of(one) for one in labels.values()], len(frame))
    cells = pd.DataFrame({role: one[member] for role, one in labels.items()}, range(len(member)))
    values = frame["score"].to_numpy() if "score" in frame else np.full(len(frame), np.nan)
    ours = plain = run_means(frame, cell, values, len(member))
    if gap_scale == "log-ratio":
        ours = run_means(frame, cell, np.log(np.where(values > 0, values, np.nan)), len(member))
        plain = np.log(np.where(plain > 0, plain, np.nan))
    return cells.astype(object).fillna(""), np.array([ours, plain])


def _of_commit(history: History, commit: str | None, after: bool = True) -> Mask:
    own = np.zeros(len(history.builds), dtype=bool)
    if commit:
        names = history.commits or [name if is_hash(name) else None for name in history.builds]
        own[:] = [bool(name and same_commit(name, commit)) for name in names]
    # Where the order is a guess, so is what comes after.
    return np.logical_or.accumulate(own) if after and history.ordered else own


def _copy(past: History, scores: Scores, cells: pd.DataFrame, means: Floats) -> str | None:
    """Return the last build, if its values are simply the gated ones."""
    if not past.builds or is_exact(scores) or is_exact(past.scores):
        return None
    roles = list(past.labels)
    keys = {tuple(row): at for at, row in enumerate(cells[roles].to_numpy())}
    at = np.array([keys.get(tuple(row), -1) for row in past.labels.to_numpy()])
    ours, theirs = means[:, at[at >= 0]], past.values[-1][:, at >= 0]
    shared = np.isfinite(theirs) & np.isfinite(ours[0])
    builds = np.flatnonzero(shared.any(axis=1))
    slack = _SAME * (1 if past.gap_scale == "log-ratio" else np.abs(ours))
    for build in builds[-1:] if past.ordered else [*builds[-1:], *builds[:1]]:
        if (np.abs(ours - theirs[build]) <= slack)[:, shared[build]].all(axis=1).any():
            return past.builds[build]
    return None


def _lined(
    history: History,
    scores: Scores,
    cells: pd.DataFrame,
    factor: float,
    own: Mask,
    commit: str | None,
) -> Lined:
    seen = measured(history.values)
    series = history.series.assign(at=range(seen.shape[1]), last=last_seen(seen & ~own[:, None]))
    series = series[series["last"] >= 0]
    _check_workloads(history, series, scores, cells)
    here, elsewhere = series, list[str]()
    for role in PLACES:
        here, others = _at_place(history, here, scores, cells, role)
        elsewhere += others
    here, edited = _same_version(_in_own_environment(_spelt(here, cells), cells), cells)
    at = here["at"].to_numpy(int)
    builds = np.flatnonzero(seen[:, at].any(axis=1) & ~own)
    values = history.values[:, builds[:, None], at]
    if history.gap_scale == "log-ratio":
        values += np.log(factor)
    else:
        values *= factor
    commits, dates = (one and [one[b] for b in builds] for one in (history.commits, history.dates))
    here = here.drop(columns=["at", "last"]).reset_index(drop=True)
    here["listed"] = np.searchsorted(builds, here["listed"], "right") - 1
    cut = replace(
        history,
        builds=[history.builds[b] for b in builds],
        commits=commits,
        dates=dates,
        labels=here[[role for role in _LABELS if role in cells]],
        series=here,
        values=values,
        caveats=tuple(one for one in history.caveats if one.code not in _CUT_AWAY),
    )
    mine = _of_commit(history, commit, after=False)
    meant = any(history.builds[b] in history.accepted for b in np.flatnonzero(mine))
    return Lined(cut, elsewhere, edited, int(own.sum()), meant)


def _check_workloads(
    history: History, series: pd.DataFrame, scores: Scores, cells: pd.DataFrame
) -> None:
    """A source that names no workload can only meet one that has a single workload."""
    sides = [(history.scores, series), (scores, cells)]
    for (named, many), (bare, one) in (sides, sides[::-1]):
        if "workload" not in one and len(names := set(many.get("workload", ()))) > 1:
            raise InputError(
                f"{source_name(named)} has several workloads ({listing(sorted(names), 3)}), but "
                f"{source_name(bare)} names none.\nName its column of workloads with --workload, "
                "or choose one workload with --where."
            )


def _at_place(
    history: History, series: pd.DataFrame, scores: Scores, cells: pd.DataFrame, role: str
) -> tuple[pd.DataFrame, list[str]]:
    """Keep the series of the build's machines or environment, or else name the others."""
    if series.empty:
        return series, []
    theirs = list(series[role].unique()) if role in series else []
    if role not in cells:
        unnamed = [name for name in theirs if name in ("", UNNAMED["hardware"])]
        if theirs[1:] and not unnamed:
            raise _choose(role, history.scores, theirs, f"{source_name(scores)} names none")
        return (series[series[role] == unnamed[0]] if unnamed else series), []
    ours = list(cells[role].unique())
    apart = cells.filter([*{*_LABELS, role}]).drop_duplicates().assign(**{role: ""})
    if apart.duplicated().any():
        if role == "environment" and theirs:
            raise _choose(role, scores, ours, "they would be averaged")
        if role == "hardware" and role not in history.scores.frame:
            raise _choose(role, scores, ours, f"{source_name(history.scores)} names none")
    # After one build, only the gated one can show that the names do not recur.
    both = [*theirs, *ours]
    fleeting = (
        len(history.builds) == 1 and len(both) == 2 and hardly_recur(both, np.ones(2, int), 2)
    )
    if not theirs or (fleeting and role == "hardware"):
        return series.drop(columns=role, errors="ignore"), []
    kept = series[series[role].isin(ours)]
    return kept, [] if len(kept) else [name or "an unnamed environment" for name in theirs]


def _choose(role: str, scores: Scores, names: list[str], why: str) -> InputError:
    column = setup_column(scores, role)
    # A label may join several columns, or shorten a version.
    value = names[-1]
    if column in scores._others:
        rows = np.asarray(setups(scores)[role] == value)
        value = to_labels(scores._others[column])[rows][-1] if rows.any() else value
    return InputError(
        f"{source_name(scores)} has several {PLACES[role]}s ({listing(map(quote, names), 5)}), and "
        f"{why}.\nChoose one, for example with {as_flags({'where': f'{column}={value}'})}."
    )


def _same_version(series: pd.DataFrame, cells: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Keep each workload's latest version, unless the build has another."""
    if "version" not in series:
        return series, []
    keys = [role for role in _LABELS if role in series]
    latest = series.sort_values("last", kind="stable").assign(all=0).groupby([*keys, "all"])
    series = series[series["version"] == latest["version"].transform("last").sort_index()]
    if "version" not in cells:
        return series, []
    keys = [role for role in keys if role in cells]
    both = series.assign(all=0).merge(cells.assign(all=0), on=[*keys, "all"], suffixes=("", "_new"))
    versions = both[["version", "version_new"]]
    both = both[(versions != "").all(axis=1) & (both["version"] != both["version_new"])]
    names = both.get("workload", ["overall"] * len(both))
    return series[~series["at"].isin(both["at"])], list(dict.fromkeys(names))


def _spelt(series: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """Give the series the labels that only the build has."""
    if "workload" in cells and "workload" not in series:
        series = series.assign(workload=cells["workload"].iloc[0])
    if "hardware" in cells and "hardware" not in series:
        homes = cells.filter(_LABELS).drop_duplicates()
        by_name = {"on": "workload", "how": "left"} if "workload" in cells else {"how": "cross"}
        series = series.merge(homes, **by_name).fillna({"hardware": homes["hardware"].iloc[0]})
    return series


def _in_own_environment(series: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """Where the build has several environments, a workload meets only the one that it ran in."""
    if "environment" not in series or "environment" not in cells:
        return series
    roles = [role for role in _LABELS if role in cells]
    ran = {tuple(row[:-1]): row[-1] for row in cells[[*roles, "environment"]].to_numpy()}
    series = series.sort_values("last", kind="stable")
    rows = [(tuple(row[:-1]), row[-1]) for row in series[[*roles, "environment"]].to_numpy()]
    wanted = dict(rows) | ran
    return series[np.array([wanted[key] == name for key, name in rows], bool)].sort_index()
