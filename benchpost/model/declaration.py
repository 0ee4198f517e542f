"""A checked set of terms."""

from collections import Counter
from dataclasses import dataclass

from benchpost.errors import InputError, check_choice, quote
from benchpost.model.terms import (
    Algorithm,
    DescribedTerm,
    Group,
    Hardware,
    Interaction,
    Likelihood,
    Noise,
    Term,
    Workload,
)

_ORDER = (Algorithm, Workload, Hardware, Group, Interaction, Noise, Likelihood)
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
            if not isinstance(term, _ORDER):
                raise InputError(
                    f"A model is made of terms such as Algorithm() and Workload(), not {term!r}."
                )
        if all(isinstance(term, Likelihood) for term in terms):
            terms = (Workload(), Hardware(), Interaction("workload", "hardware"), *terms)
        if not any(isinstance(term, Algorithm) for term in terms):
            terms = (Algorithm(), *terms)
        ordered = tuple(term for kind in _ORDER for term in terms if isinstance(term, kind))
        vars(self)["terms"] = ordered
        _check_names(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.terms))})"


def descriptor_columns(declaration: Declaration) -> list[str]:
    described = [term for term in declaration.terms if isinstance(term, DescribedTerm)]
    return [column for term in described for column, _ in term.descriptors]


def likelihood_of(declaration: Declaration) -> Likelihood:
    return next((term for term in declaration.terms if isinstance(term, Likelihood)), Likelihood())


def group_columns(declaration: Declaration) -> list[str]:
    return [term.column for term in declaration.terms if isinstance(term, Group)]


def _check_names(declaration: Declaration) -> None:
    descriptors = descriptor_columns(declaration)
    groups = group_columns(declaration)
    for column in descriptors + groups:
        if column in _RESERVED:
            raise InputError(
                f"A descriptor or group cannot be called {quote(column)}. Rename the column."
            )
    name, count = Counter([term.name for term in declaration.terms] + descriptors).most_common(1)[0]
    if count > 1:
        raise InputError(f"The model declares {quote(name)} twice. Keep one.")
    for term in declaration.terms:
        for factor in term.factors if isinstance(term, Interaction) else ():
            check_choice("factor", factor, ["workload", "hardware", *groups], "Interaction")
