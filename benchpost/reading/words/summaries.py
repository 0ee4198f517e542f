"""Recognise a label that names a summary, such as "Average"."""

import re

_SUMMARY = re.compile(
    r"""[*_\[ ]*(?:(?:grand|macro|micro|weighted|arithmetic|overall|total)[-_. ]*)?
    (?P<word>geo(?:metric|m)?[-_. ]*(?:mean|average|avg)|[gh]mean|harmonic[-_ ]mean|overall|average
        |avg|wins|subtotal|totals?|summary|aggregate|mean|median|sum|min|max|all|std|sd|stdev|stddev
        |mittelwert|durchschnitt|gesamt|summe|moyenne|promedio|平均|合计|合計)
    \.?(?:[ ](?:score|acc\.?|accuracy|rank|time|speedup|result|(?:of|over|across)[ ].{1,30}
        |(?:[\w.@-]+[ ]){0,3}(?:of|on|over|across)[ ](?:[\w-]+[ ]){0,3}
            (?:tasks|data[ ]?sets|benchmarks|workloads)))?
    (?:[ ]?\(.{0,30}\))?[*_\]:↑↓⬆⬇\ufe0f ]*""",
    re.VERBOSE | re.IGNORECASE,
)
_SUMS = "total sum overall".split()
_MEANS = """mean gmean gemean geomean gemmean geommean average averaged avg aggregate aggregated
    summary mittelwert durchschnitt moyenne promedio""".split()
_MENTION = re.compile(
    rf"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))(?:(?P<sum>{'|'.join(_SUMS)})|{'|'.join(_MEANS)})"
    r"(?-i:(?![a-z]))|平均",
    re.IGNORECASE,
)


def may_mention(text: str) -> bool:
    """Rule out most tables' labels at once, since searching each is slow."""
    return any(map(text.lower().__contains__, (*_SUMS, *_MEANS, "平均")))


def mentioned_statistics(label: str) -> tuple[str, ...]:
    """Return what a label such as "MTEB average" would be of the others, if it is a summary."""
    if not (found := _MENTION.search(label)):
        return ()
    return ("mean", "geomean", "sum") if found["sum"] else ("mean", "geomean")


def summary_word(label: str) -> str | None:
    found = _SUMMARY.fullmatch(label)
    return found["word"].lower() if found else None


def is_average(label: str) -> bool:
    """Tell whether a summary is one of the scores' level, and not of their spread or ranks."""
    level = re.search(r"(?i)mean|average|avg|overall|aggregate", label)
    return bool(level) and not re.search(r"(?i)rank|win|std|diff|speedup|geo|harm", label)
