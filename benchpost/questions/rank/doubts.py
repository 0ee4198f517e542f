"""What a table of many methods cannot say about their order."""

import numpy as np

from benchpost.basics.wording import count_of, listing
from benchpost.caveats import Caveat
from benchpost.measuring.board import Board


def doubts_of(board: Board, names: tuple[str, ...], unknown_noise: bool) -> list[Caveat]:
    caveats, present, parts = [], board.present, board.components
    # A method that has no budget has no scores here, and its own caveat.
    parts = [part for part in parts if present[part].any() or not board.pair.scores._runs]
    if parts[1:]:
        message = (
            f"The methods fall into {len(parts)} parts that share no cell, so the parts are not "
            f"ranked against each other. To link two, run {names[parts[1][0]]} on a workload and "
            f"machine that {names[parts[0][0]]} ran on."
        )
        caveats.append(Caveat("disconnected", message))
    if unknown_noise and present.sum() - present.shape[1] <= sum(map(len, parts)) - len(parts):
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
