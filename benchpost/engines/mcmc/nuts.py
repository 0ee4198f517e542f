"""Run nutpie's NUTS on a log density."""

import ctypes
from collections.abc import Callable

import numpy as np
import nutpie
from nutpie.compiled_pyfunc import from_pyfunc

from benchpost.basics.arrays import Floats
from benchpost.engines.sampler import Sampler

_STATS = ("diverging", "energy", "logp", "n_steps", "step_size", "depth", "mean_tree_accept")


def run_nuts(
    logp: Callable[[Floats], tuple[float, Floats]],
    centre: Floats,
    sampler: Sampler,
    threaded: bool = False,
) -> tuple[Floats, dict[str, Floats]]:
    """Return the points and the sampler's statistics, each of shape (chains, draws, ...)."""
    logp(centre)  # compiles it, before any progress bar starts

    def for_a_chain() -> Callable[[Floats], tuple[float, Floats]]:
        # Python builds and frees a thread's state around each call from nutpie, which takes longer
        # than the call. One more reference keeps it, at the price of 20 kB that is never freed.
        ctypes.pythonapi.PyGILState_Ensure()
        return logp

    def jitter(seed: int) -> Floats:
        return centre + np.random.default_rng(seed).uniform(-1, 1, len(centre))

    target = from_pyfunc(
        len(centre),
        for_a_chain,
        lambda *seeds: lambda x: {"point": x.copy()},
        [np.dtype("float64")],
        [centre.shape],
        ["point"],
        make_initial_point_fn=jitter,
    )
    trace = nutpie.sample(
        target,
        draws=sampler.draws,
        tune=sampler.tune,
        chains=sampler.chains,
        cores=None if threaded else 1,
        seed=sampler.seed + 1,
        target_accept=sampler.target_accept,
        save_warmup=False,
        progress_bar=sampler.progress,
    )
    points = np.ascontiguousarray(trace["posterior"]["point"].to_numpy())
    return points, {name: trace["sample_stats"][name].to_numpy() for name in _STATS}
