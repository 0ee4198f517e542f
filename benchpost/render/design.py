"""The report on a design, and the two disclosures that a comparison takes from it."""

from collections.abc import Sequence

from benchpost.basics.wording import listing
from benchpost.model.inventory import Latent
from benchpost.questions.describe import DesignCheck, NamedPrior
from benchpost.questions.design import Design
from benchpost.render.document import Document, Facts, Grid, Paragraph
from benchpost.render.figures import significant
from benchpost.render.notes import footnotes, marks
from benchpost.render.phrases import at_point, cells_title, column_mapping

REMEDIES = ("confounded-", "one-", "too-few-rows")


def design_document(data: DesignCheck) -> Document:
    rows = [
        [one.term, f"{one.levels:,}" if one.levels else "", _state(one), prior(one)]
        for one in data.inventory
    ]
    facts = [("Model", data.equation), ("Design rank", rank(data.design))]
    return [
        cells_title(data),
        _lead(data),
        Grid(["term", "levels", "state", "prior"], rows, "<><<"),
        Facts(
            [*facts, *scale_prior(data.scale_prior), *reference(data.design), *column_mapping(data)]
        ),
        *footnotes(data),
    ]


def _lead(data: DesignCheck) -> Paragraph:
    if not data.design.aliased_with:
        text = "This design can tell the algorithm's effect from the rest. A fit will say how well."
        return Paragraph(text, "Estimable.", "good")
    text = f"The algorithm's effect is aliased with {listing(data.design.aliased_with)}."
    if data.design.local_estimable:
        text += " The gap on this one machine can still be estimated."
    return Paragraph(text + marks(data, *REMEDIES), "Not identified.", "unsure")


def _state(latent: Latent) -> str:
    if latent.merged_with:
        return f"merged with {latent.merged_with}"
    return latent.state.replace("-", " ")


def prior(latent: Latent) -> str:
    return (latent.prior or "") + ", sized from the data" * latent.from_data


def inventory(latents: Sequence[Latent]) -> str:
    def entry(latent: Latent) -> str:
        if latent.state == "measured" and latent.term == "noise":
            return "noise" if latent.from_data else f"noise ({latent.prior})"
        if latent.state != "measured":
            return f"{latent.term} ({_state(latent)})"
        return latent.term + (f" ({latent.levels:,})" if latent.levels > 1 else "")

    return " · ".join(map(entry, latents))


def rank(design: Design) -> str:
    text = f"{design.rank} of {design.columns}"
    if design.columns > 1 and design.condition_number:
        text += f", condition number {significant(design.condition_number)}"
    if design.aliased_with:
        text += f"; algorithm is aliased with {listing(design.aliased_with)}."
    else:
        text += "; algorithm is estimable."
    if design.latent_columns > design.columns:
        text += (
            f" With every effect it is {design.latent_rank:,} of {design.latent_columns:,}: "
            "the rest comes from assuming that the measured levels are a random sample."
        )
    return text


def reference(design: Design) -> list[tuple[str, str]]:
    point = design.reference
    return [("Reference", f"algorithm is the gap {at_point(point, 20)}")] if point else []


def scale_prior(named: NamedPrior | None) -> list[tuple[str, str]]:
    if not (named and named.tied):
        return []
    scales = f"{listing(named.tied)} scale{'s' * (len(named.tied) > 1)}"
    return [("Prior", f"{scales}: learned from {named.source} (--model independent does without)")]
