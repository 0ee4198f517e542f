"""A comparison's posterior: the algorithm effect, the other effects, and the variance."""

import numpy as np
from scipy import stats

from benchpost.engines.diagnostics import array_stats
from benchpost.errors import InputError
from benchpost.model.priors import Prior, density
from benchpost.questions.compare.draws import Draws
from benchpost.questions.compare.result import Comparison
from benchpost.render.figures import level
from benchpost.render.plots.canvas import Figure, canvas, gap_axis, legend, name_rows, pair_name
from benchpost.render.plots.colours import BLUE, GREY, ORANGE, SKY

_MOST_LEVELS = 24


def posterior(draws: Draws, data: Comparison) -> Figure:
    """Draw what the report leads with: on one machine, the gap on that machine."""
    problem, integral = draws.problem, draws.analysis.integral
    local = data.design.local_estimable
    claim = data.design.claim(problem)
    found, values = data.claim, draws.posterior.means @ claim.weights
    subject = "gap on this machine" if local else "algorithm effect"
    verdict = data.claim_verdict.replace("-", " ")
    drawn, axes = canvas(f"{pair_name(data)}: {subject} ({verdict})")
    reach = found.upper - found.lower
    low, high = found.lower - 0.6 * reach, found.upper + 0.6 * reach
    if low - 3 * reach < 0 < high + 3 * reach:
        low, high = min(low, -0.1 * reach), max(high, 0.1 * reach)
    grid = np.linspace(low, high, 300)
    if draws.posterior.engine == "mcmc":
        at, heights, _ = array_stats().kde(values[(low <= values) & (values <= high)])
        heights = heights * np.mean((low <= values) & (values <= high))
        axes.fill_between(at, heights, color=SKY, alpha=0.5, linewidth=0, label="posterior, MCMC")
    if integral:
        exact = integral.posterior.of(claim)
        axes.plot(grid, [exact.pdf(x) for x in grid], color=BLUE, label="posterior, analytic")
    prior = problem.coefficients[0].prior
    assert isinstance(prior, Prior)
    before = stats.gaussian_kde(draws.prior.means @ claim.weights) if local else density(prior)
    axes.plot(grid, np.exp(before.logpdf(grid)), color=ORANGE, linestyle="--", label="prior")
    floor = -0.04 * axes.get_ylim()[1]
    ends = [found.lower, found.upper]
    axes.plot(ends, [floor] * 2, "k", linewidth=3, label=f"{level(data.interval)} interval")
    axes.axvline(0, color=GREY, linewidth=0.8)
    if size := data.equivalence:
        axes.axvspan(-size, size, color=GREY, alpha=0.15, linewidth=0, label="equivalent")
    axes.set(xlim=(low, high), yticks=[])
    axes.spines["left"].set_visible(False)
    gap_axis(axes.xaxis, data)
    legend(drawn)
    return drawn


def effects(draws: Draws, data: Comparison) -> Figure:
    """Draw each level's departure from the algorithm effect. Of many, the extremes are shown."""
    if not draws.named_factors:
        raise InputError(
            "This fit has no factor with several levels, so it has no effects to plot."
        )
    sizes = [min(draws.problem.factors[k].levels, _MOST_LEVELS) + 1 for k in draws.named_factors]
    title = f"{pair_name(data)}: effects, with {level(data.interval)} intervals"
    height, n = 0.9 + 0.19 * sum(sizes) + 0.3 * len(sizes), len(sizes)
    drawn, panels = canvas(title, height, nrows=n, sharex=True, squeeze=False, height_ratios=sizes)
    for axes, k in zip(panels[:, 0], draws.named_factors, strict=True):
        values, names = draws.effects[k], draws.problem.factors[k].level_names
        order, title = np.argsort(values.mean(axis=1)), draws.problem.factors[k].name
        if len(order) > _MOST_LEVELS:
            half = _MOST_LEVELS // 2
            title += f": the {half} lowest and highest of {len(order):,}"
            order = np.r_[order[:half], order[-half:]]
            axes.axhline(half - 0.5, color=GREY, linewidth=0.6, linestyle=":")
        rows, shown = np.arange(len(order)), values[order]
        axes.hlines(rows, *array_stats().eti(shown, data.interval, axis=-1).T, color=BLUE)
        axes.plot(shown.mean(axis=1), rows, "o", color=BLUE, markersize=4)
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.set_title(title, loc="left", fontsize=10, parse_math=False)
        name_rows(axes, [names[at] for at in order])
    gap_axis(panels[-1, 0].xaxis, data)
    panels[-1, 0].set_xlabel(f"{panels[-1, 0].get_xlabel()}, relative to the algorithm effect")
    return drawn


def variance(data: Comparison) -> Figure:
    shares = data.variance
    if not shares:
        raise InputError("One cell has no variance to break down.\nMeasure more workloads.")
    drawn, axes = canvas(f"{pair_name(data)}: why the gap varies", 1.2 + 0.4 * len(shares))
    mean, lower, upper = 100 * np.array([(s.mean, s.lower, s.upper) for s in shares.values()]).T
    rows = np.arange(len(shares))
    axes.barh(rows, mean, color=SKY, height=0.6)
    axes.hlines(rows, lower, upper, color="black")
    name_rows(axes, list(shares))
    name = f"% of the variance among gaps, with {level(data.interval)} intervals"
    axes.set(xlim=(0, 100), xlabel=name)
    return drawn
