"""What each of a gate's verdicts is called, and which workloads bear on it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Wording:
    """`meaning` explains the verdict on one gap. Of several workloads, `state` describes those
    that share the verdict, or `of_all` speaks for them all.

    `matter` has workloads' verdicts. A comment lists the workloads with the first that occurs.
    """

    lead: str
    tone: str
    meaning: str = ""
    state: str = ""
    of_all: str = ""
    matter: tuple[str, ...] = ()


_RULED_OUT = "a drop beyond the margin is ruled out"

WORDING = {
    "pass": Wording(
        "Pass.",
        "good",
        "That rules out a drop beyond the margin of {margin}.",
        of_all=_RULED_OUT,
        matter=("regression",),
    ),
    "no-losses": Wording(
        "No losses.",
        "good",
        "No {unit} got worse.",
        of_all=f"{_RULED_OUT}, or no score got worse",
        matter=("regression",),
    ),
    "regression": Wording(
        "Regression.",
        "bad",
        "The drop is beyond the margin of {margin}.",
        state="beyond the margin",
        matter=("regression", "likely-regression", "inconclusive"),
    ),
    "likely-regression": Wording(
        "Likely regression.",
        "bad",
        "That is past the margin of {margin}, and more than the history's noise explains.",
        state="past the margin by more than the history's noise explains",
        matter=("likely-regression",),
    ),
    "within-noise": Wording(
        "Within noise.",
        "good",
        "The history's noise explains that.",
        of_all="the history's noise explains any drop beyond the margin",
        matter=("regression",),
    ),
    "inconclusive": Wording(
        "Inconclusive.",
        "unsure",
        "A drop beyond the margin of {margin} is neither shown nor ruled out.",
        state="not settled",
        matter=("regression", "inconclusive"),
    ),
    "not-identified": Wording("Not identified.", "unsure"),
}
