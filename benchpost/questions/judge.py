"""What people's labels say about a judge."""

import math

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats, Ints
from benchpost.basics.estimate import POWER, Estimate, FullEstimate
from benchpost.basics.wording import count_of
from benchpost.caveats import Caveat
from benchpost.measuring.judge import Judged, among
from benchpost.measuring.noise import standard_error
from benchpost.questions.result import Record

_NOT_RANDOM = 0.01


class Judge(Record):
    """`bias` is the judge's gap less people's, and `worth` the labels that its scores stand for.

    `more_labels` would settle an open question. It is None if none is open, or if all the items'
    labels would not. `p_random` is that of a check that the labelled items are a random sample.
    """

    labelled: int
    items: int
    weight: float
    correlation: float | None
    judge_gap: FullEstimate
    labels_alone: FullEstimate
    bias: FullEstimate
    worth: float
    more_labels: int | None
    p_random: float


def describe_judge(
    judged: Judged,
    cluster: Ints | None,
    interval: float,
    unsettled: Estimate | None,
    edge: float = 0,
) -> Judge:
    """`unsettled` is an estimate whose interval holds `edge`, where that leaves a question open."""
    labelled, human, own = judged.labelled, judged.human, among(cluster, judged.labelled)

    def mean(values: Floats, codes: Ints | None) -> FullEstimate:
        return FullEstimate.student(float(values.mean()), *standard_error(values, codes), interval)

    gap, alone = judged.gap[labelled], mean(human, own)
    variance = standard_error(judged.adjusted, own)[0] ** 2 + judged.unlabelled_variance(cluster)
    gain = alone.sd**2 / variance - 1 if variance else 0.0
    return Judge(
        len(human),
        len(labelled),
        judged.weight,
        float(np.corrcoef(gap, human)[0, 1]) if np.ptp(gap) and np.ptp(human) else None,
        mean(judged.gap, cluster),
        alone,
        mean(gap - human, own),
        float(np.clip(len(human) * gain, 0, len(labelled) - len(human))),
        _more_labels(judged, unsettled, edge) if unsettled else None,
        _p_random(judged),
    )


def judge_caveats(judged: Judged) -> list[Caveat]:
    labels, caveats = count_of(len(judged.human), "labelled item"), []
    if _p_random(judged) < _NOT_RANDOM:
        message = (
            f"By the judge's scores, the {labels} are unlike the rest, so they do not look like a "
            "random sample and the gap may be biased. Choose the items to label at random."
        )
        caveats.append(Caveat("labels-not-random", message))
    elif not judged.labelled.all():
        message = (
            f"This assumes that the {labels} are a random sample. The judge's scores show nothing "
            "against that."
        )
        caveats.append(Caveat("labels-assumed-random", message))
    if half := int((np.isfinite(judged.people).sum(axis=0) == 1).sum()):
        message = (
            f"On {count_of(half, 'item')}, people scored one method only, so that label was not "
            "used. Have them score the other too."
        )
        caveats.append(Caveat("labels-unpaired", message))
    return caveats


def _p_random(judged: Judged) -> float:
    """Compare the labelled items with all, in the judge's gap, its size and the mean score."""
    labelled = judged.labelled
    signs = np.array([judged.gap, np.abs(judged.gap), judged.judge.mean(axis=0)])
    sds = signs.std(axis=1, ddof=1) * np.sqrt((1 - labelled.mean()) / labelled.sum())
    apart = np.abs(signs[:, labelled].mean(axis=1) - signs.mean(axis=1))
    varied = sds > 1e-9 * np.abs(signs).max()
    return min(
        2 * len(signs) * float(special.ndtr(-(apart[varied] / sds[varied]).max(initial=0))), 1.0
    )


def _more_labels(judged: Judged, found: Estimate, edge: float) -> int | None:
    """Labels only reduce the part of the variance that the judge leaves unexplained."""
    end = found.lower if found.mean > edge else found.upper
    if not (found.sd and end is not None and math.isfinite(end)):
        return None
    reach = abs(end - found.mean) / found.sd + special.ndtri(POWER)
    labels, each = len(judged.human), float(judged.adjusted.var(ddof=1))
    left = each / labels - (found.sd**2 - ((found.mean - edge) / reach) ** 2)
    total = math.ceil(each / left) if left > 0 else math.inf
    return int(max(total - labels, 1)) if total <= len(judged.gap) > labels else None
