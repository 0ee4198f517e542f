"""The posterior of a linear-Gaussian problem's scales, as one compiled function.

It is the collapsed PyMC model with the coefficients integrated out too, and tests hold the two to
one density. Each prior enters as a table of its log density, so one compilation serves every such
problem, and PyMC, which is slow to import, is not needed.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numba.core import event
from scipy import special

from benchpost.basics.arrays import Floats
from benchpost.basics.errors import InputError
from benchpost.engines.arrangement import Arranged
from benchpost.engines.mcmc import kernel
from benchpost.engines.mcmc.arrays import ARRAYS, kernel_arrays, units_of, without_weights
from benchpost.model.priors import ONE_SD, Prior, density
from benchpost.model.scale_prior import SCALE_DOF

_POINTS = 4001


class Direct:
    """The first `given` coefficients come from elsewhere, and `completed` draws the rest."""

    def __init__(self, problem: Arranged, given: int = 0) -> None:
        self.problem = problem
        data, self._places = without_weights(kernel_arrays(problem), given)
        self._priors, table = _tabulated(problem)
        self._arguments = self._priors, table, *(data[name] for name in ARRAYS)
        self._width = len(data["owners"])

    def start(self) -> Floats:
        """Return a typical point. It has one idle entry if no scale is unknown."""
        own, scales = self._priors[self.problem.unknown], self.problem.typical_scales
        lower, span = own[:, kernel.LOWER], own[:, kernel.SPAN]
        with np.errstate(all="ignore"):
            point = _unconstrained(scales[self.problem.unknown], lower, span)
        return (
            np.where(np.isfinite(point), point, own[:, kernel.CENTRE]) if len(own) else np.zeros(1)
        )

    @property
    def logp(self) -> Callable[[Floats], tuple[float, Floats]]:
        if not self.problem.unknown:
            return lambda point: (-(point[0] ** 2) / 2, -point)
        return partial(kernel.log_posterior, *self._arguments, np.empty((0, 0)))

    def scales(self, points: Floats) -> Floats:
        """Return the unknown scales at points of shape (draws, dimensions)."""
        own = self._priors[self.problem.unknown]
        return _constrained(points[:, : len(own)], own[:, kernel.LOWER], own[:, kernel.SPAN])

    def completed(self, scales: Floats, free: Floats, rng: np.random.Generator) -> Floats:
        """Return the `free` coefficients, beside the others drawn given those and all `scales`."""
        means, units, count = self.problem.normal_priors[0], units_of(self.problem), free.shape[1]
        if count == len(means):
            return free
        fixed, found, inverse = self._priors.copy(), [], np.empty((self._width, self._width))
        fixed[:, [kernel.PLACE, kernel.ANCHOR]] = -1
        for at, given in zip(scales, (free - means[:count]) / units[:count], strict=True):
            fixed[:, kernel.LOWER] = at
            kernel.log_posterior(fixed, *self._arguments[1:], inverse, np.empty(0))
            centre, root = -inverse[-1, :-1], inverse[:-1, :-1].T
            z = rng.standard_normal(len(centre))
            if count:
                z[-count:] = np.linalg.solve(root[-count:, -count:], given - centre[-count:])
            found.append((centre + root @ z)[self._places[count:]])
        return np.hstack([free, means[count:] + np.array(found) * units[count:]])


def _constrained(point: Any, lower: Any, span: Any) -> Floats:
    """A `span` of 0 stands for no upper bound."""
    return lower + np.where(span > 0, span * special.expit(point), np.exp(point))


def _unconstrained(scale: Any, lower: Any, span: Any) -> Floats:
    return np.log(scale - lower) - np.where(
        span > 0, np.log1p((lower - scale) / (span + (span == 0))), 0
    )


def _tabulated(problem: Arranged) -> tuple[Floats, Floats]:
    """Return each factor's numbers for the kernel, and its unconstrained prior's log density."""
    joint, count = problem.scale_prior(), len(problem.factors)
    priors, table = np.zeros((count, kernel.UNLIKE + 1)), np.zeros((count, _POINTS))
    priors[:, [kernel.PLACE, kernel.ANCHOR]], priors[:, kernel.UNIT] = -1, problem.scale_units
    priors[:, kernel.LOWER] = [
        f.scale if isinstance(f.scale, float) else 0 for f in problem.factors
    ]
    own = joint.own
    for k, tie in joint.tied.items():
        priors[k, kernel.ANCHOR :] = joint.anchor, tie.per_cell, tie.least, tie.alone, tie.unlike
        own[k] = Prior("HalfStudentT", nu=SCALE_DOF, sigma=tie.alone)
    for place, k in enumerate(problem.unknown):
        prior = density(own[k])
        lower, upper = prior.support()
        span = upper - lower if np.isfinite(upper) else 0.0
        with np.errstate(all="ignore"):
            low, high = _unconstrained(prior.ppf(ONE_SD), lower, span)
            centre, width = (low + high) / 2, (high - low) / 2
            points = centre + width * np.sinh(np.linspace(-kernel.REACH, kernel.REACH, _POINTS))
            stretch = points - 2 * np.logaddexp(0, points) if span else points
            table[k] = prior.logpdf(_constrained(points, lower, span)) + stretch
        priors[k, [kernel.PLACE, kernel.LOWER, kernel.SPAN]] = place, lower, span
        priors[k, [kernel.CENTRE, kernel.WIDTH]] = centre, width
    return priors, table


class _Announcer(event.Listener):
    said = False

    def on_start(self, _: Any) -> None:
        if not self.said:
            print("Compiling the sampler, once for this install ...", file=sys.stderr, flush=True)
        self.said = True

    def on_end(self, _: Any) -> None:
        pass


@contextmanager
def compiling(shown: bool) -> Iterator[None]:
    """Say so if Numba has to compile, which it does not where its cache has the function."""
    listener = _Announcer()
    listener.said = not shown
    try:
        with event.install_listener("numba:compile", listener):
            yield
    except OSError as error:
        raise InputError(
            f"Numba could not keep the compiled sampler: {error.strerror}.\nMake room for its "
            "cache, move that with NUMBA_CACHE_DIR=FOLDER, or use --engine analytic."
        ) from error
