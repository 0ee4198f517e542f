"""trec_eval's output: lines of measure, query and value."""

import math
import re
from pathlib import Path

from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.caveats import Caveat
from benchpost.reading.formats.evaluation.common import Evaluation, Row, to_frame
from benchpost.reading.formats.evaluation.qrels import (
    first_lines,
    load_qrels,
    pool_columns,
    split_lines,
)
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request

TOOL = "trec_eval"
_HIGHER = re.compile(
    r"(gm_|set_|relative_)*(map|P|recall|F|bpref|Rprec|recip_rank|iprec_at_recall|R?ndcg|infAP|"
    r"success|utility|11pt_avg|binG|G|rbp(?!_resid)|num_rel_ret|yaap)(_\S+)?"
)
_OTHERS = re.compile(r"runid|relstring\S*|num_(q|ret|rel|nonrel_judged_ret)|unj_\d+|rbp_resid\S*")
_PADDED = re.compile(r"^(\S+) +\t\S+\t\S+\s*$", re.MULTILINE)
# ir-measures' names, without and with a cut.
_WHOLE = {"ap": "map", "map": "map", "rr": "recip_rank", "mrr": "recip_rank", "ndcg": "ndcg"}
_CUT = {"ap": "map_cut", "map": "map_cut", "ndcg": "ndcg_cut", "p": "P", "r": "recall"}
_CUT |= {"recall": "recall", "success": "success"}

Values = dict[tuple[str, str], tuple[int, float]]
"""The line and value of each measure on each query."""


def read_trec_eval(file: File, request: Request) -> Evaluation | None:
    if (start := _first_line(file)) is None:
        return None
    values, runid = _parse(file, start)
    queries = {query for _, query in values} - {"all"}
    wanted = str(request.options.get("metric", ""))
    shown = {} if any(name == wanted for name, _ in values) else {_own_name(wanted): wanted}
    pools = _pools(values, queries, request)
    rows = [
        (at, {"metric": shown.get(name, name), "score": value, **pools.get(query, {})})
        for (name, query), (at, value) in values.items()
        if query != "all" or not queries
    ]
    if not rows:
        raise InputError(f"{file.name} has no scores. Write it again with trec_eval -q.")
    return Evaluation(
        to_frame(rows, method=runid),
        file.name,
        tool=TOOL,
        better={shown.get(name, name): "higher" for name, _ in values if _HIGHER.fullmatch(name)},
        caveats=tuple(_caveats(file, values, len(queries))),
    )


def _is_measure(name: str) -> bool:
    return bool(_HIGHER.fullmatch(name) or _OTHERS.fullmatch(name))


def _first_line(file: File) -> int | None:
    """Return where the output starts. Wrappers such as Pyserini's print their own lines first."""
    head = file.start[:4000]
    if (
        (found := _PADDED.search(head))
        and _is_measure(found[1])
        and "\t" not in head[: found.start()]
    ):
        return head.count("\n", 0, found.start()) + 1
    name, _, value = first if len(first := (*first_lines(file, 1), [])[0]) == 3 else ("", "", "")
    return 1 if _is_measure(name) and re.fullmatch(r"-?\d+(\.\d+)?", value) else None


def _parse(file: File, start: int) -> tuple[Values, str | None]:
    values: Values = {}
    runid = None
    for at, fields in split_lines(file.text):
        if at < start or fields[0].startswith("relstring"):
            continue
        if fields[0] == "runid":
            runid = " ".join(fields[2:]) or None
            continue
        try:
            name, query, text = fields
            value = float(text)
        except ValueError:
            raise InputError(
                f"{file.name}, line {at}: {quote(' '.join(fields))} is not a measure, a query and "
                "a value.\nSave trec_eval's output alone, and all of it."
            ) from None
        if values.setdefault((name, query), (at, value))[0] != at:
            raise InputError(
                f"{file.name}, line {at}: {name} comes twice for {quote(query)}.\n"
                "Save each run's output in a file of its own."
            )
    return values, runid


def _own_name(metric: str) -> str:
    name, _, cut = metric.lower().partition("@")
    if cut:
        return f"{_CUT[name]}_{cut}" if name in _CUT else ""
    return _WHOLE.get(name) or metric.replace(".", "_", 1)


def _pools(values: Values, queries: set[str], request: Request) -> dict[str, Row]:
    qrels = load_qrels(Path(request.options["qrels"])) if "qrels" in request.options else {}
    if not queries:
        # Means over other queries or other judgements are another experiment.
        totals = {"queries": ("num_q", "all"), "relevant_in_all": ("num_rel", "all")}
        return {"all": {name: values[key][1] for name, key in totals.items() if key in values}}
    pools: dict[str, Row] = {query: {"item": query} for query in queries}
    for query, pool in pools.items():
        if query in qrels:
            pool |= pool_columns(qrels[query])
        # trec_eval's own count follows its -l option.
        if ("num_rel", query) in values:
            pool["relevant"] = values["num_rel", query][1]
            pool.setdefault("grades", math.nan)
    return pools


def _caveats(file: File, values: Values, queries: int) -> list[Caveat]:
    if not queries:
        message = (
            f"{file.name} holds only means over queries, which cannot show their noise. Write it "
            "again with trec_eval -q."
        )
        return [Caveat("summary-only", message)]
    if (counted := values.get(("num_q", "all"), (0, queries))[1]) != queries:
        message = (
            f"{file.name} lists {queries:,} queries, but its means are over {counted:g}. The rest "
            "are left out here. To have them named, give the run itself with --qrels."
        )
        return [Caveat("queries-missing", message)]
    return []
