"""A model, before it meets any data: its equation and priors."""

from benchpost.model.declaration import Declaration, likelihood_of
from benchpost.model.terms import (
    Algorithm,
    DescribedTerm,
    Likelihood,
    Noise,
    Term,
    describe_effect,
    slope_term,
)
from benchpost.render.document import Document, Grid, Paragraph, Title

_WIDE = "Normal(0, wide), sized from the data"


def declaration_document(declaration: Declaration) -> Document:
    likelihood = likelihood_of(declaration)
    effects = [term for term in declaration.terms if not isinstance(term, Likelihood)]
    rows = [row for term in effects for row in _rows(term, likelihood)]
    if not any(isinstance(term, Noise) for term in declaration.terms):
        rows += _rows(Noise(), likelihood)
    return [
        Title("gap = " + " + ".join(row[0] for row in rows)),
        Grid(["term", "prior"], rows, "<<"),
        Paragraph("model.design(data) gives the numbers that your data set."),
    ]


def _rows(term: Term, likelihood: Likelihood) -> list[list[str]]:
    if isinstance(term, Algorithm):
        return [["algorithm", str(term.prior or _WIDE)]]
    rows = []
    if isinstance(term, DescribedTerm):
        rows = [[slope_term(*one), str(term.descriptor_prior or _WIDE)] for one in term.descriptors]
    scale = vars(term)["scale"]
    if scale is None and isinstance(term, Noise):
        source = (
            f"from {term.folds} overlapping folds" if term.folds else "from se, replicates or items"
        )
        return [["noise", "binomial" if likelihood.family == "binomial" else source]]
    return rows + [[term.name, describe_effect(scale, likelihood.nu)]] * (scale != 0)
