"""Compare two methods in one call."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from benchpost.api.fit import Fit, Rows, Shown
from benchpost.api.fits import Fits, fit_metrics
from benchpost.api.model import Model, with_prior, with_training
from benchpost.api.options import Results, given
from benchpost.basics.errors import InputError
from benchpost.model.priors import Prior
from benchpost.model.smooth import ANY, Smooth
from benchpost.model.terms import Group
from benchpost.options.checks import checked
from benchpost.reading.metrics import metric_names, own_settings
from benchpost.reading.read import ReadOptions

ModelSource = Model | str | os.PathLike[str] | None
_METRIC_KEYS = ["better", "scale", "unit", "equivalence", "run_noise", "se", "prior"]


@checked
def compare(
    data: Results = None,
    *,
    baseline: str | None = None,
    candidate: str | None = None,
    scale: str | None = None,
    run_noise: float | str | None = None,
    metrics: Mapping[str, Mapping[str, Any]] | None = None,
    model: ModelSource = None,
    prior: Prior | None = None,
    group: str | Sequence[str] = (),
    at_equal: str | Sequence[str] | None = None,
    training_run: str | None = None,
    smooth: str | Sequence[str] = (),
    curve_by: str | None = None,
    by: str | Sequence[str] = (),
    predict: Rows | None = None,
    all_caveats: bool = False,
    engine: str = "mcmc",
    interval: float = 0.95,
    equivalence: float | str | None = None,
    seed: int = 0,
    draws: int = 1000,
    tune: int = 500,
    chains: int = 4,
    target_accept: float = 0.9,
    progress: bool = True,
    **options: Unpack[ReadOptions],
) -> Fit | Fits:
    """Split the gap between two methods into algorithm, workload and hardware effects.

    Returns a `Fit`, or `Fits` if `metric` or `metrics` names several metrics.

    Parameters
    ----------
    data
        A path, a list of paths, a data frame or `Scores`.
    baseline, candidate
        The methods to compare. A gap is candidate minus baseline.
    scale
        `"difference"` or `"log-ratio"`. By default, times, rates and sizes use ratios.
    metrics
        For each metric, the settings that are its own, such as `{"better": "lower"}`. They are
        `better`, `scale`, `unit`, `equivalence`, `run_noise`, `se` and `prior`.
    model
        A `Model`, a model file or a ready-made model's name. By default, the model has every
        effect that the table's columns record.
    prior
        The algorithm effect's prior, as `Algorithm` takes it. The rest of the model stays. Several
        metrics can share one only if all are ratios, or it is a share: `Prior.within("10%")`.
    group
        Columns to add to the model as effects. `"prefix"` is the start of each workload's name.
    at_equal
        Budgets to hold equal between trained models, such as parameters or FLOPs. By default,
        every column with a budget's name that belongs to the runs. `""` holds none equal.
    training_run
        The column that names each trained model. By default, a model's name or its seed.
    smooth
        Numeric columns, such as a size, against which to fit a curve of the gap.
    curve_by
        The column whose levels each get a curve. By default it is the workloads, if they were run
        at several values, and otherwise the machines, if there are 2 to 12.
    by, predict, all_caveats
        What the report shows, as in `Fit.report`.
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
        The sampler's settings.
    progress
        Whether to show the sampler's progress.
    **options
        The keywords of `read`.
    """
    keywords = given(locals())
    for name in (
        "model",
        "group",
        "at_equal",
        "training_run",
        "smooth",
        "curve_by",
        "by",
        "predict",
        "all_caveats",
    ):
        keywords.pop(name, None)
    own = own_settings(keywords.pop("metrics", {}), _METRIC_KEYS)
    if curve_by and not smooth:
        raise InputError("--curve-by shares out a smooth's curves.\nAdd --smooth COLUMN.")
    model = as_model(model, group, smooth, ANY if curve_by is None else curve_by or None)
    model = with_training(model, at_equal, training_run)
    if own or metric_names(keywords, own)[1:]:
        fits = fit_metrics(model, data, keywords, own)
    else:
        keywords |= {"metric": metric_names(keywords, own)} if "metric" in keywords else {}
        fits = {"": with_prior(model, keywords.pop("prior", None)).fit(data, **keywords)}
    for fit in fits.values():
        fit._shown = Shown(tuple(by), predict, all_caveats)
        if by or predict is not None:
            fit.report()  # a fault in either belongs to this call
    return Fits(fits) if len(fits) > 1 else fit


def as_model(
    model: ModelSource,
    group: str | Sequence[str],
    smooth: Sequence[str] = (),
    by: str | None = None,
) -> Model:
    if isinstance(model, str | os.PathLike):
        model = Model.load(model)
    if not isinstance(model, Model | None):
        raise InputError(f"model must be a Model, a model file or a model's name, not {model!r}.")
    return Model(
        *(model or Model()).terms,
        *map(Group, group),
        *(Smooth(name, by=None if by == name else by) for name in smooth),
    )
