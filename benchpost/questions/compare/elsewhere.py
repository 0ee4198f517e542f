"""What to expect on another machine, where only one was measured.

The gap there is the local one, less this machine's effect and plus the other's. The data say
nothing of the hardware scale, so it comes from a declared prior or from the learned one.
"""

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats, group_means
from benchpost.engines.mixture import Mixture
from benchpost.engines.posterior import Posterior
from benchpost.model.estimands import Estimand
from benchpost.model.problem import Problem
from benchpost.model.scale_prior import SCALE_DOF, Ties
from benchpost.questions.compare.estimates import variance_parts

DECLARED = "the declared prior"
_BINS, _SPLITS = 12, 10
# Half-t values, evenly spaced in their logs, so that the far tail has its share of the variance.
_STANDARD = np.geomspace(0.02, 2000, 30)


def elsewhere(problem: Problem, posterior: Posterior) -> tuple[Mixture, str] | None:
    """Return the mean gap on one other machine, and what that expectation rests on."""
    machine = next((c for c in problem.coefficients if c.name == "hardware" and c.single), None)
    if machine and isinstance(machine.prior, str):
        weights = np.array([c.local * (c is not machine) for c in problem.coefficients])
        return posterior.of(
            Estimand(problem, "", weights).with_new("elsewhere", ["hardware"])
        ), DECLARED
    if not (machine and problem.ties):
        return None
    here, total = _binned(posterior.of(Estimand.local(problem)), _total(problem, posterior))
    assert here.sds is not None
    chances, scales = _hardware_scales(problem.ties, total)
    sds = np.sqrt(here.sds[:, None] ** 2 + 2 * scales**2)
    weights = (here.weights[:, None] * chances).ravel()
    return Mixture(weights, here.means.repeat(sds.shape[1]), sds.ravel()), problem.ties.source


def draw_elsewhere(problem: Problem, draws: Posterior, rng: np.random.Generator) -> Floats | None:
    """Return that gap for each of the `draws`."""
    if not (found := elsewhere(problem, draws)):
        return None
    if found[1] == DECLARED or not problem.ties:
        return rng.normal(found[0].means, np.asarray(found[0].sds))
    chances, scales = _hardware_scales(problem.ties, _total(problem, draws))
    at = (chances.cumsum(axis=1)[:, :-1] < rng.random((len(scales), 1))).sum(axis=1)
    here = draws.of(Estimand.local(problem)).means
    return rng.normal(here, np.sqrt(2) * scales[np.arange(len(at)), at])


def _total(problem: Problem, posterior: Posterior) -> Floats:
    parts = variance_parts(problem, posterior)
    return np.sqrt(np.sum([part for name, part in parts.items() if name != "noise"], axis=0))


def _binned(gap: Mixture, scale: Floats) -> tuple[Mixture, Floats]:
    """Merge the points that have about the same `scale`, and return each bin's scale too."""
    kept = gap.weights > 1e-12
    weights, means, logs = gap.weights[kept], gap.means[kept], np.log(scale[kept])
    centre = weights @ logs
    edges = centre + np.sqrt(weights @ (logs - centre) ** 2) * np.linspace(-2.5, 3.5, _BINS - 1)
    bins = np.unique(np.digitize(logs, edges), return_inverse=True)[1]

    def mean(values: Floats) -> Floats:
        return group_means(bins, values, int(bins.max()) + 1, weights)

    squares = (means - mean(means)[bins]) ** 2 + (0 if gap.sds is None else gap.sds[kept] ** 2)
    totals = np.bincount(bins, weights) / weights.sum()
    return Mixture(totals, mean(means), np.sqrt(mean(squares))), np.exp(mean(logs))


def _hardware_scales(ties: Ties, total: Floats) -> tuple[Floats, Floats]:
    """Return weighted hardware scales for each `total` sd of workloads and cells: (totals, ...).

    One machine shows only that total, so the workloads' tie says how much of it is the cells'.
    The expectation is for a benchmark like those learned from, so it leaves out the chance of one
    that is unlike them, which would make it too wide to use.
    """
    angle = (np.arange(_SPLITS) + 0.5) / _SPLITS * np.pi / 2
    cell, workload = np.outer(total, np.cos(angle)), np.outer(total, np.sin(angle))
    split = special.softmax(ties.of["workload"].logpdf(workload, cell), axis=1)
    standard = _STANDARD * (1 + _STANDARD**2 / SCALE_DOF) ** (-(SCALE_DOF + 1) / 2)
    chances = np.multiply.outer(split, standard / standard.sum())
    scales = np.multiply.outer(ties.of["hardware"].widths(cell)[0], _STANDARD)
    return chances.reshape(len(total), -1), scales.reshape(len(total), -1)
