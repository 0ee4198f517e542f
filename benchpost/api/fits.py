"""Fits: one comparison on several metrics."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from benchpost.api.fit import Fit, Rows
from benchpost.api.fitted import Fitted
from benchpost.api.model import Model, read_pair, with_prior
from benchpost.api.options import Results, read_scores
from benchpost.api.plots import draw
from benchpost.basics.errors import InputError, check_choice
from benchpost.basics.wording import listing, quote
from benchpost.files.toml import at
from benchpost.model.declaration import reserved_columns
from benchpost.model.priors import Statement
from benchpost.options.checks import checked, flag
from benchpost.questions.compare.metrics import Comparisons, summarise_metrics
from benchpost.questions.compare.result import Comparison
from benchpost.reading.metrics import Found, Settings, metric_names, read_named, with_caveats
from benchpost.reading.read import ReadOptions, with_direction
from benchpost.reading.readings import as_flags
from benchpost.reading.scores import Scores, direction_of
from benchpost.render.metrics import metrics_document, metrics_paper
from benchpost.render.report import Report, result_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Fits(Mapping[str, Fit], Fitted):
    """A comparison on several metrics, which `compare` makes. `fits["memory"]` is one's `Fit`.

    `idata` has a dimension `metric`. The metrics are fitted apart, so their draws are not joint.
    """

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

    def _groups(self) -> dict[str, Any]:
        from benchpost.store.netcdf import groups_of, side_by_side

        each = {name: groups_of(fit.idata) for name, fit in self.items()}
        # ArviZ 0.23's summary keeps the dimension `metric` for itself.
        return side_by_side(each, "metric_name")

    def _packed(self) -> dict[str, Any]:
        from benchpost.store.reports import heading, member

        found = heading(Comparisons.kind, metrics=list(self))
        for n, fit in enumerate(self.values()):
            found |= {member(n) + name: group for name, group in fit._contents().items()}
        return found


def fit_metrics(
    model: Model, data: Results, common: Settings, own: dict[str, Settings]
) -> dict[str, Fit]:
    """Read and pair every metric before any is fitted, so that a fault is found at once."""
    ready, pair, sharing = {}, None, {}
    for scores, settings in _read(model, data, common, own):
        name = settings["metric"][0]
        settings = {k: v for k, v in settings.items() if k not in ReadOptions.__annotations__}
        with at(f"metric {name}"):
            declared = with_prior(model, settings.pop("prior", None))
            found = read_pair(scores, settings, model)[1]
            # One metric's rows may list the methods in another order.
            if found.names != (pair := pair or found.names):
                settings |= {"baseline": pair[0], "candidate": pair[1]}
                read_pair(scores, settings, model)
        ready[name] = partial(declared.fit, scores, **settings)
        if "prior" in common and "prior" not in own.get(name, {}):
            sharing[name] = found.gap_scale
    _check_shared_prior(common.get("prior"), sharing)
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


def _check_shared_prior(prior: object, gap_scales: dict[str, str]) -> None:
    """A prior is in the gap's units, and only shares and log-ratios have none."""
    share = isinstance(prior, Statement) and prior.size.relative
    if len(gap_scales) > 1 and "difference" in gap_scales.values() and not share:
        raise InputError(
            f"One prior cannot serve {listing(gap_scales)}, whose units may differ.\nGive each its "
            f'own, as in metrics={{{quote(next(iter(gap_scales)))}: {{"prior": ...}}}}, or state a '
            'share, as in Prior.within("10%").'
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
