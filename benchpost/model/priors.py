"""Priors, named and parametrised as in PyMC."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType

import numpy as np
from scipy import special

from benchpost.basics.amounts import Amount
from benchpost.basics.errors import InputError, check_choice, check_number
from benchpost.model.densities import FAMILIES, Density
from benchpost.model.tabulated import Tabulated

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

    @staticmethod
    def within(size: float | str, probability: float = 0.95) -> "Prior":
        """Return the prior of a statement such as "95% sure that the gap is within ±10%".

        `size` is a number on the gap's scale, or a share of the baseline such as `"10%"`. On a
        scale, it says that the effect's sd is below `size`.
        """
        return Statement(Amount.parse("size", size), probability)

    @property
    def params(self) -> Mapping[str, float]:
        return MappingProxyType(dict(self._params))

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{key}={value:.3g}' for key, value in self._params)})"

    def __repr__(self) -> str:
        params = "".join(f", {key}={value:.15g}" for key, value in self._params)
        return f'Prior("{self.name}"{params})'

    def __getstate__(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if key != "_density"}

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


class Statement(Prior):
    """A Normal, or `half` of one, with this `probability` within a `size` of zero.

    A relative size is read as a log-ratio, until `relative_to` gives it a baseline.
    """

    size: Amount
    probability: float

    def __init__(self, size: Amount, probability: float, half: bool = False) -> None:
        probability = check_number("probability (0.95 for 95%)", probability, 0, 1)
        reach = math.log1p(size.size) if size.relative else size.size
        sigma = reach / float(special.ndtri((1 + probability) / 2))
        super().__init__("HalfNormal" if half else "Normal", sigma=sigma)
        vars(self).update(
            size=size, probability=probability, _key=self._key | {("relative", size.relative)}
        )

    def relative_to(self, baseline: float) -> "Statement":
        size = Amount(self.size.size * abs(baseline), relative=False)
        return Statement(size, self.probability, self.name == "HalfNormal")

    def __repr__(self) -> str:
        size = f'"{self.size}"' if self.size.relative else str(self.size)
        return f"Prior.within({size}, probability={self.probability:g})"


class CustomPrior(Prior):
    """Any other distribution, as a table of its log density. `label` says what it came from."""

    label: str
    table: Tabulated

    def __init__(self, label: str, table: Tabulated) -> None:
        key = frozenset(zip(map(repr, table.points), table.log_density, strict=True))
        vars(self).update(name="Custom", label=label, table=table, _params=(), _key=key)

    @property
    def _density(self) -> Density:
        return self.table

    def __str__(self) -> str:
        return self.label

    def __repr__(self) -> str:
        return f"<Prior: {self.label}>"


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
