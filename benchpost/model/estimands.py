"""What a question asks of a problem. Each gets its interval and estimability in the same way."""

from dataclasses import dataclass, replace

import numpy as np

from benchpost.basics.arrays import Floats, qr_upper
from benchpost.model.estimability import RowSpace
from benchpost.model.likelihoods import HeavyTails
from benchpost.model.problem import Problem


@dataclass(frozen=True, eq=False)
class Estimand:
    """`weights` times the coefficients, plus a new draw of each effect named in `fresh`."""

    problem: Problem
    name: str
    weights: Floats
    fresh: tuple[str, ...] = ()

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
        return replace(self, name=f"{self.name} anew", fresh=tuple(fresh))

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
        if not (self.fresh and smooth.any()):
            return None
        return qr_upper(self.problem.columns * smooth) / np.sqrt(len(self.problem.columns))

    def fresh_variance(self, scales: Floats) -> Floats | None:
        """Return the variance of the new effects, for `scales` of shape (points, factors)."""
        if not self.fresh:
            return None
        problem = self.problem
        laid_out = [k for k in problem.laid_out if problem.factors[k].name in self.fresh]
        single = [c.name in self.fresh for c in problem.coefficients]
        variances = scales[:, laid_out] ** 2
        if isinstance(problem.likelihood, HeavyTails):
            # Student's t is a normal whose variance is drawn anew each time.
            nu = problem.likelihood.nu
            variances = variances * nu / np.random.default_rng(0).chisquare(nu, variances.shape)
        return variances.sum(axis=1) + problem.coefficient_sds(scales) ** 2 @ single
