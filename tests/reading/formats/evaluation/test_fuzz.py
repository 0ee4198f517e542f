"""Damaged files are read or refused, and never raise anything else."""

import json
import os
import random
import shutil

import pytest

import benchpost as bp
from tests.reading.formats.evaluation.helpers import FIXTURES

ROUNDS = int(os.environ.get("BENCHPOST_FUZZ_ROUNDS", "30"))
ODD = [None, "", "x", -1, 1e308, 10**400, True, [], [[]], {}, {"a": None}, float("inf")]
TREC = {"qrels": "trec/qrels.txt", "metric": "nDCG@3"}
# The file to damage, what to read, and the options.
CASES = [
    ("lm-eval/toy__small/results_*", "lm-eval/*/results_*", {"metric": "acc"}),
    ("lm-eval/toy__small/results_*", "lm-eval/toy__small", {"metric": "acc"}),
    ("lm-eval/toy__small/samples_sub_*", "lm-eval/*/samples_sub_*", {}),
    ("inspect/stopped.eval", "inspect/s*.eval", {}),
    ("inspect/scorers.json", "inspect/scorers.json", {"metric": "grade"}),
    ("mteb/toy__small/1/Topics.json", "mteb", {}),
    ("mteb/toy__small/1/model_meta.json", "mteb", {}),
    ("trec/bm25.txt", "trec/bm25.txt", {"metric": "P_5"}),
    ("trec/bm25.run", "trec/*.run", TREC),
    ("trec/qrels.txt", "trec/*.run", TREC),
]


def with_bytes_damaged(content, rng):
    at = rng.randrange(len(content))
    patch = rng.choice([rng.randbytes(1), b"", b"\n", b" ", b"-", b"9" * 12, b"\0", b"e999"])
    return content[:at] + rng.choice([b"", *[patch + content[at + rng.randrange(4) :]] * 3])


def with_value_changed(value, rng):
    if not value or not isinstance(value, dict | list):
        return rng.choice(ODD)
    value = value.copy()
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if (draw := rng.random()) < 0.15:
        del value[key]
    else:
        value[key] = rng.choice(ODD) if draw < 0.3 else with_value_changed(value[key], rng)
    return value


def damaged(path, content, rng):
    if path.suffix not in (".json", ".jsonl") or rng.random() < 0.2:
        return with_bytes_damaged(content, rng)
    if path.suffix == ".json":
        return json.dumps(with_value_changed(json.loads(content), rng)).encode()
    lines = with_value_changed([json.loads(line) for line in content.splitlines()], rng)
    return "\n".join(map(json.dumps, lines)).encode()


@pytest.mark.slow
@pytest.mark.parametrize(("pattern", "data", "options"), CASES)
def test_damaged_files_raise_only_input_errors(pattern, data, options, tmp_path, monkeypatch):
    folder = shutil.copytree(FIXTURES, tmp_path / "fixtures")
    monkeypatch.chdir(folder)
    path, rng = next(folder.glob(pattern)), random.Random(pattern + data)
    content, refused = path.read_bytes(), 0
    assert len(bp.read(data, **options))
    for _ in range(ROUNDS):
        path.write_bytes(damaged(path, content, rng))
        try:
            assert len(bp.read(data, **options))
        except bp.InputError:
            refused += 1
    assert refused
