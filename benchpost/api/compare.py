"""Compare two methods in one call."""

import os
from collections.abc import Sequence
from typing import Unpack

from benchpost.api.fit import Fit
from benchpost.api.model import Model
from benchpost.api.options import Results, SamplerOptions
from benchpost.errors import InputError
from benchpost.model.terms import Group
from benchpost.options import checked

ModelSource = Model | str | os.PathLike[str] | None


@checked
def compare(
    data: Results = None,
    *,
    model: ModelSource = None,
    group: str | Sequence[str] = (),
    engine: str = "mcmc",
    interval: float = 0.95,
    equivalence: float | str | None = None,
    **options: Unpack[SamplerOptions],
) -> Fit:
    """Split the gap between two methods into algorithm, workload and hardware effects.

    Parameters
    ----------
    data
        A path, a list of paths, a data frame or `Scores`.
    baseline, candidate
        The methods to compare. A gap is candidate minus baseline.
    scale
        `"difference"` or `"log-ratio"`. By default, times, rates and sizes use ratios.
    model
        A `Model`, a model file or a ready-made model's name. By default, the model has every
        effect that the table's columns record.
    group
        Columns to add to the model as effects. `"prefix"` is the start of each workload's name.
    engine
        `"mcmc"` samples with PyMC and checks the result against the analytic posterior.
        `"analytic"` gives that posterior alone, in a fraction of the time.
    interval
        The probability inside each equal-tailed interval.
    equivalence
        The gap that is too small to matter: a number on the gap's scale, or a share such as `"2%"`.
    run_noise
        The sd of the gap from run to run, such as `"2%"`, for timings from one process.
    seed, draws, tune, chains, target_accept
        The sampler's settings. The defaults are 0, 1,000, 500, 4 and 0.9.
    progress
        Whether to show the sampler's progress.
    **options
        The keywords of `read`.
    """
    return as_model(model, group).fit(
        data, engine=engine, interval=interval, equivalence=equivalence, **options
    )


def as_model(model: ModelSource, group: str | Sequence[str]) -> Model:
    if isinstance(model, str | os.PathLike):
        model = Model.load(model)
    if not isinstance(model, Model | None):
        raise InputError(f"model must be a Model, a model file or a model's name, not {model!r}.")
    return Model(*(model or Model()).terms, *map(Group, group))
