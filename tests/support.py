"""Constructed tables, and short ways to run benchpost on them."""

import io
import json
import re
import shlex
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import benchpost as bp
from benchpost.cli import program

ROOT = Path(__file__).parent.parent
REFERENCE = ROOT / "tests" / "reference"


def grid(workloads, machines, runs=1, *, gap=0.1, scales=(0.2, 0.1, 0.05), noise=0.03, seed=0):
    """Return constructed times of A and B whose log gap follows the default model."""
    rng = np.random.default_rng(seed)
    truth = gap + rng.normal(0, scales[0], (workloads, 1)) + rng.normal(0, scales[1], machines)
    truth += rng.normal(0, scales[2], truth.shape)
    side, w, h, run = np.indices((2, workloads, machines, runs)).reshape(4, -1)
    logs = rng.normal(0, 1, truth.shape)[w, h] + side * truth[w, h] + rng.normal(0, noise, len(w))
    return pd.DataFrame(
        {
            "method": np.array(["A", "B"])[side],
            "workload": [f"w{n}" for n in w],
            "hardware": [f"m{n}" for n in h],
            "replicate": run,
            "seconds": np.exp(logs),
        }
    )


def two(a, b, by=None, score="score", **columns):
    """Return A's and B's scores as a long table. Their positions go in the column `by`."""
    frame = pd.DataFrame({"method": ["A"] * len(a) + ["B"] * len(b), score: [*a, *b]})
    if by:
        frame[by] = [f"{by[0]}{n + 1}" for side in (a, b) for n in range(len(side))]
    return frame.assign(**columns)


def analytic(data=None, **options):
    """Return the analytic engine's report."""
    return bp.compare(data, engine="analytic", **options).report()


def codes(report):
    return [caveat["code"] for caveat in report["caveats"]]


def caveat(report, code):
    """Return the message of the caveat with this code."""
    assert code in codes(report)
    return " ".join(one["message"] for one in report["caveats"] if one["code"] == code)


def prose(shown):
    """Return printed text on one line, so that a test does not depend on where it wraps."""
    return " ".join(str(shown).split())


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda name: 1 / 0)


def run(*arguments):
    """Run the command in this process."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        code = program.run([str(argument) for argument in arguments])
    return Run(code, out.getvalue(), err.getvalue())


AWKWARD = ["<b>", "a_b&c", "$x$", "[red]", "=1+1", r"$\frac{$", "50%#~^", "--a/b"]


def awkward():
    """Return constructed times in which every name looks like markup."""
    table = grid(len(AWKWARD), 2, 3)
    names = {f"w{n}": name for n, name in enumerate(AWKWARD)}
    return table.replace(names | {"A": "<b>$x$", "B": "a_b&c", "m0": r"$\oops$", "m1": "[red]"})


def command(line):
    """Run a command as it is typed in a shell."""
    return run(*shlex.split(line))


def remedies(message):
    """Return each run of flags that a message suggests."""
    value = r"""(?:'[^']*'|""|[^\s,;]+?)(?=[.,;]?(?:\s|$))"""
    return [found[0].strip() for found in re.finditer(rf"(?:--[a-z-]+ {value} ?)+", prose(message))]
