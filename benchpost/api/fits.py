"""Fits: one comparison on several metrics."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from benchpost.api.fit import Fit, Rows
from benchpost.api.model import Model, read_pair
from benchpost.api.options import Results, read_scores
from benchpost.api.plots import draw
from benchpost.errors import InputError, check_choice, listing, quote
from benchpost.model.declaration import reserved_columns
from benchpost.options import checked, flag
from benchpost.questions.compare.metrics import summarise_metrics
from benchpost.questions.compare.result import Comparison
from benchpost.reading.metrics import Found, Settings, metric_names, read_named, with_caveats
from benchpost.reading.read import ReadOptions, with_direction
from benchpost.reading.readings import as_flags
from benchpost.reading.scores import Scores, direction_of
from benchpost.render.metrics import metrics_document, metrics_paper
from benchpost.render.report import Report, result_of
from benchpost.tomlfiles import at

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Fits(Mapping[str, Fit]):
    """A comparison on several metrics, which `compare` makes. `fits["memory"]` is one's `Fit`."""

    def __init__(self, fits: Mapping[str, Fit]) -> None:
        self._fits = dict(fits)

    @checked
    def report(
        self,
        *,
        interval: float | None = None,
        by: str | Sequence[str] = (),
        predict: Rows | None = None,
        all_caveats: bool = False,
    ) -> Report:
        """Return the verdict and a row for each metric. Keywords are as in `Fit.report`."""
        found = {
            name: result_of(fit.report(interval=interval, by=by, predict=predict), Comparison)
            for name, fit in self.items()
        }
        all_caveats = all_caveats or any(fit._shown.all_caveats for fit in self.values())
        lay_out = partial(metrics_document, all_caveats=all_caveats)
        plots = {"trade-off": partial(draw, "metrics.trade_off")}
        return Report(summarise_metrics(found), lay_out, plots, metrics_paper)

    @checked
    def plot(self, *, metric: Sequence[str] = (), ax: "Axes | None" = None) -> "Figure":
        """Return the trade-off plot: each workload's gap on one metric against another.

        Parameters
        ----------
        metric
            The metrics to draw, the horizontal one first. By default all, with a panel for a pair.
        ax
            An Axes to draw two metrics in.
        """
        for name in metric:
            check_choice("metric", name, list(self))
        if len(chosen := Fits({name: self[name] for name in metric or self})) < 2:
            raise InputError(
                "A trade-off needs two metrics.\nName a second, or plot the one's Fit."
            )
        return chosen.report().plot(ax=ax)

    def __getitem__(self, name: str) -> Fit:
        if name not in self._fits:
            raise KeyError(f"{name!r} is not among the metrics {listing(map(quote, self), 20)}")
        return self._fits[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fits)

    def __len__(self) -> int:
        return len(self._fits)

    def __getattr__(self, name: str) -> Any:
        advice = f' Each metric has its own, as in fits["NAME"].{name}.' * hasattr(Fit, name)
        raise AttributeError(f"Fits has no attribute {name!r}.{advice}")

    def __repr__(self) -> str:
        return repr(self.report())

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()


def fit_metrics(
    model: Model, data: Results, common: Settings, own: dict[str, Settings]
) -> dict[str, Fit]:
    """Read and pair every metric before any is fitted, so that a fault is found at once."""
    ready, pair = {}, None
    for scores, settings in _read(model, data, common, own):
        name = settings["metric"][0]
        settings = {k: v for k, v in settings.items() if k not in ReadOptions.__annotations__}
        with at(f"metric {name}"):
            names = read_pair(scores, settings, model)[1].names
            # One metric's rows may list the methods in another order.
            if names != (pair := pair or names):
                settings |= {"baseline": pair[0], "candidate": pair[1]}
                read_pair(scores, settings, model)
        ready[name] = partial(model.fit, scores, **settings)
    fits = {}
    for name, fit in ready.items():
        with at(f"metric {name}"):
            fits[name] = fit()
    return fits


def _read(model: Model, data: Results, common: Settings, own: dict[str, Settings]) -> Found:
    if isinstance(data, Scores):
        raise InputError("These scores are already read, and hold one metric.\nPass their source.")
    read = partial(read_scores, data, reserved=reserved_columns(model), held={})
    if len(names := metric_names(common, own)) == 1:
        return with_caveats(*read_named(read, common, own))
    _check_unitless(common, [name for name in names if "unit" not in own.get(name, {})], "unit")
    if not str(common.get("equivalence")).strip().endswith("%"):
        bare = [name for name in names if "equivalence" not in own.get(name, {})]
        _check_unitless(common, bare, "equivalence")
    better = common.get("better")
    found = with_caveats(*read_named(read, common | {"better": None}, own))
    _check_errors(found)
    return [
        (
            _directed(scores, one["metric"][0], better) if better and not one["better"] else scores,
            one,
        )
        for scores, one in found
    ]


def _check_unitless(common: Settings, names: list[str], key: str) -> None:
    if key in common and names[1:]:
        example = as_flags({key: f"{names[0]}={common[key]}"})
        raise InputError(
            f"One {flag(key)} cannot serve {listing(names)}, whose units may differ.\n"
            f"Name the metric that it is for, as in {example}."
        )


def _check_errors(found: Found) -> None:
    """A column of standard errors describes one column of scores."""
    owners: dict[tuple[str, ...], Scores] = {}
    for scores, settings in found:
        if errors := scores.columns.get("se"):
            first, name = owners.setdefault(errors, scores), settings["metric"][0]
            if first.columns.get("score") != scores.columns.get("score"):
                raise InputError(
                    f"{quote(errors[0])} cannot be the standard error of both {first._metric.name} "
                    f"and {name}.\nSay which has none, as in {as_flags({'se': f'{name}='})}, or "
                    "put its own column after the =."
                )


def _directed(scores: Scores, name: str, better: str) -> Scores:
    """Apply a direction that was given for all the metrics, unless this one's name opposes it."""
    if (usual := direction_of(scores)) != better and (scores.better or scores._metric.quantity):
        raise InputError(
            f"--better {better} would reverse {quote(name)}, where {usual} is better.\n"
            f"Name the metric that it is for, as in --better NAME={better}."
        )
    return with_direction(scores, better)
