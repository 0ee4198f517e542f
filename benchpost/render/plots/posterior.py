"""A comparison's posterior: the algorithm effect, and the variance."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from benchpost.basics.errors import InputError
from benchpost.engines.diagnostics import array_stats
from benchpost.model.priors import Prior, density
from benchpost.questions.compare.draws import Draws
from benchpost.questions.compare.result import Comparison
from benchpost.render.figures import level
from benchpost.render.plots.canvas import Canvas, pair_name
from benchpost.render.plots.colours import BLUE, GREY, ORANGE, SKY
from benchpost.render.plots.scales import gap_axis


def posterior(draws: Draws, data: Comparison, ax: Axes | None) -> Figure:
    """Draw what the report leads with: on one machine, the gap on that machine."""
    problem, integral = draws.problem, draws.analysis.integral
    local = data.design.local_estimable
    claim = data.design.claim(problem)
    found, values = data.claim, draws.posterior.means @ claim.weights
    subject = "gap on this machine" if local else "algorithm effect"
    verdict = data.claim_verdict.replace("-", " ")
    canvas = Canvas(ax)
    axes = canvas.axes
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
    canvas.legend()
    return canvas.finish(f"{pair_name(data)}: {subject} ({verdict})")


def variance(data: Comparison, ax: Axes | None) -> Figure:
    shares = data.variance
    if not shares:
        raise InputError("One cell has no variance to break down.\nMeasure more workloads.")
    canvas = Canvas(ax, 1.2 + 0.4 * len(shares))
    axes = canvas.axes
    mean, lower, upper = 100 * np.array([(s.mean, s.lower, s.upper) for s in shares.values()]).T
    rows = np.arange(len(shares))
    axes.barh(rows, mean, color=SKY, height=0.6)
    axes.hlines(rows, lower, upper, color="black")
    canvas.name(rows, list(shares))
    name = f"% of the variance among gaps,\nwith {level(data.interval)} intervals"
    axes.set(xlim=(0, 100), xlabel=name)
    return canvas.finish(f"{pair_name(data)}: why the gap varies")
