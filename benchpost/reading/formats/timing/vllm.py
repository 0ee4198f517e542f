"""The saved result of `vllm bench serve`: a report is one run, with or without its requests."""

import math
import re
from dataclasses import replace
from typing import Any

from benchpost.basics.errors import InputError
from benchpost.basics.wording import listing
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request, Table
from benchpost.reading.formats.timing.fields import has, is_number, listed, number, reports
from benchpost.reading.formats.timing.rows import Rows
from benchpost.reading.formats.timing.settings import text

_SUMMARY = re.compile(r"(mean|median|p[\d.]+)_(\w+)_ms")
_RATES = {
    "request_throughput": "requests/s",
    "request_goodput": "requests/s",
    "output_throughput": "tokens/s",
    "total_token_throughput": "tokens/s",
}
_SETTINGS = ("num_prompts", "burstiness", "ramp_up_strategy")


def read_vllm(file: File, request: Request) -> Table | None:
    runs = reports(file, "num_prompts", lambda one: has(one, "completed", "request_throughput"))
    if "score" in request.options:
        return None  # whoever names a column reads it as a plain table
    if not runs:
        if "Serving Benchmark Result" in file.start:
            raise InputError(
                f"{file.name} is what vllm bench serve prints, which is rounded and has no "
                "requests.\nRun it with --save-result --save-detailed, and give that JSON file."
            )
        return None
    metric, told = request.options.get("metric", "e2el"), request.options.get("statistic")
    # A summary's own name, such as p99_ttft_ms, says which statistic it is.
    named = _SUMMARY.fullmatch(metric)
    statistic = named[1] if named else "mean" if metric in _RATES else told or "mean"
    rows = Rows(file, request, "vllm bench serve", ("e2el", "ms"))
    for at, run in enumerate(runs, start=1):
        workload = _workload(run)
        labels: dict[str, Any] = {name: text(run.get(name)) for name in _SETTINGS}
        labels |= {"workload": workload, "process": rows.new_process(workload)}
        done = number(run["completed"])
        failed = number(run["failed"]) if "failed" in run else number(run["num_prompts"]) - done
        whole = {**labels, "failed": failed, "requests": done + failed}
        detailed = _requests(run, done) if "ttfts" in run else {}
        summaries = {key: found for key in run if (found := _SUMMARY.fullmatch(key))}
        for name, values in detailed.items():
            rows.add(at, labels, name, "ms", values)
        for key, found in summaries.items():
            own = found[1].replace("p50", "median") == statistic.replace("p50", "median")
            for name in [key, *[found[2]] * (own and found[2] not in detailed)]:
                rows.add(at, whole, name, "ms", [number(run[key])])
        for name in (name for name in _RATES if is_number(run.get(name))):
            rows.add(at, whole, name, _RATES[name], [number(run[name])])
        stated = {found[1]: found[2] for found in summaries.values() if found[2] == metric}
        if stated and metric not in detailed and statistic.replace("p50", "median") not in stated:
            raise InputError(
                f"{file.name} has no {statistic} of {metric}, and no requests to take it from.\n"
                f"It has {listing(stated)} for --statistic. Or run vllm with --save-detailed."
            )
    better = {metric: "lower"} | dict.fromkeys(_RATES, "higher")
    return replace(rows.table(better, "report"), statistic=statistic)


def _workload(run: Any) -> str:
    rate, limit = run.get("request_rate", "inf"), run.get("max_concurrency")
    parts = [text(run.get("model_id")), None if float(rate) == math.inf else f"{float(rate):g} rps"]
    return ", ".join(filter(None, [*parts, limit and f"{limit} at once"])) or "requests"


def _requests(run: Any, completed: float) -> dict[str, list[float]]:
    """Return each metric's milliseconds in the order of sending, with NaN for a failure."""
    found: dict[str, list[float]] = {"ttft": [], "tpot": [], "e2el": []}
    columns = (listed(run[key]) for key in ("ttfts", "itls", "output_lens", "errors"))
    for at, (first, later, tokens, error) in enumerate(zip(*columns, strict=True)):
        first, rest = number(first), sum(map(number, listed(later)))
        rest = number(run["latencies"][at]) - first if "latencies" in run else rest
        # A request may fail without a word, but it then has no output.
        scale = math.nan if error or not (tokens or completed == len(run["ttfts"])) else 1000
        found["ttft"].append(scale * first)
        found["e2el"].append(scale * (first + rest))
        if tokens > 1 or math.isnan(scale):
            found["tpot"].append(scale * rest / max(tokens - 1, 1))
    return found
