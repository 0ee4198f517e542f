"""A model, before it meets any data: its equation and priors."""

from benchpost.model.declaration import Declaration, learned_of, likelihood_of, noise_of
from benchpost.model.learned import LearnedPrior
from benchpost.render.document import Document, Grid, Paragraph, Title


def declaration_document(declaration: Declaration) -> Document:
    likelihood = likelihood_of(declaration)
    terms = [term for term in declaration.terms if term.name != "noise"] + [noise_of(declaration)]
    rows = [row for term in terms for row in term.describe(likelihood)]
    note, learned = (
        "model.design(data) gives the numbers that your data set.",
        learned_of(declaration),
    )
    if (learned := learned or LearnedPrior()).unlike < 1 and any(
        term.name == "hardware" and vars(term)["scale"] is None for term in terms
    ):
        note = f"For {learned.scale} gaps, the scales follow {learned.source}. {note}"
    return [
        Title("gap = " + " + ".join(row[0] for row in rows)),
        Grid(["term", "prior"], rows, "<<"),
        Paragraph(note),
    ]
