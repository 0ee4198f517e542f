"""One metric's evidence, on the whole suite and on each workload."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing
from benchpost.caveats import BLOCKS, QUALIFIES, Caveat
from benchpost.measuring.cells import Cells, confounding_caveat, lay_out
from benchpost.measuring.gaps import cell_gaps
from benchpost.measuring.measurement import duplicate_caveats
from benchpost.measuring.pair import Pair
from benchpost.measuring.runs import assumed_shift, measured_luck
from benchpost.measuring.settings import setting_caveats
from benchpost.questions.gate.bounds import Bounds, score_bounds
from benchpost.questions.gate.evidence import Evidence
from benchpost.questions.gate.items import Sample, pair_sample
from benchpost.questions.gate.matching import Match, label_names, refusal
from benchpost.questions.gate.timings import Runs
from benchpost.reading.roles.artefacts import TOO_SHORT
from benchpost.reading.scores import source_name
from benchpost.reading.words.metric import names_tail

_MANY = 30
_KINDS_OF_FIGURE = ("statistic", "stat", "percentile", "quantile", "aggregate")
_PERCENTILE = re.compile(r"(?i)(.*[\W_])?p9[\d.]+([\W_].*)?")


@dataclass(frozen=True)
class Part:
    """A workload, or one on one machine. `evidence` is None if the candidate crashed on it."""

    name: str
    workload: str | None
    evidence: Evidence | None
    hardware: str | None = None


@dataclass(frozen=True, eq=False)
class Suite:
    """`per` says whether the `overall` evidence decides, or each workload's."""

    pair: Pair
    per: str
    identified: bool
    overall: Evidence
    parts: list[Part]
    caveats: list[Caveat] = field(default_factory=list)
    sample: Sample | None = None
    runs: Runs | None = None

    @property
    def crashed(self) -> bool:
        """Whether the candidate failed on every workload."""
        return bool(self.parts) and not any(part.evidence for part in self.parts)


def gather_evidence(pair: Pair, settings: Mapping[str, Any]) -> Suite:
    suite = _gather(pair, settings)
    return _marked(suite, sequential=True) if settings.get("sequential") else suite


def _marked(suite: Suite, **marks: Any) -> Suite:
    parts = [replace(p, evidence=p.evidence and replace(p.evidence, **marks)) for p in suite.parts]
    return replace(suite, overall=replace(suite.overall, **marks), parts=parts)


def _gather(pair: Pair, settings: Mapping[str, Any]) -> Suite:
    if pair.side is not None and not pair.side.any():
        labels = pair.scores.frame.filter(["workload", "hardware"]).drop_duplicates()
        labels = labels.iloc[: None if len(labels.columns) else 1]
        nothing = Evidence(0, "run", 0.0, 0.0, np.inf, None, void=True)
        parts = _parts(labels, [None] * len(labels))
        return Suite(pair, "workload", True, nothing, parts, [*pair.caveats])
    bounds = bounds_of(pair, settings)
    if "item" in pair.scores.frame or _workloads_are_items(pair, bounds, settings):
        caveats: list[Caveat] = []
        sample, identified = read_sample(pair, bounds, settings, caveats)
        parts = [Part(name, name, one.evidence()) for name, one in sample.by_workload().items()]
        per = settings.get("per", "workload" if settings.get("margins") else "overall")
        return Suite(pair, per, identified, sample.evidence(), parts, caveats, sample)
    return _from_runs(pair, settings)


def bounds_of(pair: Pair, settings: Mapping[str, Any]) -> Bounds | None:
    bounds = score_bounds(pair.scores, settings.get("bounds"))
    return None if pair.gap_scale == "log-ratio" else bounds


def read_sample(
    pair: Pair, bounds: Bounds | None, settings: Mapping[str, Any], caveats: list[Caveat]
) -> tuple[Sample, bool]:
    """Return the paired items, and whether the methods share hardware."""
    cells = lay_out(pair)
    caveats += _confounding(pair, cells)
    caveats += [*pair.caveats, *duplicate_caveats(pair, cells), *setting_caveats(pair, cells)]
    sample = pair_sample(pair, bool(cells.confounded), bounds, settings.get("unmatched"), caveats)
    frame = pair.scores.frame
    single = pair.metric.is_multiplicative and "process" in frame and "method" in frame
    single = single and frame.groupby("method", observed=True)["process"].nunique().min() == 1
    shift = assumed_shift(pair, sample.levels, single, settings.get("run_noise"), caveats)
    caveats += _dead_methods(pair, sample)
    return replace(sample, run_sd=measured_luck(pair, shift).sd), not cells.confounded


def _confounding(pair: Pair, cells: Cells) -> list[Caveat]:
    if "workload" in cells.confounded:
        raise InputError(
            f"{source_name(pair.scores)}: {pair.baseline} and {pair.candidate} have no workload in "
            'common.\nCheck that their names are spelt alike, or ignore them with --workload "".'
        )
    return [confounding_caveat(pair, name, levels) for name, levels in cells.confounded.items()]


def _workloads_are_items(pair: Pair, bounds: Bounds | None, settings: Mapping[str, Any]) -> bool:
    """Tell a table of one accuracy for each task from one of timings."""
    if "workload" not in pair.scores.frame or pair.se is not None or settings.get("run_noise"):
        return False
    roles = [role for role in ("workload", "hardware") if role in pair.scores.frame]
    if Match.of(pair, roles).measured.max() > 1:
        return False
    may_be_times = pair.metric.quantity is None and pair.better == "lower"
    ready = pair.side is None and pair.gap_scale == "difference"
    graded = bounds is not None or bool(
        pair.metric.normalised and not pair.metric.is_multiplicative
    )
    return ready or (graded and not may_be_times) or pair.metric.quantity == "quality"


def _dead_methods(pair: Pair, sample: Sample) -> list[Caveat]:
    dead = [name for side, name in enumerate(pair.names) if sample.at_worst(side)]
    if len(dead) == 2:
        message = (
            f"Both methods have the worst score on every {sample.unit}. The harness may be broken: "
            "check it with a method that is known to score."
        )
        return [Caveat("all-worst", message)]
    message = "{} has the worst score on every {}, so it may not have run. Check its logs."
    # A weak baseline can miss a few items. A dead one makes any candidate pass.
    severity = QUALIFIES if dead == [pair.baseline] and len(sample.gap) < _MANY else BLOCKS
    return [Caveat("method-all-worst", message.format(n, sample.unit), severity) for n in dead]


def _from_runs(pair: Pair, settings: Mapping[str, Any]) -> Suite:
    caveats = _confounding(pair, lay_out(pair))
    gaps = cell_gaps(pair, run_noise=settings.get("run_noise"))
    caveats += gaps.caveats
    match = Match.of(pair, list(gaps.labels))
    short = [one.message for one in caveats if one.code == TOO_SHORT]
    if short and "unmatched" not in settings:
        raise InputError(f"{short[0]}\nTo gate the rest without them, pass --unmatched drop.")
    if match.lost.any() and "unmatched" not in settings:
        raise refusal(pair, match, "workload")
    runs = Runs.of(gaps, settings, caveats)
    parts = _parts(gaps.labels, list(runs.cells()))
    if match.lost.any() and settings["unmatched"] == "worst":
        crashed = _parts(match.labels[match.lost], [None] * int(match.lost.sum()))
        names = {part.name for part in crashed}
        parts = [part for part in parts if part.name not in names] + crashed
        message = (
            f"Counted {pair.candidate}'s failed or missing runs as a regression on "
            f"{match.describe(match.lost, 'workload')}."
        )
        caveats.append(Caveat("scored-as-worst", message))
    per = settings.get("per", "workload")
    suite = Suite(pair, per, not gaps.confounded, runs.overall(), parts, caveats, runs=runs)
    if gaps.measurement.source is None and not runs.stated:
        suite = _with_lone_tails(suite)
    void = pair.better == "higher" and pair.gap_scale == "difference" and not np.any(pair.values)
    return _marked(suite, void=pair.side is not None) if void else suite


def _with_lone_tails(suite: Suite) -> Suite:
    """One figure for a tail says nothing of its noise."""
    pair = suite.pair
    kinds = (one for name, one in pair.scores._others.items() if name.lower() in _KINDS_OF_FIGURE)
    whole = pair.metric.is_tail or any(one.astype(str).map(names_tail).all() for one in kinds)
    own = (p for p in suite.parts if _PERCENTILE.fullmatch(p.workload or ""))
    tails = {p.name for p in (suite.parts if whole else own)}
    if not (whole or tails):
        return suite
    message = (
        f"Each method has one {pair.metric.name if whole else listing(sorted(tails), 3)}, with no "
        "or too few requests behind it. A tail can halve or double from run to run, so its noise "
        "is unknown. Run each method three or more times, give every request with --statistic, "
        "or state the noise with --run-noise."
    )
    caveats = [one for one in suite.caveats if not (whole and one.code == "run-noise-assumed")]
    unknown = _marked(suite, sd=np.inf, losses=True)
    parts = [b if a.name in tails else a for a, b in zip(suite.parts, unknown.parts, strict=True)]
    return replace(unknown, parts=parts, caveats=[*caveats, Caveat("tail-noise-unknown", message)])


def _parts(labels: Any, evidence: list[Evidence | None]) -> list[Part]:
    workloads, machines = (
        labels.get(role, [None] * len(labels)) for role in ("workload", "hardware")
    )
    if (
        "workload" in labels
        and "hardware" in labels
        and labels["hardware"].cat.categories.size == 1
    ):
        labels = labels[["workload"]]
    return [
        Part(*part) for part in zip(label_names(labels), workloads, evidence, machines, strict=True)
    ]
