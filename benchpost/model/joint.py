"""Apply a declaration to many methods' scores.

    score[m,w,h] = level[w,h] + method[m] + u[m,w] + v[m,h] + e[m,w,h] + noise

Each cell has a free level, and each method has its own multiple of the scales. A declared prior or
scale is that of the gap between two methods.
"""

from dataclasses import dataclass, replace

import numpy as np

from benchpost.basics.arrays import Floats, indicators, root_mean_square
from benchpost.basics.errors import InputError
from benchpost.caveats import Caveat
from benchpost.measuring.board import Board
from benchpost.model.cell_noise import CellNoise, check_unmeasured
from benchpost.model.declaration import Declaration, likelihood_of, noise_of
from benchpost.model.defaults import Defaults, scales_in
from benchpost.model.effects import Factor
from benchpost.model.inventory import Parts
from benchpost.model.least_squares import EXACT
from benchpost.model.problem import Problem
from benchpost.model.resolve import bind, in_gap_units
from benchpost.model.variation import OwnScales, Variation, noise_multiples, own_scales
from benchpost.model.weighting import counts_alike
from benchpost.reading.repeats import resolution


@dataclass(frozen=True, eq=False)
class Joint:
    """`declared` has every term, and says what is estimable. `problem` is the one to solve.

    There a lone level with a default prior is part of the algorithm's coefficient, since the data
    see only their sum.
    """

    board: Board
    declared: Problem
    problem: Problem
    unknown_noise: bool
    caveats: tuple[Caveat, ...]


def resolve_joint(declaration: Declaration, board: Board) -> Joint:
    stated = in_gap_units(declaration, board.pair, float(np.nanmean(board.scores)))
    scores, present, known = np.sqrt(2) * board.scores, board.present, noise_of(stated).scale
    noise, source = 2 * board.noise, None if board.dof is None else "rows"
    noise = noise * board.luck.own if board.source == "replicates" else noise
    check_unmeasured(known, source)
    if isinstance(known, float):
        noise, source = known**2 / np.maximum(board.repeats, 1), "the model"
    centred = scores - np.nanmean(scores, axis=0)
    centred[np.abs(centred) < 1e-14 * np.abs(scores)] = 0  # a mean of equal scores is rounded
    size = root_mean_square(centred[present]) * np.sqrt(len(scores) / (len(scores) - 1))
    step = np.sqrt(2) * resolution(board.scores[present])
    spread = max(_spread(centred, size), np.sqrt(noise[present].mean())) or size or step
    # Scores that fit exactly would otherwise drive every scale to zero.
    floor = 0.0 if source else min(max(step**2 / 12, (EXACT * size) ** 2), spread**2)
    # One method may lie far further out than the rest, and must not be pulled in.
    least = 1.0 if board.pair.gap_scale == "log-ratio" else float(np.nanstd(scores))
    size = float(max(size, spread))
    defaults = Defaults(max(100 * size, least), float(spread), size, scales_in(board))
    parts = Parts(board, defaults, list(board.caveats), None)
    alone = source is None and len(board.labels) == 1
    bind(stated, parts, CellNoise(noise, "the run" if alone else source))
    if alone and not board.luck.assumed:
        parts.factors.append(Factor("cell", np.zeros(1, int), 1, known or defaults.scale_prior))
    declared = parts.problem(scores, noise, methods=len(scores))
    kept = [c for c in declared.coefficients if not c.single or isinstance(c.prior, str)]
    if len(kept) < len(declared.coefficients):
        kept[0] = replace(kept[0], prior=defaults.gap_prior)
    if not isinstance(known, float) and counts_alike(declared, board.source):
        means = np.where(present, noise, 0).sum(axis=1) / np.maximum(present.sum(axis=1), 1)
        declared = replace(declared, noise=np.broadcast_to(means[:, None], noise.shape).copy())
    if likelihood_of(stated).family != "normal" or declared.non_normal:
        raise InputError(
            "Three or more methods are ranked with a normal likelihood, and Normal priors on the "
            "algorithm and slopes.\nChange the model, or compare two methods at a time."
        )
    if declared.normal_priors[0].any():
        raise InputError("A ranking has no baseline to favour.\nCentre the Normal priors on 0.")
    dof = board.dof if source == "rows" else None
    variation = _variation(declared, board, dof, float(floor))
    problem = replace(declared, coefficients=tuple(kept), variation=variation)
    return Joint(board, declared, problem, not (source or board.luck.assumed), tuple(parts.caveats))


def _variation(problem: Problem, board: Board, dof: Floats | None, floor: float) -> Variation:
    """Give the methods their own scales across workloads and across machines.

    The role with more levels also stands for cells and groups. A scale that was declared as a
    number is the same for all methods, and so the others are too.
    """
    residuals, means = _residuals(problem)
    rng, places = np.random.default_rng(0), np.argsort(np.argsort(means, kind="stable"))
    noise = noise_multiples(np.full(len(means), np.inf) if dof is None else dof, rng, places)
    factors = {k: problem.factors[k] for k in problem.laid_out}
    real = [k for k, one in factors.items() if k in problem.per_cell or not one.luck]
    if not real or any(factors[k].luck or k not in problem.unknown for k in real):
        return Variation(OwnScales.equal(len(means)), {}, noise, floor)

    def across(role: str) -> OwnScales:
        members = indicators(board.codes(role))
        counts = board.present.astype(float) @ members
        counts[counts == 0] = np.nan
        variances = (np.where(board.present, problem.noise, 0) @ members) / counts**2
        own = np.nansum(variances, axis=1) / np.isfinite(counts).sum(axis=1).clip(min=1)
        return own_scales(
            (residuals @ members) / counts, own, floor / np.nanmax(counts), rng, places
        )

    minor, major = sorted(["hardware", "workload"], key=lambda role: board.codes(role).max())
    main = across(major)
    apart = [k for k in problem.shared if factors[k].name == minor]
    return Variation(main, {k: across(minor) if k in apart else main for k in real}, noise, floor)


def _residuals(problem: Problem) -> tuple[Floats, Floats]:
    """Return what the cells' levels and the methods' coefficients leave, and the methods' means."""
    present, columns = np.isfinite(problem.gaps), problem.columns[:, : problem.free]
    residuals, fitted = np.nan_to_num(problem.gaps), np.zeros(present.shape)
    columns = columns / np.linalg.norm(columns, axis=0).clip(min=1e-300)
    inverses = np.linalg.pinv([columns[own].T @ columns[own] for own in present], hermitian=True)
    for _ in range(1 if present.all() else 10):
        residuals = residuals - present * residuals.sum(axis=0) / present.sum(axis=0)
        step = (inverses @ (residuals @ columns)[..., None])[..., 0] @ columns.T
        residuals, fitted = residuals - present * step, fitted + step
    return residuals, fitted.mean(axis=1)


def _spread(centred: Floats, size: float) -> float:
    """Return how much a method's standing varies from cell to cell, or 0 if only by rounding."""
    present = np.isfinite(centred)
    means = np.nansum(centred, axis=1) / np.maximum(present.sum(axis=1), 1)
    spare = present.sum() - present.shape[1] - present.any(axis=1).sum() + 1
    spread = np.sqrt(np.nansum((centred - means[:, None]) ** 2) / max(spare, 1))
    return float(spread) if spread > EXACT * size else 0.0
