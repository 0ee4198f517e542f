"""What a comparison leads with, and what it folds away. The tables are constructed."""

import re

import numpy as np
import pytest

import benchpost as bp
from tests.support import analytic, codes, command, grid, prose


def lead(report):
    return prose(str(report).split("\n\n")[1])


def scaled(frame, **ratios):
    """Multiply B's times on the named workloads or machines."""
    factor = frame["workload"].map(ratios).fillna(1) * frame["hardware"].map(ratios).fillna(1)
    return frame.assign(seconds=frame["seconds"] * np.where(frame["method"] == "B", factor, 1))


LEVEL = grid(8, 4, 4, gap=0, scales=(0.01, 0, 0), noise=0.01)


@pytest.mark.parametrize(
    ("ratios", "expected"),
    [
        ({"m0": 0.5, "m1": 0.52, "m2": 0.5, "m3": 0.49}, "Better."),
        ({"m0": 0.2, "m1": 0.9, "m2": 0.9, "m3": 0.95}, "On these 4 machines: better."),
        ({"m0": 0.5, "m1": 2}, "It depends on the machine."),
        ({"w0": 0.5, "w1": 2}, "It depends on the workload."),
    ],
)
def test_the_lead_is_the_widest_claim_that_holds(ratios, expected):
    found = lead(analytic(scaled(LEVEL, **ratios)))
    assert found.startswith(expected)
    assert max(sentence.count("interval") for sentence in found.split(". ")) <= 1


def test_a_claim_names_its_reference_point_and_is_never_an_extrapolation():
    frame = grid(8, 1, 3, gap=0, scales=(0.01, 0, 0)).assign(
        size=lambda t: t["workload"].str[1].astype(int) + 20
    )
    frame["seconds"] *= np.where(frame["method"] == "B", np.exp(2 - 0.1 * frame["size"]), 1)
    inside, outside = (
        analytic(
            frame,
            model=bp.Model(bp.Workload(descriptors={"size": at}), bp.Hardware(), without="cell"),
        )
        for at in (25, 0)
    )
    assert re.match(r"On m0: better\. B is 1\.6\d*× faster than A at size = 25", lead(inside))
    assert (outside["local_verdict"], outside["extrapolated"]) == ("worse", ["size"])
    assert re.match(r"On m0: better\. B is 1\.4\d*× faster", lead(outside))


@pytest.fixture
def doubtful(tmp_path):
    frame = grid(6, 2).drop(columns="replicate").drop(index=0)
    frame.loc[5, "seconds"] = np.nan
    frame.to_csv(tmp_path / "times.csv", index=False)
    return tmp_path / "times.csv"


def test_three_footnotes_show_and_the_rest_are_named(doubtful):
    report = analytic(doubtful, draws=50)
    assert len(codes(report)) > 4
    shown = [one["code"] for one in report["caveats"] if one["message"] in prose(report)]
    assert shown[:2] == ["uneven-failures", "unpaired-cells"]
    assert len(shown) == 2 + 3
    assert [code for code in codes(report) if code not in prose(report) + " ".join(shown)] == []
    whole = prose(command(f"compare {doubtful} --engine analytic --draws 50 --all-caveats").out)
    assert [one for one in report["caveats"] if one["message"] not in whole] == []
    for page in (report.to_markdown(), report._repr_html_()):
        assert page.index("<details>") < page.index("One run a cell") < page.index("</details>")


def test_latex_has_labels_and_no_advice_about_flags(doubtful):
    report = analytic(doubtful, draws=50)
    text = prose(report.to_latex())
    assert re.findall(r"\\label\{(.*?)\}", text) == ["tab:b-vs-a", "tab:b-vs-a-by-hardware"]
    assert "--run-noise" in report.to_json()
    assert not re.search(r"-\{\}-[a-z]|benchpost plan", text)
    assert "One run a cell cannot show the noise." in text
