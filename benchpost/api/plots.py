"""Matplotlib is slow to import, so a plot's module loads when the plot is first drawn."""

from importlib import import_module
from typing import Any


def draw(name: str, *arguments: Any, **options: Any) -> Any:
    """Call `module.function` of the plots package."""
    module, function = name.split(".")
    plots = import_module(f"benchpost.render.plots.{module}")
    return getattr(plots, function)(*arguments, **options)
