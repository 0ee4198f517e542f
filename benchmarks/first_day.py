"""Gate a toy project's commits with the command of docs/ci.md.

The project has five functions under pytest-benchmark. Twenty commits change only its README, and
five make one function do 20% more work. The workflow's step is run as it stands, except that both
sides share one environment with pytest, and that the budget is five minutes. For a busy machine,
run this beside `make test`. The functions either wait, as for a device, or compute. Those that
compute are chains of dependent steps, whose speed depends least on a virtual machine's neighbours.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import yaml

from benchmarks import study

PAGE = Path(__file__).parents[1] / "docs" / "ci.md"
TESTS = """
import binascii, hashlib, os, time
import pytest
from work import SIZES

DATA, NUMBER = bytes(range(256)) * 40, 7**30000
FUNCTIONS = {
    "digest": lambda: hashlib.md5(DATA).digest(),
    "checksum": lambda: binascii.crc_hqx(DATA, 0),
    "remainder": lambda: NUMBER % 1000003,
    "quotient": lambda: NUMBER // 1009,
    "hash": lambda: hash(NUMBER),
}
if os.environ["WORK"] == "wait":
    FUNCTIONS = dict.fromkeys(FUNCTIONS, lambda: time.sleep(0.001))

@pytest.mark.parametrize("name", FUNCTIONS)
def test_speed(benchmark, name):
    benchmark(lambda: [FUNCTIONS[name]() for _ in range(SIZES[name])])
"""
SIZES = dict.fromkeys(["digest", "checksum", "remainder", "quotient", "hash"], 5)
# Looking up the processor takes longer than all five benchmarks.
CONFTEST = """
import pytest

@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    import pytest_benchmark.plugin

    pytest_benchmark.plugin.get_cpu_info = dict
"""


def command(environment: Path) -> str:
    workflow = yaml.safe_load(re.findall(r"```yaml\n(.*?)```", PAGE.read_text(), re.DOTALL)[0])
    line = next(s["run"] for s in workflow["jobs"]["gate"]["steps"] if s.get("name") == "Measure")
    line = re.sub(r'--setup ".*?"', f'--setup "ln -sfn {environment} .venv"', line)
    line = line.replace("~/benchpost/bin/benchpost", f"{sys.executable} -m benchpost")
    return line.replace("15m", "5m --json --no-progress")


def commit(folder: Path, sizes: dict[str, int], readme: str) -> None:
    (folder / "work.py").write_text(f"SIZES = {sizes}\n")
    (folder / "README.md").write_text(readme)
    who = ["-c", "user.name=Toy", "-c", "user.email=toy@example.org"]
    for words in (["add", "."], ["commit", "--quiet", "--message", readme]):
        subprocess.run(["git", *who, *words], cwd=folder, check=True)


def replay(folder: Path, line: str) -> pd.DataFrame:
    rows, sizes = [], SIZES
    commit(folder, sizes, "Start")
    for number, slowed in enumerate(one for name in SIZES for one in [*[None] * 4, name]):
        sizes = sizes | {slowed: 6} if slowed else sizes
        commit(folder, sizes, f"Change {number}")
        began, env = time.monotonic(), os.environ | {"RUNNER_TEMP": str(folder.parent)}
        done = subprocess.run(["bash", "-c", line], cwd=folder, env=env, stdout=subprocess.PIPE)
        rounds = max(one["n"] for one in json.loads(done.stdout)["workloads"])
        rows.append([bool(slowed), done.returncode, rounds, time.monotonic() - began])
        print(*rows[-1], file=sys.stderr)
    return pd.DataFrame(rows, columns=["slower", "exit code", "rounds", "seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path, help="an environment with pytest-benchmark")
    parser.add_argument("work", choices=["wait", "compute"])
    options = parser.parse_args()
    os.environ["WORK"] = options.work
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name) / "toy"
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        (folder / "test_speed.py").write_text(TESTS)
        (folder / "conftest.py").write_text(CONFTEST)
        (folder / ".gitignore").write_text(".venv\n__pycache__\n")
        (folder / "pytest.ini").write_text("[pytest]\naddopts = --benchmark-max-time=0.03\n")
        rows = replay(folder, command(options.environment.resolve()))
    summary = {"commits": ("rounds", "size")} | {n: (n, "median") for n in ("rounds", "seconds")}
    study.show("Exit codes", rows.groupby(["slower", "exit code"]).agg(**summary))


if __name__ == "__main__":
    main()
