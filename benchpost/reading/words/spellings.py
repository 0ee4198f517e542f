"""The roles that a column's name only suggests, as `gpu_name`, `game` and `metric_unit` do."""

import re
from functools import lru_cache

from benchpost.reading.words.metric import words_of


def _spelt(bare: str, stems: str, affixes: str) -> set[str]:
    """Return the `bare` words, and those and the `stems` with an affix on either side."""
    words = [*bare.split(), *stems.split()]
    joined = (a + b for w in words for x in affixes.split() for a, b in ((w, x), (x, w)))
    return {*bare.split(), *joined}


# A `task_id` is as often an item, a `task_type` a group of workloads, and a `gpu_id` a slot in one
# machine, so not every affix goes with every word.
_SPELLINGS = {
    "metric": _spelt("metrics measurement", "metric measure", "name id type key label")
    | _spelt("", "metric", "eval evaluation main primary score performance"),
    "hardware": _spelt("", "hardware machine host platform hw", "name id type model label")
    | _spelt("", "device gpu cpu accelerator processor chip", "name type model label")
    | {"instancetype"},
    "workload": _spelt(
        "game env environment kernel scenario", "workload benchmark bench dataset", "name id label"
    )
    | _spelt("", "task problem test testcase case op operator function", "name label"),
    "method": _spelt(
        "provider backend agent solver",
        "method algorithm algo system approach variant implementation impl framework model config",
        "name id type label kernel",
    )
    - {"modeltype", "systemtype", "systemid"},
}
_UNIT = {"unit", "units", "uom"}
_ANY_SCORE = set("metric measure measurement score value result y of name type label".split())


@lru_cache(4096)
def suggested_role(name: str) -> str | None:
    key = "".join(words_of(name[:200]))
    return next((role for role, spellings in _SPELLINGS.items() if key in spellings), None)


def unit_owner(name: str) -> set[str] | None:
    """Return the words for what a column holds the units of: none if simply the score's."""
    words = set(words_of(re.sub(r"(?i)(?=units?$)", " ", name[:200])))
    return words - _UNIT - _ANY_SCORE if words & _UNIT else None
