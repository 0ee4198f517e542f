"""Model: a declaration that can be checked against a design, built in PyMC and fitted."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from benchpost.api.fit import Fit
from benchpost.api.options import (
    Results,
    given,
    read_scores,
    with_idle_sampler,
)
from benchpost.basics.errors import InputError
from benchpost.engines.fitting import analyse
from benchpost.engines.sampler import Sampler
from benchpost.files.kinds import MODEL
from benchpost.files.storage import replacing
from benchpost.measuring.odd_values import check_mark
from benchpost.measuring.pair import Pair, pair_methods
from benchpost.model.declaration import Declaration, reserved_columns, training_of
from benchpost.model.files import format_terms, load_terms, parse_terms
from benchpost.model.priors import Prior
from benchpost.model.resolve import Resolved, gaps_for, resolve, with_runs_of
from benchpost.model.series import with_series
from benchpost.model.terms import Algorithm
from benchpost.model.training import TrainingRun
from benchpost.options.checks import checked
from benchpost.questions.compare.carry_over import with_scales
from benchpost.questions.compare.verdict import Question
from benchpost.questions.describe import summarise_design
from benchpost.questions.design import diagnose
from benchpost.reading.read import ReadOptions
from benchpost.render.declaration import declaration_document
from benchpost.render.design import design_document
from benchpost.render.html import to_html
from benchpost.render.report import Report
from benchpost.render.text import to_text

if TYPE_CHECKING:
    import pymc as pm


class Model(Declaration):
    """The terms of a gap and their priors. A model is immutable and holds no data.

    Parameters
    ----------
    *terms
        `Algorithm`, `Workload`, `Hardware`, `Group`, `Interaction`, `Smooth`, `Basis`, `Noise`,
        `TrainingRun`, `Likelihood` and `LearnedPrior`. The default model has an algorithm, a
        workload, a hardware and a cell effect, as far as the table records them. A term replaces
        the default one of its name, and the rest stay.
    without
        Default terms to leave out: `"workload"`, `"hardware"` or `"cell"`. Each name leaves out
        only its own term, so a model without hardware keeps the cell effect.
    """

    @classmethod
    @checked
    def load(cls, source: str | os.PathLike[str]) -> Self:
        """Return the model in a TOML file, or the ready-made model of that name."""
        return cls(*load_terms(source))

    @classmethod
    @checked
    def from_toml(cls, text: str) -> Self:
        """Return the model that `text` declares."""
        return cls(*parse_terms(text, "model"))

    def to_toml(self) -> str:
        """Return the text of a model file."""
        return format_terms(self.terms)

    @checked
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, for `load` or `--model`."""
        text = self.to_toml()
        with replacing(Path(path), MODEL) as draft:
            draft.write_text(text, encoding="utf-8")

    @checked
    def design(
        self,
        data: Results = None,
        *,
        baseline: str | None = None,
        candidate: str | None = None,
        scale: str | None = None,
        run_noise: float | str | None = None,
        at_equal: str | Sequence[str] | None = None,
        training_run: str | None = None,
        **options: Unpack[ReadOptions],
    ) -> Report:
        """Report the inventory, rank and aliasing, without a fit. Keywords are as in `compare`."""
        resolved = _resolve(self, data, given(locals()))
        return Report(summarise_design(resolved, diagnose(resolved)), design_document)

    @checked
    def to_pymc(
        self,
        data: Results = None,
        *,
        form: str = "generative",
        observed: bool = True,
        baseline: str | None = None,
        candidate: str | None = None,
        scale: str | None = None,
        run_noise: float | str | None = None,
        at_equal: str | Sequence[str] | None = None,
        training_run: str | None = None,
        **options: Unpack[ReadOptions],
    ) -> "pm.Model":
        """Return this model in PyMC, with the names that `Fit.idata` has.

        Parameters
        ----------
        form
            `"generative"` has every effect and an observed `gap`, and works with all of PyMC's
            tools. `"collapsed"` integrates most effects out, and can only be sampled.
        observed
            False leaves `gap` out, so that you can write it from `gap_mean`, `gap_sd` and
            `measured_gap`.
        baseline, candidate, scale, run_noise, at_equal, training_run, **options
            As in `compare`.
        """
        resolved = _resolve(self, data, given(locals()))
        from benchpost.engines.mcmc.forms import build_model  # PyMC takes seconds to import

        return build_model(resolved, form, observed)

    @checked
    def fit(
        self,
        data: Results = None,
        *,
        baseline: str | None = None,
        candidate: str | None = None,
        scale: str | None = None,
        run_noise: float | str | None = None,
        at_equal: str | Sequence[str] | None = None,
        training_run: str | None = None,
        engine: str = "mcmc",
        interval: float = 0.95,
        equivalence: float | str | None = None,
        pymc_model: "pm.Model | None" = None,
        seed: int = 0,
        draws: int = 1000,
        tune: int = 500,
        chains: int = 4,
        target_accept: float = 0.9,
        progress: bool = True,
        **options: Unpack[ReadOptions],
    ) -> Fit:
        """Fit this model. Keywords are as in `compare`.

        `pymc_model` is what `to_pymc` returned for the same data, with your own terms added.
        """
        resolved = _resolve(self, data, given(locals()))
        sampler = Sampler(seed, draws, tune, chains, target_accept, progress)
        question = Question.of(resolved.gaps, interval, equivalence)
        model = with_training(self, at_equal, training_run)
        return Fit(model, analyse(resolved, engine, sampler, pymc_model), question)

    @checked
    def with_scales_from(self, fit: Fit) -> Self:
        """Return this model with an earlier fit's scales as the priors of its own.

        The algorithm's prior stays as it is: an old speed-up would mask a new regression.
        """
        if not isinstance(fit, Fit):
            raise InputError(f"Scales come from a Fit, not a {type(fit).__name__}.")
        return type(self)(*with_scales(self.terms, fit._analysis))

    def __str__(self) -> str:
        return to_text(declaration_document(self))

    def _repr_html_(self) -> str:
        return to_html(declaration_document(self))


def with_prior(model: Model, prior: Prior | None) -> Model:
    """Return the model with this prior on the algorithm, if there is one."""
    if prior is None:
        return model
    algorithm, *rest = model.terms
    if algorithm != Algorithm():
        raise InputError(
            f"prior is given, but the model has its own: {algorithm!r}.\nKeep one of them."
        )
    return Model(Algorithm(prior), *rest)


def with_training(model: Model, budgets: str | Sequence[str] | None, run: str | None) -> Model:
    """Return the model with these budgets and this column of runs, where they are given."""
    if budgets is None and run is None:
        return model
    own = training_of(model)
    budgets, run = own.budgets if budgets is None else budgets, own.column if run is None else run
    rest = (term for term in model.terms if not isinstance(term, TrainingRun))
    return Model(*rest, TrainingRun(run, budgets=budgets, scale=own.scale))


def read_pair(data: Results, options: Mapping[str, Any], model: Model) -> tuple[Declaration, Pair]:
    """Return the terms as they apply to the data, and the pair."""
    model = with_training(model, options.get("at_equal"), options.get("training_run"))
    scores = read_scores(data, options, reserved=reserved_columns(model))
    declaration, scores = with_series(model, with_idle_sampler(scores, options))
    scores = with_runs_of(declaration, scores)
    pair = pair_methods(scores, *map(options.get, ("baseline", "candidate", "scale")))
    check_mark(pair.scores)
    return declaration, pair


def _resolve(model: Model, data: Results, options: Mapping[str, Any]) -> Resolved:
    declaration, pair = read_pair(data, options, model)
    return resolve(declaration, gaps_for(declaration, pair, options.get("run_noise")))
