"""How finely paired items resolve a gap, and how many would resolve a given one."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from benchpost.basics.arrays import Floats
from benchpost.measuring.noise import standard_error
from benchpost.questions.audit.result import Mover, Movers, PairingGain, Required
from benchpost.questions.gate.bootstrap import Bins, independent_units
from benchpost.questions.gate.evidence import ItemEvidence
from benchpost.questions.gate.items import Sample
from benchpost.questions.gate.matching import label_names
from benchpost.questions.gate.samples import normal_mde, smallest, student_mde, units_to_clear

_LARGEST = 5


def pairing(sample: Sample) -> tuple[float | None, PairingGain | None]:
    """Return the methods' correlation, and how many items an unpaired design needs for each one."""
    if sample.levels is None:
        return None, None
    varies = np.ptp(sample.levels, axis=1).all()
    unpaired = math.hypot(*(standard_error(side, sample.cluster)[0] for side in sample.levels))
    paired = standard_error(sample.gap, sample.cluster)[0]
    correlation = np.asarray(np.corrcoef(sample.levels))[0, 1] if varies else None
    factor = (unpaired / paired) ** 2 if paired > 1e-9 * unpaired else None
    return correlation, PairingGain(unpaired, factor)


def movers(sample: Sample, interval: float) -> Movers:
    """Count the items that changed, with Jeffreys' interval for their share."""
    n, count = len(sample.gap), int(np.count_nonzero(sample.gap))
    ends = [(1 - interval) / 2, (1 + interval) / 2]
    lower, upper = special.betaincinv(count + 0.5, n - count + 0.5, ends)
    order = np.argsort(-np.abs(sample.gap), kind="stable")[: min(_LARGEST, count)]
    names = label_names(sample.labels.iloc[order])
    return Movers(
        **vars(sample.tally()),
        count=count,
        lower=lower if count else 0.0,
        upper=upper if count < n else 1.0,
        largest=[*map(Mover, names, sample.gap[order])],
    )


def required(
    sample: Sample,
    evidence: ItemEvidence,
    effect: float,
    interval: float,
    power: float,
    rng: np.random.Generator,
) -> Required:
    """Return the items needed to detect `effect`. Clustered items come in whole workloads."""
    units = independent_units(sample.gap, sample.cluster)
    per_unit, sd = evidence.n / len(units), evidence.sd * math.sqrt(len(units))

    def count(sd: float) -> int | None:
        return smallest(lambda k: student_mde(sd / k**0.5, k - 1, interval, power) <= effect, 2)

    def in_items(found: float | None) -> int | None:
        return None if found is None else math.ceil(found * per_unit - 1e-9)

    needed = count(sd)
    normal = (normal_mde(sd, interval, power) / effect) ** 2 * per_unit
    shares = movers(sample, interval)
    lower, upper = (in_items(count(sd * by)) for by in _sd_factors(units, interval))
    return Required(
        effect=effect,
        n=in_items(needed),
        lower=lower,
        upper=upper,
        normal=normal,
        workloads=None if sample.cluster is None else needed,
        conservative=[round(normal / shares.upper), round(normal / shares.lower)],
        simulated_power=needed and _simulated_power(units, sd, needed, effect, interval, rng),
        gate=units_to_clear(replace(evidence, mean=0.0), -sample.sign * effect, interval, power),
    )


def _sd_factors(units: Floats, interval: float) -> list[float]:
    """Return how much smaller and larger the true sd may be. A few large movers widen this."""
    n, centred = len(units), units - units.mean()
    excess = max(float((centred**4).mean() / (centred**2).mean() ** 2) - 3, 0)
    dof = 2 / (2 / (n - 1) + excess / n)
    return [math.sqrt(dof / special.chdtri(dof, (1 + side * interval) / 2)) for side in (-1, 1)]


def _simulated_power(
    units: Floats, sd: float, n: int, effect: float, interval: float, rng: np.random.Generator
) -> float:
    """Draw `n` of the observed gaps, moved to ±`effect`, and count how often a t test sees it."""
    means, squares = Bins.of((units - units.mean()) * sd / units.std()).resample(n, rng)
    error = np.sqrt(np.maximum(squares - means**2, 0) / (n - 1))
    reach = special.stdtrit(n - 1, (1 + interval) / 2) * error
    return float(np.mean([effect + means > reach, effect - means > reach]))
