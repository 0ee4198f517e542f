"""Random tables of gaps, each with a model and the same problem written out densely."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import benchpost as bp
from benchpost.measuring.pair import pair_methods
from benchpost.model.resolve import gaps_for, resolve
from tests.dense import Dense, factor, slope
from tests.support import analytic

GAPS = {"better": "higher", "scale": "difference"}
SLOPE_MEAN, SLOPE_SD = -0.1, 0.7
REFERENCE_POINT = {"size": 0.5, "cores": -1.0}


def table(workloads, machines, *, seed=0, equal_noise=False, missing=0.0):
    """Return constructed gaps with an `se`, a workload's `size` and a machine's `cores`."""
    rng = np.random.default_rng(seed)
    w, h = np.indices((workloads, machines)).reshape(2, -1)
    se = np.full(len(w), 0.05) if equal_noise else 10 ** rng.uniform(-2.3, -0.5, len(w))
    effects = rng.normal(0, 0.3, workloads)[w] + rng.normal(0, 0.2, machines)[h]
    frame = pd.DataFrame(
        {
            "workload": [f"w{n}" for n in w],
            "hardware": [f"m{n}" for n in h],
            "size": rng.normal(size=workloads)[w],
            "cores": rng.normal(size=machines)[h],
            "gap": 0.4 + effects + rng.normal(0, np.hypot(se, 0.1)),
            "se": se,
        }
    )
    kept = max(1, round(len(frame) * (1 - missing)))
    return frame.iloc[rng.permutation(len(frame))[:kept]].reset_index(drop=True)


def dense_of(frame, mean=0.0, sd=1.0, **scales):
    """Return the dense problem with Normal(`mean`, `sd`) on the algorithm, and these factors."""
    labels = frame.assign(cell=frame["workload"] + frame["hardware"])
    terms = {"algorithm": slope(np.ones(len(frame)), sd, mean)}
    terms |= {name: factor(labels[name], scale) for name, scale in scales.items()}
    return Dense(frame["gap"].to_numpy(), frame["se"].to_numpy(), terms)


@dataclass(frozen=True)
class Case:
    frame: pd.DataFrame
    mean: float
    sd: float
    scales: dict[str, float]
    descriptors: tuple[str, ...]
    interaction: tuple[str, str]

    def model(self, known=True):
        def scale(name):
            if name not in self.scales:
                return 0
            return self.scales[name] if known else bp.Prior("HalfNormal", sigma=1)

        def described(kind, name, column):
            return kind(
                scale=scale(name),
                descriptors={column: REFERENCE_POINT[column]} if column in self.descriptors else {},
                descriptor_prior=bp.Prior("Normal", mu=SLOPE_MEAN, sigma=SLOPE_SD),
            )

        return bp.Model(
            bp.Algorithm(bp.Prior("Normal", mu=self.mean, sigma=self.sd)),
            described(bp.Workload, "workload", "size"),
            described(bp.Hardware, "hardware", "cores"),
            bp.Interaction(*self.interaction, scale=scale("cell")),
            *[bp.Group("family", scale("family"))] * ("family" in self.scales),
        )

    def report(self):
        return analytic(self.frame, model=self.model(), **GAPS)

    def dense(self):
        dense = dense_of(self.frame, self.mean, self.sd, **self.scales)
        slopes = {
            name: slope(self.frame[name] - REFERENCE_POINT[name], SLOPE_SD, SLOPE_MEAN)
            for name in self.descriptors
        }
        return replace(dense, terms=dense.terms | slopes)

    def internals(self):
        """Return benchpost's problem, its true scales, and the dense one in its order of cells."""
        pair = pair_methods(bp.read(self.frame, better="higher"), None, None, "difference")
        resolved = resolve(self.model(known=False), gaps_for(self.model(), pair))
        frame = resolved.gaps.labels.astype(str).merge(self.frame)
        scales = np.array([self.scales[one.name] for one in resolved.problem.factors])
        return resolved.problem, scales, replace(self, frame=frame).dense()


@st.composite
def cases(draw):
    frame = table(
        draw(st.sampled_from([5, 40, 1, 2, 3, 12])),
        draw(st.sampled_from([3, 1, 2, 6])),
        seed=draw(st.integers(0, 10_000)),
        equal_noise=draw(st.booleans()),
        missing=draw(st.sampled_from([0.0, 0.2, 0.6])),
    )
    left_out = draw(st.sets(st.sampled_from(["cell", "hardware", "workload"]), max_size=2))
    names = [name for name in ("workload", "hardware", "cell") if name not in left_out]
    if frame["workload"].nunique() > 12:
        frame["family"] = [f"f{int(name[1:]) ** 2 % 37}" for name in frame["workload"]]
        names.append("family")
    return Case(
        frame,
        mean=draw(st.sampled_from([0.3, 0.0, -2.0])),
        sd=draw(st.sampled_from([1.5, 0.1, 10.0])),
        scales={name: 10 ** draw(st.floats(-2, 0.5)) for name in names},
        descriptors=draw(st.sampled_from([(), ("size",), ("cores",), ("size", "cores")])),
        interaction=tuple(draw(st.permutations(["workload", "hardware"]))),
    )
