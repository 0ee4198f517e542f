"""Time and memory of an analytic fit from a CSV file, at 1 and 10 million constructed rows."""

import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd

from benchmarks import grids, study

STEPS = {
    "pandas.read_csv": "pandas.read_csv(path)",
    "bp.read": "bp.read(path)",
    "fit and report": f"bp.compare(path, engine='analytic', **{grids.OPTIONS}).report()",
}
TIMER = """
import resource, sys, time, pandas, benchpost as bp
bp.compare, bp.read
path, start = sys.argv[1], time.perf_counter()
{code}
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""


def write(path: Path, workloads: int) -> None:
    grids.constructed(workloads, 10, 10, missing=0.05).to_csv(
        path, index=False, float_format="%.6g"
    )


def main() -> None:
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for workloads in (5_000, 50_000):
            with ProcessPoolExecutor(1) as elsewhere:
                elsewhere.submit(write, path := Path(folder, "runs.csv"), workloads).result()
            for name, code in STEPS.items():
                command = [sys.executable, "-c", TIMER.format(code=code), path]
                runs = [subprocess.check_output(command).split() for _ in range(3)]
                rows[workloads, name] = min(tuple(map(float, run)) for run in runs)
    table = pd.DataFrame(rows, ["seconds", "peak MB"]).T
    study.show(
        "Workloads × 10 machines × 10 runs × 2 methods, 5% of cells missing; best of 3", table
    )


if __name__ == "__main__":
    main()
