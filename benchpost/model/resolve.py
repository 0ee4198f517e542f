"""Apply a declaration to a table's gaps: which terms it can hold, and with which priors."""

import copy
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from benchpost.caveats import Caveat
from benchpost.errors import InputError
from benchpost.measuring.gaps import Gaps, cell_gaps
from benchpost.measuring.pair import Pair
from benchpost.model.advice import families, few_outcomes
from benchpost.model.cell_noise import CellNoise, cell_noise, known_noise, no_spread, rounding_floor
from benchpost.model.declaration import (
    Declaration,
    descriptor_columns,
    group_columns,
    likelihood_of,
)
from benchpost.model.defaults import Defaults
from benchpost.model.inventory import Latent, Parts
from benchpost.model.least_squares import Residual, fits_exactly, least_squares
from benchpost.model.likelihoods import HeavyTails, PassFail
from benchpost.model.priors import Statement
from benchpost.model.problem import Problem
from benchpost.model.terms import (
    Algorithm,
    DescribedTerm,
    Group,
    Interaction,
    Likelihood,
    Noise,
    Term,
)
from benchpost.reading.roles.protocol import with_folds

MAX_BORDER_LEVELS = 500
MAX_CELLS_TIMES_COLUMNS = 100_000_000


@dataclass(frozen=True, eq=False)
class Resolved:
    """A declaration and gaps, ready for an engine."""

    declaration: Declaration
    gaps: Gaps
    problem: Problem
    inventory: tuple[Latent, ...]
    noise: CellNoise
    residual: Residual
    exact: bool
    caveats: tuple[Caveat, ...]


def gaps_for(declaration: Declaration, pair: Pair, run_noise: float | str | None = None) -> Gaps:
    folds = next((term.folds for term in declaration.terms if isinstance(term, Noise)), None)
    if folds and pair.scores._folds is None:
        pair = replace(pair, scores=with_folds(pair.scores, folds))
    return cell_gaps(pair, group_columns(declaration), descriptor_columns(declaration), run_noise)


def resolve(declaration: Declaration, gaps: Gaps) -> Resolved:
    caveats = list(gaps.caveats)
    terms = [_in_gap_units(term, gaps) for term in declaration.terms]
    declared = next((term.scale for term in terms if isinstance(term, Noise)), None)
    family = likelihood_of(declaration)
    likelihood = _likelihood(family, gaps)
    if isinstance(likelihood, PassFail):
        noise = known_noise(likelihood.outcomes.variance, "binomial counts")
        # A gap in accuracy cannot pass ±top, so a wider prior would say nothing more.
        defaults = replace(Defaults.of(gaps, noise.variance), width=likelihood.outcomes.top / 2)
    else:
        noise = cell_noise(gaps, declared, caveats)
        defaults = Defaults.of(gaps, noise.variance)
        caveats += few_outcomes(gaps)
    caveats += families(gaps)
    parts = Parts(gaps, defaults, caveats, family.nu)
    for term in terms:
        if isinstance(term, Algorithm):
            parts.add_algorithm(term.prior)
        elif isinstance(term, DescribedTerm):
            parts.add_descriptors(term)
            parts.add_factor(term.name, (term.name,), term.scale)
        elif isinstance(term, Group):
            parts.add_factor(term.name, (term.name,), term.scale)
        elif isinstance(term, Interaction):
            # A cell is one combination of all the labels, groups included.
            finest = term.name == "cell" and len(gaps.labels.columns) > 1
            parts.add_factor(term.name, (*gaps.labels,) if finest else term.factors, term.scale)
    parts.add_undeclared()
    parts.add_noise(noise, declared)

    problem = Problem(
        gaps.values,
        noise.variance,
        tuple(parts.coefficients),
        tuple(parts.factors),
        defaults.spread,
        likelihood,
    )
    _check_size(problem)
    residual = least_squares(problem)
    exact = noise.source is None and fits_exactly(problem, residual)
    if exact:
        same = np.allclose(gaps.values, gaps.values[0], rtol=1e-4, atol=0)
        caveats.append(no_spread("Every gap is the same" if same else "The effects fit exactly"))
    if exact or not (problem.noise.any() or problem.per_cell):
        problem = replace(problem, noise=rounding_floor(gaps))
    caveats += [] if likelihood else _misfit(problem)
    inventory = tuple(parts.inventory)
    return Resolved(declaration, gaps, problem, inventory, noise, residual, exact, tuple(caveats))


def _likelihood(declared: Likelihood, gaps: Gaps) -> HeavyTails | PassFail | None:
    if declared.family != "binomial":
        return HeavyTails(declared.nu) if declared.nu else None
    if gaps.outcomes is None:
        raise InputError(
            "A binomial likelihood needs one score of 0 or 1 for each item and "
            "method, or accuracies "
            "with --total.\nFor partial credit or repeated runs of an item, use the default model."
        )
    return PassFail(gaps.outcomes)


def _in_gap_units(term: Term, gaps: Gaps) -> Term:
    """Turn a prior that is stated as a share into one on the scores' differences."""
    term = copy.copy(term)
    for key, value in vars(term).items():
        if (
            isinstance(value, Statement)
            and value.size.relative
            and gaps.pair.gap_scale != "log-ratio"
        ):
            if not gaps.baseline_level:
                raise InputError(
                    f"{value!r} is relative to the baseline's mean score, which is unknown or 0 "
                    "here.\nGive a number in the score's units."
                )
            vars(term)[key] = value.relative_to(gaps.baseline_level)
    return term


def _check_size(problem: Problem) -> None:
    levels = len(problem.border_factor)
    columns = levels + len(problem.coefficients)
    if levels > MAX_BORDER_LEVELS or columns * len(problem.gaps) > MAX_CELLS_TIMES_COLUMNS:
        name = max(
            (problem.factors[k] for k in problem.border), key=lambda f: f.levels, default=None
        )
        raise InputError(
            f"The design is too large: {len(problem.gaps):,} cells and {levels:,} levels outside "
            f"its largest factor. The limits are {MAX_BORDER_LEVELS} such levels, and "
            f"{MAX_CELLS_TIMES_COLUMNS:,} for their product with the cells.\n"
            f"Use a coarser label for {name.name if name else 'workload'}, or a part of the table "
            "with --where."
        )


def _misfit(problem: Problem) -> list[Caveat]:
    """Test a model that has no unknown per-cell scale to absorb what it leaves out."""
    if set(problem.per_cell) & set(problem.unknown):
        return []
    variance = problem.noise + sum(
        problem.all_scales(np.ones(len(problem.unknown)))[problem.per_cell] ** 2
    )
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
