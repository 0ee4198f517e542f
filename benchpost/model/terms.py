"""The terms that a model is declared with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

from benchpost.errors import InputError, check_choice, check_count, check_number
from benchpost.model.conversion import as_prior, as_scale
from benchpost.model.priors import Prior

Scale = Prior | float | None


@dataclass(frozen=True, repr=False)
class Term:
    """A part of the gap."""

    @property
    def name(self) -> str:
        return type(self).__name__.lower()

    def __repr__(self) -> str:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        names = [repr(name) for name in values.pop("factors", ())]
        names += [repr(values.pop("column"))] if "column" in values else []
        if values.get("descriptors"):
            values["descriptors"] = dict(values["descriptors"])
        keywords = [f"{key}={value!r}" for key, value in values.items() if value not in (None, ())]
        return f"{type(self).__name__}({', '.join(names + keywords)})"


@dataclass(frozen=True, repr=False)
class Algorithm(Term):
    """The gap expected over workloads and hardware like those measured.

    Parameters
    ----------
    prior
        On the gap's scale. The default is a wide Normal around 0 that follows the data's units.
    """

    prior: Prior | None = None

    def __post_init__(self) -> None:
        if self.prior is not None:
            vars(self)["prior"] = as_prior(self.prior, "The algorithm's prior")


@dataclass(frozen=True, init=False, repr=False)
class DescribedTerm(Term):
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


class Hardware(DescribedTerm):
    """How the gap varies from machine to machine. It takes the parameters of `Workload`."""


@dataclass(frozen=True, repr=False)
class Group(Term):
    """How the gap varies with a column of your own, such as a compiler or a workload's family.

    Parameters
    ----------
    column
        The column whose values are the levels. They may cross the workloads or contain them.
    scale
        As for `Workload`.
    """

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


@dataclass(frozen=True, init=False, repr=False)
class Interaction(Term):
    """How the gap varies between combinations of factors, beyond their separate effects.

    `Interaction("workload", "hardware")` is called `cell` in reports.
    """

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


@dataclass(frozen=True, repr=False)
class Noise(Term):
    """Measurement noise. Without this term it comes from `se`, replicates or items.

    Parameters
    ----------
    scale
        A number is the known sd of one measured gap, and overrides the table. A prior is for
        tables with one measurement a cell.
    folds
        Says that the replicates are the folds of a K-fold cross-validation, and gives K.
    """

    scale: Scale = None
    folds: int | None = None

    def __post_init__(self) -> None:
        vars(self)["scale"] = as_scale(self.scale, "The noise scale")
        if self.scale == 0:
            raise InputError("The noise scale cannot be 0: no measurement is exact. Leave it out.")
        if self.folds is not None:
            vars(self)["folds"] = check_count("folds", self.folds, 2, 10**9)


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

    family: str = "normal"
    nu: float | None = None

    def __post_init__(self) -> None:
        check_choice("likelihood", self.family, ["normal", "student-t", "binomial"])
        if self.family == "student-t":
            vars(self)["nu"] = check_number("nu", 4 if self.nu is None else self.nu, above=1)
        elif self.nu is not None:
            raise InputError(f"Only the student-t likelihood takes nu, not {self.family}.")


def describe_effect(scale: Scale, nu: float | None = None) -> str:
    start = "Normal(mu=0" if nu is None else f"StudentT(nu={nu:g}, mu=0"
    if isinstance(scale, float):
        return f"{start}, sigma={scale:.3g})"
    return f"{start}, sigma ~ {scale or 'a wide half-t, sized from the data'})"


def slope_term(column: str, reference: float) -> str:
    if not reference:
        return f"slope × {column}"
    return f"slope × ({column} {'−' if reference > 0 else '+'} {abs(reference):g})"
