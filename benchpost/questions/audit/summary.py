"""Everything that an audit's report says, as plain data."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from benchpost.amounts import Amount
from benchpost.caveats import Caveat
from benchpost.errors import InputError, check_choice, check_number, count_of
from benchpost.measuring.pair import Pair, describe_pair, pair_methods
from benchpost.options import flag, unused
from benchpost.questions.audit import resolution
from benchpost.questions.audit.hypotheses import test_hypotheses
from benchpost.questions.audit.lattice import describe_lattice
from benchpost.questions.audit.measures import Measure
from benchpost.questions.audit.run import Run
from benchpost.questions.audit.validity import COLUMNS, check_validity
from benchpost.questions.gate.bootstrap import percentile_interval
from benchpost.questions.gate.bounds import score_bounds
from benchpost.questions.gate.evidence import standard_error
from benchpost.questions.gate.items import Sample, clusters
from benchpost.questions.gate.margins import on_gap_scale
from benchpost.questions.gate.samples import POWER, normal_mde, student_mde
from benchpost.questions.gate.suite import bounds_of, read_sample
from benchpost.reading.scores import (
    Scores,
    caveats_of,
    describe_scores,
    direction_of,
    select,
    source_name,
)

Data = dict[str, Any]
_PAIRED_KEYS = "candidate gap bootstrap sd correlation pairing mde movers required".split()


def summarise_audit(scores: Scores, settings: Mapping[str, Any]) -> Data:
    caveats: list[Caveat] = []
    real, noise = scores, settings.get("noise")
    if isinstance(noise, str) and noise in scores.methods:
        real = select(scores, (scores.frame["method"] != noise).to_numpy())
    summary: Data = {
        "interval": settings.get("interval", 0.95),
        "power": settings.get("power", POWER),
        "seed": settings.get("seed", 0),
    }
    if len(real.methods) > 1 or "gap" in real.frame:
        pair = pair_methods(real, *map(settings.get, ("baseline", "candidate", "scale")))
        summary |= describe_pair(pair) | _paired(pair, settings, summary, caveats)
        real = pair.scores
    else:
        summary |= _alone(real, caveats)
        paired = settings.keys() & {"effect", "power", "hypothesis", "candidate", "unmatched"}
        caveats += [unused(flag(name), "it needs a second method") for name in sorted(paired)]
        if "baseline" in settings and real.methods:
            check_choice("method", settings["baseline"], real.methods, source_name(real))
    summary |= _of_the_baseline(scores, real, settings, summary, caveats)
    if "signal_to_noise" in settings and not (summary["validity"] or {}).get("signal_to_noise"):
        caveats.append(unused("--signal-to-noise", "there is no noise run"))
    return summary | {"caveats": [asdict(caveat) for caveat in caveats]}


def _alone(scores: Scores, caveats: list[Caveat]) -> Data:
    run = Run.of(scores, None)
    message = (
        "Only one run was given, so the audit cannot say what a comparison would resolve. Add a "
        "second method's scores on the same items."
    )
    caveats += [*caveats_of(scores), Caveat("one-method", message)]
    if blank := len(scores) - len(run.scores):
        caveats.append(Caveat("failed-runs", f"Left out {count_of(blank, 'row')} without a score."))
    return {
        "baseline": (*scores.methods, "baseline")[0],
        "better": direction_of(scores),
        "scale": "difference",
        **describe_scores(scores),
        **dict.fromkeys(_PAIRED_KEYS),
        "n": len(run.values),
        "unit": run.labels.columns[-1],
        "means": {"baseline": run.values.mean(), "candidate": None},
        "hypotheses": [],
    }


def _paired(pair: Pair, settings: Mapping[str, Any], asked: Data, caveats: list[Caveat]) -> Data:
    sample = _sample(pair, settings, caveats)
    evidence, interval, power = sample.evidence(), asked["interval"], asked["power"]
    varies = evidence.sd > 1e-9 * evidence.jump
    if not varies:
        message = (
            f"The gap is the same on every {sample.unit}, so this pair cannot show what the "
            "benchmark resolves. Audit it with a change that moves some scores."
        )
        caveats.append(Caveat("zero-spread", message))
    if evidence.run_sd:
        message = (
            "Whole runs differ from each other, and more items do not reduce that. The MDE counts "
            "it, but the number of items required does not. Add runs."
        )
        caveats.append(Caveat("run-noise", message))
    required, effect = None, settings.get("effect", settings.get("margin"))
    if effect is not None:
        size = on_gap_scale(Amount.parse("effect", effect, zero=True), pair, evidence.baseline)
        rng = np.random.default_rng(asked["seed"])
        if varies and size > 0:
            required = resolution.required(sample, evidence, size, interval, power, rng)
    used = [given for name in COLUMNS if isinstance(given := settings.get(name, name), str)]
    asked_for = settings.get("hypothesis")
    stated = settings.get("hypotheses", {})
    means = (None, None) if sample.levels is None else sample.levels.mean(axis=1)
    return {
        "n": evidence.n,
        "unit": sample.unit,
        "means": dict(zip(("baseline", "candidate"), means, strict=True)),
        "gap": asdict(evidence.estimate(interval)),
        "bootstrap": percentile_interval(sample.gap, sample.cluster, interval, asked["seed"]),
        "sd": standard_error(sample.gap, None)[0] * math.sqrt(evidence.n),
        **resolution.pairing(sample),
        "mde": {
            "normal": normal_mde(evidence.total_sd, interval, power) if varies else None,
            "t": student_mde(evidence.total_sd, evidence.dof, interval, power) if varies else None,
        },
        "movers": resolution.movers(sample, interval),
        "required": required,
        "hypotheses": test_hypotheses(
            pair, sample, stated, asked_for, used, asked["seed"], caveats
        ),
    }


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


def _of_the_baseline(
    scores: Scores, real: Scores, settings: Mapping[str, Any], summary: Data, caveats: list[Caveat]
) -> Data:
    """Return the parts that need only the baseline's scores."""
    lattice = dict.fromkeys(["measure", "top_step", "smallest_step"])
    if "gap" in real.frame and not settings.keys() & {"threshold", "scorer", *COLUMNS}:
        return {"lattice": lattice, "threshold": None, "validity": None, "workloads": None}
    run = Run.of(real, summary["baseline"] if real.methods else None)
    rng, cluster = np.random.default_rng(summary["seed"]), clusters(run.labels)
    bounds, declared = score_bounds(real, settings.get("bounds")), "measure" in settings
    top = bounds[1] if bounds and bounds[0] == 0 else 1.0
    measure = Measure.parse(settings["measure"]) if declared else Measure.named(real._metric.name)
    if summary["scale"] == "difference":
        values = real.frame["score"].dropna().to_numpy()
        lattice = describe_lattice(values, top, summary["n"], measure, declared)
    threshold = None
    if "threshold" in settings:
        log = summary["scale"] == "log-ratio"
        value = check_number("The threshold", settings["threshold"], 0 if log else -math.inf)
        level, values = (math.log(value), np.log(run.values)) if log else (value, run.values)
        sign = 1 if summary["better"] == "higher" else -1
        threshold = resolution.threshold(value, level, values, cluster, sign, rng)
        mde, step = summary["mde"] and summary["mde"]["t"], lattice["top_step"]
        threshold["narrower_than_mde"] = mde and threshold["width"] < mde
        threshold["narrower_than_step"] = step and threshold["width"] < step
    return {
        "workloads": None if cluster is None else int(cluster.max()) + 1,
        "lattice": lattice,
        "threshold": threshold,
        "validity": check_validity(scores, run, top, measure, settings, rng, caveats),
    }
