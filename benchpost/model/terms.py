"""The terms that a model is declared with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats
from benchpost.basics.errors import InputError, check_choice, check_count, check_number
from benchpost.model.conversion import as_prior, as_scale
from benchpost.model.effects import Coefficient, Scale, describe_effect
from benchpost.model.inventory import Parts
from benchpost.model.priors import Prior

_WIDE = "Normal(0, wide), sized from the data"


@dataclass(frozen=True, repr=False)
class Term:
    """A part of the gap. `section` is its heading in a model file.

    A term that `reads_cells` gets every column that describes them, not only those `reserved`.
    """

    section: ClassVar[str] = ""
    positional: ClassVar[tuple[str, ...]] = ()
    repeatable: ClassVar[bool] = False
    reads_cells: ClassVar[bool] = False

    @property
    def name(self) -> str:
        return self.section

    @property
    def groups(self) -> list[str]:
        """The columns that it adds to the cells' labels."""
        return []

    @property
    def slopes(self) -> list[str]:
        """The columns that it takes as descriptors."""
        return []

    @property
    def reserved(self) -> list[str]:
        """The columns that must not be given another role."""
        return self.groups + self.slopes

    def bind(self, parts: Parts) -> None:
        """Add the effects that it has on the table of `parts`."""

    def describe(self, likelihood: "Likelihood") -> list[list[str]]:
        """Return each of its effects' names and priors, before any table is seen."""
        return []

    @property
    def stated(self) -> dict[str, Any]:
        """Its parameters, as a model file and its `repr` give them."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __repr__(self) -> str:
        values = self.stated
        names = [*values.pop("factors", ()), *map(values.pop, self.positional)]
        if values.get("descriptors"):
            values["descriptors"] = dict(values["descriptors"])
        keywords = [f"{key}={value!r}" for key, value in values.items() if value not in (None, ())]
        return f"{type(self).__name__}({', '.join([*map(repr, names), *keywords])})"


class ScaledTerm(Term):
    """A term whose effects are exchangeable. Its levels are those of the label with its name."""

    scale: Scale

    def bind(self, parts: Parts) -> None:
        parts.add_factor(self.name, (self.name,), self.scale)

    def describe(self, likelihood: "Likelihood") -> list[list[str]]:
        return [[self.name, describe_effect(self.scale, likelihood.nu)]] * (self.scale != 0)


@dataclass(frozen=True, repr=False)
class Algorithm(Term):
    """The gap expected over workloads and hardware like those measured.

    Parameters
    ----------
    prior
        On the gap's scale. The default is a wide Normal around 0 that follows the data's units.
    """

    section = "algorithm"
    prior: Prior | None = None

    def __post_init__(self) -> None:
        if self.prior is not None:
            vars(self)["prior"] = as_prior(self.prior, "The algorithm's prior")

    def bind(self, parts: Parts) -> None:
        prior = self.prior or parts.defaults.gap_prior
        effect = Coefficient(self.name, "algorithm", np.ones(parts.cells), prior, local=1)
        parts.add_coefficient(effect, default=self.prior is None)

    def describe(self, likelihood: "Likelihood") -> list[list[str]]:
        return [[self.name, str(self.prior or _WIDE)]]


@dataclass(frozen=True, init=False, repr=False)
class DescribedTerm(ScaledTerm):
    scale: Scale
    descriptors: tuple[tuple[str, float], ...]
    descriptor_prior: Prior | None

    def __init__(
        self,
        *,
        scale: Scale = None,
        descriptors: Mapping[str, float] | Sequence[str] = (),
        descriptor_prior: Prior | None = None,
    ) -> None:
        if isinstance(descriptors, str):
            descriptors = [descriptors]
        if isinstance(descriptors, list | tuple) and all(isinstance(n, str) for n in descriptors):
            descriptors = dict.fromkeys(descriptors, 0.0)
        if not isinstance(descriptors, Mapping):
            raise InputError(
                f"descriptors must map column names to reference values, not {descriptors!r}."
            )
        if descriptor_prior is not None:
            descriptor_prior = as_prior(descriptor_prior, "descriptor_prior")
        vars(self).update(
            scale=as_scale(scale, f"The {self.name} scale"),
            descriptors=tuple(
                (str(column), check_number(f"The reference value of {column}", reference))
                for column, reference in descriptors.items()
            ),
            descriptor_prior=descriptor_prior,
        )

    @property
    def slopes(self) -> list[str]:
        return [column for column, _ in self.descriptors]

    def bind(self, parts: Parts) -> None:
        of_machine = self.name == "hardware" and "hardware" in parts.gaps.labels
        for name, reference in self.descriptors:
            encode = partial(_offset, name, reference)
            column = encode(parts.gaps.frame)
            prior = self.descriptor_prior or parts.defaults.slope_prior(column)
            local = float(column[0]) if of_machine and np.ptp(column) == 0 else 0.0
            effect = Coefficient(name, "descriptor", column, prior, local, reference, encode)
            parts.add_coefficient(effect, default=not self.descriptor_prior)
        super().bind(parts)

    def describe(self, likelihood: "Likelihood") -> list[list[str]]:
        prior = str(self.descriptor_prior or _WIDE)
        slopes = [[slope_term(*one), prior] for one in self.descriptors]
        return slopes + super().describe(likelihood)


def _offset(column: str, reference: float, rows: pd.DataFrame) -> Floats:
    return rows[column].to_numpy(dtype=float) - reference


class Workload(DescribedTerm):
    """How the gap varies from workload to workload.

    Parameters
    ----------
    scale
        The sd of the workloads' effects: a prior, or a number if it is known. 0 leaves only the
        descriptors. The default is a wide prior that follows the data's units.
    descriptors
        Numeric columns that describe a workload, each with the reference value at which
        `algorithm` is stated. A list of columns takes 0 as the reference.
    descriptor_prior
        The prior of each descriptor's slope.
    """

    section = "workload"


class Hardware(DescribedTerm):
    """How the gap varies from machine to machine. It takes the parameters of `Workload`."""

    section = "hardware"


@dataclass(frozen=True, repr=False)
class Group(ScaledTerm):
    """How the gap varies with a column of your own, such as a compiler or a workload's family.

    Parameters
    ----------
    column
        The column whose values are the levels. They may cross the workloads or contain them.
    scale
        As for `Workload`.
    """

    section, repeatable, positional = "group", True, ("column",)
    column: str
    scale: Scale = None

    def __post_init__(self) -> None:
        if not isinstance(self.column, str) or not self.column:
            raise InputError(
                f'A group needs a column, as in Group("compiler"), not {self.column!r}.'
            )
        vars(self)["scale"] = as_scale(self.scale, f"The {self.name} scale")

    @property
    def name(self) -> str:
        return self.column

    @property
    def groups(self) -> list[str]:
        return [self.column]


@dataclass(frozen=True, init=False, repr=False)
class Interaction(ScaledTerm):
    """How the gap varies between combinations of factors, beyond their separate effects.

    `Interaction("workload", "hardware")` is called `cell` in reports.
    """

    section, repeatable = "interaction", True
    factors: tuple[str, ...]
    scale: Scale

    def __init__(self, *factors: str, scale: Scale = None) -> None:
        if not all(isinstance(name, str) for name in factors) or len(set(factors)) < 2:
            raise InputError(
                'An interaction needs two or more factors, as in Interaction("workload", '
                f'"hardware"), not {factors!r}.'
            )
        vars(self)["factors"] = tuple(dict.fromkeys(factors))
        vars(self)["scale"] = as_scale(scale, f"The {self.name} scale")

    @property
    def name(self) -> str:
        return "cell" if set(self.factors) == {"workload", "hardware"} else ":".join(self.factors)

    def bind(self, parts: Parts) -> None:
        # A cell is one combination of all the labels, groups included.
        labels = tuple(parts.gaps.labels)
        finest = self.name == "cell" and len(labels) > 1
        parts.add_factor(self.name, labels if finest else self.factors, self.scale)


@dataclass(frozen=True, repr=False)
class Noise(ScaledTerm):
    """Measurement noise. Without this term it comes from `se`, replicates or items.

    Parameters
    ----------
    scale
        A number is the known sd of one measured gap, and overrides the table. A prior is for
        tables with one measurement a cell.
    folds
        Says that the replicates are the folds of a K-fold cross-validation, and gives K.
    """

    section = "noise"
    scale: Scale = None
    folds: int | None = None

    def __post_init__(self) -> None:
        vars(self)["scale"] = as_scale(self.scale, "The noise scale")
        if self.scale == 0:
            raise InputError("The noise scale cannot be 0: no measurement is exact. Leave it out.")
        if self.folds is not None:
            vars(self)["folds"] = check_count("folds", self.folds, 2, 10**9)

    def bind(self, parts: Parts) -> None:
        """Add nothing: every problem has noise, whether or not this term is declared."""

    def describe(self, likelihood: "Likelihood") -> list[list[str]]:
        if self.scale is not None:
            return super().describe(likelihood)
        source = f"{self.folds} overlapping folds" if self.folds else "se, replicates or items"
        return [[self.name, "binomial" if likelihood.family == "binomial" else f"from {source}"]]


@dataclass(frozen=True, repr=False)
class Likelihood(Term):
    """How the scores scatter. Without this term, effects and noise are normal.

    Parameters
    ----------
    family
        `"student-t"` gives the effects and the noise heavy tails. `"binomial"` is for items that
        pass or fail, and for accuracies with the size of their test sets. Both need MCMC.
    nu
        Student's degrees of freedom. The default is 4.
    """

    section = "likelihood"
    family: str = "normal"
    nu: float | None = None

    def __post_init__(self) -> None:
        check_choice("likelihood", self.family, ["normal", "student-t", "binomial"])
        if self.family == "student-t":
            vars(self)["nu"] = check_number("nu", 4 if self.nu is None else self.nu, above=1)
        elif self.nu is not None:
            raise InputError(f"Only the student-t likelihood takes nu, not {self.family}.")


def slope_term(column: str, reference: float) -> str:
    if not reference:
        return f"slope × {column}"
    return f"slope × ({column} {'−' if reference > 0 else '+'} {abs(reference):g})"
