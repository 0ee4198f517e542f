"""What a design in the ingredients cannot separate."""

from benchpost.basics.wording import count_of, listing
from benchpost.caveats import Caveat
from benchpost.model.ingredients import Recipe, Recipes
from benchpost.questions.ablate.result import Effect

_KINDS = {
    "leave-one-out": (
        "Each ingredient was changed with all the others in place, so its effect includes its "
        "interactions with them. Two that can stand in for each other both look useless, and the "
        "effects need not add up to the whole gain."
    ),
    "add-one-at-a-time": (
        "Each ingredient was added in one setting only, so its effect includes its interactions "
        "with what was already there. Another order could share out the gain differently."
    ),
    "other": (
        "Not every combination was run, so an effect is averaged over the settings in which it was "
        "measured, and cannot be told from all of its interactions."
    ),
}


def setting(levels: dict[str, str]) -> str:
    return ", ".join(f"{name}={level}" for name, level in levels.items())


def bundles(recipes: Recipes) -> list[list[tuple[int, str]]]:
    """Return the sets of changes that the design cannot tell apart."""
    found: list[set[tuple[int, str]]] = []
    for change in recipes.changes:
        if linked := set(recipes.aliases(change)):
            joined = [one for one in found if one & {change, *linked}]
            found = [one for one in found if one not in joined] + [linked.union([change], *joined)]
    return [sorted(one, key=recipes.changes.index) for one in found]


def parting_runs(recipes: Recipes) -> list[dict[str, str]]:
    """Return as few further recipes as give every ingredient an effect of its own."""
    runs: list[Recipe] = []
    while aliased := [change for change in recipes.changes if recipes.aliases(change)]:
        runs.append(recipes.parting(*aliased[0]))
        recipes = Recipes(recipes.names, (*recipes.methods, runs[-1]), recipes.reference)
    return [dict(zip(recipes.names, run, strict=True)) for run in runs]


def design_caveats(
    recipes: Recipes, effects: list[Effect], runs: list[dict[str, str]], methods: tuple[str, ...]
) -> list[Caveat]:
    caveats = []
    if runs:
        sets = (listing(dict.fromkeys(recipes.names[at] for at, _ in b)) for b in bundles(recipes))
        message = (
            f"{'; and '.join(sets)} only ever change together, so more runs of these methods "
            "cannot say which matters. To part them, run "
            f"{'; and '.join(map(setting, runs))}."
        )
        caveats.append(Caveat("aliased-ingredients", message))
    if added := list(dict.fromkeys(one.ingredient for one in effects if one.additive)):
        message = (
            f"No two methods differ in {listing(added)} alone, so that effect assumes that the "
            "ingredients' effects add up. An interaction would be mistaken for it."
        )
        caveats.append(Caveat("effects-assumed-additive", message))
    if recipes.kind in _KINDS and any(one.mean is not None for one in effects):
        lacking = recipes.combinations - len(recipes.distinct)
        remedy = f" The other {count_of(lacking, 'combination')} would measure them."
        caveats.append(Caveat("interactions-unmeasured", _KINDS[recipes.kind] + remedy))
    if len(recipes.distinct) < len(methods):
        shared = next(one for one in recipes.methods if recipes.methods.count(one) > 1)
        alike = [name for name, one in zip(methods, recipes.methods, strict=True) if one == shared]
        message = (
            f"{listing(alike, 3)} have the same ingredients, so their scores were averaged. "
            "Whatever tells them apart may be mistaken for an effect. Name it with --ingredient."
        )
        caveats.append(Caveat("ingredient-unnamed", message))
    return caveats
