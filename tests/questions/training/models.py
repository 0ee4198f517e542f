"""Constructed results of trained models."""

import numpy as np
import pandas as pd

import benchpost as bp

SLOPES = np.array([0.03, 0.02, 0.025, 0.04, 0.015, 0.02])


def results(sizes, worth=None, *, luck=0.002, noise=0.002, bend=0.0, slopes=SLOPES, seed=0):
    """`sizes` lists each family's parameters in billions, which its method's `worth` multiplies."""
    rng, rows = np.random.default_rng(seed), []
    for family, own in sizes.items():
        for at, size in enumerate(own):
            x = np.log(size * (worth or {}).get(family, 1))
            scores = 0.5 + slopes * (x + bend * x**2) + rng.normal(0, luck)
            scores = scores + rng.normal(0, noise, len(slopes))
            rows += [
                (family, f"{family}-{at}", size * 1e9, f"task{n}", score)
                for n, score in enumerate(scores)
            ]
    return pd.DataFrame(rows, columns=["family", "model", "params", "benchmark", "accuracy"])


def fit(table, **options):
    pair = {"method": "family", "baseline": "A", "candidate": "B", "engine": "analytic"}
    return bp.compare(table, **pair | options)


def report(table, **options):
    return fit(table, **options).report()


def ends(estimate):
    return [estimate[key] for key in ("mean", "lower", "upper")]


def holds(estimate, truth):
    return (estimate["lower"] or -np.inf) <= truth <= (estimate["upper"] or np.inf)


TILTED = {"A": [0.1, 0.3, 1, 3], "B": [1, 3, 10, 30]}
