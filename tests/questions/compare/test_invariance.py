"""Row order, units and the choice of baseline do not change what a report says."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import analytic, codes, grid

ESTIMATES = ("headline", "algorithm", "new", "local", "local_new")
OPPOSITE = {"better": "worse", "worse": "better"}
gap_scales = pytest.mark.parametrize("scale", ["log-ratio", "difference"])


@st.composite
def tables(draw):
    frame = grid(
        draw(st.sampled_from([6, 1, 3, 15])),
        draw(st.sampled_from([3, 1, 2])),
        draw(st.sampled_from([3, 1])),
        gap=draw(st.sampled_from([0.8, 0.0])),
        seed=draw(st.integers(0, 10_000)),
    )
    # Lost runs leave unequal counts and missing cells.
    lose = len(frame) > 20 and draw(st.booleans())
    return frame.sample(frac=0.85, random_state=0).sort_index() if lose else frame


def numbers(report, unit=1.0, flip=False):
    """Return a report's figures by name, in `unit`s, and as if the methods were swapped."""
    found = {}
    for name in (name for name in ESTIMATES if report[name]):
        one = {key: report[name][key] for key in ("mean", "sd", "lower", "upper")}
        if flip:
            mirror = {"mean": "mean", "lower": "upper", "upper": "lower"}
            one |= {key: one[other] and -one[other] for key, other in mirror.items()}
        found |= {f"{name} {key}": value and value / unit for key, value in one.items()}
    for name, one in report["scales"].items():
        found |= {f"{name} scale {key}": one[key] / unit for key in ("mean", "lower", "upper")}
    found |= {f"{name} share": one["mean"] for name, one in report["variance"].items()}
    found |= {f"{one['term']} contraction": one["contraction"] for one in report["inventory"]}
    words = OPPOSITE if flip else {}
    found |= {words.get(name, name): p for name, p in report["probability"].items()}
    found |= {key: words.get(report[key], report[key]) for key in ("verdict", "local_verdict")}
    return found | {"status": report["status"], "caveats": " ".join(codes(report))}


def same(report):
    return {
        name: pytest.approx(value, rel=1e-5, abs=1e-8) if isinstance(value, float) else value
        for name, value in numbers(report).items()
    }


@gap_scales
@settings(max_examples=12)
@given(frame=tables(), seed=st.integers(0, 100))
def test_row_order_changes_nothing(frame, seed, scale):
    options = {"baseline": "A", "candidate": "B", "scale": scale}
    shuffled = frame.sample(frac=1, random_state=seed)
    assert numbers(analytic(shuffled, **options)) == same(analytic(frame, **options))


@gap_scales
@settings(max_examples=12)
@given(frame=tables(), factor=st.sampled_from([1e3, 1e9, 1e-6]))
def test_a_change_of_units_only_rescales_differences(frame, factor, scale):
    options = {"baseline": "A", "candidate": "B", "scale": scale}
    converted = analytic(frame.assign(seconds=frame["seconds"] * factor), **options)
    unit = factor if scale == "difference" else 1.0
    assert numbers(converted, unit) == same(analytic(frame, **options))


@gap_scales
@settings(max_examples=12)
@given(frame=tables())
def test_swapping_the_methods_only_flips_signs(frame, scale):
    swapped = analytic(frame, baseline="B", candidate="A", scale=scale)
    original = analytic(frame, baseline="A", candidate="B", scale=scale)
    assert numbers(swapped, flip=True) == same(original)
