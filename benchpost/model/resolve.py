"""Apply a declaration to a table's gaps: which terms it can hold, and with which priors."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from benchpost.basics.arrays import Ints
from benchpost.basics.errors import InputError
from benchpost.caveats import Caveat
from benchpost.measuring.gaps import Gaps, cell_gaps
from benchpost.measuring.noise import widening
from benchpost.measuring.pair import Pair
from benchpost.measuring.settings import EvaluationSettings, as_aliases
from benchpost.measuring.training import TrainedGaps, with_training
from benchpost.model.advice import families, few_outcomes, twins
from benchpost.model.cell_noise import CellNoise, cell_noise, known_noise, no_spread, rounding_floor
from benchpost.model.declaration import (
    Declaration,
    learned_of,
    likelihood_of,
    needs_of,
    noise_of,
    reserved_columns,
    training_of,
)
from benchpost.model.defaults import Defaults
from benchpost.model.effects import row_names
from benchpost.model.inventory import Latent, Parts
from benchpost.model.learned import tie_scales
from benchpost.model.least_squares import Residual, fits_exactly, least_squares
from benchpost.model.left_out import left_out
from benchpost.model.likelihoods import HeavyTails, PassFail
from benchpost.model.priors import Statement
from benchpost.model.problem import Problem
from benchpost.model.terms import (
    Likelihood,
)
from benchpost.model.training import bind_training
from benchpost.model.weighting import OwnNoise, counts_alike, mean_noise, weighed_apart
from benchpost.reading.roles.protocol import with_folds
from benchpost.reading.roles.training import with_runs
from benchpost.reading.scores import Scores


@dataclass(frozen=True, eq=False)
class Resolved:
    """A declaration and gaps, ready for an engine. If cells count `alike`, they share one noise."""

    declaration: Declaration
    gaps: Gaps
    problem: Problem
    inventory: tuple[Latent, ...]
    noise: CellNoise
    residual: Residual
    exact: bool
    caveats: tuple[Caveat, ...]
    alike: bool

    @property
    def cell_names(self) -> list[str]:
        return row_names(self.gaps.labels)

    @cached_property
    def own(self) -> OwnNoise | None:
        return OwnNoise.of(self.problem, self.noise.variance) if self.alike else None

    @property
    def with_own_noise(self) -> Problem:
        return self.own.problem if self.own else self.problem

    def problem_on(self, cells: Ints) -> Problem:
        """Return the problem on these cells alone, ready to have its scales inferred again."""
        problem = self.problem.subset(cells)
        # A part can fit exactly where the whole does not.
        if not problem.noise.any() and fits_exactly(problem, least_squares(problem)):
            return replace(problem, noise=rounding_floor(self.gaps)[cells])
        return problem


def folded(declaration: Declaration, pair: Pair) -> Pair:
    if (folds := noise_of(declaration).folds) and pair.scores._folds is None:
        return replace(pair, scores=with_folds(pair.scores, folds))
    return pair


def gaps_for(declaration: Declaration, pair: Pair, run_noise: float | str | None = None) -> Gaps:
    """Return the gaps, at equal budget if the pair's scores have training runs."""
    gaps = cell_gaps(folded(declaration, pair), needs_of(declaration), run_noise)
    used = reserved_columns(declaration)
    settings = EvaluationSettings.of(gaps.pair, used).aliases(np.array([-1.0, 1.0]))
    caveats = as_aliases(gaps.caveats, settings)
    weights = {pair.baseline: -1.0, pair.candidate: 1.0}
    return with_training(replace(gaps, caveats=caveats), weights, settings)


def with_runs_of(declaration: Declaration, scores: Scores, reserved: Sequence[str] = ()) -> Scores:
    term = training_of(declaration)
    taken = [
        *reserved,
        *(name for name in reserved_columns(declaration) if name not in term.reserved),
    ]
    return with_runs(scores, term.column, term.held, taken)


def in_gap_units(declaration: Declaration, pair: Pair, level: float | None) -> Declaration:
    """Turn each prior that is stated as a share of `level` into one on the scores' differences."""
    terms = [copy.copy(term) for term in declaration.terms]
    for term in terms if pair.gap_scale != "log-ratio" else ():
        for key, value in vars(term).items():
            if isinstance(value, Statement) and value.size.relative:
                if not level:
                    raise InputError(
                        f"{value!r} is relative to the baseline's mean score, which is unknown or "
                        "0 here.\nGive a number in the score's units."
                    )
                vars(term)[key] = value.relative_to(level)
    return Declaration(*terms)


def bind(declaration: Declaration, parts: Parts, noise: CellNoise) -> None:
    for term in declaration.terms:
        term.bind(parts)
    parts.add_undeclared()
    parts.caveats += left_out(declaration, parts)
    if isinstance(parts.gaps, TrainedGaps):
        bind_training(parts, parts.gaps.training, training_of(declaration).scale)
    parts.add_noise(noise, noise_of(declaration).scale)
    tie_scales(learned_of(declaration), parts, likelihood_of(declaration).family == "normal")


def resolve(declaration: Declaration, gaps: Gaps) -> Resolved:
    caveats = list(gaps.caveats)
    stated = in_gap_units(declaration, gaps.pair, gaps.baseline_level)
    family = likelihood_of(declaration)
    likelihood = _likelihood(family, gaps)
    if isinstance(likelihood, PassFail):
        noise = known_noise(likelihood.outcomes.variance, "binomial counts")
        # A gap in accuracy cannot pass ±top, so a wider prior would say nothing more.
        defaults = replace(Defaults.of(gaps, noise.variance), width=likelihood.outcomes.top / 2)
    else:
        noise = cell_noise(gaps, noise_of(stated).scale, caveats)
        # The priors must leave room for the noise that few repeats cannot rule out.
        defaults = Defaults.of(gaps, noise.variance * widening(noise.mean_dof))
        caveats += few_outcomes(gaps)
    caveats += families(gaps) + twins(gaps)
    parts = Parts(gaps, defaults, caveats, family.nu)
    bind(stated, parts, noise)
    problem = parts.problem(gaps.values, noise.variance, likelihood=likelihood)
    if alike := counts_alike(problem, noise.source) and bool(np.ptp(noise.variance)):
        problem = replace(problem, noise=mean_noise(gaps, noise, caveats))
    caveats += weighed_apart(problem, noise.source)
    residual = least_squares(problem)
    exact = noise.source is None and fits_exactly(problem, residual)
    if exact:
        same = np.allclose(gaps.values, gaps.values[0], rtol=1e-4, atol=0)
        caveats.append(no_spread("Every gap is the same" if same else "The effects fit exactly"))
    if exact or not (problem.noise.any() or problem.per_cell):
        problem = replace(problem, noise=rounding_floor(gaps))
    caveats += [] if likelihood else _misfit(problem, noise.mean_dof)
    inventory = tuple(parts.inventory)
    found = declaration, gaps, problem, inventory, noise, residual, exact, tuple(caveats)
    return Resolved(*found, alike)


def _likelihood(declared: Likelihood, gaps: Gaps) -> HeavyTails | PassFail | None:
    if declared.family != "binomial":
        return HeavyTails(declared.nu) if declared.nu else None
    if gaps.outcomes is None:
        raise InputError(
            "A binomial likelihood needs one score of 0 or 1 for each item and "
            "method, or accuracies "
            "with --total.\nFor partial credit, repeated runs of an item or models at equal "
            "budget, use the default model."
        )
    return PassFail(gaps.outcomes)


def _misfit(problem: Problem, dof: float) -> list[Caveat]:
    """Test a model that has no unknown per-cell scale to absorb what it leaves out."""
    if any(k in problem.unknown and not problem.factors[k].luck for k in problem.per_cell):
        return []
    variance = problem.noise * widening(dof) + sum(problem.typical_scales[problem.per_cell] ** 2)
    residual = least_squares(problem, 1 / variance)
    squares = float((residual.values**2 / variance).sum())
    if residual.dof == 0 or special.chdtrc(residual.dof, squares) > 1e-3:
        return []
    message = (
        f"The gaps scatter {np.sqrt(squares / residual.dof):.2g}× as much as the model's noise "
        "allows, so its intervals are too narrow. Leave the workload or cell scale unknown, as "
        "the default model does."
    )
    return [Caveat("model-misfit", message)]
