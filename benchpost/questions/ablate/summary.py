"""Everything that an ablation's report says."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from scipy import special, stats

from benchpost.basics.errors import InputError, check_choice
from benchpost.basics.estimate import Estimate
from benchpost.basics.wording import count_of, quote
from benchpost.caveats import Caveat
from benchpost.measuring.pair import Pair
from benchpost.model.ingredients import Change, Recipes
from benchpost.questions.ablate.gains import Gains
from benchpost.questions.ablate.limits import bundles, design_caveats, parting_runs
from benchpost.questions.ablate.result import Ablated, Effect, IngredientDesign, JointGain
from benchpost.questions.result import describe_scores
from benchpost.reading.roles.ingredients import set_aside
from benchpost.reading.scores import column_of, source_name

MAX_EFFECTS = 30
_CLEAR = "better", "worse"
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


def summarise_ablation(recipes: Recipes, gains: Gains, listed: list[str]) -> Ablated:
    board, field, names = gains.board, gains.board.pair, recipes.names
    effects = _among_many(
        [_effect(recipes, gains, *one) for one in recipes.changes], gains.interval
    )
    together = [_together(recipes, gains, changes) for changes in bundles(recipes)]
    pairs = [(a, b) for a, b in itertools.combinations(recipes.changes, 2) if a[0] != b[0]]
    interactions = [_interaction(recipes, gains, pair) for pair in pairs]
    crossed = {(a[0], b[0]) for a, b in pairs if recipes.contexts(dict([a, b]))}
    conditional = [one for pair in sorted(crossed) for one in _within(recipes, gains, *pair)]
    first = next(iter(gains.found.values()), None)
    withheld = [*dict.fromkeys(code for one in gains.found.values() for code in one.withheld_by)]
    trained = first.training if first else None
    runs = parting_runs(recipes)
    caveats = [
        *design_caveats(recipes, effects, runs, field.scores.methods),
        *board.caveats,
        *_incomplete(gains),
        *gains.caveats(),
    ]
    return Ablated(
        **vars(describe_scores(field.scores, field.better, field.gap_scale, caveats)),
        ingredients={name: recipes.levels(at) for at, name in enumerate(names)},
        baseline=field.scores.methods[recipes.methods.index(recipes.reference)],
        interval=gains.interval,
        equivalence=first.equivalence if first else None,
        scope=board.scope,
        claim="algorithm" if trained else first.design.claim_name if first else "headline",
        cells=len(board.labels),
        levels=board.levels,
        effects=effects,
        interactions=interactions,
        interacting=any(_beyond_chance([one.estimate for one in interactions], gains.interval)),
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
        listed=listed,
        trained=bool(trained),
        at_equal=[one.column for one in trained.budgets] if trained else [],
    )


def _effect(
    recipes: Recipes, gains: Gains, at: int, level: str, given: Change | None = None
) -> Effect:
    contexts, names = recipes.contexts({at: level}, given), recipes.names
    weights = recipes.matched({at: level}, given) if contexts else recipes.additive((at, level))
    aliased = [*dict.fromkeys(names[k] for k, _ in recipes.aliases((at, level)) if k != at)]
    name = _name(recipes, [(at, level), *(given or {}).items()], " at ")
    gain = gains.of(weights, aliased, name, "conditional" if given else "change")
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
    gain = gains.of(
        recipes.matched(dict(changes)), names, _name(recipes, changes, " × "), "interaction"
    )
    return JointGain(*_parts(recipes, changes), **vars(gain))


def _beyond_chance(found: Sequence[Estimate | None], interval: float) -> list[bool]:
    """Control the share of false findings among them, as for many workloads."""
    doubts = {}
    for at, one in enumerate(found):
        if one and one.lower is not None and one.upper is not None:
            reach = one.mean - one.lower if one.mean > 0 else one.upper - one.mean
            sds = abs(one.mean) / max(reach, 1e-300) * special.ndtri((1 + interval) / 2)
            doubts[at] = 2 * special.ndtr(-sds)
    shares = dict(zip(doubts, stats.false_discovery_control([*doubts.values()]), strict=True))
    return [bool(shares.get(at, 1) < 1 - interval) for at in range(len(found))]


def _among_many(effects: list[Effect], interval: float) -> list[Effect]:
    """On each rung, a win or a loss must also stand out among all the effects."""
    rungs = {"verdict": "estimate", "local_verdict": "local", "headline_verdict": "headline"}
    for verdict, estimate in rungs.items():
        clear = _beyond_chance([getattr(one, estimate) for one in effects], interval)
        lucky: dict[str, Any] = {verdict: "inconclusive"}
        effects = [
            one if ok or getattr(one, verdict) not in _CLEAR else replace(one, **lucky)
            for one, ok in zip(effects, clear, strict=True)
        ]
    return effects


def _together(recipes: Recipes, gains: Gains, changes: _Changes) -> JointGain:
    names = [recipes.names[at] for at, _ in changes]
    weights = recipes.additive(*changes) if len(set(names)) == len(names) else None
    gain = gains.of(weights, names, _name(recipes, changes, " with "), "change")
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
