"""Make many evaluation files agree: one metric, the same items, and each result counted once."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from benchpost.basics.errors import InputError, Unchosen, unknown
from benchpost.basics.wording import listing, quote
from benchpost.caveats import Caveat
from benchpost.reading.formats.evaluation import lm_eval, trec_eval, trec_run
from benchpost.reading.formats.evaluation.clusters import with_clusters
from benchpost.reading.formats.evaluation.common import Evaluation, Tables
from benchpost.reading.formats.evaluation.mteb_overlaps import each_task_once, without_experiments
from benchpost.reading.formats.evaluation.pairing import paired
from benchpost.reading.formats.evaluation.settings import with_setting_columns


def settle(tables: Tables, options: Mapping[str, Any], caveats: list[Caveat]) -> Tables:
    """Return the tables that count, under the same keys, with only the rows of one metric."""
    tools = {table.tool for table in tables.values()}
    if "qrels" in options and not tools & {trec_eval.TOOL, trec_run.TOOL}:
        raise InputError("--qrels is for TREC runs, and the data holds none.\nLeave it out.")
    if not tables:
        return {}
    tables = _latest_attempts(_with_scores(tables, caveats), caveats)
    tables = each_task_once(without_experiments(tables, caveats), caveats)
    metric = str(options.get("metric") or _common_metric(tables))
    kept = _one_level_of_detail(_narrowed(tables, metric, caveats), caveats)
    kept = paired(kept, options.get("item"), caveats)
    kept = with_clusters(_with_sizes(with_setting_columns(kept)), caveats)
    return _errors_on_all_or_none(kept, metric, caveats)


def _with_sizes(tables: Tables) -> Tables:
    """Give models of unlike sizes their budget. One model's count may change with its precision."""
    sizes = [one.params for one in tables.values() if one.params]
    if (
        len({one.model for one in tables.values()}) < 2
        or not sizes
        or max(sizes) < 1.05 * min(sizes)
    ):
        return tables
    return {
        at: replace(one, frame=one.frame.assign(params=one.params)) for at, one in tables.items()
    }


def _with_scores(tables: Tables, caveats: list[Caveat]) -> Tables:
    kept = {at: table for at, table in tables.items() if len(table.frame)}
    labels = {table.label for table in kept.values()}
    arguments = {table.argument for table in kept.values()}
    for table in (table for at, table in tables.items() if at not in kept):
        # A shell's pattern passes unscored logs among the rest, but one side of a pair is needed.
        needed = table.caveats and len(arguments) < 2 and table.argument not in arguments
        if needed or table.label not in labels:
            reasons = " ".join(caveat.message for caveat in table.caveats)
            raise InputError(reasons or f"{table.source} holds no scores.\nGive the results.")
        # A failure that a retry made good is none.
        retried = table.run and any(one.run == table.run for one in kept.values())
        caveats += [one for one in table.caveats if not retried or one.code == "no-scores"]
    return kept


def _latest_attempts(tables: Tables, caveats: list[Caveat]) -> Tables:
    """Leave out a log that a retry took over, or that is another's copy in a second format."""
    logs = {at: one for at, one in tables.items() if one.run and one.tool != lm_eval.TOOL}
    ranked = sorted(logs.values(), key=lambda one: (one.finished, one.frame["score"].count()))
    best = {(table.label, table.run): table for table in ranked}
    stale = {
        at: table.source
        for at, table in logs.items()
        if (other := best[table.label, table.run]) is not table
        and (not table.finished or (table.argument == other.argument and _alike(table, other)))
    }
    if stale:
        message = f"Left out {listing(stale.values(), 3)}: another log holds the same run."
        caveats.append(Caveat("run-superseded", message))
    return {at: table for at, table in tables.items() if at not in stale}


def _alike(first: Evaluation, second: Evaluation) -> bool:
    keys = ["metric", "item", "replicate"]
    ours, theirs = (one.frame.set_index(keys)["score"].sort_index() for one in (first, second))
    return bool(ours.equals(theirs))


def _metrics(tables: Tables) -> list[str]:
    names = (name for table in tables.values() for name in table.frame["metric"].unique())
    return list(dict.fromkeys(names))


def _sources(tables: Tables) -> str:
    return listing([table.source for table in tables.values()], 2)


def _common_metric(tables: Tables) -> str:
    defaults, metrics = {table.metric for table in tables.values()}, _metrics(tables)
    if len(defaults) == 1 and (default := defaults.pop()):
        return default
    if metrics[1:]:
        raise Unchosen(
            f"{_sources(tables)}: there are several metrics: {listing(map(quote, metrics), 100)}.\n"
            "Choose one with --metric."
        )
    return metrics[0]


def _narrowed(tables: Tables, metric: str, caveats: list[Caveat]) -> Tables:
    narrow = {
        at: replace(table, frame=table.frame[table.frame["metric"] == metric], metric=metric)
        for at, table in tables.items()
    }
    kept = {at: table for at, table in narrow.items() if len(table.frame)}
    if not kept:
        raise unknown("metric", metric, _metrics(tables), _sources(tables))
    scored = {pair for table in kept.values() for pair in _tasks(table)}
    methods = {method for method, _ in scored}
    lacking: dict[str, None] = {}
    for table in tables.values():
        for method, task in _tasks(table):
            if (method, task) in scored:
                continue
            if not task or (method not in methods and len(methods) < 2):
                raise unknown("metric", metric, _metrics({0: table}), table.source)
            lacking[f"{task} of {method}"] = None
    if lacking:
        message = f"Left out the tasks that have no {metric}: {listing(lacking)}."
        caveats.append(Caveat("metric-absent", message))
    return kept


def _tasks(table: Evaluation) -> list[tuple[str, str]]:
    """Return each method and task of a table. A file with no task stands for itself."""
    frame = table.frame
    if "workload" not in frame:
        return [(table.source, "")]
    method = table.label or (frame["method"].iloc[0] if "method" in frame else table.source)
    return [(method, task) for task in frame["workload"].unique()]


def _one_level_of_detail(tables: Tables, caveats: list[Caveat]) -> Tables:
    """The harness records a run twice. Take its samples, unless some run has only its results."""
    ours = {at: one for at, one in tables.items() if one.tool == lm_eval.TOOL and one.run}
    samples = {at: table for at, table in ours.items() if "item" in table.frame}
    results = {at: table for at, table in ours.items() if at not in samples}
    others = [table for at, table in tables.items() if at not in ours]
    sampled = {(table.label, table.run) for table in samples.values()}
    summed = {(table.label, table.run) for table in results.values()}
    bare = [one.source for one in results.values() if (one.label, one.run) not in sampled]
    bare += [table.source for table in others if "item" not in table.frame]
    if bare:
        unused = {at for at, table in samples.items() if (table.label, table.run) in summed}
        if unused:
            message = (
                f"Used the results files and not the samples, because {listing(bare, 3)} came "
                "without any. Pairing examples is more precise: run with --log_samples."
            )
            caveats.append(Caveat("samples-unused", message))
        return {at: table for at, table in tables.items() if at not in unused}
    have = {(one.run, task) for one in samples.values() for _, task in _tasks(one)}
    absent = [t for one in results.values() for _, t in _tasks(one) if (one.run, t) not in have]
    if absent:
        message = (
            f"Left out the tasks that have results but no samples: {listing(dict.fromkeys(absent))}"
            ". To count every task, give the results files alone."
        )
        caveats.append(Caveat("samples-absent", message))
    return {at: table for at, table in tables.items() if at not in results}


def _errors_on_all_or_none(tables: Tables, metric: str, caveats: list[Caveat]) -> Tables:
    bare = [
        task
        for frame in (table.frame for table in tables.values())
        if "se" in frame
        for task in frame["workload"][frame["se"].isna() & frame["score"].notna()]
    ]
    if not bare:
        return tables
    message = (
        f"{metric} has no standard error on {listing(dict.fromkeys(bare))}, so none is used on any "
        "task."
    )
    caveats.append(Caveat("se-absent", message))
    return {
        at: replace(table, frame=table.frame.drop(columns="se", errors="ignore"))
        for at, table in tables.items()
    }
