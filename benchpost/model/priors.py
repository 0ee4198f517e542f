"""Priors, named and parametrised as in PyMC."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType

import numpy as np

from benchpost.errors import InputError, check_choice, check_number
from benchpost.model.densities import FAMILIES, Density

# A normal distribution has these shares below one sd under, and one sd over, its mean.
ONE_SD = (0.158655254, 0.841344746)


@dataclass(frozen=True, init=False, repr=False)
class Prior:
    """One of PyMC's continuous distributions, by its name and parameters.

    >>> Prior("Normal", mu=0, sigma=0.5)
    Prior("Normal", mu=0, sigma=0.5)
    """

    name: str
    _params: tuple[tuple[str, float], ...] = field(compare=False)
    _key: frozenset[tuple[str, float]]

    def __init__(self, name: str, **params: float) -> None:
        if name in ("Flat", "HalfFlat"):
            raise InputError(
                f"{name} has no width to measure contraction against. Use a wide Normal or "
                "HalfNormal instead."
            )
        check_choice("distribution", name, list(FAMILIES))
        checked = tuple((key, check_number(f"{name}'s {key}", params[key])) for key in params)
        vars(self).update(name=name, _params=checked, _key=frozenset(checked))
        try:
            with np.errstate(all="ignore"):
                valid = bool(np.isreal(median := self._median) and np.isfinite(median))
        except (ZeroDivisionError, OverflowError, TypeError):
            valid = False
        if not valid or params.get("sigma", 1) <= 0:
            raise InputError(
                f"{self} is not a distribution. Widths and shapes must be positive, and a lower "
                "bound must be below the upper one."
            )

    @property
    def params(self) -> Mapping[str, float]:
        return MappingProxyType(dict(self._params))

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{key}={value:.3g}' for key, value in self._params)})"

    def __repr__(self) -> str:
        params = "".join(f", {key}={value:.15g}" for key, value in self._params)
        return f'Prior("{self.name}"{params})'

    def __getstate__(self) -> dict[str, object]:
        return {"name": self.name, "_params": self._params, "_key": self._key}

    @cached_property
    def _density(self) -> Density:
        forms = FAMILIES[self.name]
        for form in forms:
            try:
                inspect.signature(form).bind(**self.params)
            except TypeError:
                continue
            return form(**self.params)
        raise InputError(
            f"{self.name} takes {' or '.join(map(_parameter_names, forms))}, "
            f"not ({', '.join(self.params)})."
        )

    @cached_property
    def _median(self) -> float:
        return self._density.ppf(0.5)


def _parameter_names(form: Callable[..., Density]) -> str:
    return f"({', '.join(inspect.signature(form).parameters)})"


def density(prior: Prior) -> Density:
    return prior._density


def median(prior: Prior) -> float:
    return float(prior._median)


def prior_sd(prior: Prior) -> float | None:
    """Return the prior's sd, or None if it has none."""
    sd = float(density(prior).std())
    return sd if math.isfinite(sd) else None


def half_width(prior: Prior) -> float:
    """Return half the central 68% interval, which every prior has and a Normal's sd equals."""
    lower, upper = density(prior).ppf(ONE_SD)
    return float(upper - lower) / 2


def normal_form(prior: Prior) -> tuple[float, float]:
    """Return the mean and sd of a Normal prior, or of the Normal closest to another."""
    if prior.name == "Normal" and "tau" not in prior.params:
        return prior.params.get("mu", 0.0), prior.params.get("sigma", 1.0)
    return median(prior), half_width(prior)


def as_prior(value: object, what: str) -> Prior:
    if isinstance(value, Prior):
        return value
    raise InputError(f'{what} must be a prior such as Prior("Normal", sigma=1), not {value!r}.')


def as_scale(value: object, what: str) -> Prior | float | None:
    """Return a checked scale: a known sd, a prior for an unknown one, or None for the default."""
    if value is None:
        return None
    if isinstance(value, int | float | np.number) and not isinstance(value, bool):
        return 0.0 if value == 0 else check_number(what, value, above=0)
    if isinstance(value, str | bool | list):
        raise InputError(f"{what} must be a number or a prior, not {value!r}.")
    prior = as_prior(value, what)
    if density(prior).support()[0] < 0:
        raise InputError(
            f"{what} is a standard deviation, but {prior} allows negative values. Use a prior "
            "such as HalfNormal, HalfStudentT, Exponential or LogNormal."
        )
    return prior
