"""Rank many methods."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from benchpost.api.compare import compare
from benchpost.api.options import Results, SamplerOptions, read_scores, subset, with_idle_sampler
from benchpost.api.plots import draw
from benchpost.engines.sampler import Sampler
from benchpost.errors import InputError
from benchpost.measuring.pair import all_methods
from benchpost.options import checked
from benchpost.questions.rank.summary import summarise_ranking
from benchpost.reading.scores import Scores
from benchpost.render.ranking import ranking_document
from benchpost.render.report import Report


@checked
def rank(
    data: Results = None,
    *,
    engine: str = "mcmc",
    interval: float = 0.95,
    direct: bool = False,
    executor: Executor | None = None,
    **options: Unpack[SamplerOptions],
) -> Report:
    """Rank all the methods in a table, with one model in which their gaps add up.

    Parameters
    ----------
    data
        Whatever `read` takes. Methods may have run on different cells.
    interval
        The probability that all intervals and ranks hold together.
    direct
        Also fit each pair by itself with the analytic engine, as `compare` would.
    executor
        Spreads those fits over a `concurrent.futures` pool or a Dask cluster. It implies `direct`.
    **options
        `engine`, `scale`, `run_noise` and the sampler's settings as in `compare`, and the keywords
        of `read`.
    """
    if options.get("baseline") or options.get("candidate"):
        raise InputError("A ranking has no baseline or candidate.\nChoose methods with where=.")
    sampler = Sampler(**subset(options, Sampler.__dataclass_fields__))
    scores = with_idle_sampler(read_scores(data, options), {**options, "engine": engine})
    scores, run_noise = replace(scores, _reread=None), options.get("run_noise")
    field = all_methods(scores, options.get("scale"))
    summary = summarise_ranking(field, engine, sampler, interval, run_noise)
    if direct or executor:
        names = [(pair["baseline"], pair["candidate"]) for pair in summary.pairs]
        settings: dict[str, Any] = {
            "better": field.better,
            "scale": field.gap_scale,
            "run_noise": run_noise,
        }
        fit = partial(_direct, scores, interval=interval, **settings)
        found = executor.map(fit, names) if executor else map(fit, names)
        for pair, estimate in zip(summary.pairs, found, strict=True):
            pair["direct"] = estimate
    plots = {"leaderboard": partial(draw, "ranking.leaderboard")}
    return Report(summary, ranking_document, plots)


def _direct(scores: Scores, names: tuple[str, str], **settings: Any) -> Any:
    try:
        report = compare(
            scores, baseline=names[0], candidate=names[1], engine="analytic", **settings
        ).report()
    except InputError:
        return None  # they share no cell
    if report["design"]["local_estimable"]:
        return report["local"]
    return None if report["status"] == "not-identified" else report["algorithm"]
