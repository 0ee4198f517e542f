"""A TREC run, scored against `--qrels` by ir-measures."""

import math
import re
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing, quote
from benchpost.caveats import Caveat
from benchpost.reading.formats.evaluation.common import Evaluation, to_frame, without_scores
from benchpost.reading.formats.evaluation.qrels import (
    Qrels,
    first_lines,
    is_qrels,
    load_qrels,
    pool_columns,
    split_lines,
)
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request

TOOL = "TREC run"
_CHOICES = "nDCG@10, RR@10, AP, P@10, R@100 or Success@5, or trec_eval's names such as ndcg_cut_10"
_NO_DIRECTION = {"Judged", "NumQ", "NumRel", "NumRet"}
_MOST_CUT = 1_000_000
# trec_eval prints four decimals.
_UNSEEN = 5e-5

Run = dict[str, dict[str, float]]


def read_trec_run(file: File, request: Request) -> Evaluation | None:
    path = Path(request.options["qrels"]) if "qrels" in request.options else None
    if path and file.path and file.path.resolve() == path.resolve() and not _is_run(file):
        return without_scores(file, TOOL)
    if is_qrels(file):
        raise InputError(
            f"{file.name} holds relevance judgements, not results.\n"
            f"Give the runs as data, and pass --qrels {file.name}."
        )
    if not _is_run(file):
        return None
    if path is None:
        raise InputError(
            f"{file.name} is a TREC run, which has rankings but no scores.\n"
            "Pass its judgements with --qrels FILE, and a measure such as --metric nDCG@10."
        )
    if "metric" not in request.options:
        raise InputError(
            f"{file.name} is a TREC run, which can be scored in many ways.\n"
            f"Choose one with --metric: {_CHOICES}."
        )
    name = str(request.options["metric"])
    measure, qrels = _measure(name), load_qrels(path)
    run, tag = _parse(file)
    if not run.keys() & qrels.keys():
        raise InputError(
            f"{file.name} (queries {listing(run, 3)}) shares no query with {path} "
            f"({listing(qrels, 3)}).\nCheck --qrels."
        )
    scores, least = _evaluate(name, measure, qrels, run), measure.params.get("rel", 1)
    rows = [
        {"item": query, "score": scores.get(query, math.nan), **pool_columns(judged, least)}
        for query, judged in qrels.items()
    ]
    return Evaluation(
        to_frame(enumerate(rows, start=1), method=tag, metric=name),
        file.name,
        position="entry",
        tool=TOOL,
        metric=name,
        better={} if measure.NAME in _NO_DIRECTION else {name: "higher"},
        caveats=(
            *_caveats(file, qrels, run),
            *_tie_caveats(file, name, measure, qrels, run, scores),
        ),
    )


def _is_run(file: File) -> bool:
    return any(
        len(fields) >= 6 and fields[1].upper() in ("Q0", "0") and fields[3].isdigit()
        for fields in first_lines(file, 1)
    )


def _parse(file: File) -> tuple[Run, str]:
    """Return each query's documents and their scores, and the run's tag."""
    run: Run = {}
    tag = ""
    # trec_eval would cut a name short there.
    if "\0" in file.text:
        raise InputError(f"{file.name} has zero bytes among its lines. Write it again.")
    for at, fields in split_lines(file.text):
        try:
            query, _, document, _, text, own_tag = fields[:6]
            score = float(text)
        except ValueError:
            score = math.nan
        if math.isnan(score):
            raise InputError(
                f"{file.name}, line {at}: {quote(' '.join(fields))} is not a ranked document.\n"
                "A run has lines of QUERY Q0 DOCUMENT RANK SCORE TAG."
            )
        if own_tag != (tag := tag or own_tag):
            raise InputError(
                f"{file.name}, line {at}: the tag changes from {quote(tag)} to {quote(own_tag)}.\n"
                "Give each run in a file of its own."
            )
        if document in run.setdefault(query, {}):
            raise InputError(
                f"{file.name}, line {at}: {document} is ranked twice for query {query}.\n"
                "Keep one of them."
            )
        run[query][document] = score
    return {query: _in_single_precision(found) for query, found in run.items()}, tag


def _in_single_precision(scores: dict[str, float]) -> dict[str, float]:
    """trec_eval 9 and pytrec_eval hold scores as C floats, so closer ones tie."""
    with np.errstate(over="ignore"):
        rounded = np.array(list(scores.values())).astype(np.float32)
    return dict(zip(scores, rounded.tolist(), strict=True))


def _untied(scores: dict[str, float], judged: dict[str, int], favour: int) -> dict[str, float]:
    """Give distinct scores in trec_eval's order: by score, then by name, both descending.

    Among ties, a `favour` of 1 puts the higher grades first, and -1 puts them last.
    """
    order = sorted(scores, key=lambda one: (scores[one], favour * judged.get(one, -0.5), one))
    return {document: float(at) for at, document in enumerate(order, start=1)}


def _measure(name: str) -> Any:
    try:
        import ir_measures
    except ImportError:
        raise InputError(
            "Scoring a TREC run needs ir-measures.\n"
            'Install it with pip install "benchpost[trec]", or give the output of trec_eval -q.'
        ) from None
    spellings = {known.lower(): known for known in ir_measures.measures.registry}
    spelt = re.sub(r"^\w+", lambda word: spellings.get(word[0].lower(), word[0]), name)
    measure: Any
    for in_trec_form in (False, True):
        try:
            if in_trec_form:
                (measure,) = ir_measures.parse_trec_measure(name)
            else:
                measure = ir_measures.parse_measure(spelt)
            measure.validate_params()
        except (AssertionError, NameError, TypeError, ValueError):
            continue
        # trec_eval ends the process on a cut that it cannot use.
        if all(0 < measure.params.get(key, 1) <= _MOST_CUT for key in ("cutoff", "rel")):
            return measure
    raise InputError(f"Unknown measure {quote(name)} for a TREC run.\nTry {_CHOICES}.")


def _evaluate(name: str, measure: Any, qrels: Qrels, run: Run, favour: int = 0) -> dict[str, float]:
    import ir_measures

    # The providers of ir-measures break ties in different ways, so they are given none.
    ranked = {query: _untied(run[query], qrels[query], favour) for query in qrels if query in run}
    # trec_eval is unsafe on a query whose grades are all negative, and it scores 0 in any case.
    judged = {query: qrels[query] for query in ranked if max(qrels[query].values()) >= 0}
    scores = dict.fromkeys(ranked, 0.0)
    try:
        found = ir_measures.iter_calc([measure], judged, {query: ranked[query] for query in judged})
        return scores | {one.query_id: float(one.value) for one in found}
    # Each measure's provider fails in its own way, and some are separate programs.
    except Exception as error:
        raise InputError(
            f"ir-measures cannot compute {quote(name)}: {str(error).strip()[:300]}\nTry {_CHOICES}."
        ) from error


def _tie_caveats(
    file: File, name: str, measure: Any, qrels: Qrels, run: Run, scores: dict[str, float]
) -> list[Caveat]:
    tied = {query: run[query] for query in scores if len({*run[query].values()}) < len(run[query])}
    if not tied:
        return []
    ends = [scores | _evaluate(name, measure, qrels, tied, favour) for favour in (-1, 1)]
    low, high = sorted(fmean(end.values()) for end in ends)
    if not high - low >= _UNSEEN:
        return []
    moved = sum(ends[0][query] != ends[1][query] for query in tied)
    message = (
        f"Tied scores in {file.name} move {name} on {moved:,} of {len(scores):,} queries. Ties go "
        f"by document name, as in trec_eval, which gives {fmean(scores.values()):.4f}; other "
        f"orders give {low:.4f} to {high:.4f}. To keep the run's own order, write scores that fall "
        "with the rank."
    )
    return [Caveat("ties-matter", message)]


def _caveats(file: File, qrels: Qrels, run: Run) -> list[Caveat]:
    caveats = []
    if absent := [query for query in qrels if query not in run]:
        message = (
            f"{file.name} ranks nothing for {len(absent):,} of the {len(qrels):,} judged queries "
            f"({listing(absent)}). They count as failed, not as 0."
        )
        caveats.append(Caveat("queries-missing", message))
    if unjudged := [query for query in run if query not in qrels]:
        message = (
            f"Left out the queries that have no judgements: {listing(unjudged)} "
            f"({len(unjudged):,} of {len(run):,})."
        )
        caveats.append(Caveat("queries-unjudged", message))
    return caveats
