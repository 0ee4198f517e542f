"""Compare printed output with what a page shows: words exactly, and figures within their error.

A count must be equal, and any other figure may differ by one in its last digit. Draws differ
between CPUs and versions of the sampler, so a figure from MCMC may also differ by four standard
errors of the difference between two runs, each with the promised effective sample size.
"""

import math
import re

from scipy import stats

from tests.engines.monte_carlo import PROMISED_ESS
from tests.support import prose

_N = r"[<>]?-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?"
_NUMBER = re.compile(_N)
_INTERVAL = re.compile(
    rf"(?:(?P<mean>{_N})(?: & | |(?: as a [\w-]+)?, (?:with a )?\d+% [a-z -]*interval (?:of )?))?"
    rf"(?P<lower>{_N})(?P<lower_way>× \w+)? to (?P<upper>{_N})(?P<upper_way>× \w+)?"
)
# An interval's level and a default prior's width do not come from the draws.
_SETTING = re.compile(r"\\?% (interval|credible|equal-tailed|probability)|\)+, sized from the data")

MEAN_ERROR = 4 * math.sqrt(2 / PROMISED_ESS)
"""How far the means of two runs may lie apart, in posterior sds."""
_END_ERROR = MEAN_ERROR * math.sqrt(0.025 * 0.975) / stats.norm.pdf(1.96)


def differences(shown, printed, sampled=False):
    """Return a line for each way in which `printed` is not what is `shown`."""
    shown, printed = _plain(shown), _plain(printed)
    words = [_NUMBER.sub("#", text) for text in (shown, printed)]
    if words[0] != words[1]:
        at = next((n for n, (a, b) in enumerate(zip(*words, strict=False)) if a != b), None)
        at = max((min(map(len, words)) if at is None else at) - 30, 0)
        return [f"shows {words[0][at : at + 90]!r}, but prints {words[1][at : at + 90]!r}"]
    ranges = _interval_ranges(shown) if sampled else {}
    found = []
    for old, new in zip(_NUMBER.finditer(shown), _NUMBER.finditer(printed), strict=True):
        low, high = ranges.get(old.start()) or _range(old, sampled)
        if not low <= _value(new[0]) <= high:
            found.append(f"{shown[max(old.start() - 30, 0) : old.end()]!r} is now {new[0]}")
    return found


def last_digit(figure):
    """Return the size of a figure's last digit, and a little more for rounding."""
    digits, _, power = figure.partition("e")
    return 1.01 * 10.0 ** (int(power or 0) - len(digits.partition(".")[2]))


def _plain(text):
    text = prose(text).replace("$-$", "-").replace(r"$\times$", "×").replace(r"\%", "%")
    return text.replace(" · from a second, longer run", "").replace("divergences", "divergence")


def _value(figure):
    return float(figure.lstrip("<>").replace(",", ""))


def _range(figure, sampled):
    """Return the least and greatest value of a figure that is no part of an interval."""
    before, after = figure.string[: figure.start()], figure.string[figure.end() :]
    value, step = _value(figure[0]), last_digit(figure[0])
    count = not re.search(r"[.e]", figure[0]) and not after.startswith("%")
    if _SETTING.match(after):
        reach = 0
    elif not sampled:
        # A float that is printed in full ends in rounding error.
        reach = 0 if count else max(step, 1e-9 * abs(value))
    elif before.endswith(("ESS ", "effective sample size ", "MCSE ")):
        return (value - step) / 2, (value + step) * 2
    elif before.endswith(("R-hat ", "R-hat at most ")):
        reach = 0.01
    elif after.startswith(" divergence"):
        reach = 0.005 * PROMISED_ESS
    elif count:
        reach = 0
    elif after.startswith("%") and 0 <= value <= 100:
        share = min(max(value, step), 100 - step)
        reach = step + MEAN_ERROR * math.sqrt(share * (100 - share))
    else:
        # With no sd beside it, take a figure's sd to be no more than its distance from no effect.
        size = value * math.log(value) if after.startswith("×") and value else value
        reach = step + MEAN_ERROR * abs(size)
    return value - reach, value + reach


def _interval_ranges(text):
    """Return the range of each estimate and end, by its position. The width gives the sd."""
    ranges = {}
    for found in _INTERVAL.finditer(text):
        lower, upper = _value(found["lower"]), _value(found["upper"])
        errors = {"lower": _END_ERROR, "upper": _END_ERROR}
        ratios = bool(found["upper_way"])
        if found["mean"]:
            errors["mean"], mean = MEAN_ERROR, _value(found["mean"])
            ratios |= 0 < lower <= mean < (math.sqrt(lower * upper) + (lower + upper) / 2) / 2
        if ratios:
            opposed = found["lower_way"] not in (None, found["upper_way"])
            width = abs(math.log(upper * lower if opposed else upper / lower))
        else:
            width = abs(upper - lower)
        for name, error in errors.items():
            value, step, reach = _value(found[name]), last_digit(found[name]), error * width / 3.92
            low, high = value - reach, value + reach
            if ratios:
                low, high = value * math.exp(-reach), value * math.exp(reach)
            ranges[found.start(name)] = low - step, high + step
    return ranges
