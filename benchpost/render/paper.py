"""A comparison as a paper states it: a table, and a methods paragraph with the four disclosures."""

from dataclasses import replace

from benchpost.basics.wording import count_of, listing
from benchpost.model.inventory import Latent
from benchpost.questions.compare.result import Comparison, Trained
from benchpost.render.answer import answer
from benchpost.render.comparison import estimates
from benchpost.render.design import prior
from benchpost.render.document import Document, Grid, Paragraph
from benchpost.render.figures import estimate_figures, level, significant
from benchpost.render.notes import footnotes
from benchpost.render.phrases import Voice, at_point, direction, layout
from benchpost.render.places import asked_for, places


def paper_document(data: Comparison) -> Document:
    names = (data.candidate, data.baseline)
    measure = "Ratio of {} to {}" if Voice.of(data).log else "{} minus {}"
    size = layout(data.levels, data.cells, data.items)
    caption = f"{measure.format(*names)}: {direction(data)}; {size}."
    lead, limits = answer(data)
    pair = f"{data.candidate} vs {data.baseline}"
    blocks = [
        replace(estimates(data), caption=caption),
        lead,
        *places(data),
        *limits,
        *asked_for(data),
    ]
    return [
        *(replace(b, label=f"{pair} {b.label}") if isinstance(b, Grid) else b for b in blocks),
        Paragraph(method_text(data), "Method."),
        *footnotes(data),
    ]


def method_text(data: Comparison) -> str:
    parts = (_model, _inventory, _rank, _contraction, _interval, _computation)
    return " ".join(part(data) for part in parts)


def _model(data: Comparison) -> str:
    text = f"We modelled the {data.scale} of the scores on each cell as {data.equation}."
    if data.human:
        text += (
            f" The gap is that of people's labels on {data.human.labelled:,} of "
            f"{data.human.items:,} items, adjusted by a judge's scores as in prediction-powered "
            "inference."
        )
    if data.training and data.training.runs:
        text += _training(data.training)
    if data.likelihood != "normal":
        text += f" The likelihood is {data.likelihood.replace('student', 'Student')}."
    if point := data.design.reference:
        text += f" The algorithm effect is stated {at_point(point, 20)}."
    for name, curves in data.curves.items():
        text += (
            f" The curve in {'log ' * curves.log}{name} is a cubic smoothing spline, and the "
            "algorithm effect is its mean over the values measured."
        )
    return text


def _training(found: Trained) -> str:
    runs = listing(
        f"{count_of(count, 'training run')} of {name}" for name, count in found.runs.items()
    )
    if not (found.gap and found.budgets):
        return f" There are {runs}."
    lent = f", with the runs of {listing(found.lenders, 50)}" * bool(found.lenders)
    return (
        f" The gaps are those of {runs}, at equal {listing(one.column for one in found.budgets)}. "
        "On each cell we regressed the scores on the log of each budget, within families"
        f"{lent}, and let that trend bend as a cubic spline."
    )


def _inventory(data: Comparison) -> str:
    tied = data.scale_prior.tied if data.scale_prior else []

    def entry(latent: Latent) -> str:
        parts = [count_of(latent.levels, "level")] * (latent.levels > 1)
        if latent.merged_with:
            parts.append(f"merged with {latent.merged_with}")
        elif latent.state != "measured":
            parts.append(latent.state.replace("-", " "))
        if latent.prior and not default(latent):
            parts.append(prior(latent))
        return f"{latent.term} ({'; '.join(parts)})" if parts else latent.term

    def default(latent: Latent) -> bool:
        return latent.from_data and latent.term in data.scales and latent.term not in tied

    text = f"(1) The latent terms are {listing(map(entry, data.inventory), 50)}."
    if shared := next(filter(default, data.inventory), None):
        text += f" Where no prior is named, each level's effect is {prior(shared)}."
    if data.scale_prior and tied:
        text += f" The prior on {listing(tied)} was learned from {data.scale_prior.source}."
    return text


def _rank(data: Comparison) -> str:
    design = data.design
    text = f"(2) The design's non-exchangeable part has rank {design.rank} of {design.columns}"
    if design.columns > 1 and design.condition_number:
        text += f" and condition number {significant(design.condition_number)}"
    if design.aliased_with:
        text += f", and the algorithm effect is aliased with {listing(design.aliased_with)}."
    else:
        text += ", and the algorithm effect is estimable."
    if design.latent_columns > design.columns:
        text += (
            f" With every effect the rank is {design.latent_rank:,} of "
            f"{design.latent_columns:,}, so the result rests on the measured levels being a "
            "random sample."
        )
    return text


def _contraction(data: Comparison) -> str:
    found = data.algorithm
    before = f" from a prior sd of {significant(found.prior_sd, 2)}" if found.prior_sd else ""
    share = min(round(100 * found.contraction), 99)
    return (
        f"(3) The algorithm effect contracts by {share}%,{before} to a posterior sd of "
        f"{significant(found.sd, 2)}."
    )


def _interval(data: Comparison) -> str:
    local = data.design.local_estimable
    mean, lower, upper = estimate_figures(data.claim)
    driven = ", and reflects the prior" * (data.status == "not-identified" and not local)
    return (
        f"(4) {'On the one machine measured, the' if local else 'Its'} posterior mean is {mean} as "
        f"a {data.scale}, with a {level(data.interval)} equal-tailed credible interval of "
        f"{lower} to {upper}{driven}."
    )


def _computation(data: Comparison) -> str:
    found, passed = data.diagnostics, data.cross_check.passed
    if found.engine == "analytic":
        scales = ", integrating numerically over the scales" * bool(data.scales)
        return f"We computed the posterior in closed form with benchpost{scales}."
    check = {
        True: " The draws agree with the analytic posterior.",
        False: " The draws disagree with the analytic posterior.",
        None: "",
    }
    rhat = f"at most {found.rhat:.3f}" if found.rhat else "undefined"
    return (
        f"We drew {found.draws:,} samples with benchpost, using PyMC and nutpie's NUTS (R-hat "
        f"{rhat}, effective sample size {found.ess:,.0f}, "
        f"{count_of(found.divergences or 0, 'divergence')}).{check[passed]}"
    )
