"""Time and memory of an analytic fit from a CSV file, at 1 and 10 million constructed rows."""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd

from benchmarks import grids, study
from benchmarks.gate_speed import measure

STEPS = {
    "imports": "pass",
    "pandas.read_csv": "pandas.read_csv(path)",
    "bp.read": "bp.read(path)",
    "fit and report": f"bp.compare(path, engine='analytic', **{grids.OPTIONS}).report()",
}


def write(path: Path, workloads: int) -> None:
    grids.constructed(workloads, 10, 10, missing=0.05).to_csv(path, index=False, float_format="%.6g")


def main() -> None:
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for workloads in (5_000, 50_000):
            with ProcessPoolExecutor(1) as elsewhere:
                elsewhere.submit(write, path := Path(folder, "runs.csv"), workloads).result()
            start = f"import pandas, benchpost as bp; bp.compare; path = {str(path)!r}; "
            for name, code in STEPS.items():
                seconds, memory = min(measure("-c", start + code) for _ in range(3))
                imports = 0 if name == "imports" else rows[workloads, "imports"][0]
                rows[workloads, name] = (seconds - imports, memory)
    table = pd.DataFrame(rows, ["seconds", "peak MB"]).T
    study.show("Workloads × 10 machines × 10 runs × 2 methods, 5% of cells missing; best of 3", table)


if __name__ == "__main__":
    main()
