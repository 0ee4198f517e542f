"""Say which effects the table could show, but the model leaves out."""

from benchpost.basics.wording import listing, quote
from benchpost.caveats import Caveat
from benchpost.model.declaration import Declaration
from benchpost.model.inventory import Parts

NOT_MODELLED = "effect-not-modelled"


def left_out(declaration: Declaration, parts: Parts) -> list[Caveat]:
    """Return one caveat for them all. `parts` has every term but the noise."""
    absent = {one.term for one in parts.inventory if one.state == "not-modelled"}
    # Descriptors model a factor's effect, even with a scale of 0.
    absent -= {term.name for term in declaration.terms if term.slopes}
    names: list[str] = [name for name in ("workload", "hardware") if name in absent]
    names += ["cell"] * _lacks_cell_effect(parts)
    if not names:
        return []
    dropped = [name for name in names if name in declaration.without]
    zeroed = [name for name in names if name not in dropped]
    ways = []
    if zeroed:
        ways.append(f"remove the scale of 0 from {listing(zeroed)}, where it acts as `without`")
    if dropped:
        ways.append(
            f"take {listing(map(quote, dropped))} out of `without`, or in a model file that has no "
            "such line, set format = 2"
        )
    effects, them = ("effects", "them") if names[1:] else ("effect", "it")
    message = (
        f"The model leaves out the {listing(names)} {effects}, which the table could show, so the "
        f"interval may be far too narrow. To get {them} back, {', and '.join(ways)}."
    )
    return [Caveat(NOT_MODELLED, message)]


def _lacks_cell_effect(parts: Parts) -> bool:
    """Tell whether cells are finer than every label, and no term has an effect for each."""
    labels = parts.gaps.labels
    return (
        len(labels.columns) > 1
        and int(labels.nunique().max()) < parts.cells
        and not any(one.codes is not None and one.levels == parts.cells for one in parts.factors)
    )
