"""The comparison behind the manual's and the notebooks' tests tells a stale figure from noise."""

import pytest

from tests.docs.figures import differences

REPORT = """\
24 workloads. Inconclusive: 1.18× faster (95% interval: 5.9× faster to 4.5× slower).
On these cells     0.847   0.800 to 0.896
On a new set-up     0.87   0.011 to 74
Probability    better 60%
Contraction    sd 0.79; prior Normal(mu=0, sigma=4.13), sized from the data
Interval       algorithm -0.14, 95% credible interval -1.77 to 1.50
Checks         R-hat 1.001 · ESS 4,175 · MCSE 0.01 · 0 divergences
"""


@pytest.mark.parametrize(
    ("shown", "noisy", "stale"),
    [
        ("1.18×", "1.19×", "1.25×"),
        ("5.9×", "5.2×", "3.5×"),
        ("0.847", "0.849", "0.857"),
        ("0.896", "0.899", "0.920"),
        ("0.011", "0.014", "0.050"),
        ("74", "61", "20"),
        ("60%", "58%", "70%"),
        ("0.79", "0.83", "0.60"),
        ("-0.14", "-0.11", "0.14"),
        ("1.50", "1.38", "1.00"),
        ("1.001", "1.004", "1.020"),
        ("4,175", "3,310", "900"),
        ("0 divergences", "1 divergence", "40 divergences"),
    ],
)
def test_a_sampled_figure_may_move_by_its_error_only(shown, noisy, stale):
    assert differences(REPORT, REPORT.replace(shown, noisy), sampled=True) == []
    assert len(differences(REPORT, REPORT.replace(shown, stale), sampled=True)) == 1


@pytest.mark.parametrize(
    ("shown", "stale"),
    [("24", "25"), ("4.13", "4.20"), ("95% cred", "94% cred"), ("Inconclusive", "Better")],
)
def test_words_counts_and_settings_must_not_move(shown, stale):
    assert len(differences(REPORT, REPORT.replace(shown, stale), sampled=True)) == 1


def test_without_sampling_only_the_last_digit_may_move():
    assert differences("0.847", "0.848") == []
    assert differences("0.847", "0.849") == ["'0.847' is now 0.849"]
