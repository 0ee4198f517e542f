"""Fit contrasts of the methods, each with scales of its own.

One ingredient's gain may vary much from workload to workload and another's hardly at all, so
scales that all methods shared would overstate one interval and understate the other.
"""

from dataclasses import dataclass, field, replace

from benchpost.basics.arrays import Floats
from benchpost.basics.estimate import Estimate
from benchpost.caveats import Caveat
from benchpost.engines.fitting import Analysis, analyse
from benchpost.engines.sampler import Sampler
from benchpost.measuring.board import Board
from benchpost.measuring.contrasts import contrast_gaps
from benchpost.measuring.settings import EvaluationSettings, unlike_caveat
from benchpost.measuring.training import with_training
from benchpost.model.declaration import Declaration, needs_of
from benchpost.model.resolve import resolve
from benchpost.questions.ablate.result import Gain
from benchpost.questions.compare.breakdown import Breakdown
from benchpost.questions.compare.result import Comparison
from benchpost.questions.compare.summary import summarise
from benchpost.questions.compare.verdict import Question


@dataclass
class Gains:
    """`found` keeps each sampled contrast's comparison, and `fits` every one's posterior."""

    declaration: Declaration
    board: Board
    evaluation: EvaluationSettings
    run_noise: float | str | None
    engine: str
    sampler: Sampler
    interval: float
    equivalence: float | str | None
    found: dict[str, Comparison] = field(default_factory=dict)
    fits: dict[str, dict[str, Analysis]] = field(default_factory=dict)

    def of(self, weights: Floats | None, aliased_with: list[str], name: str, kind: str) -> Gain:
        """`kind` is `change`, `interaction` or `conditional`. The last needs no sampler."""
        needs, board = needs_of(self.declaration), self.board
        gaps = None if weights is None else contrast_gaps(board, weights, needs, self.run_noise)
        if gaps is None:
            aliased_with = aliased_with if weights is None else list(board.labels)
            return Gain(
                status="not-identified", aliased_with=aliased_with, verdict="not-identified"
            )
        assert weights is not None
        shares = zip(board.pair.scores.methods, weights.tolist(), strict=True)
        settings = self.evaluation.aliases(weights)
        gaps = replace(gaps, caveats=tuple(unlike_caveat(one, "the methods") for one in settings))
        gaps = with_training(gaps, {name: share for name, share in shares if share}, settings)
        resolved = resolve(self.declaration, gaps)
        sampled = kind != "conditional" or resolved.problem.no_closed_form
        analysis = analyse(resolved, self.engine if sampled else "analytic", self.sampler)
        question = Question.of(gaps, self.interval, self.equivalence)
        one = summarise(Breakdown(analysis), question, places=kind == "change", advice=False)
        self.fits.setdefault(kind, {})[name] = analysis
        if kind != "conditional":
            self.found[name] = one
        measured = one.design.claim_name == "headline"
        claim: Estimate = one.headline if measured else one.claim
        verdict = one.headline_verdict if measured else one.claim_verdict
        if trained := one.training:
            claim, verdict = trained.gap or one.local or one.headline, trained.verdict
        return Gain(
            status=one.status,
            aliased_with=one.design.aliased_with,
            verdict=verdict,
            mean=claim.mean,
            sd=claim.sd,
            lower=claim.lower,
            upper=claim.upper,
            cells=one.cells,
            contraction=one.algorithm.contraction,
            diagnostics=one.diagnostics,
            cross_check=one.cross_check,
            headline=one.headline,
            headline_verdict=one.headline_verdict,
            local=one.local,
            local_verdict=one.local_verdict,
            observed_wins=one.observed_wins,
            wins=one.wins,
            by=one.by,
            multiplier=one.multiplier if kind == "change" else None,
        )

    def caveats(self) -> list[Caveat]:
        """Return each kind of caveat once, and name its contrasts unless it is about them all."""
        about: dict[str, dict[str, Caveat]] = {}
        for name, one in self.found.items():
            for caveat in one.caveats:
                # That one is about single cells' figures, which only the narrowest claim shows.
                if caveat.code != "noise-unmeasured" or one.design.claim_name == "headline":
                    about.setdefault(caveat.code, {})[name] = caveat
        merged = []
        for each in about.values():
            (name, first), *others = each.items()
            same = len(each) == len(self.found) and all(c == first for _, c in others)
            more = f", and likewise {len(others)} more" * bool(others)
            merged.append(first if same else first.about(f"For {name}{more}"))
        return merged
