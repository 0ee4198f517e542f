"""Find the rows that summarise others, such as "Average", and must not count beside them."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from benchpost.arrays import Floats, Mask, group_rows
from benchpost.caveats import Caveat
from benchpost.errors import count_of, listing, quote

_SUMMARY = re.compile(
    r"""[*_\[ ]*(?:(?:grand|macro|micro|weighted|arithmetic|overall|total)[-_. ]*)?
    (?P<word>geo(?:metric|m)?[-_. ]*(?:mean|average|avg)|[gh]mean|harmonic[-_ ]mean|overall|average
        |avg|wins|subtotal|totals?|summary|aggregate|mean|median|sum|min|max|all|std|sd|stdev|stddev
        |mittelwert|durchschnitt|gesamt|summe|moyenne|promedio|平均|合计|合計)
    \.?(?:[ ](?:score|acc\.?|accuracy|rank|time|speedup|result|(?:of|over|across)[ ].{1,30}))?
    (?:[ ]?\(.{0,30}\))?[*_\]:↑↓ ]*""",
    re.VERBOSE | re.IGNORECASE,
)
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
# These are too, but only in the company of the others.
_USUALLY = {"average": ("mean",), "avg": ("mean",), "total": ("sum",)}
_FINER = ("item", "process", "replicate")


def summary_word(label: str) -> str | None:
    found = _SUMMARY.fullmatch(label)
    return found["word"].lower() if found else None


def summary_rows(
    labels: Mapping[str, pd.Categorical],
    roles: Mapping[str, str],
    values: Floats,
    named: Sequence[str],
    source: str,
    caveats: list[Caveat],
) -> Mask:
    """`labels` holds the label columns by name, and `roles` the role of those that have one."""
    dropped = np.zeros(len(values), dtype=bool)
    for name, column in labels.items():
        role = roles.get(name)
        suspects = [label for label in _summary_names(column.categories) if label not in named]
        if not suspects or len(suspects) == len(column.categories):
            continue
        others = {key: labels[key] for key in roles if key != name}
        coarse = [one for key, one in others.items() if role in _FINER or roles[key] not in _FINER]
        found = _summaries(column, suspects, role, [*others.values()], coarse, values)
        if (rows := column.isin(found) & ~dropped).any():
            dropped |= rows
            message = (
                f"Left out {listing(map(quote, found))} in {source} "
                f"({count_of(int(rows.sum()), 'score')}), as a summary of the others. If it is a "
                f"real {role or 'row'}, rename it."
            )
            caveats.append(Caveat("summary-left-out", message))
        if role == "workload" and (kept := [one for one in suspects if one not in found]):
            message = (
                f"Kept {listing(map(quote, kept))} in {source} among the workloads, since the "
                "scores do not summarise the others. If it is a summary, remove it."
            )
            caveats.append(Caveat("summary-kept", message))
    return dropped


def _summary_names(levels: pd.Index) -> list[str]:
    """`levels` are sorted, so that a million identifiers need not all be searched."""
    names = levels.to_numpy()
    if len(names) > 1000:
        starts = [form for word in _STARTS for form in {word, word.title(), word.upper()}]
        spans = [(start, start + "\U0010ffff") for start in starts]
        names = np.concatenate([names[slice(*np.searchsorted(names, span))] for span in spans])
    return [name for name in dict.fromkeys(names) if _SUMMARY.fullmatch(name)]


def _summaries(
    column: pd.Categorical,
    suspects: list[str],
    role: str | None,
    siblings: list[pd.Categorical],
    keys: list[pd.Categorical],
    values: Floats,
) -> list[str]:
    if role in ("process", "replicate"):
        return suspects
    group, _ = group_rows([key.codes.astype(np.int64) + 1 for key in keys], len(values))
    means = pd.Series(values).groupby([column.codes, group]).mean().dropna()
    codes = dict(zip(suspects, column.categories.get_indexer(suspects), strict=True))
    level = means.index.get_level_values(0)
    rest = means[~level.isin([-1, *codes.values()])].droplevel(0)
    last_other = np.flatnonzero(~column.isin(suspects))[-1]
    few = role == "method" and len(column.categories) - len(suspects) < 2
    found: list[str] = []
    for label in sorted(suspects, key=lambda label: summary_word(label) not in _STATISTICS):
        word, rows = str(summary_word(label)), column.codes == codes[label]
        own = means[level == codes[label]].droplevel(0)
        statistics = (_STATISTICS | _USUALLY).get(word, ())
        unlabelled = any((one.codes[rows] < 0).all() and one.codes.max() >= 0 for one in siblings)
        at_end = np.flatnonzero(rows)[-1] > last_other
        if unlabelled or (not few and any(_matches(own, rest, one) for one in statistics)):
            found.append(label)
        elif few or (role is None and not at_end):
            continue
        elif word not in _STATISTICS:
            operations = [one for one in suspects if summary_word(one) in _STATISTICS]
            company = any(one not in found and one.islower() for one in operations)
            found += [label] * (word not in _USUALLY or not (company and label.islower()))
        elif word in ("mean", "median", "all", "summary") and at_end and not label.islower():
            found += [label] * _lies_within(own, rest)
    # A row of spreads goes with the row of means that it stands beside.
    spreads = [one for one in suspects if summary_word(one) in _SPREADS and one not in found]
    return found + spreads * (len(found) > 0 and len(found + spreads) == len(suspects))


def _matches(own: pd.Series, rest: pd.Series, statistic: str) -> bool:
    """Tell whether, in every group, `own` is that statistic of the `rest`, up to rounding."""
    if statistic == "geomean":
        expected = np.exp(np.log(rest[rest > 0]).groupby(level=0).mean())
    else:
        expected = rest.groupby(level=0).agg(statistic)
    expected = expected.reindex(own.index).to_numpy()
    if not len(own) or not np.isfinite(seen := own.to_numpy()).all():
        return False
    step = next((10.0**-d for d in range(7) if np.allclose(seen, seen.round(d), 1e-12, 0)), 0.0)
    slack = np.clip(step, 1e-4 * abs(seen), 0.02 * abs(seen)) * (statistic not in ("min", "max"))
    return bool((abs(seen - expected) <= slack + 1e-9 * abs(seen)).all())


def _lies_within(own: pd.Series, rest: pd.Series) -> bool:
    ends = rest.groupby(level=0).agg(["min", "max"]).reindex(own.index)
    return bool(own.between(ends["min"], ends["max"]).all())
