"""The joint model of a board, as a problem that both engines can solve.

    score[m,w,h] = cell's level + method[m] + u[m,w] + v[m,h] + e[m,w,h] + noise

Contrasts within each cell remove its level. Turning a workload's contrasts to the eigenvectors of
u's covariance makes them independent rows, each with its own multiple of u's variance.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from benchpost.arrays import Floats, Ints, Mask, group_rows, qr_upper, root_mean_square
from benchpost.errors import InputError
from benchpost.measuring.board import Board
from benchpost.model.defaults import scale_prior
from benchpost.model.priors import Prior
from benchpost.model.problem import Coefficient, Factor, Problem
from benchpost.reading.repeats import resolution

MAX_COLUMNS = 600
MAX_WORKLOAD_SCORES = 2_000
MAX_VALUES = 50_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class JointProblem(Problem):
    """Rows that are independent given the border, whose columns are dense."""

    dense_border: Floats

    @cached_property
    def block(self) -> int | None:
        return next((k for k, factor in enumerate(self.factors) if factor.name == "workload"), None)

    @cached_property
    def outer(self) -> None:
        return None

    @cached_property
    def per_cell(self) -> list[int]:
        return [k for k, factor in enumerate(self.factors) if factor.name == "cell"]

    @cached_property
    def border(self) -> list[int]:
        return [k for k, factor in enumerate(self.factors) if factor.name in ("hardware", "run")]

    @cached_property
    def border_columns(self) -> sparse.csr_array:
        return sparse.csr_array(np.tile(self.dense_border, len(self.border)))


def joint_problem(board: Board, log: bool) -> JointProblem:
    methods, machine, workload = len(board.scores), board.codes("hardware"), board.codes("workload")
    machines, workloads = int(machine.max()) + 1, int(workload.max()) + 1
    where = np.nonzero(board.present)
    place = np.full(board.scores.shape, -1)
    place[where], member = group_rows([where[0], machine[where[1]]], len(where[0]))
    levels = len(member) if machines > 1 or board.run_sd else 0
    if methods + levels * ((machines > 1) + bool(board.run_sd)) > MAX_COLUMNS:
        raise InputError(
            f"{methods:,} methods on {machines:,} machines are too many: the "
            f"limit is {MAX_COLUMNS} "
            "methods and method–machine pairs.\nRank a part of the table, with --where."
        )
    rows = _independent_rows(board, workload, place if levels else None, levels)
    centred = board.scores - np.nanmean(board.scores, axis=0)
    size = root_mean_square(centred[where]) * np.sqrt(methods / (methods - 1))
    spread = _spread(board, centred, size)
    width = max(100 * max(size, spread), 0.7 if log else float(np.nanstd(board.scores)))
    terms = {
        "workload": workloads > 1 and workloads < len(workload),
        "hardware": machines > 1 and machines < len(machine),
        "cell": len(workload) > 1 or (board.dof is None and not board.run_sd),
    }
    default = scale_prior(spread, sum(terms.values()))
    factors = [
        Factor(name, None, levels, default, default=True) for name, kept in terms.items() if kept
    ]
    factors += [Factor("run", None, levels, board.run_sd)] * bool(board.run_sd)
    # Scores that fit exactly would otherwise drive every scale to zero.
    floor = (
        0
        if board.dof is not None
        else max(resolution(board.scores[where]) ** 2 / 12, (1e-5 * size) ** 2)
    )
    return JointProblem(
        rows[:, -4],
        rows[:, -3] + min(floor, spread**2),
        tuple(
            Coefficient(f"method_{m}", "method", rows[:, levels + m], Prior("Normal", sigma=width))
            for m in range(methods)
        ),
        tuple(factors),
        spread,
        loadings=rows[:, -2],
        copies=rows[:, -1],
        dense_border=rows[:, :levels],
    )


def _spread(board: Board, centred: Floats, size: float) -> float:
    """Return how much a method's standing varies from cell to cell."""
    present = board.present
    means = np.nansum(centred, axis=1) / np.maximum(present.sum(axis=1), 1)
    spare = present.sum() - present.shape[1] - present.any(axis=1).sum() + 1
    spread = np.sqrt(np.nansum((centred - means[:, None]) ** 2) / max(spare, 1))
    noise = np.sqrt(board.noise[present].mean())
    return float(
        max(spread if spread > 1e-5 * size else 0, noise)
        or size
        or resolution(board.scores[present])
    )


def _independent_rows(board: Board, workload: Ints, place: Ints | None, levels: int) -> Floats:
    """Return rows of [border, methods, y, noise variance, loading, copies]."""
    alike: dict[tuple[bytes, ...], list[Ints]] = {}
    for cells in np.split(
        np.argsort(workload, kind="stable"), np.cumsum(np.bincount(workload))[:-1]
    ):
        present = board.present[:, cells]
        parts = (
            present,
            board.noise[:, cells][present],
            *(() if place is None else [place[:, cells]]),
        )
        alike.setdefault(tuple(part.tobytes() for part in parts), []).append(cells)
    methods, rows = len(board.scores), []
    count = sum(board.present[:, group[0]].sum() for group in alike.values())
    if count * (levels + methods) > MAX_VALUES:
        raise InputError(
            "The table is too large to rank jointly.\nRank a part of it, with --where."
        )
    for group in alike.values():
        cell, method = np.nonzero(board.present[:, group[0]].T)
        noise = board.noise[method, group[0][cell]]
        turn, loadings = _rotation(cell, method, noise)
        design = [np.eye(methods)[method]]
        design = (
            design if place is None else [np.eye(levels)[place[method, group[0][cell]]], *design]
        )
        y = board.scores[method, np.array(group)[:, cell]] @ turn.T
        tail = np.column_stack([turn**2 @ noise, loadings, np.ones(len(turn))])
        # Workloads with one pattern enter through their mean, and their scatter about it.
        rows.append(
            np.column_stack(
                [
                    np.sqrt(len(y)) * np.column_stack([turn @ np.hstack(design), y.mean(axis=0)]),
                    tail,
                ]
            )
        )
        if len(y) > 1:
            scatter = np.linalg.norm(y - y.mean(axis=0), axis=0)
            rows.append(
                np.column_stack(
                    [np.zeros((len(turn), levels + methods)), scatter, tail * [1, 1, len(y) - 1]]
                )
            )
    return _compressed(np.vstack(rows))


def _rotation(cell: Ints, method: Ints, noise: Floats) -> tuple[Floats, Floats]:
    """Return one workload's orthonormal contrasts, and the multiple of u's variance in each."""
    if len(cell) > MAX_WORKLOAD_SCORES:
        raise InputError(
            f"A workload has over {MAX_WORKLOAD_SCORES:,} scores.\nRank a part, with --where."
        )
    contrasts = linalg.block_diag(*(linalg.helmert(size) for size in np.bincount(cell)))
    same: Mask = method[:, None] == method
    loadings, vectors = np.linalg.eigh(contrasts @ same @ contrasts.T)
    turn, loadings = vectors.T @ contrasts, loadings.round(9).clip(min=0)
    for loading in np.unique(loadings) if np.ptp(noise) else ():
        # Rows of one loading may still be turned, which makes their noise independent too.
        part = turn[loadings == loading]
        turn[loadings == loading] = np.linalg.eigh((part * noise) @ part.T)[1].T @ part
    return turn, loadings


def _compressed(rows: Floats) -> Floats:
    """Replace many rows of one noise and loading by a few with the same sums of products."""
    noise = rows[:, -3] / (rows[:, -3].max() or 1)
    keys = [
        np.unique(values, return_inverse=True)[1]
        for values in (np.log(noise + 1e-300).round(9), rows[:, -2])
    ]
    group, _ = group_rows(keys, len(rows))
    sizes = np.bincount(group)
    kept = [rows[sizes[group] <= rows.shape[1]]]
    for number in np.flatnonzero(sizes > rows.shape[1]):
        part = rows[group == number]
        upper = qr_upper(part[:, :-3])
        tail = [*part[0, -3:-1], part[:, -1].sum() / len(upper)]
        kept.append(np.column_stack([upper, np.tile(tail, (len(upper), 1))]))
    return np.vstack(kept)
