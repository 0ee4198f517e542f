"""Model: a declaration that can be checked against a design, built in PyMC and fitted."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self, Unpack

from benchpost.api.fit import Fit
from benchpost.api.options import (
    PairOptions,
    Results,
    SamplerOptions,
    read_pair,
    subset,
)
from benchpost.engines.fitting import analyse
from benchpost.engines.sampler import Sampler
from benchpost.errors import InputError
from benchpost.model.declaration import Declaration, descriptor_columns, group_columns
from benchpost.model.files import format_terms, load_terms, parse_terms
from benchpost.model.resolve import Resolved, gaps_for, resolve
from benchpost.options import checked
from benchpost.questions.compare.carry_over import with_scales
from benchpost.questions.compare.verdict import Question
from benchpost.questions.describe import summarise_design
from benchpost.questions.design import diagnose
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
        `Algorithm`, `Workload`, `Hardware`, `Group`, `Interaction`, `Noise` and `Likelihood`.
        `Algorithm` is always included. With no terms, the model has a workload, a hardware and
        a cell effect, as far as the table records them.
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
    def design(self, data: Results = None, **options: Unpack[PairOptions]) -> Report:
        """Report the inventory, rank and aliasing, without a fit. Keywords are as in `compare`."""
        resolved = _resolve(self, data, options)
        return Report(summarise_design(resolved, diagnose(resolved)), design_document)

    @checked
    def to_pymc(self, data: Results = None, **options: Unpack[PairOptions]) -> "pm.Model":
        """Return the PyMC model that `fit` samples. Keywords are as in `compare`."""
        problem = _resolve(self, data, options).problem
        from benchpost.engines import mcmc  # PyMC takes seconds to import

        return mcmc.build_model(problem)

    @checked
    def fit(
        self,
        data: Results = None,
        *,
        engine: str = "mcmc",
        interval: float = 0.95,
        equivalence: float | str | None = None,
        pymc_model: "pm.Model | None" = None,
        **options: Unpack[SamplerOptions],
    ) -> Fit:
        """Fit this model. Keywords are as in `compare`.

        `pymc_model` is what `to_pymc` returned for the same data, with your own terms added.
        """
        sampler = Sampler(**subset(options, Sampler.__dataclass_fields__))
        resolved = _resolve(self, data, {**options, "engine": engine})
        question = Question.of(resolved.gaps, interval, equivalence)
        return Fit(self, analyse(resolved, engine, sampler, pymc_model), question)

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


def _resolve(model: Model, data: Results, options: Mapping[str, Any]) -> Resolved:
    pair = read_pair(data, options, [*group_columns(model), *descriptor_columns(model)])
    return resolve(model, gaps_for(model, pair, options.get("run_noise")))
