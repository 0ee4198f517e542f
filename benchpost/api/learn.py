"""Learn a prior from past fits."""

import os
from collections.abc import Sequence

from benchpost.api.compare import ModelSource, as_model
from benchpost.api.fit import Fit
from benchpost.api.load import load
from benchpost.api.model import Model
from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of
from benchpost.files import toml
from benchpost.model.learned import LearnedPrior
from benchpost.options.checks import checked
from benchpost.questions.learn import Experience, learn_from

_Saved = Fit | str | os.PathLike[str]


@checked
def learn(
    fits: _Saved | Sequence[_Saved], *, model: ModelSource = None, name: str | None = None
) -> Model:
    """Return a model whose prior says how gaps varied by workload and machine in your past fits.

    It learns nothing about which method wins, so an old speed-up cannot mask a new regression.

    Parameters
    ----------
    fits
        Fits or saved fits, each of several workloads on two or more machines.
    model
        The model to give the prior to, as in `compare`.
    name
        What reports should say that it was learned from.
    """
    given = list(fits) if isinstance(fits, list | tuple) else [fits]
    if not given:
        raise InputError("There are no fits to learn from.\nSave some with compare --save.")
    found: dict[bytes, Experience] = {}
    scales: dict[str, str] = {}
    for number, one in enumerate(given, start=1):
        if not isinstance(one, Fit | str | os.PathLike):
            raise InputError(f"Fit {number} is a {type(one).__name__}, not a Fit or a saved one.")
        place, fit = (f"Fit {number}", one) if isinstance(one, Fit) else (str(one), load(one))
        with toml.at(place):
            if not isinstance(fit, Fit):
                raise InputError(
                    "it is no comparison on one metric.\nSave one with compare --save."
                )
            gaps = fit._analysis.resolved.gaps
            if (key := abs(gaps.values).tobytes()) in found:
                raise InputError("its gaps are those of an earlier fit.\nGive each one once.")
            found[key], scales[gaps.pair.gap_scale] = Experience.of(gaps), place
    if len(scales) > 1:
        raise InputError(
            f"{scales['log-ratio']} compares ratios, and {scales['difference']} differences.\n"
            "Learn a prior for each kind."
        )
    prior = learn_from([*found.values()], name or count_of(len(found), "past fit"), *scales)
    terms = (term for term in as_model(model, ()).terms if not isinstance(term, LearnedPrior))
    return Model(*terms, prior)
