"""What every reader returns."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

MAX_ROWS = 25_000_000

IsLabel = Callable[[str], bool]
"""Says, from its name, whether a column must be kept as text."""


@dataclass(frozen=True)
class Table:
    """One source's rows, with enough to point at any of them in an error.

    `frame`'s index holds each row's number in the source, and `position` is the word for it.
    """

    frame: pd.DataFrame
    source: str
    position: str = "line"
