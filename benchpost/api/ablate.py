"""Find which ingredient of a method gives the gain."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Unpack

import pandas as pd

from benchpost.api.compare import ModelSource, as_model
from benchpost.api.fitted import FittedReport
from benchpost.api.model import with_training
from benchpost.api.options import Results, given, read_scores, with_idle_sampler
from benchpost.api.plots import draw
from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote
from benchpost.engines.fitting import Analysis
from benchpost.engines.sampler import Sampler
from benchpost.measuring.board import board_of
from benchpost.measuring.pair import all_methods
from benchpost.measuring.settings import EvaluationSettings
from benchpost.model.declaration import likelihood_of, needs_of, reserved_columns
from benchpost.model.resolve import folded, with_runs_of
from benchpost.options.checks import checked
from benchpost.questions.ablate.gains import Gains
from benchpost.questions.ablate.result import Ablated
from benchpost.questions.ablate.summary import recipes_of, summarise_ablation
from benchpost.questions.compare.result import LevelGap
from benchpost.reading.read import ReadOptions
from benchpost.reading.readings import as_flags
from benchpost.render.ablation import ablation_document, ablation_paper
from benchpost.render.report import result_of


class Ablation(FittedReport):
    """What `ablate` returns: a `Report` that is also a fit.

    Its `idata` has all that a comparison's has, for each `change`, and the draws of each
    `interaction_effect` and `conditional_effect`. These are fitted apart, and are not joint.
    """

    def __init__(
        self,
        found: Ablated,
        draws: Callable[[], dict[str, Any]],
        saved: dict[str, Any] | None = None,
    ) -> None:
        plots = {"forest": partial(draw, "ablation.forest")}
        super().__init__(found, ablation_document, plots, ablation_paper, saved)
        self._draws = draws

    @checked
    def by(self, column: str) -> pd.DataFrame:
        """Return each effect on each workload, machine or group, with the figures of `Fit.by`."""
        found = result_of(self, Ablated)
        key = _key(column, list(found.effects[0].by or found.levels), found.columns)
        rows = [
            (one.ingredient, one.level, *row)
            for one in found.effects
            for row in one.by.get(key, ())
        ]
        index = ["ingredient", "level", "name"]
        return pd.DataFrame(rows, columns=[*index[:2], *LevelGap._fields]).set_index(index)


def _key(column: str, keys: list[str], columns: Mapping[str, Sequence[str]]) -> str:
    """Return the model's name for a column that labels the cells."""
    for key in keys:
        if column == key or [column] == list(columns.get(key, ())):
            return key
    flags = as_flags({"group": column})
    raise InputError(
        f"An ablation's effects are broken down by {listing(keys) or 'workloads or machines'}, and "
        f"not by {quote(column)}.\nTo add that column to the model, pass {flags}."
    )


def _draws(fits: Mapping[str, Mapping[str, Analysis]]) -> dict[str, Any]:
    # xarray is slow to import.
    from benchpost.questions.ablate.draws import claim_draws
    from benchpost.questions.compare.draws import Draws
    from benchpost.store.netcdf import side_by_side

    whole = {name: Draws(one).groups() for name, one in fits.get("change", {}).items()}
    groups = side_by_side(whole, "change")
    for kind in (kind for kind in ("interaction", "conditional") if kind in fits):
        own = side_by_side(claim_draws(fits[kind]), kind)["posterior"]
        groups["posterior"][f"{kind}_effect"] = own["effect"]
    return groups


@checked
def ablate(
    data: Results = None,
    *,
    ingredient: str | Sequence[str] = (),
    baseline: str | None = None,
    by: str | Sequence[str] = (),
    scale: str | None = None,
    run_noise: float | str | None = None,
    model: ModelSource = None,
    group: str | Sequence[str] = (),
    at_equal: str | Sequence[str] | None = None,
    training_run: str | None = None,
    engine: str = "mcmc",
    interval: float = 0.95,
    equivalence: float | str | None = None,
    seed: int = 0,
    draws: int = 1000,
    tune: int = 500,
    chains: int = 4,
    target_accept: float = 0.9,
    progress: bool = True,
    **options: Unpack[ReadOptions],
) -> Ablation:
    """Give each ingredient's effect across workloads and hardware, and their interactions.

    Parameters
    ----------
    data
        Whatever `read` takes, with a column for each ingredient.
    ingredient
        The columns that say what each method is made of. A blank cell is the level `none`.
    baseline
        The method whose levels each effect is a change from. By default, the first.
    by
        The workloads, machines or groups on whose every level the report should list the effects.
    scale, run_noise, model, group, at_equal, training_run, engine, interval, equivalence
        As in `compare`.
    seed, draws, tune, chains, target_accept, progress
        The sampler's settings, as in `compare`.
    **options
        The keywords of `read`.
    """
    keywords, declared = given(locals()), as_model(model, group)
    declared = with_training(declared, at_equal, training_run)
    if not (names := [*dict.fromkeys(ingredient)]):
        raise InputError(
            "An ablation needs its ingredients.\nGive the table a column for each, such as fused "
            "with yes or no, and name each column with --ingredient."
        )
    if likelihood_of(declared).family == "binomial":
        raise InputError("A binomial likelihood is for two methods.\nUse the default model.")
    reserved = [*reserved_columns(declared), *names]
    scores = read_scores(data, keywords, reserved=reserved, ingredients=names, many=True)
    scores = with_runs_of(declared, with_idle_sampler(scores, keywords), names)
    field = folded(declared, all_methods(scores, scale))
    recipes = recipes_of(field, names, baseline)
    board = board_of(field, needs_of(declared), run_noise)
    sampler = Sampler(seed, draws, tune, chains, target_accept, progress)
    evaluation = EvaluationSettings.of(field, reserved)
    gains = Gains(declared, board, evaluation, run_noise, engine, sampler, interval, equivalence)
    listed = [*dict.fromkeys(_key(name, list(board.labels), scores.columns) for name in by)]
    return Ablation(summarise_ablation(recipes, gains, listed), partial(_draws, gains.fits))
