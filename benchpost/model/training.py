"""Training runs, budgets and evaluation settings as terms of a gap."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchpost.basics.errors import InputError
from benchpost.measuring.runs import Scatter
from benchpost.measuring.training import Contrast, Training
from benchpost.model.conversion import as_scale
from benchpost.model.effects import BUDGET_TREND, TRAINING_RUN, Coefficient, Scale
from benchpost.model.inventory import Latent, Parts
from benchpost.model.luck import training_prior
from benchpost.model.priors import Prior
from benchpost.model.terms import Term

# A bend that could add less than this share of the runs' luck changes no answer.
_SLIGHT = 0.02


@dataclass(frozen=True, init=False, repr=False)
class TrainingRun(Term):
    """The trained models behind the scores. Without this term, the table's columns show them.

    Parameters
    ----------
    column
        The column that names each trained model. `""` means that no column does.
    budgets
        The columns to hold equal, such as parameters or tokens. An empty list means none.
    scale
        The sd of one run's luck in its mean score: a prior, or a number if it is known. By
        default, the scatter of the runs themselves gives it.
    """

    section = "training"
    column: str | None
    budgets: tuple[str, ...] | None
    scale: Scale

    def __init__(
        self,
        column: str | None = None,
        *,
        budgets: str | Sequence[str] | None = None,
        scale: Scale = None,
    ) -> None:
        names = [budgets] if isinstance(budgets, str) else budgets
        listed = names is None or isinstance(names, list | tuple)
        if not listed or not all(isinstance(name, str) for name in [column or "", *(names or ())]):
            raise InputError(
                'Training runs take columns, as in TrainingRun("model", budgets=["params"]), not '
                f"{column!r} and {budgets!r}."
            )
        # A model file cannot tell an empty list from none, so a blank name stands for it.
        kept = None if names is None else (*dict.fromkeys(filter(None, names)),) or ("",)
        vars(self).update(column=column, budgets=kept, scale=as_scale(scale, "A run's scale"))

    @property
    def name(self) -> str:
        return TRAINING_RUN

    @property
    def held(self) -> list[str] | None:
        return None if self.budgets is None else [name for name in self.budgets if name]

    @property
    def reserved(self) -> list[str]:
        return [name for name in (self.column, *(self.held or ())) if name]


def bind_training(parts: Parts, training: Training, scale: Scale) -> None:
    """Add what else differs between the models. What no run can part from them is an alias."""
    contrast, runs = training.contrast, sum(training.counts.values())
    for name in training.settings:
        _add_alias(parts, name, 2, "confounded")
    if contrast is None:
        return
    trend = contrast.trend
    for at, name in enumerate([*contrast.budgets, *contrast.unknown]):
        own = trend.logs[contrast.shares != 0, at : at + 1]
        levels = len(np.unique(own))
        if name in contrast.aliases:
            _add_alias(parts, name, levels, "confounded")
        else:
            parts.inventory.append(Latent(name, levels, "measured", "a trend in its log", True))
    if aliased := contrast.aliases:
        parts.inventory.append(Latent(TRAINING_RUN, runs, "merged", merged_with=aliased[0]))
    elif trend.whole.dof or (scale is not None and _needs_no_trend(contrast)):
        _add_luck(parts, contrast, scale, runs)
    else:
        _add_alias(parts, TRAINING_RUN, runs, "one-level")


def _needs_no_trend(contrast: Contrast) -> bool:
    return not len(contrast.trend.whole.directions)


def _add_alias(parts: Parts, name: str, levels: int, state: str) -> None:
    # Nothing says that its effect is the smaller, so it may hold as much as the algorithm.
    prior = parts.defaults.gap_prior
    parts.coefficients.append(Coefficient(name, "confounded", np.ones(parts.cells), prior))
    parts.inventory.append(Latent(name, levels, state, str(prior), True))


def _add_luck(parts: Parts, contrast: Contrast, scale: Scale, runs: int) -> None:
    """Add the shifts that the runs' luck, and a bend in the trend, give every cell alike."""
    trend, weights = contrast.trend, contrast.weights.mean(axis=1)
    (variance, dof), length = trend.luck, float(np.linalg.norm(weights))
    apart = (contrast.weights**2).sum(axis=0) @ trend.scatter[0] / parts.cells**2
    scatter = Scatter(variance * length**2, apart * trend.own_share, dof)
    if isinstance(scale, float):
        prior: Prior | float | None = scale * length or None
    elif scale is None and (parts.cells == 1 or not apart):
        prior = None  # the one cell's noise is the runs' luck
    else:
        prior = training_prior(scatter if dof and parts.cells > 1 else None, scale, length)
    if prior:
        parts.add_luck(TRAINING_RUN, (), prior, runs)
    else:
        parts.inventory.append(Latent(TRAINING_RUN, runs, "merged", merged_with="noise"))
    mean, sd = trend.bend_sd(weights, np.zeros(1))
    if dof and mean > np.log(_SLIGHT * np.sqrt(scatter.observed)):
        parts.add_luck(BUDGET_TREND, (), Prior("LogNormal", mu=mean, sigma=max(sd, 0.05)))
