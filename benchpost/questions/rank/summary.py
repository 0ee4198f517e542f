"""Everything that a ranking's report says, as plain data."""

from typing import Any

import numpy as np

from benchpost.arrays import Floats, Ints
from benchpost.caveats import Caveat
from benchpost.engines.analytic import integrate
from benchpost.engines.cross_check import CrossCheck, cross_check, disagreement
from benchpost.engines.diagnostics import diagnose_engine, failures
from benchpost.engines.posterior import Posterior
from benchpost.engines.sampler import Sampler
from benchpost.errors import InputError, count_of, listing
from benchpost.estimate import Estimate
from benchpost.measuring.board import Board, board_of
from benchpost.measuring.pair import Pair
from benchpost.questions.compare.result import FitDiagnostics
from benchpost.questions.rank.joint import JointProblem, joint_problem
from benchpost.questions.rank.pairs import Pairs, tied_groups
from benchpost.questions.result import Findings, describe_scores
from benchpost.reading.scores import source_name

MAX_METHODS = 300


class Ranking(Findings):
    kind = "rank"
    interval: float
    cells: int
    levels: dict[str, int]
    methods: list[dict[str, Any]]
    components: list[list[str]]
    groups: list[list[str]]
    pairs: list[dict[str, Any]]
    scales: dict[str, Estimate]
    diagnostics: FitDiagnostics
    cross_check: CrossCheck
    withheld_by: list[str]


def summarise_ranking(
    field: Pair, engine: str, sampler: Sampler, interval: float, run_noise: float | str | None
) -> Ranking:
    names, caveats = field.scores.methods, list(field.caveats)
    if len(names) > MAX_METHODS:
        raise InputError(
            f"{len(names):,} methods are over the limit of {MAX_METHODS}.\nChoose "
            "some with --where."
        )
    board = board_of(field, len(names), run_noise, caveats)
    if not len(board.labels):
        raise InputError(
            f"{source_name(field.scores)}: no two methods ran on the same workload "
            "and hardware, so "
            "none can be ranked.\nRun them on the same ones, and check that labels are spelt alike."
        )
    problem, sign = (
        joint_problem(board, field.gap_scale == "log-ratio"),
        1 if field.better == "higher" else -1,
    )
    posterior, diagnostics, check, faults = _fit(problem, board.components[0], engine, sampler)
    pairs = Pairs.of(board, posterior, interval, sampler.seed)
    doubts = _doubts(board, names)
    blind = bool(faults) or any(caveat.code == "one-noise" for caveat in doubts)
    # beats[i, j] says that j is better than i.
    beats = pairs.linked & (sign * pairs.mean > pairs.reach) & (not blind)
    orders = [
        part[np.argsort(-sign * pairs.mean[0, part].round(12), kind="stable")]
        for part in board.components
    ]
    groups = [
        group for order in orders if order[1:].size for group in tied_groups(order, beats | beats.T)
    ]

    passes = field.gap_scale == "difference" and np.isin(field.values, (0, 1)).all()
    limit = 1.0 if passes else np.inf

    def gap(i: int, j: int) -> Estimate:
        mean, reach = pairs.mean[i, j], pairs.reach[i, j]
        return Estimate(mean, pairs.sd[i, j], mean - reach, mean + reach).within(limit)

    methods = []
    for number, order in enumerate(orders):
        ranked = len(order) > 1
        wins = np.bincount((sign * pairs.draws[:, order]).argmax(axis=1), minlength=len(order))
        methods += [
            {
                "name": names[m],
                "component": number,
                "rank_lower": 1 + beats[m].sum() if ranked else None,
                "rank_upper": len(order) - beats[:, m].sum() if ranked else None,
                "p_best": won / len(pairs.draws) if ranked else None,
                "gap": gap(order[0], m) if m != order[0] else None,
                "cells": board.present[m].sum(),
            }
            for m, won in zip(order, wins, strict=True)
        ]
    caveats = [*faults, *doubts, *caveats]
    return Ranking(
        **vars(describe_scores(field.scores, field.better, field.gap_scale, caveats)),
        interval=interval,
        cells=len(board.labels),
        levels=_levels(field, board),
        methods=methods,
        components=[[names[m] for m in order] for order in orders],
        groups=[[names[m] for m in group] for group in groups],
        pairs=[
            {"baseline": names[i], "candidate": names[j], "gap": gap(i, j)}
            | {"verdict": "withheld" if faults else "better" if beats[i, j] else "inconclusive"}
            for order in orders
            for at, j in enumerate(order)
            for i in order[at + 1 :]
        ],
        scales={
            problem.factors[k].name: Estimate.of(posterior.scale(k), interval)
            for k in problem.unknown
        },
        diagnostics=diagnostics,
        cross_check=check,
        withheld_by=[caveat.code for caveat in faults],
    )


def _levels(field: Pair, board: Board) -> dict[str, int]:
    counted = {role: board.labels[role].nunique() for role in board.labels}
    return {
        (role if role in field.scores.frame else "item"): count for role, count in counted.items()
    }


def _fit(
    problem: JointProblem, largest: Ints, engine: str, sampler: Sampler
) -> tuple[Posterior, FitDiagnostics, CrossCheck, list[Caveat]]:
    exact = posterior = integrate(problem, _contrast(problem, *largest[:2])).posterior
    order = largest[np.argsort((exact.weights @ exact.means)[largest])]
    contrasts = {
        "the widest gap": _contrast(problem, order[0], order[-1]),
        "the first gap": _contrast(problem, *largest[:2]),
    }
    check, attempts = CrossCheck(None, "only the analytic engine ran"), 0
    for settings in filter(None, [sampler, sampler.longer()]):
        attempts += 1
        if engine == "mcmc":
            from benchpost.engines import mcmc  # PyMC takes seconds to import

            posterior = mcmc.sample(problem, settings)
            check = cross_check(problem, posterior, exact, contrasts)
        found = diagnose_engine(
            problem, posterior, posterior.combination(contrasts["the first gap"])
        )
        faults = disagreement(check) + failures(found)
        if not faults or engine == "analytic":
            break
    diagnostics = FitDiagnostics(**vars(found), seed=sampler.seed, attempts=attempts)
    return posterior, diagnostics, check, faults


def _contrast(problem: JointProblem, first: int, second: int) -> Floats:
    identity = np.eye(len(problem.coefficients))
    return identity[second] - identity[first]


def _doubts(board: Board, names: tuple[str, ...]) -> list[Caveat]:
    caveats, present, parts = [], board.present, board.components
    if parts[1:]:
        message = (
            f"The methods fall into {len(parts)} parts that share no cell, so the parts are not "
            f"ranked against each other. To link two, run {names[parts[1][0]]} on a workload and "
            f"machine that {names[parts[0][0]]} ran on."
        )
        caveats.append(Caveat("disconnected", message))
    unknown = board.dof is None and not board.run_sd
    if unknown and present.sum() - present.shape[1] <= len(names) - len(parts):
        message = (
            "No gap was measured twice, so nothing shows how much of the order is noise. Add "
            "workloads, items or repeated runs, or give an se."
        )
        caveats.append(Caveat("one-noise", message))
    for role in board.labels:
        if (count := board.labels[role].nunique()) == 1:
            message = (
                f"The ranking holds for {board.labels[role].iloc[0]} alone. Measure a second "
                f"{role.replace('hardware', 'machine')} to learn about others."
            )
            caveats.append(Caveat(f"one-{role}", message))
        elif count <= 3:
            message = (
                f"With only {count_of(count, role)}, how much they matter rests partly on a prior."
            )
            caveats.append(Caveat("few-levels", message))
    if any(present[part].any(axis=0).sum() > present[part].sum(axis=1).min() for part in parts):
        holes = [
            (m, c)
            for part in parts
            for m in part
            for c in np.flatnonzero(~present[m] & present[part].any(axis=0))[:3]
        ]
        where = (" on ".join([names[m], *board.labels.iloc[c]]) for m, c in holes[:3])
        count = sum(len(part) * present[part].any(axis=0).sum() for part in parts) - present.sum()
        message = (
            f"No score for {listing(where, 3, count)}. A method is judged only against "
            "those that ran "
            "beside it. If it failed where it is weakest, that still flatters it."
        )
        caveats.append(Caveat("incomplete", message))
    return caveats
