"""What every command returns."""

import contextlib
import copy
import json
import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from benchpost.basics.errors import InputError, check_choice
from benchpost.files.kinds import report_kind
from benchpost.files.storage import replacing
from benchpost.options.checks import checked
from benchpost.questions.consequences import heed
from benchpost.questions.result import Findings
from benchpost.render.document import Document
from benchpost.render.html import to_html, to_page
from benchpost.render.latex import to_latex
from benchpost.render.markdown import to_markdown
from benchpost.render.notes import with_doubts, with_keywords, without_flags
from benchpost.render.text import to_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SCHEMA = 1
_R = TypeVar("_R", bound=Findings)
# The order of keys, where it is not that of the fields.
_PLACES = dict.fromkeys(["source", "name", "baseline", "candidate"], -1) | {"caveats": 1}


class Report:
    """An answer with its evidence. It prints as text, and `report["verdict"]` reads its data."""

    def __init__(
        self,
        result: _R,
        lay_out: Callable[[_R], Document],
        plots: Mapping[str, Callable[..., Any]] | None = None,
        for_paper: Callable[[_R], Document] | None = None,
        saved: dict[str, Any] | None = None,
        on_page: Callable[[_R], Iterable[tuple[str, str | None]]] | None = None,
        for_comment: Callable[[_R], Document] | None = None,
    ) -> None:
        self._result: Any = _plain(heed(result), typed=True)
        if saved:
            self._data = saved
        self._lay_out, self._plots, self._for_paper = lay_out, plots or {}, for_paper or lay_out
        self._for_comment = for_comment
        self._on_page = on_page or (lambda _: [(kind, None) for kind in self._plots])

    @cached_property
    def _data(self) -> dict[str, Any]:
        return {"schema": SCHEMA, "report": self._result.kind, **_plain(self._result)}

    def to_dict(self) -> dict[str, Any]:
        """Return the report's data: text, finite numbers, None, lists and dictionaries."""
        return copy.deepcopy(self._data)

    def to_json(self) -> str:
        """Return `to_dict()` as strict JSON."""
        return json.dumps(self._data, indent=2, allow_nan=False)

    def to_markdown(self) -> str:
        """Return GitHub-flavoured Markdown."""
        comment = self._for_comment
        return to_markdown(comment(self._result) if comment else document_of(self))

    def to_latex(self) -> str:
        """Return LaTeX to `\\input`. For a comparison, a table and a methods paragraph."""
        result = without_flags(self._result)
        return to_latex(with_doubts(self._for_paper(result), result))

    def to_html(self) -> str:
        """Return one self-contained page, with the plots that apply."""
        images = {}
        for kind, column in self._on_page(self._result):
            with contextlib.suppress(InputError):
                drawn: Any = self.plot(kind, column=column)
                images[f"{kind} plot" + f" of {column}" * bool(column)] = drawn._repr_png_()
        return to_page(document_of(self), images)

    @checked
    def plot(
        self, kind: str | None = None, *, column: str | None = None, ax: "Axes | None" = None
    ) -> "Figure":
        """Return a Matplotlib figure: of this `kind`, or else the report's main one.

        A gate has `"gate"` and `"lattice"`, and an audit `"lattice"` and `"power"`. A comparison
        has those of `Fit.plot`, some of which take a `column`. With `ax`, the plot is drawn in that
        Axes alone, and its figure is returned.
        """
        kind = kind or next(iter(self._plots), "")
        check_choice("plot", kind, list(self._plots))
        if column is None:
            return self._plots[kind](self._result, ax)
        if kind not in ("by", "curve"):
            raise InputError(
                f'The plot "{kind}" takes no column.\nOnly a comparison\'s "by" and "curve" do.'
            )
        return self._plots[kind](self._result, ax, column=column)

    @checked
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the report in the format of the name's ending: .txt, .json, .md, .tex or .html."""
        kind = report_kind(path := Path(path))
        text = getattr(self, _WRITERS[path.suffix.lower()])()
        with replacing(path, kind) as draft:
            draft.write_text(text + "\n", encoding="utf-8")

    def __getitem__(self, key: str) -> Any:
        return copy.deepcopy(self._data[key])

    def __bool__(self) -> bool:
        # Otherwise `assert gate(...)` would pass on a regression.
        return self._data.get("passed", True)

    def __repr__(self) -> str:
        return to_text(document_of(self))

    def _repr_html_(self) -> str:
        return to_html(with_keywords(document_of(self)))


_WRITERS = {
    ".txt": "__repr__",
    ".json": "to_json",
    ".md": "to_markdown",
    ".tex": "to_latex",
    ".html": "to_html",
}


def result_of(report: Report, kind: type[_R]) -> _R:
    assert isinstance(report._result, kind)
    return report._result


def document_of(report: Report) -> Document:
    return with_doubts(report._lay_out(report._result), report._result)


def _plain(value: Any, typed: bool = False) -> Any:
    """Return `value` in JSON's types, with None for what is not a finite number.

    Dataclasses stay if `typed`. A field is left out if its `repr` is, or is `optional` and None.
    """
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if is_dataclass(value) and not isinstance(value, type):
        parts = {
            one.name: _plain(getattr(value, one.name), typed)
            for one in sorted(fields(value), key=lambda one: _PLACES.get(one.name, 0))
            if one.repr and not ("optional" in one.metadata and getattr(value, one.name) is None)
        }
        return replace(value, **parts) if typed else parts
    if isinstance(value, dict):
        return {str(key): _plain(entry, typed) for key, entry in value.items()}
    if isinstance(value, list) and value and hasattr(value[0], "_asdict"):
        return value if typed else [row._asdict() for row in value]  # many, and plain already
    if isinstance(value, list | tuple):
        return [_plain(entry, typed) for entry in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
