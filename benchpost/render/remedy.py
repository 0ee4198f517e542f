"""What would settle an inconclusive gate, and how to measure it validly."""

import math

from benchpost.basics.wording import count_of
from benchpost.questions.gate.result import MetricGate, Needed
from benchpost.render.judge import more_labels
from benchpost.render.phrases import Voice


def remedy(data: MetricGate) -> str:
    needed = data.needed
    if needed is None:
        return ""
    if data.slices and data.whole != data.verdict:
        return _of_slices(data) + _fixed_workloads(data, needed)
    unsettled = any(one.verdict == "inconclusive" for one in data.slices)
    return _of_whole(data, needed) + " The slices may need more." * unsettled


def _of_slices(data: MetricGate) -> str:
    needs = [one.needed for one in data.slices if one.needed]
    if not needs[0].realistic:
        return _beyond(data, needs, "this slice")
    labels = " That counts only items that people label." * bool(data.human)
    return _sample(data, needs[0], data.slices[0].name) + labels


def _of_whole(data: MetricGate, needed: Needed) -> str:
    if data.human and data.per == "overall":
        return more_labels(data.human, fresh=not data.sequential)
    needs = [one.needed for one in data.workloads if one.needed and data.per == "workload"]
    # One regression settles the gate, while a pass needs every workload.
    in_reach = all(one.realistic for one in needs) or needed.outcome == "regression"
    text = (
        _sample(data, needed) if needed.realistic and in_reach else _beyond(data, needs or [needed])
    )
    return text + _fixed_workloads(data, needed)


def _fixed_workloads(data: MetricGate, needed: Needed) -> str:
    advice = ' If these workloads are all that matter, pass --per workload or --workload "".'
    return advice * (needed.unit == "workload" and data.unit == "item")


def _sample(data: MetricGate, needed: Needed, what: str = "it") -> str:
    assert needed.n is not None, "a realistic sample has a size"
    assert needed.more is not None
    each = " of each method" * (needed.unit == "run")
    if "se" in data.columns and needed.unit == "run" and "process" not in data.columns:
        size = f"{needed.n / (needed.n - needed.more):,.0f}× the data"
    elif data.sequential:
        size = f"{count_of(needed.more, f'more {needed.unit}')}{each} ({needed.n:,} in all)"
    else:
        size = count_of(needed.n, needed.unit) + each
    if data.sequential:
        return (
            f"If the gap stays as it is, about {size} would settle {what}. Add them and look again."
        )
    return (
        f"If the gap stays as it is, a fresh sample of about {size} would settle {what}. Fix its "
        "size beforehand, or pass --sequential from the first look."
    )


def _beyond(data: MetricGate, needs: list[Needed], what: str = "this benchmark") -> str:
    # Only a sequential interval can be unbounded, and then it resolves nothing yet.
    sizes = [one.resolvable for one in needs if one.resolvable]
    if len(sizes) < len(needs):
        return "It is too early to say what would settle it. Measure more, and look again."
    return (
        f"The margin is beyond {what}: no realistic number of {needs[0].unit}s would tell "
        f"this gap from it. As it stands, it could resolve a margin of "
        f"{_as_margin(data, max(sizes))}."
    )


def _as_margin(data: MetricGate, size: float) -> str:
    """Return a gap as the margin that allows it, rounded up so that it still does."""
    voice = Voice.of(data)
    if voice.log:
        size = 100 * (math.expm1(min(size, 600)) if data.better == "lower" else -math.expm1(-size))
    step = 10.0 ** (math.floor(math.log10(size)) - 1)
    return f"{math.ceil(size / step) * step:g}" + ("%" if voice.log else voice.unit)
