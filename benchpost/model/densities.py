"""PyMC's continuous distributions in SciPy, so that only sampling needs PyMC.

Each entry takes PyMC's parameter names. A family lists one entry for each way to give them.
"""

# PreliZ has these families, but importing it loads Numba and PyMC: 2.5 s and 260 MB a command.

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import special, stats


class Density(Protocol):
    """The part of a frozen SciPy distribution that benchpost uses."""

    def logpdf(self, x: Any) -> Any: ...
    def ppf(self, q: Any) -> Any: ...
    def support(self) -> tuple[float, float]: ...
    def std(self) -> float: ...


class _HalfStudentT(stats.rv_continuous):
    def _logpdf(self, x: Any, nu: Any) -> Any:
        constant = np.log(2) - np.log(nu) / 2 - special.betaln(0.5, nu / 2)
        return constant - (nu + 1) / 2 * np.log1p(x**2 / nu)

    def _ppf(self, q: Any, nu: Any) -> Any:
        return special.stdtrit(nu, (1 + q) / 2)

    def _stats(self, nu: Any) -> Any:
        if nu <= 2:
            return np.inf, np.inf, None, None
        mean = 2 * np.sqrt(nu) / (nu - 1) / special.beta(0.5, nu / 2)
        return mean, nu / (nu - 2) - mean**2, None, None


class _Kumaraswamy(stats.rv_continuous):
    def _logpdf(self, x: Any, p: Any, q: Any) -> Any:
        return np.log(p * q) + special.xlogy(p - 1, x) + special.xlog1py(q - 1, -(x**p))

    def _ppf(self, level: Any, p: Any, q: Any) -> Any:
        return (1 - (1 - level) ** (1 / q)) ** (1 / p)

    def _munp(self, n: Any, p: Any, q: Any) -> Any:
        return q * special.beta(1 + n / p, q)


_half_student_t = _HalfStudentT(a=0, name="half_student_t", shapes="nu")
_kumaraswamy = _Kumaraswamy(a=0, b=1, name="kumaraswamy", shapes="p, q")


@dataclass(frozen=True)
class _Unfrozen:
    """A SciPy distribution with its arguments. Freezing one takes a millisecond."""

    family: Any
    arguments: tuple[float, ...]

    def logpdf(self, x: Any) -> Any:
        return self.family.logpdf(x, *self.arguments)

    def ppf(self, q: Any) -> Any:
        return self.family.ppf(q, *self.arguments)

    def support(self) -> tuple[float, float]:
        return self.family.support(*self.arguments)

    def std(self) -> float:
        return self.family.std(*self.arguments)


def _beta_from_moments(mu: float, sigma: float) -> Density:
    size = mu * (1 - mu) / sigma**2 - 1
    return stats.beta(mu * size, (1 - mu) * size)


FAMILIES: dict[str, list[Any]] = {
    "AsymmetricLaplace": [lambda kappa, mu, b: stats.laplace_asymmetric(kappa, mu, 1 / b)],
    "Beta": [lambda alpha, beta: stats.beta(alpha, beta), _beta_from_moments],
    "Cauchy": [lambda alpha, beta: stats.cauchy(alpha, beta)],
    "ChiSquared": [lambda nu: stats.chi2(nu)],
    "ExGaussian": [lambda nu, mu=0.0, sigma=1.0: stats.exponnorm(nu / sigma, mu, sigma)],
    "Exponential": [lambda lam: stats.expon(scale=1 / lam), lambda scale: stats.expon(scale=scale)],
    "Gamma": [
        lambda alpha, beta: stats.gamma(alpha, scale=1 / beta),
        lambda mu, sigma: stats.gamma((mu / sigma) ** 2, scale=sigma * abs(sigma) / mu),
    ],
    "Gumbel": [lambda mu, beta: stats.gumbel_r(mu, beta)],
    "HalfCauchy": [lambda beta: stats.halfcauchy(scale=beta)],
    "HalfNormal": [
        lambda sigma=1.0: stats.halfnorm(scale=sigma),
        lambda tau: stats.halfnorm(scale=tau**-0.5),
    ],
    "HalfStudentT": [lambda nu, sigma=1.0: _Unfrozen(_half_student_t, (nu, 0.0, sigma))],
    "InverseGamma": [
        lambda alpha, beta=1.0: stats.invgamma(alpha, scale=beta),
        lambda mu, sigma: stats.invgamma(2 + (mu / sigma) ** 2, scale=mu + mu**3 / sigma**2),
    ],
    "Kumaraswamy": [lambda a, b: _kumaraswamy(a, b)],
    "Laplace": [lambda mu, b: stats.laplace(mu, b)],
    "LogNormal": [
        lambda mu=0.0, sigma=1.0: stats.lognorm(sigma, scale=np.exp(mu)),
        lambda tau, mu=0.0: stats.lognorm(tau**-0.5, scale=np.exp(mu)),
    ],
    "Logistic": [lambda mu=0.0, s=1.0: stats.logistic(mu, s)],
    "LogitNormal": [lambda mu=0.0, sigma=1.0: stats.johnsonsb(-mu / sigma, 1 / sigma)],
    "Moyal": [lambda mu=0.0, sigma=1.0: stats.moyal(mu, sigma)],
    "Normal": [
        lambda mu=0.0, sigma=1.0: _Unfrozen(stats.norm, (mu, sigma)),
        lambda tau, mu=0.0: stats.norm(mu, tau**-0.5),
    ],
    "Pareto": [lambda alpha, m: stats.pareto(alpha, scale=m)],
    "Rice": [lambda nu, sigma: stats.rice(nu / sigma, scale=sigma)],
    "SkewNormal": [lambda alpha=1.0, mu=0.0, sigma=1.0: stats.skewnorm(alpha, mu, sigma)],
    "SkewStudentT": [lambda a, b, mu=0.0, sigma=1.0: stats.jf_skew_t(a, b, mu, sigma)],
    "StudentT": [
        lambda nu, mu=0.0, sigma=1.0: stats.t(nu, mu, sigma),
        lambda nu, lam, mu=0.0: stats.t(nu, mu, lam**-0.5),
    ],
    "Triangular": [
        lambda lower=0.0, c=0.5, upper=1.0: stats.triang(
            (c - lower) / (upper - lower), lower, upper - lower
        )
    ],
    "TruncatedNormal": [
        lambda mu=0.0, sigma=1.0, lower=-np.inf, upper=np.inf: stats.truncnorm(
            (lower - mu) / sigma, (upper - mu) / sigma, mu, sigma
        )
    ],
    "Uniform": [lambda lower=0.0, upper=1.0: stats.uniform(lower, upper - lower)],
    "Wald": [lambda mu, lam=1.0: stats.invgauss(mu / lam, scale=lam)],
    "Weibull": [lambda alpha, beta: stats.weibull_min(alpha, scale=beta)],
}
