"""Notice when leaving out failed runs favours a method."""

import pandas as pd

from benchpost.arrays import Mask
from benchpost.caveats import Caveat


def uneven_failures(frame: pd.DataFrame, failed: Mask) -> list[Caveat]:
    """Name the methods that failed most and least often, if their shares of failed runs differ."""
    if "method" not in frame or not failed.any():
        return []
    runs = pd.Series(failed).groupby(frame["method"].array, observed=True).agg(["sum", "size"])
    shares = runs["sum"] / runs["size"]
    if shares.max() == shares.min():
        return []
    most, least = (
        f"{name} failed {runs.at[name, 'sum']:,} of {runs.at[name, 'size']:,}"
        for name in (shares.idxmax(), shares.idxmin())
    )
    message = (
        f"{most} runs, and {least}. Leaving out failed runs flatters {shares.idxmax()}, since they "
        "may be its worst. Run them again, or give each a score such as the time limit."
    )
    return [Caveat("uneven-failures", message)]
