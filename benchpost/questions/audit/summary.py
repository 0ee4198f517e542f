"""Everything that an audit's report says."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from benchpost.basics.amounts import Amount
from benchpost.basics.errors import InputError, check_choice, check_number
from benchpost.basics.estimate import POWER
from benchpost.basics.wording import count_of
from benchpost.caveats import Caveat
from benchpost.measuring.noise import standard_error
from benchpost.measuring.pair import Pair, pair_methods
from benchpost.options.checks import flag, unused
from benchpost.questions.audit import resolution
from benchpost.questions.audit.hypotheses import test_hypotheses
from benchpost.questions.audit.lattice import describe_lattice
from benchpost.questions.audit.measures import Measure
from benchpost.questions.audit.result import (
    Audit,
    Detectable,
    JudgeAudit,
    Lattice,
    Means,
    Resolution,
    Threshold,
)
from benchpost.questions.audit.run import Run
from benchpost.questions.audit.validity import COLUMNS, check_validity
from benchpost.questions.gate.bootstrap import percentile_interval, resampled_means
from benchpost.questions.gate.bounds import score_bounds
from benchpost.questions.gate.items import Sample, clusters
from benchpost.questions.gate.margins import on_gap_scale
from benchpost.questions.gate.samples import normal_mde, student_mde
from benchpost.questions.gate.suite import bounds_of, read_sample
from benchpost.questions.judge import describe_judge
from benchpost.questions.result import describe_scores
from benchpost.reading.scores import (
    Scores,
    by_people,
    caveats_of,
    direction_of,
    select,
    source_name,
)

# The least correlation of a judge that could see a new regression, and the least share of the
# labels' variance that is worth a judge's cost.
_FOLLOWS, _HELPS = 0.7, 0.2


def summarise_audit(scores: Scores, settings: Mapping[str, Any]) -> Audit:
    caveats: list[Caveat] = []
    real, noise = scores, settings.get("noise")
    raw = sorted(settings.keys() & {"measure", "scorer", *COLUMNS})
    if raw and scores._metric.normalised:
        raise InputError(
            f"{flag(raw[0])} is about the scores as they were measured.\n"
            "Audit that without --normalise."
        )
    if isinstance(noise, str) and noise in scores.methods:
        real = select(scores, (scores.frame["method"] != noise).to_numpy())
    interval, power = settings.get("interval", 0.95), settings.get("power", POWER)
    seed = settings.get("seed", 0)
    if len(real.methods) > 1 or "gap" in real.frame:
        pair = pair_methods(real, *map(settings.get, ("baseline", "candidate", "scale")))
        found = _paired(pair, settings, interval, power, seed, caveats)
        real, better, scale = by_people(pair.scores), pair.better, pair.gap_scale
    else:
        found, better, scale = _alone(real, caveats), direction_of(real), "difference"
        paired = settings.keys() & {"effect", "power", "hypothesis", "candidate", "unmatched"}
        caveats += [unused(flag(name), "it needs a second method") for name in sorted(paired)]
        if "baseline" in settings and real.methods:
            check_choice("method", settings["baseline"], real.methods, source_name(real))
    lattice, threshold, validity, cluster = Lattice(), None, None, None
    if "gap" not in real.frame or settings.keys() & {"threshold", "scorer", *COLUMNS}:
        run = Run.of(real, found.baseline if real.methods else None)
        rng, cluster = np.random.default_rng(seed), clusters(run.labels)
        bounds, told = score_bounds(real, settings.get("bounds")), "measure" in settings
        top = bounds[1] if bounds and bounds[0] == 0 else 1.0
        measure = Measure.parse(settings["measure"]) if told else Measure.named(real._metric.name)
        measure = None if real._metric.normalised else measure
        if scale == "difference":
            values = real.frame["score"].dropna().to_numpy()
            lattice = describe_lattice(values, top, found.n, measure, told)
        if "threshold" in settings:
            limits = found.mde.t if found.mde else None, lattice.top_step
            threshold = _threshold(settings["threshold"], run, better, scale, limits, rng)
        validity = check_validity(scores, run, top, measure, settings, rng, caveats)
    if "signal_to_noise" in settings and not (validity and validity.signal_to_noise):
        caveats.append(unused("--signal-to-noise", "there is no noise run"))
    return Audit(
        **vars(describe_scores(real, better, scale, caveats)),
        **vars(found),
        interval=interval,
        power=power,
        seed=seed,
        workloads=None if cluster is None else int(cluster.max()) + 1,
        lattice=lattice,
        threshold=threshold,
        validity=validity,
    )


def _alone(scores: Scores, caveats: list[Caveat]) -> Resolution:
    run = Run.of(scores, None)
    message = (
        "Only one run was given, so the audit cannot say what a comparison would resolve. Add a "
        "second method's scores on the same items."
    )
    caveats += [*caveats_of(scores), Caveat("one-method", message)]
    if blank := len(scores) - len(run.scores):
        caveats.append(Caveat("failed-runs", f"Left out {count_of(blank, 'row')} without a score."))
    name, means = (*scores.methods, "baseline")[0], Means(run.values.mean(), None)
    return Resolution(name, None, len(run.values), run.labels.columns[-1], means)


def _paired(
    pair: Pair,
    settings: Mapping[str, Any],
    interval: float,
    power: float,
    seed: int,
    caveats: list[Caveat],
) -> Resolution:
    whole = _sample(pair, settings, caveats)
    sample, evidence = whole.labelled, whole.evidence()
    varies = evidence.sd > 1e-9 * evidence.jump
    if not varies:
        message = (
            f"The gap is the same on every {sample.unit}, so this pair cannot show what the "
            "benchmark resolves. Audit it with a change that moves some scores."
        )
        caveats.append(Caveat("zero-spread", message))
    if evidence.run_sd and not whole.judged:
        message = (
            "Whole runs differ from each other, and more items do not reduce that. The MDE counts "
            "it, but the number of items required does not. Add runs."
        )
        caveats.append(Caveat("run-noise", message))
    required, size, effect = None, 0.0, settings.get("effect", settings.get("margin"))
    if effect is not None:
        size = on_gap_scale(Amount.parse("effect", effect, zero=True), pair, evidence.baseline)
        rng = np.random.default_rng(seed)
        if varies and size > 0:
            required = resolution.required(sample, sample.evidence(), size, interval, power, rng)
    used = [given for name in COLUMNS if isinstance(given := settings.get(name, name), str)]
    asked, stated = settings.get("hypothesis"), settings.get("hypotheses", {})
    means = Means(None, None) if sample.levels is None else Means(*sample.levels.mean(axis=1))
    correlation, pairing = resolution.pairing(sample)
    return Resolution(
        *pair.names,
        n=evidence.n,
        unit=sample.unit,
        means=means,
        gap=evidence.estimate(interval),
        bootstrap=percentile_interval(sample.gap, sample.cluster, interval, seed),
        sd=standard_error(sample.gap, None)[0] * math.sqrt(evidence.n),
        correlation=correlation,
        pairing=pairing,
        mde=Detectable(
            normal_mde(evidence.total_sd, interval, power) if varies else None,
            student_mde(evidence.total_sd, evidence.dof, interval, power) if varies else None,
        ),
        movers=resolution.movers(sample, interval),
        required=required,
        hypotheses=test_hypotheses(pair, sample, stated, asked, used, seed, caveats),
        human=_judge(whole, interval, size or normal_mde(evidence.total_sd, interval, power)),
    )


def _judge(sample: Sample, interval: float, effect: float) -> JudgeAudit | None:
    """A judge can gate alone if its bias could not hide half of the `effect` that matters."""
    if not (judged := sample.judged):
        return None
    found = describe_judge(judged, sample.cluster, interval, None)
    # A judge that agrees on a few items may still err on others, as the gate's interval allows.
    errors = judged.gap[judged.labelled] - judged.human
    ends = replace(sample.labelled, gap=errors).evidence().ends(interval)
    follows = (found.correlation or 0) >= _FOLLOWS
    alone = follows and max(-ends[0], ends[1]) < effect / 2
    helps = judged.adjusted.var() < (1 - _HELPS) * judged.human.var()
    verdict = "alone" if alone else "with-labels" if helps else "no-help"
    return JudgeAudit(**vars(found), verdict=verdict, tolerance=effect / 2)


def _sample(pair: Pair, settings: Mapping[str, Any], caveats: list[Caveat]) -> Sample:
    if {"item", "workload"} & set(pair.scores.frame):
        # An audit decides nothing, so it may leave unmatched items out, saying so.
        settings = {"unmatched": "drop", **settings}
        sample, _ = read_sample(pair, bounds_of(pair, settings), settings, caveats)
        if len(sample.gap) > 1:
            return sample
    raise InputError(
        f"{source_name(pair.scores)}: an audit needs both methods' scores on two or more items.\n"
        "Name their column with --item. For repeated timings, `benchpost gate` reports the MDE."
    )


def _threshold(
    value: float,
    run: Run,
    better: str,
    scale: str,
    limits: tuple[float | None, ...],
    rng: np.random.Generator,
) -> Threshold:
    """Audit a gate that fails beyond a mean score. `limits` are the MDE and the lattice's step."""
    log, sign = scale == "log-ratio", 1 if better == "higher" else -1
    value = check_number("The threshold", value, 0 if log else -math.inf)
    level, values = (math.log(value), np.log(run.values)) if log else (value, run.values)
    edge, width = sign * level - 1e-12 * abs(level), abs(level - values.mean())
    alarm = float((sign * resampled_means(values, clusters(run.labels), rng) < edge).mean())
    narrower = (width < limit if limit else None for limit in limits)
    return Threshold(value, bool(sign * values.mean() >= edge), width, alarm, *narrower)
