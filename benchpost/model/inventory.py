"""Gather a problem's coefficients and factors, and say what became of each declared term."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints, group_rows
from benchpost.caveats import Caveat
from benchpost.measuring.cells import Measured
from benchpost.measuring.training import contrast_of
from benchpost.model.cell_noise import CellNoise
from benchpost.model.defaults import Defaults, scale_prior
from benchpost.model.effects import (
    NOISE_RATIO,
    REPLICATE,
    RERUN,
    RUN,
    Coefficient,
    Factor,
    Scale,
    describe_effect,
)
from benchpost.model.luck import ratio_prior, shift_prior
from benchpost.model.priors import Prior
from benchpost.model.problem import Problem
from benchpost.model.scale_prior import Ties

# With so many degrees of freedom, knowing the noise exactly moves an interval's ends by 0.6%.
_KNOWN_DOF = 200


@dataclass(frozen=True)
class Latent:
    """A line of the inventory.

    `state` is `measured`, `merged` (with `merged_with`), `one-level`, `confounded`, `assumed`,
    `not-recorded` or `not-modelled`. `from_data` marks a default prior, which the data's size sets.
    """

    term: str
    levels: int
    state: str
    prior: str | None = None
    from_data: bool = False
    merged_with: str | None = None


@dataclass
class Parts:
    """The problem's coefficients and factors, gathered term by term."""

    gaps: Measured
    defaults: Defaults
    caveats: list[Caveat]
    nu: float | None
    coefficients: list[Coefficient] = field(default_factory=list)
    factors: list[Factor] = field(default_factory=list)
    inventory: list[Latent] = field(default_factory=list)
    ties: Ties | None = None

    @property
    def cells(self) -> int:
        return len(self.gaps.labels)

    def add_coefficient(self, effect: Coefficient, default: bool) -> None:
        self.coefficients.append(effect)
        self.inventory.append(Latent(effect.name, 1, "measured", str(effect.prior), default))
        low, high = effect.column.min(), effect.column.max()
        if (reference := effect.reference) is not None and not low <= 0 <= high:
            measured = " to ".join(dict.fromkeys(f"{end + reference:g}" for end in (low, high)))
            message = (
                f"The algorithm effect is stated at {effect.name} = {reference:g}, outside what "
                f"was measured ({measured}), so it is an extrapolation. "
                "Move the reference value, or measure near it."
            )
            self.caveats.append(Caveat("reference-outside-range", message))

    def add_basis(
        self,
        name: str,
        weights: list[Coefficient],
        scale: Scale,
        leftover: Callable[[pd.DataFrame], Floats] | None = None,
    ) -> None:
        if scale == 0:
            self.inventory.append(Latent(name, len(weights), "not-modelled"))
            return
        size = np.sqrt(sum(weight.column.var() for weight in weights))
        prior = scale or scale_prior(self.defaults.spread / size, 1)
        self.coefficients += weights
        self.factors.append(Factor(name, None, len(weights), prior, leftover=leftover))
        self.inventory.append(
            Latent(name, len(weights), "measured", describe_effect(prior), scale is None)
        )

    def problem(self, gaps: Floats, noise: Floats, **more: Any) -> Problem:
        coefficients = sorted(self.coefficients, key=lambda c: bool(c.basis))
        effects = tuple(coefficients), tuple(self.factors)
        return Problem(gaps, noise, *effects, self.defaults.spread, ties=self.ties, **more)

    def add_factor(self, name: str, keys: tuple[str, ...], scale: Scale) -> None:
        if name in self.gaps.confounded:
            self._add_confounded(name)
        elif not all(key in self.gaps.labels for key in keys):
            self.inventory.append(Latent(name, 0, "not-recorded"))
        elif scale == 0:
            self.inventory.append(Latent(name, len(self._levels(keys)[1]), "not-modelled"))
        else:
            self._add_levels(name, *self._levels(keys), scale, keys)

    def add_undeclared(self) -> None:
        """Account for what the table records but the declaration leaves out."""
        listed = {latent.term for latent in self.inventory}
        for name in (name for name in ("workload", "hardware") if name not in listed):
            self.add_factor(name, (name,), 0.0)

    def add_noise(self, noise: CellNoise, declared: Scale) -> None:
        if noise.source is None:
            self._add_levels(
                "noise", np.arange(self.cells), pd.DataFrame(index=range(self.cells)), declared, ()
            )
        else:
            state = "assumed" if noise.source in ("the model", "rounding") else "measured"
            of_runs = noise.source == "replicates" and contrast_of(self.gaps)
            source = "training runs" if of_runs and of_runs.trend.whole.dof else noise.source
            self.inventory.append(Latent("noise", self.cells, state, f"from {source}"))
        if noise.mean_dof < _KNOWN_DOF:
            self.factors.append(Factor(NOISE_RATIO, None, 1, ratio_prior(noise.mean_dof)))
        luck, keys = self.gaps.luck, ("hardware",) * ("hardware" in self.gaps.labels)
        if luck.assumed:
            self.add_luck(RUN, keys, luck.assumed)
        # Between many methods, the machines' own effects already hold what each one adds.
        if luck.machine and (noise.variance.ndim == 1 or self.gaps.scope != "general"):
            self.add_luck(RERUN if luck.assumed else RUN, keys, shift_prior(luck.machine))
        if luck.shared:
            self.add_luck(REPLICATE, (), shift_prior(luck.shared))

    def add_luck(
        self, name: str, keys: tuple[str, ...], scale: Prior | float, runs: int = 0
    ) -> None:
        codes, coords = self._levels(keys)
        self.factors.append(Factor(name, codes, len(coords), scale, keys, coords=coords))
        state = "measured" if isinstance(scale, Prior) else "assumed"
        self.inventory.append(Latent(name, runs or len(coords), state, describe_effect(scale)))

    def _levels(self, keys: tuple[str, ...]) -> tuple[Ints, pd.DataFrame]:
        labels = {key: self.gaps.labels[key].array for key in keys}
        codes, member = group_rows([one.codes for one in labels.values()], self.cells)
        return codes, pd.DataFrame({key: one[member] for key, one in labels.items()}, member)

    def _add_confounded(self, name: str) -> None:
        # The level's own speed is in the gap, and nothing says that it is small.
        prior = self.defaults.gap_prior
        self.coefficients.append(Coefficient(name, "confounded", np.ones(self.cells), prior))
        levels = sum(map(len, self.gaps.confounded[name]))
        self.inventory.append(Latent(name, levels, "confounded", str(prior), True))

    def _add_levels(
        self, name: str, codes: Ints, coords: pd.DataFrame, scale: Scale, keys: tuple[str, ...]
    ) -> None:
        prior = self.defaults.scale_prior if scale is None else scale
        factor = Factor(name, codes, len(coords), prior, keys, scale is None, coords)
        twin = self._twin(factor)
        if twin and factor.default:
            self.inventory.append(Latent(factor.name, factor.levels, "merged", merged_with=twin))
        elif factor.levels == 1:
            self._add_one_level(factor)
        else:
            self.factors.append(factor)
            state, text = "merged" if twin else "measured", describe_effect(factor.scale, self.nu)
            self.inventory.append(
                Latent(factor.name, factor.levels, state, text, factor.default, twin)
            )

    def _twin(self, factor: Factor) -> str | None:
        """Return an earlier term that divides the cells as `factor` does."""
        if factor.levels == 1:
            single = [c.name for c in self.coefficients if c.single]
            return single[0] if single and len(factor.keys) != 1 else None
        for other in self.factors:
            if other.levels == factor.levels and other.codes is not None:
                assert factor.codes is not None
                if len(group_rows([other.codes, factor.codes], self.cells)[1]) == factor.levels:
                    return other.name
        return None

    def _add_one_level(self, factor: Factor) -> None:
        prior: Prior | str
        if factor.default:
            # One level says nothing about the others, so it may hold as much as the algorithm.
            prior = self.defaults.gap_prior
        else:
            prior = factor.name
            self.factors.append(replace(factor, codes=None))
        local = float(factor.name == "hardware")
        ones = np.ones(self.cells)
        self.coefficients.append(
            Coefficient(factor.name, "one-level", ones, prior, local, encode=factor.holds)
        )
        text = str(prior) if factor.default else describe_effect(factor.scale)
        self.inventory.append(Latent(factor.name, 1, "one-level", text, factor.default))
