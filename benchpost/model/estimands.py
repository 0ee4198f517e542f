"""What a question asks of a problem. Each gets its interval and estimability in the same way."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from benchpost.basics.arrays import Floats, Ints, qr_upper
from benchpost.model.encoded import Encoded
from benchpost.model.estimability import RowSpace
from benchpost.model.likelihoods import HeavyTails
from benchpost.model.problem import Problem


@dataclass(frozen=True, eq=False)
class Estimand:
    """`weights`·θ + Σ `levels`·u, plus independent variation. Each array may have many rows.

    That variation has a known `variance`, and `fresh` times each scale's square. The per-cell
    factors that are `own` share the weights on the measured `cells`.
    """

    problem: Problem
    name: str
    weights: Floats
    fresh: Floats | None = None
    variance: Floats | float = 0.0
    levels: dict[int, sparse.csr_array] = field(default_factory=dict)
    own: tuple[int, ...] = ()
    cells: sparse.csr_array = None

    @classmethod
    def averages(
        cls, problem: Problem, rows: Encoded, shares: sparse.csr_array, kept: list[int]
    ) -> "Estimand":
        """Average the `rows` by `shares`. A factor that is not `kept` is at its mean, 0."""
        count, squares = shares.shape[0], shares.power(2)
        fresh, levels = squares @ rows.leftover, {}
        own = tuple(k for k in kept if k in problem.per_cell)
        for k in kept:
            found = rows.levels[own[0] if k in own else k]
            fresh[:, k] += squares @ (found < 0)
            levels[k] = shares @ _indicators(found, problem.factors[k].levels)
        cells = sparse.csr_array((count, len(problem.gaps)))
        if own:
            cells = levels[own[0]][:, problem.codes(own[0])]
        shared = {k: one for k, one in levels.items() if k not in own}
        weights, none = shares @ rows.columns, np.zeros(count)
        return cls(problem, "averages", weights, fresh, none, shared, own, cells)

    def rows(self, some: slice | Ints) -> "Estimand":
        arrays = {n: getattr(self, n)[some] for n in ("weights", "cells", "variance", "fresh")}
        return replace(self, levels={k: one[some] for k, one in self.levels.items()}, **arrays)

    @classmethod
    def algorithm(cls, problem: Problem) -> "Estimand":
        """Return the gap expected over workloads and hardware like those measured."""
        weights = [c.kind == "algorithm" for c in problem.coefficients]
        return cls(problem, "algorithm", np.array(weights, dtype=float))

    @classmethod
    def local(cls, problem: Problem) -> "Estimand":
        """Return the gap expected on the one machine measured."""
        return cls(problem, "local", np.array([c.local for c in problem.coefficients], dtype=float))

    @classmethod
    def here(cls, problem: Problem) -> "Estimand":
        """Return the gap expected when all that the table holds constant stays as it is."""
        columns = problem.columns
        return cls(problem, "here", columns[0] * (np.ptp(columns, axis=0) == 0))

    @classmethod
    def at_equal(cls, problem: Problem) -> "Estimand | None":
        """Return the gap on each lone level, unless something else changes with the method."""
        if any(c.kind == "confounded" for c in problem.coefficients):
            return None
        weights = [c.kind in ("algorithm", "one-level") for c in problem.coefficients]
        found = cls(problem, "at equal", np.array(weights, dtype=float))
        return None if found.aliases else found

    @classmethod
    def reported(cls, problem: Problem) -> list["Estimand"]:
        """Return the algorithm effect, and the local gap where that is something else."""
        algorithm, local = cls.algorithm(problem), cls.local(problem)
        return [algorithm, local] if (local.weights != algorithm.weights).any() else [algorithm]

    @classmethod
    def ends(cls, problem: Problem) -> list["Estimand"]:
        """Return how far each smooth takes the gap at either end of its range."""
        smooth = [c.kind in ("trend", "curve") for c in problem.coefficients]
        return [
            cls(problem, f"{c.name.removesuffix('_slope')} {end}", problem.columns[cell] * smooth)
            for c in problem.coefficients
            if c.kind == "trend"
            for end, cell in (("first", c.column.argmin()), ("last", c.column.argmax()))
        ]

    def anew(self) -> "Estimand":
        """Return the true gap on a cell that is new in every way that this one leaves open."""
        problem = self.problem
        fresh = [f.name for f in problem.factors if f.codes is not None and not f.luck]
        pairs = zip(problem.coefficients, self.weights, strict=True)
        fresh += [c.name for c, weight in pairs if c.single and not weight]
        return self.with_new(f"{self.name} anew", fresh)

    def with_new(self, name: str, terms: list[str]) -> "Estimand":
        """Return it with a new level of each of these `terms`."""
        if not terms:
            return self
        problem, (_, sds, owners) = self.problem, self.problem.normal_priors
        single = np.array([c.single and c.name in terms for c in problem.coefficients])
        fresh = np.array([f.codes is not None and f.name in terms for f in problem.factors], float)
        fresh[owners[single & (owners >= 0)]] += 1
        return replace(self, name=name, fresh=fresh, variance=float(sds**2 @ single))

    @property
    def by_method(self) -> Floats:
        """The weights of each of many methods' standing, whose differences are this gap."""
        return np.kron(self.weights, np.eye(self.problem.methods)) / np.sqrt(2)

    def between(self, baseline: int, candidate: int, *, name: str) -> "Estimand":
        return replace(
            self, name=name, weights=self.by_method[candidate] - self.by_method[baseline]
        )

    @property
    def aliases(self) -> list[str]:
        """The other coefficients that could move it and leave the fit as it is."""
        free = self.problem.free
        found = RowSpace.of(self.problem.columns[:, :free]).aliases(self.weights[:free])
        coefficients = (self.problem.coefficients[j] for j in found)
        return [c.name for c in coefficients if c.kind != "algorithm"]

    def prior_sd(self, scales: Floats) -> float:
        return float(np.linalg.norm(self.weights * self.problem.coefficient_sds(scales)))

    @property
    def along_curves(self) -> Floats | None:
        """Return R such that |Rθ|² is the smooths' variance over the cells, if the cell is new."""
        smooth = np.array([c.kind in ("trend", "curve") for c in self.problem.coefficients])
        if self.fresh is None or not smooth.any():
            return None
        return qr_upper(self.problem.columns * smooth) / np.sqrt(len(self.problem.columns))

    def free_variance(self, scales: Floats) -> Floats:
        """Return the independent variance at each row of `scales`: (..., points)."""
        known = np.add.outer(self.variance, np.zeros(len(scales)))
        return known if self.fresh is None else known + self.fresh @ (scales**2).T

    def mixed_variance(self, scales: Floats) -> Floats:
        """As `free_variance`. Student's t is a normal whose variance is drawn anew each time."""
        if isinstance(tails := self.problem.likelihood, HeavyTails):
            heavy, scales = self.problem.laid_out, scales.copy()
            squares = np.random.default_rng(0).chisquare(tails.nu, (len(scales), len(heavy)))
            scales[:, heavy] *= np.sqrt(tails.nu / squares)
        return self.free_variance(scales)


def _indicators(codes: Ints, levels: int) -> sparse.csr_array:
    seen = codes >= 0
    starts = np.r_[0, np.cumsum(seen)]
    return sparse.csr_array((np.ones(starts[-1]), codes[seen], starts), (len(codes), levels))
