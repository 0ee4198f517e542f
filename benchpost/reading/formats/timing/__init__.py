"""The files of timing tools."""

from benchpost.reading.formats.table import Reader
from benchpost.reading.formats.timing.asv import read_asv
from benchpost.reading.formats.timing.benchmarkdotnet import read_benchmarkdotnet
from benchpost.reading.formats.timing.criterion import read_criterion
from benchpost.reading.formats.timing.go import read_go
from benchpost.reading.formats.timing.google_benchmark import read_google_benchmark
from benchpost.reading.formats.timing.hyperfine import read_hyperfine
from benchpost.reading.formats.timing.jmh import read_jmh
from benchpost.reading.formats.timing.llama_bench import read_llama_bench
from benchpost.reading.formats.timing.pyperf import read_pyperf
from benchpost.reading.formats.timing.pytest_benchmark import read_pytest_benchmark
from benchpost.reading.formats.timing.together import Timing, settle_timings
from benchpost.reading.formats.timing.vllm import read_vllm

READERS: dict[str, Reader] = {
    "a pyperf file": read_pyperf,
    "a pytest-benchmark file": read_pytest_benchmark,
    "a Google Benchmark file": read_google_benchmark,
    "an asv result file": read_asv,
    "a hyperfine file": read_hyperfine,
    "a JMH file": read_jmh,
    "llama-bench output": read_llama_bench,
    "criterion's output": read_criterion,
    "a BenchmarkDotNet report": read_benchmarkdotnet,
    "a result of vllm bench serve": read_vllm,
    "Go benchmark output": read_go,
}

__all__ = ["READERS", "Timing", "settle_timings"]
