"""The closed-form posterior given the scales, integrated numerically over them."""

from benchpost.engines.analytic.integration import Integral, integrate

__all__ = ["Integral", "integrate"]
