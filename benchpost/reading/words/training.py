"""What a column's heading says of trained models: a budget, a run, a family or a setting."""

import re
from functools import lru_cache

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats
from benchpost.reading.words.metric import words_of
from benchpost.reading.words.notation import Notation
from benchpost.reading.words.values import to_labels, to_numbers

# Of several budgets, the multiplier is in the first of these kinds.
_BUDGETS = (
    "flops flop compute mflops gflops tflops pflops eflops zflops macs gmacs madds",
    "params param parameters parameter nparams mparams",
    "tokens",
    "size",
    "steps epochs updates",
    "cost hours days",
)
_FILLERS = set(
    """n num number of no total count model active activated non embedding train training trained
    pretrain pretraining pre data dataset gpu tpu seen in k m b g t million millions billion
    billions trillion trillions usd""".split()
)
_OF_TRAINING = set("model train training trained pretrain pretraining gpu tpu".split())
_MODEL = set("model checkpoint ckpt training trained".split())
_SETTINGS = set(
    """shot shots fewshot nshot nshots prompt prompting template system cot temperature decoding
    generation beams""".split()
)
_DECODING = "top p", "top k", "max tokens", "max new tokens", "max gen toks"
_SUFFIXES = {"k": 1e3, "m": 1e6, "b": 1e9, "g": 1e9, "t": 1e12}
_SUFFIXED = re.compile(r"[~≈]?\s*([\d.,]+)\s*([kmbgt])", re.IGNORECASE)


@lru_cache(4096)
def budget_kind(name: str) -> int | None:
    """Return the place among `_BUDGETS` of a heading such as `params` or `FLOPs (1E21)`."""
    words = words_of(re.sub(r"/ ?[KMBGT]$", "", name))
    words = [w for w in words if w not in _FILLERS and not re.fullmatch(r"[\de]+", w)]
    return next((at for at, kind in enumerate(_BUDGETS) if [*words] in _each(kind)), None)


def _each(words: str) -> list[list[str]]:
    return [[word] for word in words.split()]


def is_plain_budget(name: str) -> bool:
    """Tell whether a heading could be nothing but a model's, as `size` and `tokens` could."""
    kind, words = budget_kind(name), set(words_of(name))
    return kind is not None and (kind < 2 or bool(words & _OF_TRAINING))


def counts_progress(name: str) -> bool:
    return budget_kind(name) == 4


def names_model(name: str) -> bool:
    words = set(words_of(name))
    return bool(words & _MODEL) and words <= _MODEL | {"name", "id", "run"}


def names_seed(name: str) -> bool:
    words = set(words_of(name))
    plain = "seed" in words and words <= _MODEL | {"seed", "random", "train", "init", "id"}
    return plain or words == {"random", "state"}


def names_family(name: str) -> bool:
    words = set(words_of(name))
    return bool(words & {"family", "series", "recipe"}) and len(words - {"model", "name"}) == 1


def names_setting(name: str) -> bool:
    """Tell whether a heading names a way of evaluating a model, such as its shots or prompt."""
    words = words_of(name)
    counted = {"tokens", "length", "len", "id", "hash"}.intersection(words)
    return " ".join(words) in _DECODING or bool(_SETTINGS & {*words} and not counted)


def budget_values(column: pd.Series) -> Floats:
    """Return positive numbers, with `7B` as 7e9. Anything else is NaN."""
    labels = to_labels(column)
    found = [_SUFFIXED.fullmatch(label) for label in labels.categories]
    texts = [one[1] if one else label for one, label in zip(found, labels.categories, strict=True)]
    cells = pd.Series([*texts, None], dtype=object)
    numbers = to_numbers(cells)
    # If every comma could be either mark, the wrong one would only scale all budgets alike.
    numbers = numbers if numbers.unclear is None else to_numbers(cells, (), Notation("."))
    values = numbers.values * [*(_SUFFIXES[one[2].lower()] if one else 1 for one in found), 1]
    return np.where(values > 0, values, np.nan)[labels.codes]
