"""An analysis as arrays and JSON. It keeps the priors as they were resolved, not their rules."""

import json
from dataclasses import asdict, astuple, replace
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from benchpost.basics.errors import InputError
from benchpost.caveats import Caveat
from benchpost.engines.analytic import integrate
from benchpost.engines.analytic.integration import solver_for
from benchpost.engines.fitting import Analysis
from benchpost.engines.posterior import Posterior, Rest
from benchpost.engines.sampler import Sampler
from benchpost.measuring.cells import lay_out
from benchpost.measuring.gaps import cell_gaps
from benchpost.measuring.measurement import Measurement
from benchpost.measuring.pair import Pair, pair_methods
from benchpost.measuring.runs import Luck
from benchpost.measuring.training import TrainedGaps
from benchpost.model.basis import Basis
from benchpost.model.cell_noise import CellNoise
from benchpost.model.declaration import Declaration, needs_of
from benchpost.model.effects import Coefficient, Factor, constant
from benchpost.model.files import format_prior, format_terms, parse_prior
from benchpost.model.inventory import Latent
from benchpost.model.left_out import NOT_MODELLED
from benchpost.model.priors import Prior
from benchpost.model.problem import Problem
from benchpost.model.resolve import Resolved, folded, gaps_for, resolve
from benchpost.model.scale_prior import Ties
from benchpost.model.terms import Term
from benchpost.questions.compare.result import Comparison
from benchpost.store.netcdf import GROUP, Groups
from benchpost.store.reports import graded, heading
from benchpost.store.scores import pack_scores, unpack_scores

SCORES = "benchpost_scores"
_MEASURED = ("cells", "variance", "dof", "repeats")
_FACTS = ("source", "covariance", "single_process", "items")


def pack(analysis: Analysis, report: dict[str, Any]) -> Groups:
    resolved, posterior = analysis.resolved, analysis.posterior
    problem, absent = resolved.problem, np.full(len(resolved.problem.gaps), -1)
    codes = [absent if factor.codes is None else factor.codes for factor in problem.factors]
    arrays: dict[str, Any] = {
        "gaps": ("cell", problem.gaps),
        "noise": ("cell", problem.noise),
        "columns": (("cell", "coefficient"), problem.columns),
        "codes": (("factor", "cell"), np.array(codes, dtype=np.int64).reshape(-1, len(absent))),
        "weights": ("point", posterior.weights),
        "scales": (("point", "factor"), posterior.scales),
        "means": (("point", "coefficient"), posterior.means),
    }
    measured, noise = resolved.gaps.measurement, resolved.noise
    arrays |= {f"measured_{name}": ("cell", getattr(measured, name)) for name in _MEASURED}
    arrays["own_noise"] = ("cell", noise.variance)
    if measured.levels is not None:
        arrays["measured_levels"] = (("side", "cell"), measured.levels)
    if posterior.roots is not None:
        arrays["roots"] = (("point", "coefficient", "component"), posterior.roots)
    if posterior.rest:
        arrays["rest"] = (("point", "basis_weight"), posterior.rest.variances)
    for at, values in enumerate(posterior.variables.values()):
        arrays[f"variable_{at}"] = (tuple(f"axis_{at}_{n}" for n in range(values.ndim)), values)
    documents = {
        "report": report,
        "priors": {
            "coefficients": [_plain(c) for c in problem.coefficients],
            "factors": [_plain(factor) for factor in problem.factors],
            "spread": problem.spread,
            "ties": problem.ties and asdict(problem.ties),
        },
        "measured": {
            "facts": {name: getattr(measured, name) for name in _FACTS},
            "luck": asdict(resolved.gaps.luck),
            "noise": [noise.source, noise.mean_variance, noise.mean_dof],
            "alike": resolved.alike,
            "trained": isinstance(resolved.gaps, TrainedGaps),
        },
        "run": {
            "sampler": asdict(analysis.sampler),
            "batches": posterior.batches,
            "variables": list(posterior.variables),
            "run_noise": resolved.gaps.run_noise,
            "closed_form": analysis.integral is not None,
            "caveats": [asdict(caveat) for caveat in resolved.caveats],
        },
    }
    terms, pair = _without_code(resolved)
    found = heading(Comparison.kind, **documents)[GROUP].assign(arrays)
    found = found.assign_attrs(seed=analysis.sampler.seed, model=format_terms(terms))
    return {GROUP: found, SCORES: pack_scores(pair)}


def _plain(part: Coefficient | Factor) -> dict[str, Any]:
    return {
        key: format_prior(value) if isinstance(value, Prior) else value
        for key, value in vars(part).items()
        if key not in ("column", "encode", "codes", "coords", "leftover", "loadings")
    }


def _parsed(fields: dict[str, Any]) -> dict[str, Any]:
    kinds: dict[type, Any] = {dict: parse_prior, list: tuple}
    return {key: kinds.get(type(value), lambda same: same)(value) for key, value in fields.items()}


def unpack(groups: Groups, declaration: Declaration, report: Comparison) -> Analysis:
    stored = groups[GROUP]
    priors, run = (json.loads(stored.attrs[name]) for name in ("priors", "run"))
    arrays = {name: values.to_numpy() for name, values in stored.items()}
    scores = unpack_scores(groups[SCORES])
    scores = replace(scores, _metric=replace(scores._metric, better=report.better))
    scores = replace(scores, _allowed=tuple(report.allowed))
    pair = pair_methods(scores, report.baseline, report.candidate, report.scale)
    if "measured" in stored.attrs:
        measured = json.loads(stored.attrs["measured"])
        resolved = _as_saved(declaration, pair, run["run_noise"], arrays, measured)
    else:
        resolved = _reduced_again(declaration, pair, run["run_noise"], arrays, priors["spread"])
    problem = _problem(arrays, priors, resolved)
    inventory = tuple(Latent(*astuple(one)[:-1]) for one in report.inventory)  # less contraction
    doubts = [one.doubt for one in report.readings]
    caveats = tuple(Caveat(**graded(one, doubts)) for one in run["caveats"])
    if stored.attrs["format"] == 1:
        # Its wording knows nothing of `without`, and it was silent about the cell effect.
        caveats = (
            *(one for one in caveats if one.code != NOT_MODELLED),
            *(one for one in resolved.caveats if one.code == NOT_MODELLED),
        )
    resolved = replace(resolved, problem=problem, inventory=inventory, caveats=caveats)
    stats = {"diverging": np.array(report.diagnostics.divergences or 0)}
    variables = {name: arrays[f"variable_{at}"] for at, name in enumerate(run["variables"])}
    weights, scales, means = (arrays[name] for name in ("weights", "scales", "means"))
    engine, roots = report.diagnostics.engine, arrays.get("roots")
    posterior = Posterior(engine, weights, scales, means, roots, run["batches"], stats, variables)
    if "rest" in arrays:
        posterior = replace(posterior, rest=Rest(arrays["rest"], solver_for(problem).rest_roots))
    checked = len(weights) if roots is None else 0
    integral = integrate(problem, draws=checked) if run["closed_form"] else None
    sampler, attempts = Sampler(**run["sampler"]), report.diagnostics.attempts
    return Analysis(sampler, posterior, integral, report.cross_check, attempts, resolved)


def _as_saved(
    model: Declaration, pair: Pair, run_noise: Any, arrays: dict[str, Any], saved: dict[str, Any]
) -> Resolved:
    measured: Any = {name: arrays.get(f"measured_{name}") for name in (*_MEASURED, "levels")}
    kept = Measurement(gap=arrays["gaps"], **measured, **saved["facts"])
    if "human" in pair.scores.frame:
        kept = replace(kept, judged=gaps_for(model, pair, run_noise).measurement.judged)
    if saved["trained"]:
        gaps = replace(gaps_for(model, pair, run_noise), measurement=kept)
    else:
        gaps = cell_gaps(folded(model, pair), needs_of(model), run_noise, kept)
    gaps = replace(gaps, luck=TypeAdapter(Luck).validate_python(saved["luck"]))
    noise = CellNoise(arrays["own_noise"], *saved["noise"])
    return replace(resolve(model, gaps), noise=noise, alike=saved["alike"])


def _reduced_again(
    model: Declaration, pair: Pair, run_noise: Any, arrays: dict[str, Any], spread: float
) -> Resolved:
    """Format 1 kept the gaps and their pooled noise, but not how its rows gave them."""
    found = cell_gaps(folded(model, pair), needs_of(model), run_noise)
    # No effect of such a fit takes a share of the cells' noise.
    resolved, gaps = (
        resolve(model, replace(found, luck=replace(found.luck, own=1.0))),
        arrays["gaps"],
    )
    if gaps.shape != found.values.shape or not np.allclose(gaps, found.values, 1e-9, 1e-9 * spread):
        raise InputError(
            "This fit's rows do not give its gaps, so only its saved report and draws can be "
            "used.\nFit the data again."
        )
    if not (own := resolved.noise.variance).any():
        return resolved
    own = own * arrays["noise"].mean() / own.mean()
    return replace(resolved, noise=replace(resolved.noise, variance=own))


def _problem(arrays: dict[str, Any], priors: dict[str, Any], fresh: Resolved) -> Problem:
    """Return the stored problem, with the encoders and labels that its terms give today."""
    encoders = {c.name: c.encode for c in fresh.problem.coefficients}
    coefficients = [
        Coefficient(column=column, encode=encoders.get(fields["name"], constant), **_parsed(fields))
        for column, fields in zip(arrays["columns"].T, priors["coefficients"], strict=True)
    ]
    factors, leftovers = list[Factor](), {one.name: one.leftover for one in fresh.problem.factors}
    for codes, fields in zip(arrays["codes"], priors["factors"], strict=True):
        coords = fresh.gaps.labels[fields["keys"]].iloc[np.unique(codes, return_index=True)[1]]
        made = {"coords": coords, "leftover": leftovers.get(fields["name"])}
        factors.append(Factor(codes=codes if codes[0] >= 0 else None, **made, **_parsed(fields)))
    parts = tuple(coefficients), tuple(factors), priors["spread"], fresh.problem.likelihood
    ties = TypeAdapter(Ties | None).validate_python(priors.get("ties"))
    return Problem(arrays["gaps"], arrays["noise"], *parts, ties)


def _without_code(resolved: Resolved) -> tuple[tuple[Term, ...], Pair]:
    """Return the terms and rows, with each basis's function replaced by its columns."""
    gaps, terms, pair = resolved.gaps, list(resolved.declaration.terms), resolved.gaps.pair
    for at, term in enumerate(terms):
        if isinstance(term, Basis) and callable(term.columns):
            found, cells = (
                term.evaluate(gaps.frame),
                lay_out(pair, needs_of(resolved.declaration).groups),
            )
            rows = found.set_axis(gaps.measurement.cells).reindex(cells.cell, fill_value=0.0)
            others = pair.scores._others.assign(**{name: rows[name].to_numpy() for name in rows})
            pair = replace(pair, scores=replace(pair.scores, _others=others))
            terms[at] = Basis(term.name, list(found), scale=term.scale)
    return tuple(terms), pair
