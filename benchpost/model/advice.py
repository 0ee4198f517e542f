"""Notice tables that another declaration would suit better."""

import numpy as np
import pandas as pd
from scipy import special

from benchpost.basics.arrays import Floats, Ints, group_means, group_rows, root_mean_square
from benchpost.caveats import Caveat
from benchpost.measuring.cells import PREFIX, name_prefixes
from benchpost.measuring.gaps import Gaps
from benchpost.reading.words.values import to_labels

_FEWEST_FOR_NORMAL = 10
_FEWEST_WORKLOADS = 8
# In real suites, two variants of one chip differ by less than this, and most others by over 0.3.
_TWINS = 0.15


def few_outcomes(gaps: Gaps) -> list[Caveat]:
    if gaps.outcomes is None or gaps.outcomes.fewest >= _FEWEST_FOR_NORMAL:
        return []
    few = "items tell the methods apart" if gaps.outcomes.paired else "trials pass, or fail,"
    message = (
        f"The scores are passes and failures, and so few {few} that the normal approximation is "
        "rough. Pass --model pass-fail --engine mcmc for a binomial likelihood."
    )
    return [Caveat("few-outcomes", message)]


def families(gaps: Gaps) -> list[Caveat]:
    """Look for a column, or a part of the workloads' names, within which gaps are alike."""
    frame = gaps.pair.scores.frame
    if (
        "workload" not in frame
        or "workload" not in gaps.labels
        or set(gaps.labels) - {"workload", "hardware"}
    ):
        return []
    names, codes = frame["workload"].cat.categories, gaps.pair.codes("workload")
    means = group_means(gaps.labels["workload"].cat.codes.to_numpy(), gaps.values, len(names))
    if (measured := np.isfinite(means)).sum() < _FEWEST_WORKLOADS:
        return []
    found = {}
    for name, column in gaps.pair.scores._others.items():
        if not pd.api.types.is_float_dtype(column) and name not in gaps.descriptors:
            rows, of_workload = to_labels(column).codes, np.zeros(len(names), dtype=np.int64)
            of_workload[codes] = rows
            if (of_workload[codes] == rows).all():
                found[name] = _inflation(of_workload[measured] + 1, means[measured])
    found[PREFIX] = _inflation(name_prefixes(names).codes[measured] + 1, means[measured])
    name = max(found, key=found.__getitem__)
    if found[name] < 2:
        return []
    alike = "whose names start alike" if name == PREFIX else f"with the same {name}"
    message = (
        f"Workloads {alike} have similar gaps, so they are not independent draws. To generalise to "
        f"other such families, pass --group {name}."
    )
    return [Caveat("workload-families", message)]


def _inflation(codes: Ints, values: Floats) -> float:
    """Return the factor on the mean's variance that these families cause, if they are real."""
    family, member = group_rows([codes], len(codes))
    count, spare = len(member), len(values) - len(member)
    if count < 3 or spare < count / 2:
        return 1.0
    means = group_means(family, values, count)[family]
    within = max(((values - means) ** 2).sum() / spare, 1e-300)
    between = ((means - values.mean()) ** 2).sum() / (count - 1)
    if (
        between <= 1e-20 * (values**2).sum()
        or special.fdtrc(count - 1, spare, between / within) > 1e-3
    ):
        return 1.0
    return float(between / values.var(ddof=1))


def twins(gaps: Gaps) -> list[Caveat]:
    """Notice machines that give nearly the same scores, or the same gaps, workload by workload."""
    labels, levels = gaps.labels, gaps.measurement.levels
    if gaps.pair.gap_scale != "log-ratio" or "hardware" not in labels:
        return []
    others = [labels[key].cat.codes.to_numpy() for key in labels if key != "hardware"]
    unit, member = group_rows(others, len(labels))
    counts = np.bincount(unit)
    if not (shared := counts[unit] > 1).any():
        return []

    def apart(values: Floats) -> Floats:
        """Return each cell's distance from the mean of the other machines."""
        offsets = values - group_means(unit, values, len(member))[unit]
        return np.abs(offsets * counts[unit])[shared] / (counts[unit][shared] - 1)

    machine = labels["hardware"].cat.codes.to_numpy()[shared]
    scores = () if levels is None else levels
    typical = [pd.Series(apart(one)).groupby(machine).median().max() for one in scores]
    if typical and max(typical) < _TWINS:
        sign = f"their scores typically differ by {np.expm1(max(typical)):.0%}"
    elif (counts > 1).sum() >= _FEWEST_WORKLOADS and (
        root_mean_square(apart(gaps.values)) < _TWINS * np.sqrt(2) * gaps.values.std()
    ):
        sign = "each workload's gap is almost the same on them"
    else:
        return []
    message = (
        f"The machines are nearly twins: {sign}. The interval holds for machines as alike as "
        "these, not for hardware in general. To widen the claim, add a machine of another kind."
    )
    return [Caveat("similar-machines", message)]
