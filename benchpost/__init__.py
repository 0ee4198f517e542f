"""Does a benchmark comparison mean what you think? Start with `compare`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from benchpost._version import __version__

if TYPE_CHECKING:
    from benchpost.api.ablate import Ablation as Ablation
    from benchpost.api.ablate import ablate as ablate
    from benchpost.api.compare import compare as compare
    from benchpost.api.fit import Fit as Fit
    from benchpost.api.fits import Fits as Fits
    from benchpost.api.gate import assert_no_regression as assert_no_regression
    from benchpost.api.gate import audit as audit
    from benchpost.api.gate import gate as gate
    from benchpost.api.history import history as history
    from benchpost.api.learn import learn as learn
    from benchpost.api.load import load as load
    from benchpost.api.measure import measure as measure
    from benchpost.api.model import Model as Model
    from benchpost.api.plan import plan as plan
    from benchpost.api.rank import Ranking as Ranking
    from benchpost.api.rank import rank as rank
    from benchpost.api.scores import Scores as Scores
    from benchpost.api.scores import read as read
    from benchpost.basics.errors import InputError as InputError
    from benchpost.model.basis import Basis as Basis
    from benchpost.model.learned import LearnedPrior as LearnedPrior
    from benchpost.model.priors import Prior as Prior
    from benchpost.model.smooth import Smooth as Smooth
    from benchpost.model.terms import Algorithm as Algorithm
    from benchpost.model.terms import Group as Group
    from benchpost.model.terms import Hardware as Hardware
    from benchpost.model.terms import Interaction as Interaction
    from benchpost.model.terms import Likelihood as Likelihood
    from benchpost.model.terms import Noise as Noise
    from benchpost.model.terms import Workload as Workload
    from benchpost.model.training import TrainingRun as TrainingRun
    from benchpost.reading.formats.registry import register_reader as register_reader
    from benchpost.render.report import Report as Report

_HOMES = {
    "Ablation": "api.ablate",
    "Algorithm": "model.terms",
    "Basis": "model.basis",
    "Fit": "api.fit",
    "Fits": "api.fits",
    "Group": "model.terms",
    "Hardware": "model.terms",
    "InputError": "basics.errors",
    "Interaction": "model.terms",
    "LearnedPrior": "model.learned",
    "Likelihood": "model.terms",
    "Model": "api.model",
    "Noise": "model.terms",
    "Prior": "model.priors",
    "Ranking": "api.rank",
    "Report": "render.report",
    "Scores": "api.scores",
    "Smooth": "model.smooth",
    "TrainingRun": "model.training",
    "Workload": "model.terms",
    "ablate": "api.ablate",
    "assert_no_regression": "api.gate",
    "audit": "api.gate",
    "compare": "api.compare",
    "gate": "api.gate",
    "history": "api.history",
    "learn": "api.learn",
    "load": "api.load",
    "measure": "api.measure",
    "register_reader": "reading.formats.registry",
    "plan": "api.plan",
    "rank": "api.rank",
    "read": "api.scores",
}
__all__ = ["__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    # Loading on first use keeps `--help` instant, and SciPy's slow parts out of a gate.
    if name not in _HOMES:
        raise AttributeError(f"module 'benchpost' has no attribute {name!r}")
    return getattr(import_module(f"benchpost.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
