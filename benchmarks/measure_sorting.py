"""Measure the embedded sorting examples: NumPy's quicksort against its stable sort.

    python benchmarks/measure_sorting.py benchpost/examples/sorting.csv
    python benchmarks/measure_sorting.py benchpost/examples/sorting-sizes.csv

The "hardware" is instruction-set levels of one x86-64 processor, chosen with
NPY_DISABLE_CPU_FEATURES. `sorting` needs AVX-512, and `sorting-sizes` AVX2. Each replicate is a
fresh process, and the processes are interleaved. Needs NumPy 2.4 or later, whose feature groups are
named as below.
"""

import csv
import itertools
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

METHODS = ("stable", "quicksort")
ORDERS = ("random", "nearly-sorted", "few-unique", "sawtooth")
DTYPES = ("int16", "int32", "float64")
SIZES = (2_000, 200_000)
REPLICATES = 5

# Each example's column of workloads, its levels, and each workload's input and number of timings.
EXAMPLES = {
    "sorting": (
        "workload",
        ("avx512", "avx2", "sse4.2"),
        {"/".join(map(str, one)): (one, 7) for one in itertools.product(ORDERS, DTYPES, SIZES)},
    ),
    "sorting-sizes": (
        "size",
        ("avx2", "sse4.2"),
        {2**n: (("random", "int32", 2**n), max(7, min(1001, 2 ** (21 - n)))) for n in range(3, 21)},
    ),
}

_AVX512 = "X86_V4 AVX512_ICL AVX512_SPR"
DISABLED = {"avx512": "", "avx2": _AVX512, "sse4.2": f"X86_V3 {_AVX512}"}
EXPECTED = {"avx512": [True, True], "avx2": [True, False], "sse4.2": [False, False]}


def make_input(order, dtype, size, rng):
    values = rng.integers(-30_000, 30_000, size)
    if order == "nearly-sorted":
        values.sort()
        moved = rng.choice(size, size // 100, replace=False)
        values[moved] = rng.permutation(values[moved])
    elif order == "few-unique":
        values = rng.choice(values[:16], size)
    elif order == "sawtooth":
        values = np.sort(values.reshape(20, -1), axis=1).ravel()
    return values.astype(dtype)


def time_sort(values, method):
    copy = values.copy()
    start = time.perf_counter()
    copy.sort(kind=method)
    return time.perf_counter() - start


def measure(example, level, method, replicate):
    """Return the median seconds of every workload, in this process."""
    features = np._core._multiarray_umath.__cpu_features__
    if [features["X86_V3"], features["X86_V4"]] != EXPECTED[level]:
        sys.exit(f"This processor or NumPy build cannot run at level {level}.")
    rng = np.random.default_rng([replicate, METHODS.index(method)])
    seconds = {}
    for workload, (kind, timings) in EXAMPLES[example][2].items():
        # A new input for every timing, so that the branch predictor cannot learn one.
        inputs = (make_input(*kind, rng) for _ in range(timings))
        seconds[workload] = statistics.median(time_sort(v, method) for v in inputs)
    return seconds


def main(path):
    rows, example = [], Path(path).stem
    column, levels, _ = EXAMPLES[example]
    for replicate, level, method in itertools.product(range(1, REPLICATES + 1), levels, METHODS):
        output = subprocess.check_output(
            [sys.executable, __file__, "--worker", example, level, method, str(replicate)],
            env=os.environ | {"NPY_DISABLE_CPU_FEATURES": DISABLED[level]},
        )
        for workload, seconds in json.loads(output).items():
            rows.append((method, workload, level, replicate, f"{seconds:.4e}"))
    with open(path, "w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["method", column, "hardware", "replicate", "seconds"])
        writer.writerows(rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--worker"]:
        print(json.dumps(measure(*sys.argv[2:5], int(sys.argv[5]))))
    elif len(sys.argv) == 2:
        main(sys.argv[1])
    else:
        sys.exit(__doc__)
