"""Constructed histories."""

import numpy as np
import pandas as pd


def logs(builds, workloads, *, noise=0.01, runner=0.0, seed=0):
    """Return log times with a level for each workload, and a common shift for each build."""
    rng = np.random.default_rng(seed)
    own = rng.normal(0, noise, (builds, workloads))
    return rng.normal(0, 1, workloads) + own + rng.normal(0, runner, (builds, 1))


def table(values, **columns):
    build, workload = np.indices(values.shape).reshape(2, -1)
    frame = {"build": build, "workload": [f"w{n}" for n in workload], "ms": np.exp(values).ravel()}
    return pd.DataFrame(frame | columns).dropna()


def one_build(values, **columns):
    return table(values[None], **columns).drop(columns="build")
