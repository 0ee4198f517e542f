"""What the studies share: their data, their executor and their tables."""

import argparse
import multiprocessing
import os
import zlib
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd


def shared(name: str) -> Path:
    """Return a file of other people's results, or end the study saying that it is absent."""
    folder = Path(os.environ.get("BENCHPOST_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / name).exists():
        raise SystemExit(f"Skipped: {name} is not under BENCHPOST_SHARED, and is not ours to ship.")
    return folder / name


def generator(*key: object) -> np.random.Generator:
    """Seed a task by what it is, so that its result does not depend on where or when it runs."""
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


def arguments(description: str | None, repeats: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--repeats", type=int, default=repeats)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--dask", metavar="ADDRESS", help="a Dask scheduler, or `local`")
    return parser.parse_args()


@contextmanager
def executor(options: argparse.Namespace) -> Iterator[Executor]:
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    if options.dask is None:
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(options.workers, context) as pool:
            yield pool
        return
    from distributed import Client

    local = {"n_workers": options.workers, "threads_per_worker": 1, "dashboard_address": None}
    with Client(**local) if options.dask == "local" else Client(options.dask) as client:
        yield client.get_executor()


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string(float_format=lambda value: f'{value:.3f}')}", flush=True)
