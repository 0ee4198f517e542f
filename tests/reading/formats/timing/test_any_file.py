import copy
import json
import random

import pytest

import benchpost as bp
from tests.reading.formats.timing.support import FILES

SAMPLES = sorted(path for path in FILES.iterdir() if path.suffix != ".md")
ODD_VALUES = [None, True, -1, 0, 1e308, 10**400, "", " ", "x", "NaN", [], [[]], [1], {}, {"a": 1}]
ODD_TEXT = [b"", b"\n", b"\t", b" ", b"-", b"0", b"9" * 400, b"NaN", b":", b"\xff", b'"', b"PASS\n"]
METRICS = {"jmh_modes.json": "sample_time", "zero.txt": "a-bytes"}


def with_odd_value(value, rng):
    """Replace or remove one value, anywhere in the JSON."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    value = copy.copy(value)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = with_odd_value(value[key], rng)
    return value


def damaged(path, rng):
    content = path.read_bytes()
    at, how = rng.randrange(len(content)), rng.random()
    if how < 0.1:
        return content[:at]
    if how < 0.3 or path.name.startswith("go_"):
        return content[:at] + rng.choice(ODD_TEXT) + content[at + rng.randrange(12) :]
    return json.dumps(with_odd_value(json.loads(content), rng)).encode()


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_a_damaged_file_is_read_or_refused_by_name(path, write):
    rng = random.Random(path.name)
    for _ in range(20):
        copied = write(damaged(path, rng), "damaged.txt")
        try:
            outcome = f"{len(bp.read(copied, metric=METRICS.get(path.name)))} rows"
        except bp.InputError as error:
            outcome = str(error)
        assert copied.name in outcome or int(outcome.removesuffix(" rows")) > 0


@pytest.mark.parametrize(
    "tool", ["pyperf", "pytest-benchmark", "google-benchmark", "go-bench", "hyperfine", "jmh"]
)
def test_every_real_file_has_positive_scores_and_a_direction(shared, tool):
    paths = [p for p in shared(f"native/{tool}").rglob("*") if p.suffix in (".json", ".gz", ".txt")]
    assert paths
    for path in paths:
        scores = bp.read(path, metric=METRICS.get(path.name))
        assert (scores.frame["score"] > 0).all(), path
        assert scores.better is not None, path
