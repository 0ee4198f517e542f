"""The report on a comparison: the answer, the estimates, the four disclosures and the checks."""

from dataclasses import replace

from benchpost.basics.wording import count_of, listing
from benchpost.engines.cross_check import CrossCheck
from benchpost.questions.compare.result import Comparison, FitDiagnostics, Trained
from benchpost.render.answer import answer, machines, ways_to_narrow
from benchpost.render.design import inventory, prior, rank, reference, scale_prior
from benchpost.render.document import Document, Facts, Grid, Heading
from benchpost.render.figures import estimate_figures, level, percent, significant, value
from benchpost.render.judge import judge_facts
from benchpost.render.notes import footnotes
from benchpost.render.phrases import Voice, at_point, cells_title, column_mapping
from benchpost.render.places import asked_for, places
from benchpost.render.training import at_equal

MOST_CAVEATS = 3
_NOTABLE_SHIFT = 0.2  # in posterior sds


def comparison_document(data: Comparison, all_caveats: bool = False) -> Document:
    facts = [
        *judge_facts(data, data.human),
        *_chances(data),
        *_variance(data),
        *_influence(data),
        *_remedies(data),
        ("1 Inventory", inventory(data.inventory)),
        ("2 Design rank", rank(data.design)),
        ("3 Contraction", contraction(data)),
        ("4 Interval", interval(data)),
        *scale_prior(data.scale_prior),
        *reference(data.design),
        *_averaged(data),
        *_slopes(data),
        ("Checks", checks(data.diagnostics, data.cross_check)),
        *column_mapping(data),
    ]
    lead, limits = answer(data)
    return [
        cells_title(data),
        lead,
        *places(data),
        *limits,
        *asked_for(data),
        Heading("The evidence"),
        estimates(data),
        Facts(facts),
        *footnotes(data, None if all_caveats else MOST_CAVEATS),
    ]


def estimates(data: Comparison) -> Grid:
    """Return the ladder of claims, from the narrowest to the widest."""
    voice, identified = Voice.of(data), data.status != "not-identified"
    rows = [["On these cells" if data.cells > 1 else "As measured", *voice.cells(data.headline)]]
    header = ["", voice.measure, f"{level(data.interval)} interval"]

    def stated(label: str, point: dict[str, float], beyond: bool) -> str:
        return label + f", {at_point(point, 2)}" * bool(point) + " (extrapolated)" * beyond

    if data.training:
        return Grid(header, [*rows, *_trained(data, data.training)], "<><")
    if data.local and data.local_verdict != "not-identified":
        where, across = machines(data), "workload" in data.levels
        label = f"Across workloads, on {where}" if across else f"On {where}"
        label = stated(label, data.local_reference or {}, data.local_extrapolated)
        rows.append([label, *voice.cells(data.local)])
        if data.local_new and across:
            rows.append([f"On a new workload, on {where}", *voice.cells(data.local_new)])
    if data.elsewhere:
        label = "On another machine, by the prior"
        label = stated(label, data.local_reference or {}, data.local_extrapolated)
        rows.append([label, *voice.cells(data.elsewhere)])
    label = stated("Algorithm effect", data.design.reference, bool(data.extrapolated))
    rows.append([label, *(voice.cells(data.algorithm) if identified else ["?", "not identified"])])
    if identified and data.new and data.new.sd > data.algorithm.sd:
        new = {"workload": "workload", "hardware": "machine"}.get(" ".join(data.levels), "set-up")
        rows.append([f"On a new {new}", *voice.cells(data.new)])
    if data.gaussian:
        rows.append(["Gaussian approximation", *voice.cells(data.gaussian)])
    return Grid(header, rows, "<><")


def _trained(data: Comparison, found: Trained) -> list[list[str]]:
    voice, rows = Voice.of(data), []
    if data.local and data.cells > 1:
        rows.append(["These models, across workloads", *voice.cells(data.local)])
    held = at_equal([one.column for one in found.budgets]) if found.runs else "at equal settings"
    rows.append(
        [f"The method, {held}", *(voice.cells(found.gap) if found.gap else ["?", "not identified"])]
    )
    return rows


def _averaged(data: Comparison) -> list[tuple[str, str]]:
    spans = [
        f"{name} ({value(one.first, 12)} to {value(one.last, 12)})"
        for name, one in data.curves.items()
    ]
    text = f"algorithm is the mean over the values measured of {listing(spans)}"
    return [("Curve", text)] if spans else []


def _chances(data: Comparison) -> list[tuple[str, str]]:
    local = data.design.local_estimable
    if data.withheld_by or (data.status == "not-identified" and not local):
        return []
    chances = (local and data.local_probability) or data.probability
    shown = [name for name in chances if name != "equivalent" or data.equivalence]
    text = " · ".join(f"{name} {percent(chances[name])}" for name in shown)
    return [("Probability", text + (f" (on {machines(data)})" if local else ""))]


def _variance(data: Comparison) -> list[tuple[str, str]]:
    merged = {one.merged_with: one.term for one in data.inventory if one.merged_with}
    parts = [
        f"{name}{' and noise' * (name in merged and 'noise' not in data.variance)} "
        + percent(share.mean)
        for name, share in data.variance.items()
    ]
    return [("Gap variance", " · ".join(parts))] if len(parts) > 1 else []


def _influence(data: Comparison) -> list[tuple[str, str]]:
    found = data.claim
    parts = [
        f"without {one.workload} {Voice.of(data).cells(moved)[0]}"
        for one in data.influence[:3]
        if abs(one.shift) >= _NOTABLE_SHIFT * data.sensitivity["declared"].sd
        for moved in [replace(found, mean=found.mean + one.shift)]
    ]
    return [("Influence", " · ".join(parts))] if parts else []


def _remedies(data: Comparison) -> list[tuple[str, str]]:
    parts = [f"{way} {share:.0%}" for way, share in ways_to_narrow(data)]
    return [("To narrow it", f"{' · '.join(parts)} (see benchpost plan)")] if parts else []


def contraction(data: Comparison) -> str:
    sd = significant(data.algorithm.sd, 2)
    return " · ".join(
        f"{one.term} {min(round(100 * one.contraction), 99)}%"
        + f" (sd {sd}; prior {prior(one)})" * (one.term == "algorithm")
        for one in data.inventory
        if one.contraction is not None
    )


def interval(data: Comparison) -> str:
    local = data.design.local_estimable
    mean, lower, upper = estimate_figures(data.claim)
    text = (
        f"{'local' if local else 'algorithm'} {mean}, {level(data.interval)} credible interval "
        f"{lower} to {upper}, as a {data.scale}"
    )
    return text + ("; the prior drives it" if data.status == "not-identified" and not local else "")


def _slopes(data: Comparison) -> list[tuple[str, str]]:
    slopes = data.descriptors.items()
    parts = ["{} {} ({} to {})".format(name, *estimate_figures(one)) for name, one in slopes]
    return [("Slopes", " · ".join(parts))] if parts else []


def checks(found: FitDiagnostics, check: CrossCheck) -> str:
    if found.engine == "analytic":
        if found.ess is None:
            return "analytic posterior, exact"
        error = percent(found.integration_error or 0)
        return f"analytic posterior · numerical error {error} of its sd"
    agreement = {
        True: "agrees with the analytic posterior",
        False: "DISAGREES with the analytic posterior",
        None: f"no cross-check: {check.reason}",
    }
    parts = [
        f"R-hat {found.rhat:.3f}" if found.rhat else "R-hat undefined",
        f"ESS {found.ess:,.0f}",
        f"MCSE {significant(found.mcse or 0, 1)}",
        count_of(found.divergences or 0, "divergence"),
        agreement[check.passed],
    ]
    return " · ".join(parts + ["from a second, longer run"] * (found.attempts > 1))
