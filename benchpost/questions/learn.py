"""Learn a prior for the scales from earlier comparisons, by their marginal likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, special

from benchpost.basics.arrays import Floats
from benchpost.basics.errors import InputError
from benchpost.engines.analytic import integrate
from benchpost.measuring.gaps import Gaps, cell_gaps
from benchpost.model.declaration import Declaration, needs_of
from benchpost.model.defaults import Defaults
from benchpost.model.learned import TIED, WEIGHTS, LearnedPrior
from benchpost.model.resolve import folded, resolve
from benchpost.model.scale_prior import ANCHOR

# The default was learned from this many suites, whose weights differ by about this sd in logs.
_SUITES, _SUITE_SD = 6, 0.7
_LEAST_UNLIKE = 0.1


@dataclass(frozen=True, eq=False)
class Experience:
    """Weighted values of one comparison's scales, with the tied ones' prior divided out."""

    defaults: Defaults
    scales: dict[str, Floats]
    log_weights: Floats

    @classmethod
    def of(cls, gaps: Gaps) -> "Experience":
        # Fitting afresh makes the result the same whatever terms, priors and engine the fit had.
        plain = Declaration(LearnedPrior(scale=gaps.pair.gap_scale))
        resolved = resolve(
            plain, gaps := cell_gaps(folded(plain, gaps.pair), needs_of(plain), gaps.run_noise)
        )
        problem = resolved.problem
        tied = problem.scale_prior().tied
        if len(tied) < len(TIED):
            raise InputError(
                "it does not show how gaps vary by machine.\nLearn from fits in which several "
                "workloads each ran on two or more machines."
            )
        found = integrate(problem).posterior
        kept = found.weights > 1e-12
        before = problem.scale_prior().parts(found.scales[kept])
        return cls(
            Defaults.of(gaps, resolved.noise.variance),
            {one.name: found.scales[kept, k] for k, one in enumerate(problem.factors)},
            np.log(found.weights[kept]) - sum(before[k] for k in tied),
        )

    def log_evidence(self, prior: LearnedPrior) -> float:
        ties = prior.ties(self.defaults).of.items()
        logs = sum(tie.logpdf(self.scales[name], self.scales[ANCHOR]) for name, tie in ties)
        return float(special.logsumexp(self.log_weights + logs))


def best_weights(
    suites: Sequence[Sequence[Experience]], start: LearnedPrior, doubt: float
) -> LearnedPrior:
    """Return `start` with the likeliest weights, their logs being within about `doubt` of its own.

    Each suite counts alike, however many comparisons it holds.
    """
    centre = np.log([getattr(start, name) for name in WEIGHTS])

    def at(logs: Floats, unlike: float = 0) -> LearnedPrior:
        weights = dict(zip(WEIGHTS, np.exp(logs).tolist(), strict=True))
        return replace(start, unlike=unlike, **weights)

    def loss(logs: Floats) -> float:
        prior = at(logs)
        fit = sum(np.mean([one.log_evidence(prior) for one in suite]) for suite in suites)
        return float(((logs - centre) ** 2).sum() / 2 / doubt**2 - fit)

    best = optimize.minimize(loss, centre, bounds=[(-9, 9)] * len(centre)).x
    return at(np.log([float(f"{weight:.2g}") for weight in np.exp(best)]), start.unlike)


def learn_from(fits: Sequence[Experience], source: str, gap_scale: str) -> LearnedPrior:
    """Move the default towards these fits. The more there are, the less room is left for others."""
    unlike = max(LearnedPrior().unlike * _SUITES / (_SUITES + len(fits)), _LEAST_UNLIKE)
    start = LearnedPrior(source, gap_scale, round(unlike, 2))
    return best_weights([[one] for one in fits], start, _SUITE_SD)
