"""The files of timing tools."""

from benchpost.readers.table import Reader
from benchpost.readers.timing.go import read_go
from benchpost.readers.timing.google_benchmark import read_google_benchmark
from benchpost.readers.timing.hyperfine import read_hyperfine
from benchpost.readers.timing.jmh import read_jmh
from benchpost.readers.timing.pyperf import read_pyperf
from benchpost.readers.timing.pytest_benchmark import read_pytest_benchmark

READERS: dict[str, Reader] = {
    "a pyperf file": read_pyperf,
    "a pytest-benchmark file": read_pytest_benchmark,
    "a Google Benchmark file": read_google_benchmark,
    "a hyperfine file": read_hyperfine,
    "a JMH file": read_jmh,
    "Go benchmark output": read_go,
}
