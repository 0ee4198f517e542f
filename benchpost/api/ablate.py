"""Find which ingredient of a method gives the gain."""

from collections.abc import Sequence
from functools import partial
from typing import Unpack

from benchpost.api.compare import ModelSource, as_model
from benchpost.api.options import Results, given, read_scores, with_idle_sampler
from benchpost.api.plots import draw
from benchpost.engines.sampler import Sampler
from benchpost.errors import InputError
from benchpost.measuring.board import board_of
from benchpost.measuring.pair import all_methods
from benchpost.model.declaration import likelihood_of, needs_of, reserved_columns
from benchpost.model.resolve import folded
from benchpost.options import checked
from benchpost.questions.ablate.gains import Gains
from benchpost.questions.ablate.summary import recipes_of, summarise_ablation
from benchpost.reading.read import ReadOptions
from benchpost.render.ablation import ablation_document, ablation_paper
from benchpost.render.report import Report


@checked
def ablate(
    data: Results = None,
    *,
    ingredient: str | Sequence[str] = (),
    baseline: str | None = None,
    scale: str | None = None,
    run_noise: float | str | None = None,
    model: ModelSource = None,
    group: str | Sequence[str] = (),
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
) -> Report:
    """Give each ingredient's effect across workloads and hardware, and their interactions.

    Parameters
    ----------
    data
        Whatever `read` takes, with a column for each ingredient.
    ingredient
        The columns that say what each method is made of. A blank cell is the level `none`.
    baseline
        The method whose levels each effect is a change from. By default, the first.
    scale, run_noise, model, group, engine, interval, equivalence
        As in `compare`.
    seed, draws, tune, chains, target_accept, progress
        The sampler's settings, as in `compare`.
    **options
        The keywords of `read`.
    """
    keywords, declared = given(locals()), as_model(model, group)
    if not (names := [*dict.fromkeys(ingredient)]):
        raise InputError(
            "An ablation needs its ingredients.\nGive the table a column for each, such as fused "
            "with yes or no, and name each column with --ingredient."
        )
    if likelihood_of(declared).family == "binomial":
        raise InputError("A binomial likelihood is for two methods.\nUse the default model.")
    reserved = [*reserved_columns(declared), *names]
    scores = read_scores(data, keywords, reserved=reserved, ingredients=names)
    field = folded(declared, all_methods(with_idle_sampler(scores, keywords), scale))
    recipes = recipes_of(field, names, baseline)
    board = board_of(field, needs_of(declared), run_noise)
    sampler = Sampler(seed, draws, tune, chains, target_accept, progress)
    gains = Gains(declared, board, run_noise, engine, sampler, interval, equivalence)
    plots = {"forest": partial(draw, "ablation.forest")}
    return Report(summarise_ablation(recipes, gains), ablation_document, plots, ablation_paper)
