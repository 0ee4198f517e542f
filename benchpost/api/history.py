"""Find the steps and the drift in a history of builds."""

from functools import partial
from typing import Unpack

from benchpost.api.histories import read_history
from benchpost.api.options import given
from benchpost.api.plots import draw
from benchpost.basics.amounts import Amount
from benchpost.basics.errors import InputError
from benchpost.options.checks import checked
from benchpost.questions.history.summary import summarise_history
from benchpost.reading.formats import Data
from benchpost.reading.read import ReadOptions
from benchpost.render.history import history_document
from benchpost.render.report import Report


@checked
def history(
    data: Data | None = None,
    *,
    margin: float | str = "3%",
    build: str | None = None,
    baseline: str | None = None,
    candidate: str | None = None,
    scale: str | None = None,
    interval: float = 0.95,
    **options: Unpack[ReadOptions],
) -> Report:
    """Say when each workload changed, which ones drift, and how noisy they are.

    Parameters
    ----------
    data
        A table with a `build` or `commit` column, asv's results, a `data.js`, or a folder with a
        file for each build.
    margin
        The least step or drift to report: a share such as `"3%"`, or a number in the score's units.
    build
        The column that names the build, if it is not `build` or `commit`.
    baseline, candidate
        Where each build measured two methods, which is which. The candidate's scores are followed.
    scale, interval
        As in `compare`.
    **options
        The keywords of `read`.
    """
    if "human" in options:
        raise InputError("A history holds no labels by people.\nLeave out human.")
    past = read_history(data, given(locals()))
    found, series = summarise_history(past, Amount.parse("margin", margin, True), interval)
    return Report(found, history_document, {"history": partial(draw, "history.history", series)})
