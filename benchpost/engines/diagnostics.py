"""Whether an engine's own numbers can be trusted."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from benchpost.basics.arrays import Floats
from benchpost.caveats import Caveat
from benchpost.engines.posterior import Posterior
from benchpost.model.estimands import Estimand

MAX_RHAT = 1.01
MIN_ESS = 400
MAX_DIVERGENT_SHARE = 0.005
MAX_INTEGRATION_ERROR = 0.03


@dataclass(frozen=True)
class Diagnostics:
    """`rhat` and `min_ess` are the worst over all variables; `ess` and `mcse` are the algorithm's.

    `integration_error` is that of the analytic interval's ends, in posterior sds. There
    `draws` counts the points, and `ess` the independent draws that would give the ends as well.
    """

    engine: str
    sampler: str | None = None
    draws: int | None = None
    rhat: float | None = None
    ess: float | None = None
    min_ess: float | None = None
    mcse: float | None = None
    divergences: int | None = None
    integration_error: float | None = None


def array_stats() -> Any:
    from arviz_stats.base import array_stats  # slow to import, and only MCMC needs it

    return array_stats


def chains(posterior: Posterior, values: Floats) -> Floats:
    return values.reshape(posterior.batches, -1)


def diagnose_engine(posterior: Posterior, estimand: Estimand) -> Diagnostics:
    """`estimand` is the one that the verdict reads."""
    problem, claim = estimand.problem, posterior.of(estimand)
    # Among many methods, one coefficient alone says nothing: only their differences are seen.
    first = claim.means if problem.methods > 1 else posterior.means[:, 0]
    if posterior.engine == "analytic":
        sampled = posterior.batches > 1
        return Diagnostics(
            "analytic",
            ess=posterior.tail_ess(claim) if sampled else None,
            draws=len(posterior.weights) if sampled else None,
            mcse=posterior.batch_error(first),
            integration_error=posterior.interval_error(claim),
        )
    stats = array_stats()
    columns = [first, *posterior.means.T[1:], *posterior.scales[:, problem.unknown].T, claim.means]
    draws = np.array([chains(posterior, column) for column in columns])
    with np.errstate(all="ignore"):
        # A chain that never moved has no R-hat or ESS, and must fail.
        ess = np.nan_to_num(stats.ess(draws, method="bulk"))
        rhat = np.nan_to_num(stats.rhat(draws), nan=np.inf, posinf=np.inf)
    return Diagnostics(
        "mcmc",
        sampler="nutpie",
        draws=len(posterior.weights),
        rhat=float(rhat.max()),
        ess=float(ess[0]),
        min_ess=float(ess.min()),
        mcse=float(stats.mcse(draws[0], method="mean")),
        divergences=int(posterior.sample_stats["diverging"].sum()),
    )


def failures(found: Diagnostics) -> list[Caveat]:
    """Return the reasons, if any, to withhold the verdict."""
    other = "or use --engine analytic"
    caveats = []
    if found.rhat is not None and found.rhat > MAX_RHAT:
        message = (
            f"The chains disagree (R-hat {found.rhat:.3f}). Raise --draws and --tune, {other}."
        )
        caveats.append(Caveat("high-rhat", message))
    if found.min_ess is not None and found.min_ess < MIN_ESS:
        message = (
            f"The slowest coefficient or scale has {found.min_ess:.0f} effective draws, and needs "
            f"{MIN_ESS}. Raise --draws, {other}."
        )
        caveats.append(Caveat("low-ess", message))
    if found.draws and (found.divergences or 0) >= MAX_DIVERGENT_SHARE * found.draws:
        message = (
            f"{found.divergences:,} of {found.draws:,} draws diverged. Pass --target-accept 0.99, "
            f"{other}."
        )
        caveats.append(Caveat("divergences", message))
    if not (found.integration_error or 0) <= MAX_INTEGRATION_ERROR:
        message = (
            f"The numerical integration did not settle (error {found.integration_error:.0%} of the "
            "posterior sd). Check that the priors suit the data, or use --engine mcmc."
        )
        caveats.append(Caveat("integration-error", message))
    return caveats
