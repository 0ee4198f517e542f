"""The whole gap on each machine, workload, group or cell, and on the machines together."""

from collections import Counter
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from benchpost.basics.arrays import Ints, Mask, group_means, group_rows
from benchpost.basics.errors import InputError
from benchpost.basics.estimate import FullEstimate
from benchpost.basics.wording import quote
from benchpost.measuring.cells import lay_out
from benchpost.model.declaration import needs_of
from benchpost.model.encoded import Encoded, shares_of
from benchpost.model.estimands import Estimand
from benchpost.questions.compare.result import LevelGap, Wins
from benchpost.questions.compare.surface import Estimates, Surface
from benchpost.questions.compare.verdict import Question
from benchpost.reading.scores import column_of, place
from benchpost.reading.words.values import to_labels

# Up to so many machines or groups are each a question of their own.
_FEW = 10


class Breakdown(Surface):
    @cached_property
    def as_is(self) -> "Breakdown":
        """The same for trained models as they are, which is where a candidate wins or loses."""
        return self if (found := self.analysis.as_is) is self.analysis else Breakdown(found)

    def name_of(self, column: str) -> str:
        """Return a role's name for the column that the table has for it."""
        columns = self.resolved.gaps.pair.scores.columns
        roles = (key for key in self.grid.keys if columns.get(key) == (column,))
        return column if column in self.grid.keys else next(roles, column)

    def by(self, column: str, question: Question) -> list[LevelGap]:
        if not self.answerable:
            raise InputError("One measurement cannot be broken down.\nRepeat the runs.")
        problem, labels = self.problem, self._labels(column)
        codes, member = group_rows([labels.codes], len(labels))
        effects = any(problem.factors[k].keys == (column,) for k in self.real)
        pooled = column in self.grid.keys and (effects or len(member) == 1)
        general = pooled and column != "workload" and self.grid.count("workload") > 1
        if pooled:
            averages = self._pooled(column, labels[member], codes, general)
            found = self.estimates(averages, question)
        else:
            found = self.as_measured(shares_of(codes, len(member)), question)
        verdicts = self.verdicts(found, question, many=column == "workload" or len(member) > _FEW)
        observed = group_means(codes, problem.gaps, len(member)).tolist()
        rows = zip(np.asarray(labels[member]), found.rows(), observed, verdicts, strict=True)
        return [LevelGap(name, *row, mean, verdict) for name, row, mean, verdict in rows]

    def cells(self, question: Question, ends: bool = True) -> tuple[Estimates, list[str]]:
        """Return each measured cell's gap and verdict. The intervals' `ends` are slow to find."""
        each = sparse.eye_array(len(self.problem.gaps), format="csr")
        if self.blurred is None:
            averages = Estimand.averages(self.problem, self.measured, each, self.real)
            found = self.estimates(averages, question, ends)
        else:
            found = self.as_measured(each, question, ends=ends)
        return found, self.verdicts(found, question, many=True)

    def wins(self, question: Question) -> Wins:
        cells = len(self.problem.gaps)
        counts = Counter(self.cells(question, ends=False)[1] if self.answerable else [])
        return Wins(counts["better"], counts["worse"], cells - counts["better"] - counts["worse"])

    def local(self, question: Question) -> tuple[FullEstimate, dict[str, float], bool]:
        """Return the mean gap over several machines, its chances, and whether it is estimable."""
        problem, (codes, member) = self.problem, self.grid.levels("hardware")
        shares = sparse.csr_array(shares_of(codes, len(member)).mean(axis=0)[None])
        kept = self._kept("hardware") if self.grid.count("workload") > 1 else self.real
        found, claim = (
            Estimand.averages(problem, self.measured, shares, kept),
            Estimand.local(problem),
        )
        claim = replace(claim, weights=np.where(self._of_machine, found.weights[0], claim.weights))
        found = replace(found, weights=claim.weights[None])
        gap = self.estimates(found, question)
        better = float(gap.p_better[0])
        worse = (
            float(self.estimates(found, replace(question, sign=-question.sign)).p_better[0])
            if question.equivalence
            else 1 - better
        )
        chances = {"better": better, "equivalent": max(1 - better - worse, 0.0), "worse": worse}
        return FullEstimate(*next(gap.rows())[:4]), chances, not claim.aliases

    @property
    def local_reference(self) -> dict[str, float]:
        """Where the local gap is stated. What describes the machines stays as it was measured."""
        pairs = zip(self.problem.coefficients, self._of_machine, strict=True)
        stated = {c.basis or c.name for c, fixed in pairs if not (fixed or c.local)}
        return {name: at for name, at in self.problem.reference.items() if name in stated}

    @property
    def _of_machine(self) -> Mask:
        """Mark the coefficients whose columns vary, but only from machine to machine."""
        columns, (codes, member) = self.problem.columns, self.grid.levels("hardware")
        return (columns == columns[member][codes]).all(axis=0) & (np.ptp(columns, axis=0) > 0)

    def _kept(self, column: str) -> list[int]:
        """Return the factors that `column` and the machines fix. The rest are sampled."""

        def fixed(key: str) -> bool:
            follows = (self.grid.follows(key, other) for other in (column, "hardware"))
            return key != "workload" and any(follows)

        return [k for k in self.real if all(map(fixed, self.problem.factors[k].keys))]

    def _pooled(self, column: str, names: pd.Categorical, codes: Ints, general: bool) -> Estimand:
        """Average over a full grid, so that no level gains from the cells that it lacks."""
        rows, missing = self.measured, self.grid.missing
        if missing is not None and self._completed:
            rows = self._completed
            codes = np.r_[codes, pd.Index(np.asarray(names)).get_indexer(missing[column])]
        kept = self._kept(column) if general else self.real
        return Estimand.averages(self.problem, rows, shares_of(codes, len(names)), kept)

    @cached_property
    def _completed(self) -> Encoded | None:
        # A saved fit keeps a basis's columns and not its function, and must give the same answer.
        own = [c.column for c in self.problem.coefficients if c.kind == "basis"]
        if not all(map(self.grid.separable, own)):
            return None
        try:
            return self.measured.join(Encoded.of(self.problem, self.grid.missing))
        except InputError:
            return None  # a basis reads something that only a measurement gives

    def _labels(self, column: str) -> pd.Categorical:
        gaps = self.resolved.gaps
        if column in gaps.labels:
            return gaps.labels[column].array
        scores, cells = gaps.pair.scores, lay_out(gaps.pair, needs_of(self.resolved.declaration)[0])
        labels = to_labels(column_of(scores, column))
        if (blank := labels.codes < 0).any():
            at = place(scores, int(np.argmax(blank)))
            raise InputError(f"{at}: {column} is blank.\nFill it in, or remove the row.")
        if (differs := labels.codes != labels.codes[cells.member][cells.cell]).any():
            raise InputError(
                f"{place(scores, int(np.argmax(differs)))}: {quote(column)} varies within a cell, "
                "so its levels have no gaps of their own.\nChoose a column that describes the "
                "workloads or machines, or add this one to the model with --group."
            )
        return labels[cells.member[gaps.measurement.cells]]
