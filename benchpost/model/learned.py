"""The default prior of the workload and hardware scales, as real benchmarks suggest it.

Two or three machines say little about the hardware scale. In real suites it follows the cell scale,
which the data fix well, and the size of the gaps. docs/method.md gives the method.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchpost.basics.arrays import Floats, Ints, group_rows
from benchpost.basics.errors import InputError, check_choice, check_number
from benchpost.model.defaults import Defaults, scale_width
from benchpost.model.inventory import Parts
from benchpost.model.scale_prior import ANCHOR, Tie, Ties
from benchpost.model.terms import Term
from benchpost.options.checks import unused

TIED = ("workload", "hardware")
WEIGHTS = tuple(f"{name}_per_{what}" for name in TIED for what in ("cell", "gap"))


@dataclass(frozen=True, repr=False)
class LearnedPrior(Term):
    """The prior of the workload and hardware scales that a model leaves undeclared.

    Without this term, log-ratios get the values below. `learn` finds them for your own benchmarks.

    Parameters
    ----------
    source
        What it was learned from, in the words that reports use.
    scale
        The gap's scale that it is for. On the other, each scale has a prior of its own.
    unlike
        The chance that a benchmark is unlike those learned from. With 1, nothing is tied.
    workload_per_cell, workload_per_gap, hardware_per_cell, hardware_per_gap
        The prior's width, as shares of the cell scale and of the gaps' root mean square.
    """

    section = "learned"
    # `python -m benchmarks.fit_prior` gives the four weights.
    source: str = "six public benchmark suites"
    scale: str = "log-ratio"
    unlike: float = 0.4
    workload_per_cell: float = 0.9
    workload_per_gap: float = 0.38
    hardware_per_cell: float = 0.52
    hardware_per_gap: float = 0.15

    def __post_init__(self) -> None:
        if not isinstance(self.source, str) or not self.source.strip():
            raise InputError(f'source must be words such as "our past fits", not {self.source!r}.')
        check_choice("scale", self.scale, ["log-ratio", "difference"])
        vars(self).update({n: check_number(n, getattr(self, n), 1e-6, 1e6) for n in WEIGHTS})
        vars(self)["unlike"] = check_number("unlike", self.unlike)
        if not 0 <= self.unlike <= 1:
            raise InputError(f"unlike is a chance from 0 to 1, such as 0.4, not {self.unlike:g}.")

    @property
    def name(self) -> str:
        return "learned prior"

    @property
    def stated(self) -> dict[str, Any]:
        return {"unlike": 1} if self == LearnedPrior(unlike=1) else super().stated

    def ties(self, defaults: Defaults, names: tuple[str, ...] = TIED) -> Ties:
        alone = scale_width(defaults.spread, len([*TIED, ANCHOR]))

        def tie(name: str) -> Tie:
            least = getattr(self, f"{name}_per_gap") * defaults.size
            return Tie(getattr(self, f"{name}_per_cell"), least, alone, self.unlike)

        return Ties(self.source, {name: tie(name) for name in names})


def tie_scales(declared: LearnedPrior | None, parts: Parts, normal: bool) -> None:
    """Tie the default scales to the cell scale, where those mean what they did in the suites."""
    learned = declared or LearnedPrior()
    if learned.unlike == 1:
        return
    if reason := _obstacle(learned, parts, normal):
        if declared:
            parts.caveats.append(unused(f"The prior learned from {learned.source}", reason))
        return
    if parts.gaps.scope == "this-hardware":
        parts.ties = learned.ties(parts.defaults)
        return
    # Whatever else tells workloads apart leaves their scale a mere remainder.
    machines = parts.gaps.labels["hardware"].cat.codes.to_numpy()
    whole = all(_follows(machines, column) for column in _other_effects(parts))
    default = {factor.name for factor in parts.factors if factor.default}
    names = tuple(name for name in TIED if name in default and (whole or name == "hardware"))
    parts.ties = ties = learned.ties(parts.defaults, names)
    parts.inventory = [
        replace(one, prior=f"Normal(mu=0, sigma ~ {ties.of[one.term]})")
        if one.term in names
        else one
        for one in parts.inventory
    ]


def _obstacle(learned: LearnedPrior, parts: Parts, normal: bool) -> str | None:
    hardware = next(one for one in parts.inventory if one.term == "hardware")
    factors = {factor.name for factor in parts.factors if factor.codes is not None}
    if parts.gaps.pair.gap_scale != learned.scale:
        return f"it is for gaps on the {learned.scale} scale"
    if not normal:
        return "it is for the normal likelihood"
    if "workload" not in factors or hardware.state not in ("measured", "one-level"):
        return "it needs several workloads, and the machines' names"
    if not hardware.from_data:
        return "the model declares the hardware scale"
    if hardware.state == "one-level":
        return None
    if ANCHOR not in factors:
        return "it needs a cell effect, and workloads that ran on several machines"
    labels = [parts.gaps.labels[name].cat.codes.to_numpy() for name in TIED]
    if not all(any(_follows(one, column) for one in labels) for column in _other_effects(parts)):
        return "another effect takes up part of what differs from cell to cell"
    return None


def _other_effects(parts: Parts) -> list[Floats | Ints]:
    factors = (f for f in parts.factors if f.name not in (*TIED, ANCHOR, "noise"))
    return [
        *(coefficient.column for coefficient in parts.coefficients),
        *(factor.codes for factor in factors if factor.codes is not None),
    ]


def _follows(codes: Ints, column: Floats | Ints) -> bool:
    """Tell whether `column` has one value in each level."""
    level, member = group_rows([codes], len(codes))
    return bool(np.allclose(column, column[member][level], 1e-9, 1e-12 * np.abs(column).max()))
