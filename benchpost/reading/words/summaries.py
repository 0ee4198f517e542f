"""Recognise a label that names a summary, such as "Average"."""

import re

_SUMMARY = re.compile(
    r"""[*_\[ ]*(?:(?:grand|macro|micro|weighted|arithmetic|overall|total)[-_. ]*)?
    (?P<word>geo(?:metric|m)?[-_. ]*(?:mean|average|avg)|[gh]mean|harmonic[-_ ]mean|overall|average
        |avg|wins|subtotal|totals?|summary|aggregate|mean|median|sum|min|max|all|std|sd|stdev|stddev
        |mittelwert|durchschnitt|gesamt|summe|moyenne|promedio|平均|合计|合計)
    \.?(?:[ ](?:score|acc\.?|accuracy|rank|time|speedup|result|(?:of|over|across)[ ].{1,30}))?
    (?:[ ]?\(.{0,30}\))?[*_\]:↑↓ ]*""",
    re.VERBOSE | re.IGNORECASE,
)


def summary_word(label: str) -> str | None:
    found = _SUMMARY.fullmatch(label)
    return found["word"].lower() if found else None
