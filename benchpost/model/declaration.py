"""A checked set of terms."""

from collections import Counter
from dataclasses import dataclass

from benchpost.errors import InputError, check_choice, quote
from benchpost.measuring.cells import Needs
from benchpost.model.basis import Basis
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
        Noise,
        Likelihood,
        LearnedPrior,
    )
}
_RESERVED = (
    "algorithm",
    "workload",
    "hardware",
    "cell",
    "noise",
    "run",
    "chain",
    "draw",
    "gap",
    "local",
    "total",
    "method",
)


@dataclass(frozen=True, init=False, repr=False)
class Declaration:
    terms: tuple[Term, ...]

    def __init__(self, *terms: Term) -> None:
        for term in terms:
            if not isinstance(term, Term):
                raise InputError(
                    f"A model is made of terms such as Algorithm() and Workload(), not {term!r}."
                )
        sections = {term.section for term in terms}
        if sections <= {"smooth", "basis", "likelihood", "learned"}:
            terms = (Workload(), Hardware(), Interaction("workload", "hardware"), *terms)
        if "algorithm" not in sections:
            terms = (Algorithm(), *terms)
        order = list(SECTIONS)
        vars(self)["terms"] = tuple(sorted(terms, key=lambda term: order.index(term.section)))
        _check_names(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.terms))})"


def likelihood_of(declaration: Declaration) -> Likelihood:
    return next((term for term in declaration.terms if isinstance(term, Likelihood)), Likelihood())


def noise_of(declaration: Declaration) -> Noise:
    return next((term for term in declaration.terms if isinstance(term, Noise)), Noise())


def learned_of(declaration: Declaration) -> LearnedPrior | None:
    return next((term for term in declaration.terms if isinstance(term, LearnedPrior)), None)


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
