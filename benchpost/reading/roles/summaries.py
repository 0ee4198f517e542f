"""Find the rows that summarise others, such as "Average", and must not count beside them."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Mask, group_rows
from benchpost.basics.wording import listing, quote
from benchpost.reading.readings import Reading, as_flags
from benchpost.reading.told import Told
from benchpost.reading.words.summaries import may_mention, mentioned_statistics, summary_word

_STARTS = "* _ [ ag al ar av du ge gm gr ha hm ma me mi mo ov pr sd st su to we wi 平 合".split()
_SPREADS = ("std", "sd", "stdev", "stddev")
# These are also operations that people benchmark, so the numbers must bear them out.
_STATISTICS = {
    "mean": ("mean", "geomean"),
    "median": ("median",),
    "sum": ("sum",),
    "min": ("min",),
    "max": ("max",),
    "all": ("mean", "sum"),
    "aggregate": ("mean", "sum"),
    "summary": ("mean", "sum"),
    **dict.fromkeys(_SPREADS, ("std",)),
}
_ANY = ("mean", "geomean", "sum")
_MOST_SEARCHED, _MOST_MENTIONS = 20_000, 12
_FINER = ("item", "process", "replicate")
# What speaks for a label being a summary: the user, its name and its scores, or one of those.
_TOLD, _BORNE_OUT, _NAMED, _UNNAMED, _REFUTED = "told", "borne out", "named", "unnamed", "refuted"
_LEFT_OUT = (_TOLD, _BORNE_OUT, _NAMED)


def summary_rows(
    labels: Mapping[str, pd.Categorical],
    roles: Mapping[str, str],
    values: Floats,
    told: Told,
    readings: list[Reading],
) -> Mask:
    """`labels` holds the label columns by name, and `roles` the role of those that have one."""
    found: dict[str, str] = {}
    dropped = np.zeros(len(values), dtype=bool)
    for name, column in labels.items():
        if "summary" in told:
            own = {label: _TOLD for label in told["summary"] if label in column.categories}
            told.heeded.update(("summary", label) for label in own)
        else:
            own = _judge(name, labels, roles, values, {*told.methods, *told.workloads})
        dropped |= column.isin([label for label, state in own.items() if state in _LEFT_OUT])
        found |= own
    readings += _readings(found)
    return dropped


def _readings(found: dict[str, str]) -> Iterator[Reading]:
    left_out = [label for label, state in found.items() if state in _LEFT_OUT]
    for state in dict.fromkeys(found.values()):
        these = [label for label in found if found[label] == state]
        names, value = listing(map(quote, these)), " + ".join(these)
        flipped = (
            [one for one in left_out if one not in these] if state == _NAMED else left_out + these
        )
        if state == _TOLD:
            yield Reading("summary", value, "told")
        elif state == _BORNE_OUT:
            claim = f'Left out {names} as a summary. To keep every row, pass --summary "".'
            yield Reading("summary", value, "certain", claim, "summary-left-out")
        elif state == _REFUTED:
            claim = (
                f"Kept {names} among the workloads, since the scores do not summarise the others. "
                f"If it is a summary, pass {as_flags({'summary': flipped})}."
            )
            yield Reading("summary", "none", "certain", claim, "summary-kept")
        else:
            confirm, rival = {"summary": left_out}, ({"summary": flipped},)
            if state == _NAMED:
                claim = f"Left out {names} as a summary, though the scores do not confirm that."
                yield Reading(
                    "summary", value, "guessed", claim, "summary-left-out", confirm, rival
                )
            else:
                claim = f"Kept {names} as a workload, though it is the others' mean or sum."
                yield Reading("summary", "none", "guessed", claim, "summary-kept", confirm, rival)


def _summary_names(levels: pd.Index) -> list[str]:
    """`levels` are sorted, so that a million identifiers need not all be searched."""
    names = levels.to_numpy()
    if len(names) > 1000:
        starts = [form for word in _STARTS for form in {word, word.title(), word.upper()}]
        spans = [(start, start + "\U0010ffff") for start in starts]
        names = np.concatenate([names[slice(*np.searchsorted(names, span))] for span in spans])
    return [name for name in dict.fromkeys(names) if summary_word(name)]


def _judge(
    name: str,
    labels: Mapping[str, pd.Categorical],
    roles: Mapping[str, str],
    values: Floats,
    exempt: Collection[str],
) -> dict[str, str]:
    """Return the state of each label in a column that may be a summary."""
    column, role = labels[name], roles.get(name)
    suspects = [label for label in _summary_names(column.categories) if label not in exempt]
    hinted = [label for label in _mentions(column, role) if label not in (*suspects, *exempt)]
    unnamed = (
        not suspects
        and role == "workload"
        and 3 < len(column.categories) < 1000 > len(values) / 100
    )
    suspects = [column[-1]] if unnamed and column.codes[-1] >= 0 else suspects
    if not (suspects or hinted) or len(suspects) == len(column.categories):
        return {}
    if role in ("process", "replicate"):
        return dict.fromkeys(suspects, _BORNE_OUT)
    siblings = {key: labels[key] for key in roles if key != name}
    keys = [one for key, one in siblings.items() if role in _FINER or roles[key] not in _FINER]
    group, _ = group_rows([key.codes.astype(np.int64) + 1 for key in keys], len(values))
    means = pd.Series(values).groupby([column.codes, group]).mean().dropna()
    named = [] if unnamed else suspects
    confirmed = _confirmed(hinted, named, column.categories, means)
    if confirmed and not named:
        return dict.fromkeys(confirmed, _BORNE_OUT)
    if not suspects:
        return {}
    aside = [*suspects, *confirmed]
    codes = dict(zip(aside, column.categories.get_indexer(aside), strict=True))
    level = means.index.get_level_values(0)
    every = means[~level.isin([-1, *codes.values()])]
    rest = every.droplevel(0)
    if unnamed:
        own = means[level == codes[suspects[0]]].droplevel(0)
        # Scores that are all alike are each the mean of the others.
        varied = len(rest) and (rest.groupby(level=0).std() > 0.05 * own.abs().mean()).all()
        fits = varied and any(_matches(own, rest, one) for one in ("mean", "sum", "geomean"))
        return {suspects[0]: _UNNAMED} if fits else {}
    last_other = np.flatnonzero(~column.isin(aside))[-1]
    few = role == "method" and len(column.categories) - len(suspects) < 2
    found = dict.fromkeys(confirmed, _BORNE_OUT)
    for label in sorted(suspects, key=lambda label: summary_word(label) not in _STATISTICS):
        word, rows = str(summary_word(label)), column.codes == codes[label]
        own = means[level == codes[label]].droplevel(0)
        at_end = np.flatnonzero(rows)[-1] > last_other
        blank = any(
            (one.codes[rows] < 0).all() and one.codes.max() >= 0 for one in siblings.values()
        )
        statistics = _STATISTICS.get(word, _ANY)
        if blank or (not few and any(_matches(own, rest, one) for one in statistics)):
            found[label] = _BORNE_OUT
        elif few or (role is None and not at_end):
            continue
        elif _may_summarise(label, at_end, _is_weighted_mean(own, every), found):
            found[label] = _NAMED
        else:
            found[label] = _REFUTED
    # A row of spreads goes with the row of means that it stands beside.
    spreads = [one for one in found if summary_word(one) in _SPREADS and found[one] == _REFUTED]
    if spreads and len(spreads) == [*found.values()].count(_REFUTED) < len(found):
        found |= dict.fromkeys(spreads, next(one for one in found.values() if one != _REFUTED))
    return {k: state for k, state in found.items() if state != _REFUTED or role == "workload"}


def _mentions(column: pd.Categorical, role: str | None) -> list[str]:
    """Return the labels with a summary's word in them. Many are a family of real benchmarks."""
    if role not in ("workload", "method", None) or len(column.categories) > _MOST_SEARCHED:
        return []
    labels = column.categories.tolist()
    found = [*filter(mentioned_statistics, labels)] if may_mention("\n".join(labels)) else []
    return found if len(found) <= _MOST_MENTIONS else []


def _confirmed(
    hinted: list[str], named: list[str], levels: pd.Index, means: pd.Series
) -> list[str]:
    """Return the `hinted` labels whose scores show them to be summaries."""
    level = means.index.get_level_values(0)

    def summarises(label: str, without: Sequence[str]) -> bool:
        own = means[level == levels.get_loc(label)].droplevel(0)
        aside = levels.get_indexer(pd.Index([label, *without, *named], dtype=object))
        rest = means[~level.isin([-1, *aside])].droplevel(0)
        if not any(_matches(own, rest, one) for one in mentioned_statistics(label)):
            return False
        # Among scores that are nearly alike, any one of them is close to their mean.
        spread = (rest.groupby(level=0).max() - rest.groupby(level=0).min()).reindex(own.index)
        width = 2 * _slack(own.to_numpy()) + 1e-12
        return bool(len(hinted) * np.prod(width / np.maximum(spread, width)) < 0.5)

    # The other such labels may be summaries too, or real benchmarks.
    choices = [[], hinted, *([one] for one in hinted)] if hinted[1:] else [[]]
    return [label for label in hinted if any(summarises(label, one) for one in choices)]


def _may_summarise(label: str, at_end: bool, weighted: bool, found: dict[str, str]) -> bool:
    """Tell whether a row may be a summary, though it is no plain statistic of the others."""
    word = str(summary_word(label))
    if word in _STATISTICS:
        return (
            weighted
            and at_end
            and not label.islower()
            and word in ("mean", "median", "all", "summary")
        )
    among_operations = any(one.islower() and state == _REFUTED for one, state in found.items())
    if among_operations and label.islower() and word in ("average", "avg", "total"):
        return False
    # A table may show only some of what its last row averages, but a total must add up.
    return weighted or (at_end and not word.startswith("total"))


def _matches(own: pd.Series, rest: pd.Series, statistic: str) -> bool:
    """Tell whether, in every group, `own` is that statistic of the `rest`, up to rounding."""
    if statistic == "geomean":
        expected = np.exp(np.log(rest[rest > 0]).groupby(level=0).mean())
    else:
        expected = rest.groupby(level=0).agg(statistic)
    expected = expected.reindex(own.index).to_numpy()
    if not len(own) or not np.isfinite(seen := own.to_numpy()).all():
        return False
    slack = _slack(seen) * (statistic not in ("min", "max"))
    return bool((abs(seen - expected) <= slack + 1e-9 * abs(seen)).all())


def _slack(seen: Floats) -> Floats:
    """Return how far rounding may have moved each figure."""
    step = next((10.0**-d for d in range(7) if np.allclose(seen, seen.round(d), 1e-12, 0)), 0.0)
    return np.clip(step, 1e-4 * abs(seen), 0.02 * abs(seen))


def _is_weighted_mean(own: pd.Series, every: pd.Series) -> bool:
    """Tell whether `own` lies among the others in each group, and moves as they do."""
    table = every.unstack().reindex(columns=own.index)
    if table.empty:
        return False

    def within(row: pd.Series, rows: pd.DataFrame) -> bool:
        slack = 0.01 * own.abs() * (row is not own)
        return bool(
            ((row >= rows.min() - slack) & (row <= rows.max() + slack) | rows.isna().all()).all()
        )

    moves = table.sub(table.iloc[:, 0], axis=0)
    return within(own, table) and within(own - own.iloc[0], moves)
