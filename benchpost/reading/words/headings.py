"""What a column's heading says of it, where the table may be wide."""

import re
from collections.abc import Sequence

from benchpost.reading.words.metric import (
    Metric,
    is_metric_word,
    unit_in_name,
    unit_size,
    without_direction,
    words_of,
)
from benchpost.reading.words.summaries import summary_word
from benchpost.reading.words.training import is_plain_budget

_SIZES = set(
    """n size params param parameters count samples items examples questions rank year date batch
    bs threads cores workers gpus devices nodes layers heads depth width dim length len context
    ctx tokens res steps epochs iterations iters runs trials seeds repeats reps rounds shots shot id
    index flops gflops macs gmacs resolution bits lr temperature votes candidates relevant rows
    cols features classes instances solved attempted m k unnamed column score value result
    gap""".split()
)
_FILLERS = set(
    "num number of no total model active input output train training seq max b img image".split()
)
_DERIVED = set(
    "speedup slowdown ratio delta δ diff difference change improvement gain pvalue vs".split()
)
_SPREADS = set("std sd stdev stddev se sem stderr var variance ci iqr mad cv".split())
# These tell no direction or scale, but are not the names of methods or workloads either.
_OTHER_METRICS = set(
    """psnr ssim lpips fid mape smape r2 iou miou dice meteor chrf elo ece brier mcc kappa bpref
    pearson spearman energy power watts joules ttft tpot itl ops utilization top1 top5 rouge1
    rouge2 rougel sensitivity specificity exact""".split()
)
_RECORDS = set(
    """std sd stdev stddev var variance min max mean median iqr ci stderr timestamp date datetime
    commit sha id index column unnamed note notes comment status score output prediction answer
    response completion""".split()
)
_BASELINES = set("baseline base old before off control main master".split())
_CANDIDATES = set("candidate new after on treatment ours pr head".split())
_TASK_SETTINGS = set(
    """batch bs size length len n rows elements resolution concurrency clients users qps threads
    workers cores gpus devices nodes shots shot fewshot limit examples prompts dataset split
    reducer calls rate rps load vus connections tokens scale""".split()
)
# These are a model's own size, or what a run happened to produce.
_NOT_TASK = set(
    """model params parameters binary file output generated response iterations runs peak used
    active total learning hit miss""".split()
)
_BRACKETED = re.compile(r"^(.{1,200}?) ?[(\[]([^()\[\]]{1,60})[)\]]$")
_RUN = re.compile(r"(run|rep|repeat|replicate|trial|seed|fold)[ _#-]*\d+", re.IGNORECASE)


def counts_trials(name: str) -> bool:
    """Tell whether a heading such as `n`, `Test size` or `# Questions` is a test set's size."""
    words = words_of(name.replace("#", "n "))
    return words in (["n"], ["trials"]) or names_test_size(name)


def names_test_size(name: str) -> bool:
    """Tell whether a heading, unlike a bare `n`, could be nothing but a test set's size."""
    words = set(words_of(name.replace("#", "n "))) - {"of"}
    counts, tests = {"n", "num", "number", "count", "size"}, {"test", "eval", "set"}
    counted = set("items item questions question examples samples problems instances".split())
    whole = words <= counts | tests | counted and words - counts - {"set"}
    return bool(whole and words & counts and not ("size" in words and words & counted))


def kind_of(name: str) -> str:
    """Return `summary`, `spread`, `aside` (a size, or a figure derived from others), `metric`,
    or `plain` for a heading that could name a method or a workload.
    """
    if counts_trials(name) or is_plain_budget(name):
        return "aside"
    bare = without_direction(name)
    words = words_of(bare)
    if _SPREADS.intersection(words[-1:]) or bare == "±":
        return "spread"
    if summary_word(bare):
        return "summary"
    main = words_of(_BRACKETED.sub(r"\1", bare))
    known = all(word in _SIZES or word in _FILLERS or word.isdigit() for word in main)
    if not words or _DERIVED.intersection(words) or (known and _SIZES.intersection(main)):
        return "aside"
    if main in (["p"], ["p", "value"]):
        return "aside"
    percentile = any(re.fullmatch(r"p(25|50|75|90|95|99+)", word) for word in words)
    measured = Metric.infer(bare).quantity or _OTHER_METRICS.intersection(words)
    has_unit = label_and_unit(name)[1] not in ("", "%")
    return "metric" if measured or percentile or has_unit else "plain"


def is_record(name: str) -> bool:
    """Tell whether a heading names a record of the run, and not something that was set."""
    words = set(words_of(name))
    return bool(words & _RECORDS) and not words & {"tokens", "length", "len", "threads", "batch"}


def sets_the_task(name: str, per_item: bool) -> bool:
    """Tell whether a setting says what was asked of a method, and not how it was built.

    A score `per_item`, such as a throughput, leaves each method to choose its own batches.
    """
    words = set(words_of(name))
    if per_item and words & {"batch", "bs"}:
        return False
    return bool(words & _TASK_SETTINGS) and not words & _NOT_TASK


def is_cost(name: str) -> bool:
    """Tell whether a heading is no more than a cost, such as `Latency (ms)` or `tokens/s`."""
    words = [word for word in words_of(name) if word not in _SIZES | _FILLERS | {"per", "peak"}]
    return Metric.infer(name).is_multiplicative and all(map(is_metric_word, words))


def name_two_sides(names: Sequence[str]) -> bool:
    """Tell whether the headings include a baseline and a candidate, such as `old` and `new`."""
    words = [set(words_of(name)) for name in names]
    sides = [
        {at for at, one in enumerate(words) if one & side and not one & other}
        for side, other in ((_BASELINES, _CANDIDATES), (_CANDIDATES, _BASELINES))
    ]
    return all(sides) or {"baseline"} in words


def name_runs(names: Sequence[str]) -> bool:
    return all(map(_RUN.fullmatch, names))


def label_and_unit(name: str) -> tuple[str, str]:
    """Split `old (ms) ↓` into `old` and `ms`. The unit is empty if the heading gives none."""
    name = without_direction(name)
    if found := _BRACKETED.fullmatch(name):
        unit = found[2].strip()
        # A lone capital is the size of a model, as in ViT (S).
        known = unit_size(unit)[0] in ("time", "size", "rate") and not re.fullmatch("[A-Z]", unit)
        if known or unit == "%":
            return found[1], unit
    unit = unit_in_name(name) or "s" * name.endswith("_s")
    return name, unit if unit and unit_size(unit)[0] == "time" else ""


def shared_metric(names: Sequence[str]) -> str:
    """Return the metric that all the headings name, as `time` in `old_time` and `new_time`."""
    words = [words_of(name) for name in names]
    common = [word for word in words[0] if all(word in one for one in words) and word != "s"]
    return " ".join(common) if Metric.infer(" ".join(common)).quantity else "score"
