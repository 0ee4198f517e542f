"""Take a prior in any of the forms that people have one in."""

import contextlib
from typing import Any

import numpy as np

from benchpost.basics.errors import InputError, check_number
from benchpost.model.priors import CustomPrior, Prior, Statement, density
from benchpost.model.tabulated import Tabulated

_SHARES = np.linspace(0.0025, 0.9975, 200)


def as_prior(value: Any, what: str) -> Prior:
    if isinstance(value, Prior):
        return value
    try:
        if hasattr(value, "create_variable"):
            return _from_pymc_extras(value)
        if hasattr(value, "logpdf") and hasattr(value, "ppf"):
            return _from_distribution(value)
        if callable(value):
            return _from_function(value)
    except Exception as error:  # a user's function or another library may raise anything
        raise InputError(f"{what} cannot be used: {error}") from error
    raise InputError(
        f'{what} must be a prior such as Prior("Normal", sigma=1), a PreliZ distribution, a '
        f"pymc-extras Prior or a function such as lambda name: pm.Normal(name), not {value!r}."
    )


def as_scale(value: object, what: str) -> Prior | float | None:
    """Return a checked scale: a known sd, a prior for an unknown one, or None for the default."""
    if value is None:
        return None
    if isinstance(value, int | float | np.number) and not isinstance(value, bool):
        return 0.0 if value == 0 else check_number(what, value, above=0)
    if isinstance(value, str | bool | list):
        raise InputError(f"{what} must be a number or a prior, not {value!r}.")
    if isinstance(value, Statement):
        return Statement(value.size, value.probability, half=True)
    prior = as_prior(value, what)
    if density(prior).support()[0] < 0:
        raise InputError(
            f"{what} is a standard deviation, but {prior} allows negative values. Use a prior "
            "such as HalfNormal, HalfStudentT, Exponential or LogNormal."
        )
    return prior


def _from_pymc_extras(prior: Any) -> Prior:
    if getattr(prior, "distribution", None) and not prior.dims and not prior.transform:
        with contextlib.suppress(InputError):
            return Prior(prior.distribution, **prior.parameters)
    return _from_function(prior.create_variable)


def _from_distribution(distribution: Any) -> Prior:
    """Take one of PreliZ's or SciPy's, by its name if PyMC means the same by that."""
    if getattr(distribution, "kind", None) == "discrete":
        raise InputError("it is discrete.")
    if not getattr(distribution, "is_frozen", True):
        raise InputError("it has no parameters yet.")
    quantiles = np.asarray(distribution.ppf(_SHARES), dtype=float)
    with contextlib.suppress(InputError, AttributeError, TypeError):
        params = zip(distribution.param_names, map(float, distribution.params), strict=True)
        named = Prior(type(distribution).__name__, **dict(params))
        if np.allclose(density(named).logpdf(quantiles), distribution.logpdf(quantiles)):
            return named
    label = getattr(getattr(distribution, "dist", None), "name", type(distribution).__name__)
    return _from_table(label, Tabulated.of(distribution.logpdf, quantiles))


def _from_function(build: Any) -> Prior:
    from benchpost.model.pymc_priors import tabulate_variable  # PyMC takes seconds to import

    return _from_table(*tabulate_variable(build))


def _from_table(label: str, table: Tabulated) -> Prior:
    """Recognise a Normal, since that keeps the closed form."""
    if np.isinf(table.bounds).all():
        middle, width = table.ppf(0.5), np.ptp(table.ppf([0.16, 0.84]))
        near = np.abs(table.points - middle) < 5 * width
        x, y = (table.points[near] - middle) / width, table.log_density[near]
        curve = np.polyfit(x, y, 2)
        if np.abs(np.polyval(curve, x) - y).max() < 1e-6:
            mu, sigma = middle - width * curve[1] / curve[0] / 2, width / np.sqrt(-2 * curve[0])
            digits = 9 - int(np.floor(np.log10(sigma)))
            return Prior("Normal", mu=round(mu, digits) + 0.0, sigma=round(sigma, digits))
    return CustomPrior(label, table)
