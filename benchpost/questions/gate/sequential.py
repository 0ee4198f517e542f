"""The level at which an interval holds however often one looks.

This is Wang and Ramdas's confidence sequence for a mean with unknown variance. The t statistic's
likelihood ratio, mixed over a standard normal prior on the standardised gap, is

    √r · ((1 + t²/ν) / (1 + r·t²/ν))^((ν + 1) / 2),  with r = 1 / (1 + n).

At the true gap it is a martingale, so it ever reaches 1/α with a chance of at most α. The prior
is the same for all data and every n, as that guarantee requires.
"""

import math

from scipy import special


def sequential_level(interval: float, n: float, dof: float) -> float:
    """Return the level whose Student's interval is the sequence's, or 1 while that is unbounded."""
    r = 1 / (1 + n)
    evidence = -math.log((1 - interval) ** 2 * r)
    if math.isinf(dof):
        square = evidence / (1 - r)
    else:
        rest = -math.expm1(-evidence / (dof + 1))
        square = dof * rest / (1 - r - rest) if rest < 1 - r else math.inf
    tail = float(special.stdtr(dof, -math.sqrt(square)))
    # A smaller tail would be lost in rounding.
    return 1 - 2 * tail if tail > 1e-15 else 1.0
