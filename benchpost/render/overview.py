"""The report on a table: what was understood of it."""

from benchpost.basics.wording import count_of, listing
from benchpost.questions.show import Overview
from benchpost.reading.words.metric import metric_label
from benchpost.render.document import Document, Facts, Grid, Heading, Title
from benchpost.render.notes import footnotes

_MOST_ROWS, _MOST_COLUMNS = 20, 6


def overview_document(data: Overview) -> Document:
    metric = data.metric
    way = f"{data.better} is better" if data.better else "direction unknown: pass --better"
    kind = "ratios" if data.scale == "log-ratio" else "differences"
    facts = [("Metric", f"{metric_label(metric.name, metric.unit)} · {way} · compared as {kind}")]
    facts += [
        (role.title(), f"{found.count:,}: {listing(found.names, 5, found.count)}")
        for role, found in data.levels.items()
    ]
    if builds := data.builds:
        span = f" (oldest) to {builds.newest} (newest)" * (builds.count > 1)
        facts.append(("Builds", f"{builds.count:,}: {builds.oldest}{span}"))
    mapping = (f"{role} = {' + '.join(names)}" for role, names in data.columns.items())
    facts.append(("Columns", " · ".join(mapping)))
    facts += [("Unused", listing(data.unused, 12))] * bool(data.unused)
    size = count_of(data.rows, "row") + f", {data.failed:,} left out" * bool(data.failed)
    return [Title(data.source, size), Facts(facts), *_coverage(data), *footnotes(data)]


def _coverage(data: Overview) -> Document:
    if not data.coverage:
        return []
    counted = "workloads" if "workload" in data.levels else "rows"
    cells = {}
    for one in data.coverage:
        count = one.rows if one.workloads is None else one.workloads
        cells[one.method or "all", one.hardware or counted] = f"{count:,}" + "*" * bool(one.failed)
    methods, machines = (list(dict.fromkeys(key[side] for key in cells)) for side in (0, 1))
    if len(machines) > max(len(methods), 4):
        methods, machines = machines, methods
        cells = {(column, row): text for (row, column), text in cells.items()}
    columns = machines[:_MOST_COLUMNS]
    rows = [
        [row, *(cells.get((row, column), "-") for column in columns)]
        for row in methods[:_MOST_ROWS]
    ]
    cut = len(methods) > _MOST_ROWS or len(machines) > _MOST_COLUMNS
    heading = f"{counted.title()} measured" + " (in part; the JSON has all)" * cut
    heading += "; * marks failed runs" * bool(data.failed)
    key: Document = []
    if sum(len(name) + 3 for name in columns) > 65:
        numbers = [f"({n})" for n in range(1, len(columns) + 1)]
        key, columns = [Facts(list(zip(numbers, columns, strict=True)))], numbers
    return [Heading(heading), Grid(["", *columns], rows, "<" + ">" * len(columns)), *key]
