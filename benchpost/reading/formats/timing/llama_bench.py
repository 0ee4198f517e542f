"""llama.cpp's llama-bench: a run is one process, and repetitions are its iterations."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import PureWindowsPath
from typing import Any

from benchpost.basics.wording import quote
from benchpost.caveats import Caveat
from benchpost.reading.formats.files import File
from benchpost.reading.formats.table import Request, Table
from benchpost.reading.formats.timing.fields import (
    has,
    listed,
    name_of,
    number,
    reports,
    stamp,
    standard_error,
    starts_with,
)
from benchpost.reading.formats.timing.machines import machine_label
from benchpost.reading.formats.timing.printed import (
    Cells,
    compared,
    damaged,
    header_in,
    lines_of,
    table_lines,
    told_apart,
)
from benchpost.reading.formats.timing.rows import Rows

_MARKS = ("model_type", "n_prompt", "n_gen", "avg_ts")
# Every format gets the Markdown table's names, which are mostly those of the flags.
_SHORT = dict(
    pair.split(":")
    for pair in """backends:backend n_gpu_layers:ngl split_mode:sm n_threads:threads
    no_kv_offload:nkvo flash_attn:fa use_mmap:mmap use_direct_io:dio embeddings:embd
    no_op_offload:nopo no_host:noh devices:dev tensor_split:ts tensor_buft_overrides:ot
    fit_target:fitt fit_min_ctx:fitc""".split()
)
_NO_SETTING = re.compile(
    r"(build|model|avg|stddev|samples)_.*|[cg]pu_info|n_(prompt|gen|depth)|test_time"
)
_SPEED = re.compile(r"(\d+\.\d+) \S{1,3} (\d+\.\d+)")
_BUILD = re.compile(r"build: (\S+) \(\d+\)")


@dataclass
class _Test:
    """`speeds` are the repetitions, or else their mean, with its `sd`."""

    at: int
    settings: Cells
    speeds: list[float]
    sd: float
    hardware: str | None = None
    commit: str | None = None
    date: str | None = None


def read_llama_bench(file: File, request: Request) -> Table | None:
    rows = Rows(file, request, "llama-bench", ("throughput", "tokens/s"))
    if runs := reports(file, "avg_ts", lambda one: has(one, *_MARKS) or starts_with(one, *_MARKS)):
        entries = [entry for run in runs for entry in (run if isinstance(run, list) else [run])]
        tests = [_from_fields(at, entry) for at, entry in enumerate(entries, start=1)]
    elif ("t/s" in file.start or "avg_ts" in file.start) and any(
        header_in(line, _is_header) for _, line in lines_of(file.start)
    ):
        tests = _from_table(rows)
    else:
        return None
    commits = {test.commit for test in tests} - {None}
    for test in tests if len(commits) > 1 else ():
        test.settings["revision"] = test.commit or "unknown"
    for test, name in zip(tests, _workloads(tests, compared(request)), strict=True):
        process = rows.new_process((name, *test.settings.values(), test.hardware))
        # A model's file may be called anything on the other side.
        settings = {key: value for key, value in test.settings.items() if key != "file"}
        labels = settings | {"workload": name, "hardware": test.hardware, "process": process}
        # A summary does not count its repetitions, and the fewest possible give the widest error.
        se = standard_error(test.sd or None, 2)
        rows.add(test.at, labels, "throughput", "tokens/s", test.speeds, se)
    variant = "revision" if len(commits) > 1 else None
    table = rows.table({"throughput": "higher"}, "entry" if runs else "line", variant)
    return replace(table, date=tests[0].date, commit=None if variant else tests[0].commit)


def _is_header(cells: list[str]) -> bool:
    return {*cells} >= {*_MARKS} or {*cells} >= {"model", "backend", "test", "t/s"}


def _workloads(tests: list[_Test], fixed: set[str]) -> list[str]:
    settings = [test.settings for test in tests]
    parts = [key for key in ("model", "test") if key not in fixed]
    names = ["/".join(one[key] for key in parts) or "all" for one in settings]
    keys = dict.fromkeys(key for one in settings for key in one)
    return told_apart(names, settings, keys, fixed | {"revision"})


def _from_table(rows: Rows) -> list[_Test]:
    source, tests, unsigned = rows.file.name, [], list[_Test]()
    for at, row in table_lines(rows.file.text, source, _is_header):
        if isinstance(row, str):
            while (build := _BUILD.fullmatch(row)) and unsigned:
                unsigned.pop().commit = _commit(build[1])
        elif "avg_ts" in row:
            try:
                speeds = {key: float(row[key]) for key in ("avg_ts", "stddev_ts")}
                tests.append(_from_fields(at, row | speeds))
            except ValueError as error:
                raise damaged(source, at, str(error)[:200]) from None
        else:
            unsigned.append(_from_markdown(at, row, source))
            tests.append(unsigned[-1])
    if unsigned:
        message = (
            f"The table of llama-bench in {source} stops at line {unsigned[-1].at} with no "
            '"build:" line, so the run failed or was cut short. Run it again, and keep all of its '
            "output."
        )
        rows.caveats.append(Caveat("tool-failed", message))
    return tests


def _from_markdown(at: int, row: Cells, source: str) -> _Test:
    if not (speed := _SPEED.fullmatch(text := row.pop("t/s"))):
        raise damaged(source, at, f"t/s {quote(text)} is not a mean ± a standard deviation")
    row.pop("params", None)
    # Early versions wrote "pp 512".
    row["test"] = re.sub(r"(?<=pp|tg) ", "", row["test"])
    settings = {"model_size" if key == "size" else key: value for key, value in row.items()}
    return _Test(at, settings, [float(speed[1])], float(speed[2]))


def _from_fields(at: int, entry: Any) -> _Test:
    prompt, made, depth = int(entry["n_prompt"]), int(entry["n_gen"]), int(entry.get("n_depth", 0))
    test = "+".join(f"{kind}{count}" for kind, count in (("pp", prompt), ("tg", made)) if count)
    settings = {"model": name_of(entry["model_type"]), "test": test + f" @ d{depth}" * (depth > 0)}
    if size := int(entry.get("model_size", 0)) / 2**20:
        settings["model_size"] = f"{size:.2f} MiB" if size < 1024 else f"{size / 1024:.2f} GiB"
    settings["file"] = PureWindowsPath(entry.get("model_filename", "")).name
    for key, value in entry.items():
        if not _NO_SETTING.fullmatch(key):
            settings[_SHORT.get(key, key)] = str(int(value) if isinstance(value, bool) else value)
    samples = [number(one) for one in listed(entry.get("samples_ts", []))]
    # Libraries such as BLAS are listed before the processor, but belong to the build.
    cpu = machine_label(entry.get("cpu_info", "").rpartition(", ")[2])
    return _Test(
        at,
        settings,
        samples or [number(entry["avg_ts"])],
        math.nan if samples else number(entry.get("stddev_ts")),
        ", ".join(filter(None, [cpu, entry.get("gpu_info")])) or None,
        _commit(entry.get("build_commit")),
        stamp(entry.get("test_time")),
    )


def _commit(value: Any) -> str | None:
    return None if value == "unknown" else stamp(value)
