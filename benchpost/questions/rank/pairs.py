"""Every gap between two methods, with intervals that hold all at once."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from benchpost.arrays import Floats, Ints, Mask, indicators
from benchpost.engines.posterior import Posterior
from benchpost.measuring.board import Board

_DRAWS = 10_000


@dataclass(frozen=True, eq=False)
class Pairs:
    """Entry [i, j] is method j minus method i. `linked` marks those of one component.

    `reach` is the half-width of the simultaneous interval, and `draws` has shape (draws, methods).
    """

    linked: Mask
    mean: Floats
    sd: Floats
    reach: Floats
    draws: Floats

    @classmethod
    def of(cls, board: Board, posterior: Posterior, interval: float, seed: int) -> "Pairs":
        draws = posterior.drawn(1, _DRAWS, np.random.default_rng(seed)).means
        centre = posterior.weights @ posterior.means
        linked, offsets = np.zeros((len(centre),) * 2, dtype=bool), np.zeros(draws.shape)
        widening = _widening(board)
        for part in (part for part in board.components if len(part) > 1):
            linked[np.ix_(part, part)] = True
            offsets[:, part] = _widened((draws - centre)[:, part], widening[np.ix_(part, part)])
        np.fill_diagonal(linked, False)
        sd = np.sqrt(_pair_variances(offsets.T @ offsets / len(offsets)))
        scale = np.divide(1, sd, out=np.zeros(sd.shape), where=linked)
        largest = np.max(
            [(np.abs(offsets - offsets[:, [m]]) * scale[m]).max(axis=1) for m in range(len(sd))],
            axis=0,
        )
        critical = _for_estimated_noise(float(np.quantile(largest, interval)), board, sd)
        return cls(linked, centre - centre[:, None], sd, critical * sd, centre + offsets)


def _pair_variances(covariance: Floats) -> Floats:
    own = np.diag(covariance)
    return np.maximum(own[:, None] + own - 2 * covariance, 0)


def _widening(board: Board) -> Floats:
    """Return the factor on each pair's variance, where its gaps clearly vary more than most.

    The model has one scale for all methods, which would flatter a pair of very unlike ones.
    """
    centred = board.scores - np.nanmean(board.scores, axis=0)
    factor = np.ones((len(centred),) * 2)
    for role in ("workload", "hardware"):
        members = indicators(board.codes(role))
        counts = board.present.astype(float) @ members
        means, present = (
            np.nan_to_num(centred) @ members / np.maximum(counts, 1),
            (counts > 0).astype(float),
        )
        shared, sums, squares = present @ present.T, means @ present.T, means**2 @ present.T
        scatter = (
            squares + squares.T - 2 * means @ means.T - (sums - sums.T) ** 2 / np.maximum(shared, 1)
        )
        dof = np.maximum(shared - 1, 0) * (1 - np.eye(len(shared)))
        if (total := (scatter * (dof > 0)).sum()) > 1e-20 * squares.sum():
            ratio = np.maximum(scatter, 0) / np.maximum(dof, 1) / (total / dof.sum())
            clear = (dof > 0) & (special.chdtrc(np.maximum(dof, 1), ratio * dof) < 0.05)
            factor = np.maximum(factor, np.where(clear, ratio, 1))
    return factor


def _widened(offsets: Floats, factor: Floats) -> Floats:
    """Return the draws' offsets, stretched so that each pair's variance grows by its factor."""
    offsets = offsets - offsets.mean(axis=1, keepdims=True)
    covariance = offsets.T @ offsets / len(offsets)
    centring = np.eye(len(factor)) - 1 / len(factor)
    # Only the positive part of the change is made, so that no interval narrows.
    extra = _power(-centring @ (_pair_variances(covariance) * (factor - 1)) @ centring / 2, 1)
    return offsets @ _power(covariance, -0.5) @ _power(covariance + extra, 0.5)


def _power(matrix: Floats, exponent: float) -> Floats:
    values, vectors = np.linalg.eigh(matrix)
    kept = values > 1e-12 * np.abs(values).max()
    return (vectors[:, kept] * values[kept] ** exponent) @ vectors[:, kept].T


def _for_estimated_noise(critical: float, board: Board, sd: Floats) -> Floats | float:
    """Lengthen the critical value as Student would, as far as estimated noise makes up `sd`."""
    if board.dof is None:
        return critical
    own = (
        np.where(board.present, board.noise, 0).sum(axis=1)
        / np.maximum(board.present.sum(axis=1), 1) ** 2
    )
    doubt = own**2 / np.maximum(board.dof, 1)
    total = np.maximum(sd**2, own[:, None] + own)
    dof = np.minimum(total**2 / np.maximum(doubt[:, None] + doubt, 1e-300 + 1e-9 * total**2), 1e9)
    return -special.stdtrit(np.maximum(dof, 1), special.ndtr(-critical))


def tied_groups(order: Ints, decided: Mask) -> list[Ints]:
    """Return the longest runs of `order` within which no pair is decided."""
    groups: list[Ints] = []
    end = 0
    for start in range(len(order)):
        stop = max(end, start + 1)
        while stop < len(order) and not decided[order[stop], order[start:stop]].any():
            stop += 1
        if stop > end:
            groups.append(order[start:stop])
        end = stop
    return groups
