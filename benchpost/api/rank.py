"""Rank many methods."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from benchpost.api.compare import ModelSource, as_model
from benchpost.api.fitted import FittedReport
from benchpost.api.model import Model, with_training
from benchpost.api.options import Results, given, read_scores, with_idle_sampler
from benchpost.api.plots import draw
from benchpost.basics.errors import InputError
from benchpost.basics.estimate import FullEstimate
from benchpost.engines.fitting import analyse, solve
from benchpost.engines.sampler import Sampler
from benchpost.measuring.board import board_of
from benchpost.measuring.pair import all_methods
from benchpost.measuring.settings import EvaluationSettings
from benchpost.measuring.training import TrainedGaps
from benchpost.model.declaration import needs_of, reserved_columns
from benchpost.model.joint import resolve_joint
from benchpost.model.resolve import folded, gaps_for, resolve, with_runs_of
from benchpost.options.checks import checked
from benchpost.questions.compare.breakdown import Breakdown
from benchpost.questions.compare.result import Comparison
from benchpost.questions.compare.summary import summarise
from benchpost.questions.compare.verdict import Question
from benchpost.questions.rank.budgets import as_they_are, levelled, ranked_at_equal
from benchpost.questions.rank.pairs import Contest
from benchpost.questions.rank.result import DirectPair, Leaderboard
from benchpost.questions.rank.summary import (
    ESTIMANDS,
    Grounds,
    contest_of_pair,
    leaderboard,
    targets_of,
)
from benchpost.reading.read import ReadOptions
from benchpost.reading.scores import Scores
from benchpost.render.ranking import ranking_document
from benchpost.render.report import result_of


class _Options(ReadOptions, total=False):
    """These two are taken only to say why a ranking has no use for them."""

    baseline: None
    candidate: None


class Ranking(FittedReport):
    """What `rank` returns: a `Report` whose `idata` has each method's `standing`."""

    def __init__(
        self,
        found: Leaderboard,
        draws: Callable[[], dict[str, Any]],
        saved: dict[str, Any] | None = None,
    ) -> None:
        plots = {"leaderboard": partial(draw, "ranking.leaderboard")}
        super().__init__(found, ranking_document, plots, saved=saved)
        self._draws = draws


@checked
def rank(
    data: Results = None,
    *,
    scale: str | None = None,
    run_noise: float | str | None = None,
    model: ModelSource = None,
    group: str | Sequence[str] = (),
    at_equal: str | Sequence[str] | None = None,
    training_run: str | None = None,
    engine: str = "mcmc",
    interval: float = 0.95,
    direct: bool = False,
    executor: Executor | None = None,
    seed: int = 0,
    draws: int = 1000,
    tune: int = 500,
    chains: int = 4,
    target_accept: float = 0.9,
    progress: bool = True,
    **options: Unpack[_Options],
) -> Ranking:
    """Rank all the methods in a table, with one model in which their gaps add up.

    Parameters
    ----------
    data
        Whatever `read` takes. Methods may have run on different cells.
    interval
        The probability inside each interval, and that all ranks hold together.
    at_equal, training_run
        As in `compare`, but single models are ranked as they are unless `at_equal` is given.
    direct
        Also fit each pair by itself with the analytic engine, as `compare` would.
    executor
        Spreads those fits over a `concurrent.futures` pool or a Dask cluster. It implies `direct`.
    scale, run_noise, model, group, engine, seed, draws, tune, chains, target_accept, progress
        As in `compare`.
    **options
        The keywords of `read`.
    """
    keywords, declared = given(locals()), as_model(model, group)
    declared = with_training(declared, at_equal, training_run)
    if keywords.keys() & {"baseline", "candidate"}:
        raise InputError("A ranking has no baseline or candidate.\nChoose methods with where=.")
    sampler = Sampler(seed, draws, tune, chains, target_accept, progress)
    scores = read_scores(data, keywords, reserved=reserved_columns(declared), many=True)
    scores = replace(with_idle_sampler(scores, keywords), _reread=None)
    found_runs = with_runs_of(declared, scores)
    runs = ranked_at_equal(found_runs)
    field = all_methods(replace(found_runs, _runs=runs), scale)
    if len(field.scores.methods) == 2:
        gaps = gaps_for(declared, field, run_noise)
        # Without budgets to hold equal, methods are ranked as they are, whatever else differs.
        gaps = gaps.training.as_is if isinstance(gaps, TrainedGaps) and not runs else gaps
        resolved = resolve(declared, as_they_are(gaps))
        analysis, names = analyse(resolved, engine, sampler), tuple(field.names)
        question = Question.of(resolved.gaps, interval, None)
        grounds = Grounds.of_pair(summarise(Breakdown(analysis), question, False), resolved.gaps)
        contest = contest_of_pair(analysis, grounds.claim)
        target = contest.claim
    else:
        board = board_of(folded(declared, field), needs_of(declared), run_noise)
        equal = levelled(board, runs) if runs else None
        board = equal.board if equal else board
        joint, names = resolve_joint(declared, board), field.scores.methods
        grounds = Grounds.of_many(
            joint, equal, EvaluationSettings.of(field, reserved_columns(declared))
        )
        claim = ESTIMANDS[grounds.claim](joint.problem)
        target, *others = targets_of(joint, claim)
        solution = solve(joint.problem, [target], engine, sampler, checked=others)
        contest = Contest(solution, claim, board.components, levelled=equal)
    found = leaderboard(grounds, contest, target, interval)
    if direct or executor:
        settings: dict[str, Any] = {
            "better": field.better,
            "scale": field.gap_scale,
            "run_noise": run_noise,
        }
        fit = partial(_direct, declared, scores, bool(runs), interval=interval, **settings)
        pairs = [(pair.baseline, pair.candidate) for pair in found.pairs]
        fits = zip(found.pairs, (executor.map if executor else map)(fit, pairs), strict=True)
        found = replace(found, pairs=[DirectPair(**vars(one), direct=gap) for one, gap in fits])
    return Ranking(found, partial(_draws, contest, names))


def _draws(*parts: Any) -> dict[str, Any]:
    from benchpost.questions.rank.draws import ranking_draws  # xarray is slow to import

    return ranking_draws(*parts)


def _direct(
    model: Model, scores: Scores, at_equal: bool, names: tuple[str, str], **settings: Any
) -> FullEstimate | None:
    try:
        fit = model.fit(
            scores, baseline=names[0], candidate=names[1], engine="analytic", **settings
        )
    except InputError:
        return None  # they share no cell
    found = result_of(fit.report(), Comparison)
    if found.training:
        return found.training.gap if at_equal else found.local
    return None if found.claim_verdict == "not-identified" else found.claim
