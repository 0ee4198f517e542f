"""Everything that an ablation's report says."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special, stats

from benchpost.caveats import Caveat
from benchpost.errors import InputError, check_choice, count_of, quote
from benchpost.measuring.pair import Pair
from benchpost.model.ingredients import Change, Recipes
from benchpost.questions.ablate.gains import Gains
from benchpost.questions.ablate.limits import bundles, design_caveats, parting_runs
from benchpost.questions.ablate.result import Ablation, Effect, IngredientDesign, JointGain
from benchpost.questions.result import describe_scores
from benchpost.reading.roles.ingredients import set_aside
from benchpost.reading.scores import column_of, source_name

MAX_EFFECTS = 30
_Changes = Sequence[tuple[int, str]]


def recipes_of(field: Pair, names: Sequence[str], baseline: str | None) -> Recipes:
    scores = field.scores
    rows = pd.DataFrame({name: column_of(scores, name).to_numpy() for name in names})
    rows = set_aside(rows, names, source_name(scores))[1].set_axis(scores.frame["method"].array)
    distinct = rows.reset_index(names="").drop_duplicates().set_index("")
    if len(mixed := distinct.index[distinct.index.duplicated()]):
        raise InputError(
            f"{source_name(scores)}: the rows of {quote(mixed[0])} "
            "differ in their ingredients.\nGive ablate the table itself, and name each combination "
            "differently."
        )
    methods = tuple(map(tuple, distinct.to_numpy()))
    if baseline is not None:
        check_choice("method", baseline, scores.methods, source_name(scores))
    recipes = Recipes(
        tuple(names), methods, methods[scores.methods.index(baseline or scores.methods[0])]
    )
    for at, name in enumerate(names):
        if len(recipes.levels(at)) == 1:
            raise InputError(
                f"{source_name(scores)}: {name} is {quote(recipes.reference[at])} in every method "
                "that has scores, so it has no effect to measure.\nLeave it out of --ingredient."
            )
    if len(recipes.changes) > MAX_EFFECTS:
        most = max(range(len(names)), key=lambda at: len(recipes.levels(at)))
        raise InputError(
            f"{source_name(scores)}: the ingredients have {len(recipes.changes):,} effects, and "
            f"the limit is {MAX_EFFECTS}. {names[most]} alone has {len(recipes.levels(most)):,} "
            "levels.\nKeep some levels with --where, or use rank."
        )
    return recipes


def summarise_ablation(recipes: Recipes, gains: Gains) -> Ablation:
    board, field, names = gains.board, gains.board.pair, recipes.names
    effects = [_effect(recipes, gains, *change) for change in recipes.changes]
    together = [_together(recipes, gains, changes) for changes in bundles(recipes)]
    pairs = [(a, b) for a, b in itertools.combinations(recipes.changes, 2) if a[0] != b[0]]
    interactions = [_interaction(recipes, gains, pair) for pair in pairs]
    crossed = {(a[0], b[0]) for a, b in pairs if recipes.contexts(dict([a, b]))}
    conditional = [one for pair in sorted(crossed) for one in _within(recipes, gains, *pair)]
    first = next(iter(gains.found.values()), None)
    withheld = [*dict.fromkeys(code for one in gains.found.values() for code in one.withheld_by)]
    runs = parting_runs(recipes)
    caveats = [
        *design_caveats(recipes, effects, runs, field.scores.methods),
        *board.caveats,
        *_incomplete(gains),
        *gains.caveats(),
    ]
    return Ablation(
        **vars(describe_scores(field.scores, field.better, field.gap_scale, caveats)),
        ingredients={name: recipes.levels(at) for at, name in enumerate(names)},
        baseline=field.scores.methods[recipes.methods.index(recipes.reference)],
        interval=gains.interval,
        equivalence=first.equivalence if first else None,
        scope=board.scope,
        claim=first.design.claim_name if first else "headline",
        cells=len(board.labels),
        levels=board.levels,
        effects=effects,
        interactions=interactions,
        interacting=_beyond_chance(interactions, gains.interval),
        conditional=conditional,
        together=together,
        inventory=first.inventory if first else [],
        design=IngredientDesign(
            recipes.kind,
            recipes.space.rank - 1,
            len(recipes.changes),
            len(recipes.distinct),
            recipes.combinations,
            runs,
        ),
        withheld_by=withheld,
    )


def _effect(
    recipes: Recipes, gains: Gains, at: int, level: str, given: Change | None = None
) -> Effect:
    contexts, names = recipes.contexts({at: level}, given), recipes.names
    weights = recipes.matched({at: level}, given) if contexts else recipes.additive((at, level))
    aliased = [*dict.fromkeys(names[k] for k, _ in recipes.aliases((at, level)) if k != at)]
    gain = gains.of(weights, aliased, "" if given else _name(recipes, [(at, level)]))
    held = (k for k in range(len(names)) if k != at and len({one[k] for one in contexts}) == 1)
    return Effect(
        names[at],
        level,
        recipes.reference[at],
        {names[k]: contexts[0][k] for k in held},
        additive=not contexts and weights is not None,
        **vars(gain),
    )


def _within(recipes: Recipes, gains: Gains, first: int, second: int) -> list[Effect]:
    """Return the effects of the ingredient with fewer levels, at each level of the other."""
    outer, inner = sorted((first, second), key=lambda at: -len(recipes.levels(at)))
    return [
        _effect(recipes, gains, inner, level, {outer: held})
        for level in recipes.levels(inner)[1:]
        for held in recipes.levels(outer)
        if recipes.contexts({inner: level}, {outer: held})
    ]


def _interaction(recipes: Recipes, gains: Gains, changes: _Changes) -> JointGain:
    names = [recipes.names[at] for at, _ in changes]
    gain = gains.of(recipes.matched(dict(changes)), names, _name(recipes, changes, " × "))
    return JointGain(*_parts(recipes, changes), **vars(gain))


def _beyond_chance(interactions: list[JointGain], interval: float) -> bool:
    """Control the share of false findings among them, as for many workloads."""
    found = [one.estimate for one in interactions if one.estimate]
    reach = np.array([2 * abs(one.mean) / (one.upper - one.lower) for one in found])
    doubts = 2 * special.ndtr(-reach * special.ndtri((1 + interval) / 2))
    return bool(found and stats.false_discovery_control(doubts).min() < 1 - interval)


def _together(recipes: Recipes, gains: Gains, changes: _Changes) -> JointGain:
    names = [recipes.names[at] for at, _ in changes]
    weights = recipes.additive(*changes) if len(set(names)) == len(names) else None
    gain = gains.of(weights, names, _name(recipes, changes, " with "))
    return JointGain(*_parts(recipes, changes), **vars(gain))


def _parts(recipes: Recipes, changes: _Changes) -> tuple[list[str], list[str], list[str]]:
    places, levels = zip(*changes, strict=True)
    return [recipes.names[at] for at in places], [*levels], [recipes.reference[at] for at in places]


def _name(recipes: Recipes, changes: _Changes, joiner: str = "") -> str:
    return joiner.join(f"{recipes.names[at]}={level}" for at, level in changes)


def _incomplete(gains: Gains) -> list[Caveat]:
    board = gains.board
    if board.present.all():
        return []
    method, cell = (int(at[0]) for at in (~board.present).nonzero())
    where = " on ".join([board.pair.scores.methods[method], *board.labels.iloc[cell]])
    message = (
        f"{count_of(int((~board.present).sum()), 'score')} missing, such as that of {where}. An "
        "effect uses only the cells on which all of its methods ran. If a method failed where it "
        "is weakest, this flatters it."
    )
    return [Caveat("incomplete", message)]
