"""A checked set of terms."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass

from benchpost.basics.errors import InputError, check_choice
from benchpost.basics.wording import quote
from benchpost.measuring.cells import Needs
from benchpost.model.basis import Basis
from benchpost.model.effects import LUCK
from benchpost.model.learned import LearnedPrior
from benchpost.model.smooth import Smooth
from benchpost.model.terms import (
    Algorithm,
    Group,
    Hardware,
    Interaction,
    Likelihood,
    Noise,
    Term,
    Workload,
)
from benchpost.model.training import TrainingRun

SECTIONS: dict[str, type[Term]] = {
    kind.section: kind
    for kind in (
        Algorithm,
        Workload,
        Hardware,
        Group,
        Interaction,
        Smooth,
        Basis,
        TrainingRun,
        Noise,
        Likelihood,
        LearnedPrior,
    )
}
DEFAULTS = {
    term.name: term for term in (Workload(), Hardware(), Interaction("workload", "hardware"))
}
_RESERVED = (
    "algorithm",
    "workload",
    "hardware",
    "cell",
    "noise",
    *LUCK,
    "chain",
    "draw",
    "gap",
    "local",
    "total",
    "method",
)


@dataclass(frozen=True, repr=False)
class Without(Term):
    """The default terms that a model leaves out.

    It is one of the model's terms, so that a model rebuilt from those leaves out the same.
    """

    section, positional = "without", ("names",)
    names: tuple[str, ...]

    @property
    def name(self) -> str:
        return "terms left out"


# After the terms that it stands in for, so that `algorithm` stays first and a learned prior last.
_ORDER = [*SECTIONS]
_ORDER.insert(_ORDER.index(Interaction.section) + 1, Without.section)


@dataclass(frozen=True, init=False, repr=False)
class Declaration:
    """`terms` is all that it holds: `Declaration(*one.terms) == one`."""

    terms: tuple[Term, ...]

    def __init__(self, *terms: Term, without: str | Sequence[str] = ()) -> None:
        for term in terms:
            if not isinstance(term, Term):
                raise InputError(
                    f"A model is made of terms such as Algorithm() and Workload(), not {term!r}."
                )
        declared = [term for term in terms if not isinstance(term, Without)]
        names = {term.name for term in declared}
        left_out = _left_out(terms, without)
        if both := [name for name in left_out if name in names]:
            raise InputError(
                f"The model both declares {quote(both[0])} and leaves it out.\n"
                "Remove the term, or take its name out of without."
            )
        defaults = (Algorithm(), *DEFAULTS.values())
        whole = [term for term in defaults if term.name not in {*names, *left_out}] + declared
        whole += [Without(left_out)] * bool(left_out)
        vars(self)["terms"] = tuple(sorted(whole, key=lambda term: _ORDER.index(term.section)))
        _check_names(self)

    @property
    def without(self) -> tuple[str, ...]:
        """The names of the default terms that are left out."""
        return _left_out(self.terms)

    def __repr__(self) -> str:
        parts = [repr(term) for term in self.terms if not isinstance(term, Without)]
        parts += [f"without={list(self.without)!r}"] * bool(self.without)
        return f"{type(self).__name__}({', '.join(parts)})"


def _left_out(terms: Sequence[Term], more: object = ()) -> tuple[str, ...]:
    names = [more] if isinstance(more, str) else () if more is None else more
    if not isinstance(names, list | tuple | Set):
        raise InputError(f'without must be a name such as "hardware", or a list, not {more!r}.')
    for name in names:
        check_choice("term", name, [*DEFAULTS], "without")
    earlier = (name for term in terms if isinstance(term, Without) for name in term.names)
    found = {*names, *earlier}
    return tuple(name for name in DEFAULTS if name in found)


def likelihood_of(declaration: Declaration) -> Likelihood:
    return next((term for term in declaration.terms if isinstance(term, Likelihood)), Likelihood())


def noise_of(declaration: Declaration) -> Noise:
    return next((term for term in declaration.terms if isinstance(term, Noise)), Noise())


def learned_of(declaration: Declaration) -> LearnedPrior | None:
    return next((term for term in declaration.terms if isinstance(term, LearnedPrior)), None)


def training_of(declaration: Declaration) -> TrainingRun:
    return next((one for one in declaration.terms if isinstance(one, TrainingRun)), TrainingRun())


def needs_of(declaration: Declaration) -> Needs:
    terms = declaration.terms
    return Needs(
        [column for term in terms for column in term.groups],
        [column for term in terms for column in term.slopes],
        any(term.reads_cells for term in terms),
    )


def reserved_columns(declaration: Declaration) -> list[str]:
    return [column for term in declaration.terms for column in term.reserved]


def _check_names(declaration: Declaration) -> None:
    groups, descriptors, _ = needs_of(declaration)
    for name in [*descriptors, *(term.name for term in declaration.terms if term.positional)]:
        if name in _RESERVED:
            raise InputError(
                f"A descriptor, group or basis cannot be called {quote(name)}. Rename it."
            )
    name, count = Counter([*(term.name for term in declaration.terms), *descriptors]).most_common(
        1
    )[0]
    if count > 1:
        raise InputError(f"The model declares {quote(name)} twice. Keep one.")
    for term in declaration.terms:
        for factor in term.factors if isinstance(term, Interaction) else ():
            check_choice("factor", factor, ["workload", "hardware", *groups], "Interaction")
