"""Gate a toy project's commits with the command of docs/ci.md, on a quiet and on a busy machine.

The project has five functions under pytest-benchmark. Twenty commits change only its README, and
five make one function do 20% more work. The workflow's step is run as it stands, but that both sides
share one environment with pytest, and that the budget is two minutes. The machine is busy while one
process for each core spins and sleeps by turns, for random times of about half a second.
"""

import argparse
import json
import multiprocessing
import os
import random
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
import json, re
import pytest
from work import SIZES

WORDS = [f"word{n * 7919 % 1000}" for n in range(1000)]
FUNCTIONS = {
    "sort": lambda: sorted(WORDS),
    "count": lambda: {word: len(word) for word in WORDS},
    "dump": lambda: json.dumps(WORDS),
    "match": lambda: re.findall("7+", " ".join(WORDS)),
    "add": lambda: sum(n * n for n in range(1000)),
}

@pytest.mark.parametrize("name", FUNCTIONS)
def test_speed(benchmark, name):
    benchmark(lambda: [FUNCTIONS[name]() for _ in range(SIZES[name])])
"""
SIZES = dict.fromkeys(["sort", "count", "dump", "match", "add"], 5)


def command(environment: Path) -> str:
    workflow = yaml.safe_load(re.findall(r"```yaml\n(.*?)```", PAGE.read_text(), re.DOTALL)[0])
    line = next(s["run"] for s in workflow["jobs"]["gate"]["steps"] if s.get("name") == "Measure")
    line = re.sub(r'--setup ".*?"', f'--setup "ln -sfn {environment} .venv"', line)
    line = line.replace("~/benchpost/bin/benchpost", f"{sys.executable} -m benchpost")
    return line.replace("15m", "2m --json --no-progress")


def commit(folder: Path, sizes: dict[str, int], readme: str) -> None:
    (folder / "work.py").write_text(f"SIZES = {sizes}\n")
    (folder / "README.md").write_text(readme)
    who = ["-c", "user.name=Toy", "-c", "user.email=toy@example.org"]
    for words in (["add", "."], ["commit", "--quiet", "--message", readme]):
        subprocess.run(["git", *who, *words], cwd=folder, check=True)


def disturb(seed: int) -> None:
    rng = random.Random(seed)
    while True:
        until = time.monotonic() + rng.expovariate(2)
        while time.monotonic() < until:
            pass
        time.sleep(rng.expovariate(2))


def replay(folder: Path, line: str) -> pd.DataFrame:
    rows, sizes = [], SIZES
    commit(folder, sizes, "Start")
    for number, slowed in enumerate([None] * 20 + [*SIZES]):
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
    parser.add_argument("--busy", action="store_true")
    options = parser.parse_args()
    for seed in range(os.cpu_count() * options.busy):
        multiprocessing.Process(target=disturb, args=[seed], daemon=True).start()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name) / "toy"
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        (folder / "test_speed.py").write_text(TESTS)
        (folder / ".gitignore").write_text(".venv\n__pycache__\n")
        (folder / "pytest.ini").write_text("[pytest]\naddopts = --benchmark-max-time=0.05\n")
        rows = replay(folder, command(options.environment.resolve()))
    summary = {"commits": ("rounds", "size")} | {n: (n, "median") for n in ("rounds", "seconds")}
    study.show("Exit codes", rows.groupby(["slower", "exit code"]).agg(**summary))


if __name__ == "__main__":
    main()
