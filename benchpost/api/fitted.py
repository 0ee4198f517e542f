"""What every fit can do, whichever question made it."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from benchpost.options.checks import checked
from benchpost.render.report import Report

if TYPE_CHECKING:
    from benchpost.store.netcdf import Groups


class Fitted(ABC):
    @abstractmethod
    def report(self) -> Report:
        """Return the verdict and its evidence."""

    @abstractmethod
    def _groups(self) -> "Groups":
        """Return the draws, in the groups that ArviZ knows."""

    @abstractmethod
    def _packed(self) -> "Groups":
        """Return what a file holds beside the draws."""

    @cached_property
    def idata(self) -> Any:
        """The posterior's draws and the sampler's statistics, for the installed ArviZ."""
        from benchpost.store.netcdf import as_idata  # xarray is slow to import

        return as_idata(self._groups())

    @checked
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole fit to one netCDF file, for `load` or ArviZ."""
        self._save_fit(Path(path))

    def _save_fit(self, path: Path) -> None:
        from benchpost.store.netcdf import write

        write(path, self._contents())

    def _contents(self) -> "Groups":
        from benchpost.store.netcdf import groups_of

        return groups_of(self.idata) | self._packed()

    def __repr__(self) -> str:
        return repr(self.report())

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()


class FittedReport(Report, Fitted):
    """A fit that is its own report. `draws` makes its groups when they are first asked for."""

    _draws: Callable[[], "Groups"]

    def report(self) -> Self:
        """Return the report, which is this very object."""
        return self

    @checked
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole fit to a .nc file, or the report as .txt, .json, .md, .tex or .html."""
        if Path(path).suffix.lower() == ".nc":
            self._save_fit(Path(path))
        else:
            super().save(path)

    def _groups(self) -> "Groups":
        return self._draws()

    def _packed(self) -> "Groups":
        from benchpost.store.reports import heading

        return heading(self._result.kind, report=self._data)
