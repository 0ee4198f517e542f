"""Tell whether two sources measure the same thing, and convert between their units."""

from benchpost.reading.words.metric import Metric, unit_in_name, unit_size, words_of

# Tools call one run by any of these names, or by none.
_RUN = set("op ops iter iters iteration iterations call calls run runs".split())
_GENERIC = {*"value score result time times timing mean avg average per in".split(), *_RUN}
_CLOCK = set("real wall walltime wallclock clock elapsed".split())
# What a source may mean when it names only its unit.
_PLAIN = _CLOCK | set(
    "duration runtime latency exec execution memory mem size throughput rate speed".split()
)


def same_metric(one: Metric, other: Metric) -> bool:
    """`ms` and `seconds` are one metric, and `cpu_ms` and `wall_ms` are two. Units may lack."""
    units = unit_of(one), unit_of(other)
    if words_of(one.name) == words_of(other.name):
        return True
    if all(units) and unit_factor(one, other) is None:
        return False
    if len({one.quantity, other.quantity} - {None}) > 1:
        return False
    aside = _GENERIC | {word for unit in units for word in words_of(unit or "")}
    ours, theirs = (
        {word for word in words_of(metric.name) if word not in aside and not unit_in_name(word)}
        for metric in (one, other)
    )
    return ours == theirs or ours | theirs <= (_CLOCK if ours and theirs else _PLAIN)


def unit_of(metric: Metric) -> str | None:
    """Return the stated unit, or else the one in a name such as `time_s` or `ops_per_sec`."""
    if unit := metric.unit or unit_in_name(metric.name):
        return unit
    words = words_of(metric.name)
    if "per" in words[1:-1]:
        at = words.index("per", 1)
        is_unit = unit_in_name(words[at - 1]) or metric.quantity == "rate"
        return f"{words[at - 1]}/{words[at + 1]}" if is_unit else None
    return "s" if metric.quantity == "time" and words[-1:] == ["s"] else None


def unit_factor(source: Metric, target: Metric) -> float | None:
    """Return what brings scores of `source` to the unit of `target`, or None if nothing does."""
    ours, theirs = unit_of(source), unit_of(target)
    if not (ours and theirs):
        # A count such as `instructions` is its own unit.
        stated, bare = (ours, target) if ours else (theirs, source)
        return 1.0 if not stated or words_of(stated) == words_of(bare.name) else None
    (kind, size), (other, unit) = _measure(ours), _measure(theirs)
    return size / unit if kind == other else None


def _measure(unit: str) -> tuple[tuple[str, str], float]:
    top, _, bottom = (part.strip() for part in unit.lower().partition("/"))
    (above, size), (below, per) = (unit_size("" if p in _RUN else p) for p in (top, bottom))
    return (above, below), size / per
