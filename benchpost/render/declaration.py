"""A model, before it meets any data: its equation and priors."""

from benchpost.model.declaration import Declaration, likelihood_of, noise_of
from benchpost.render.document import Document, Grid, Paragraph, Title


def declaration_document(declaration: Declaration) -> Document:
    likelihood = likelihood_of(declaration)
    terms = [term for term in declaration.terms if term.name != "noise"] + [noise_of(declaration)]
    rows = [row for term in terms for row in term.describe(likelihood)]
    return [
        Title("gap = " + " + ".join(row[0] for row in rows)),
        Grid(["term", "prior"], rows, "<<"),
        Paragraph("model.design(data) gives the numbers that your data set."),
    ]
