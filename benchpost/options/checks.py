"""What each keyword may be. Functions, flags and gate files are all checked here."""

import functools
import inspect
import os
import sys
import typing
from collections.abc import Callable, Collection, Hashable, Mapping, Set
from concurrent.futures import Executor
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Literal, ParamSpec, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError

from benchpost.basics.amounts import Amount, as_seconds
from benchpost.basics.errors import IN_SHELL, InputError, check_choice
from benchpost.basics.wording import listing, quote
from benchpost.caveats import ALLOWABLE, NOTE, Caveat
from benchpost.options.keywords import as_keywords

Kind = tuple[Any, str]
"""A type for pydantic, and the words for it."""

_Label = Annotated[Hashable, AfterValidator(str)]
_Text = Annotated[str, Field(strict=True)]
_Finite = Annotated[float, Field(strict=True, allow_inf_nan=False)]


def _one_or_more(annotation: Any) -> Any:
    def listed(value: object) -> object:
        return value if isinstance(value, list) else [value]

    return Annotated[list[annotation], BeforeValidator(listed)]


def _where(test: Callable[[Any], object], annotation: Any = Any) -> Any:
    def check(value: object) -> object:
        if not test(value):
            raise ValueError
        return value

    return Annotated[annotation, AfterValidator(check)]


def _choice(*choices: str) -> Kind:
    return Literal[choices], "one of " + listing(map(quote, choices))


def _number(above: float, below: float, note: str = "") -> Kind:
    words = f"a number above {above:g}" + f" and below {below:g}" * (below < 1e300) + note
    return Annotated[_Finite, Field(gt=above, lt=below)], words


def _count(least: int, most: int) -> Kind:
    whole = _where(float.is_integer, Annotated[_Finite, Field(ge=least, le=most)])
    return Annotated[whole, AfterValidator(int)], f"a whole number from {least:,} to {most:,}"


def _size(zero: bool = False) -> Kind:
    words = f"a number {'from 0 up' if zero else 'above 0'}, such as 0.02, or a share such as 2%"
    return _where(lambda value: Amount.parse("", value, zero)), words


def _pairs(value: object) -> object:
    """Let `a=1` and lists of such stand for a mapping, as they must on the command line."""
    texts: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) for text in texts):
        return value
    return {name.strip(): float(number) for name, number in (text.split("=") for text in texts)}


def _bounds(value: object) -> object:
    if isinstance(value, str):
        return "none" if value.strip().lower() == "none" else [*map(float, value.split(","))]
    return (
        [float(one) if isinstance(one, str) else one for one in value]
        if isinstance(value, list)
        else value
    )


def _is_pool(value: object) -> bool:
    return isinstance(value, Executor) or (hasattr(value, "map") and hasattr(value, "imap"))


def _is_axes(value: object) -> bool:
    # Whoever has an Axes has imported Matplotlib, which is too slow to import for a check.
    return isinstance(value, getattr(sys.modules.get("matplotlib.axes"), "Axes", ()))


def _takes_two(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind("query", [])
    except TypeError:
        return False
    return True


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike) and "\0" not in str(value) and str(value) != ""


_Names: Any = Annotated[_one_or_more(_Label), AfterValidator(lambda names: [n for n in names if n])]
_NAME: Kind = _Label, "a name"
_NAMES: Kind = _Names, "a name or a list of names"
_COLUMN: Kind = _where(lambda names: not names[1:], _Names), "the name of one column"
_PATH: Kind = _where(_is_path), "the path of a file"
_NORMALISE: Kind = (
    _where(lambda value: _is_path(value) or hasattr(value, "columns")),
    '"range", "baseline", or a file or data frame of workload, low and high',
)
_SWITCH: Kind = bool, "True or False"
_COST: Kind = Annotated[float, Field(strict=True, ge=0)], "a number from 0 up, or inf"
_MARGIN = _size(zero=True)
# These have many forms, and the code that reads them refuses the rest.
_DATA: Kind = Any, ""

KINDS: dict[str, Kind] = {
    **dict.fromkeys(
        [
            "data",
            "candidates",
            "noise",
            "model",
            "prior",
            "pymc_model",
            "fit",
            "rows",
            "predict",
            "history",
            "fits",
        ],
        _DATA,
    ),
    **dict.fromkeys("method workload hardware item process replicate score".split(), _NAMES),
    **dict.fromkeys(
        "metric missing summary group hypothesis smooth by ingredient human slice".split(), _NAMES
    ),
    **dict.fromkeys(["removed", "accept_build", "at_equal"], _NAMES),
    **dict.fromkeys(["gap", "se", "total"], _COLUMN),
    **dict.fromkeys(
        [
            "baseline",
            "candidate",
            "sheet",
            "column",
            "build",
            "build_name",
            "curve_by",
            "training_run",
        ],
        _NAME,
    ),
    **dict.fromkeys(["example", "unit", "measure", "kind", "text", "name"], (_Text, "text")),
    **dict.fromkeys(["config", "qrels", "path", "source", "record", "save"], _PATH),
    **dict.fromkeys(["effect", "equivalence", "width", "keep"], _size()),
    **dict.fromkeys(["progress", "direct", "observed", "joint", "all_caveats"], _SWITCH),
    **dict.fromkeys(["workload_cost", "hardware_cost"], _COST),
    **dict.fromkeys(["threshold", "towards"], (_Finite, "a number")),
    **dict.fromkeys(["budget", "signal_to_noise"], _number(0, 1e308)),
    **dict.fromkeys(["draws", "tune"], _count(10, 100_000)),
    **dict.fromkeys(["sequential", "accept"], _SWITCH),
    "allow": (_Names, "a caveat's code, or a list of codes"),
    **dict.fromkeys(["normalise", "normalize"], _NORMALISE),
    "better": _choice("higher", "lower"),
    "scale": _choice("difference", "log-ratio"),
    "wide": _choice("methods", "workloads"),
    "plus_minus": _choice("sd", "se"),
    "decimal": _choice(".", ","),
    "engine": _choice("mcmc", "analytic"),
    "form": _choice("generative", "collapsed"),
    "per": _choice("workload", "overall"),
    "unmatched": _choice("drop", "worst"),
    "inconclusive": _choice("fail", "pass"),
    "seed": _count(0, 2**32 - 1),
    "statistic": (
        Annotated[_Text, Field(pattern=r"^(mean|median|p[1-9]\d?(\.\d{1,3})?)$")],
        "mean, median, or a percentile such as p95 or p99",
    ),
    "base": (_where(_is_path, _Text), "a git revision, such as main"),
    "setup": (_where(_is_path, _Text), "a command, such as make"),
    "warmup": _count(0, 10**6),
    "read": (_PATH[0], "time, stdout or the path of a file"),
    "commands": (
        dict[_Label, _Text | list[Annotated[_Text | Path, AfterValidator(str)]]]
        | _one_or_more(_Text),
        'two named commands, such as {"old": "./old", "new": "./new"}',
    ),
    # This holds for one function, in place of the plain name's kind.
    "measure.budget": (
        Annotated[_number(0, 1e8)[0], BeforeValidator(as_seconds)],
        "a time above 0, such as 90s, 10m or 1h30m",
    ),
    "chains": _count(2, 64),
    "folds": (_where(lambda k: k != 1, _count(0, 10**9)[0]), "a whole number from 2 up, or 0"),
    "interval": _number(0.01, 0.99999, ", such as 0.95 for 95%"),
    "power": _number(0.499, 0.9999, ", such as 0.8 for 80%"),
    "target_accept": _number(0, 1),
    "margin": _MARGIN,
    "margins": (dict[_Label, _MARGIN[0]], f"a table that gives workloads {_MARGIN[1]}"),  # type: ignore[valid-type]
    "metrics": (dict[_Label, dict[_Text, Any]], "a table with each metric's own settings"),
    "hypotheses": (dict[_Text, _Text], "a table that gives each column a statement"),
    "run_noise": (
        _where(lambda value: Amount.parse("", value, zero=True).size < 1),
        "a share below 1, such as 0.02 or 2%",
    ),
    "bounds": (
        Annotated[
            Literal["none"] | _where(lambda ends: ends[0] < ends[1], tuple[_Finite, _Finite]),
            BeforeValidator(_bounds),
        ],
        "the least score and a greater one, such as 0,100, or none",
    ),
    "where": (
        dict[_Label, _Names] | _one_or_more(_Text),
        "conditions such as batch=32 or size>=100, or a mapping from columns to values",
    ),
    "assume": (
        Annotated[dict[_Text, Annotated[_Finite, Field(ge=0, lt=1e60)]], BeforeValidator(_pairs)],
        "each term's sd as TERM=SD, such as workload=0.2",
    ),
    "relevant": (
        _Finite | _Text | Mapping[Any, Any] | list[Any],
        "a number, a column, or a mapping from queries",
    ),
    "spreads": (Annotated[_one_or_more(_Finite), Field(min_length=1)], "a list of numbers"),
    "scorer": (_where(_takes_two, Callable[..., Any]), "a function of a query and a ranking"),
    "ax": (_where(_is_axes), "one Matplotlib Axes, such as plt.subplots() returns"),
    "executor": (_where(_is_pool), "a pool such as concurrent.futures.ProcessPoolExecutor()"),
}


def check(
    values: Mapping[str, Any], allowed: Collection[str], what: str, owner: str = ""
) -> dict[str, Any]:
    """Return the values in their standard forms. None means that a value was not given."""
    for name in values:
        check_choice(what, name, list(allowed))
    found = {
        name: _checked(name, value, owner) for name, value in values.items() if value is not None
    }
    for code in found.get("allow", ()):
        check_choice("caveat to allow", code, ALLOWABLE)
    if found.keys() >= {"normalise", "normalize"}:
        raise InputError("normalise and normalize are one setting.\nGive only one.")
    return {"normalise" if name == "normalize" else name: value for name, value in found.items()}


def _checked(name: str, value: object, owner: str) -> Any:
    key = f"{owner}.{name}" if f"{owner}.{name}" in KINDS else name
    if KINDS[key] is _DATA:
        return value
    try:
        return _adapter(key).validate_python(_plain(value))
    except (ValidationError, OverflowError):
        raise InputError(f"{name} must be {KINDS[key][1]}, not {value!r:.100}.") from None


@functools.cache
def _adapter(name: str) -> TypeAdapter[Any]:
    return TypeAdapter(KINDS[name][0])


def _plain(value: Any) -> Any:
    """Return NumPy's and pandas' values, and any sequence or set, in Python's own types."""
    value = value.tolist() if hasattr(type(value), "tolist") else value
    if isinstance(value, Mapping):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple | range | Set):
        return [*map(_plain, sorted(value, key=str) if isinstance(value, Set) else value)]
    return float(value) if isinstance(value, Real) and not isinstance(value, int) else value


_P = ParamSpec("_P")
_R = TypeVar("_R")


def checked(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Check a public function's arguments by their names. Its `**options` are a TypedDict's."""
    signature, positional, allowed = inspect.signature(function), [], []
    for one in signature.parameters.values():
        positional += [one.name] * (one.kind is one.POSITIONAL_OR_KEYWORD)
        if one.kind is one.VAR_KEYWORD:
            allowed += typing.get_args(one.annotation)[0].__annotations__
        elif one.name in KINDS:
            allowed.append(one.name)
    required = [n for n in positional if signature.parameters[n].default is signature.empty]

    @functools.wraps(function)
    def call(*arguments: _P.args, **keywords: _P.kwargs) -> _R:
        __tracebackhide__ = True
        given = dict(zip(positional, arguments, strict=False))
        if len(given) < len(arguments) or given.keys() & keywords.keys():
            raise InputError(
                f"{function.__name__} was given too many arguments.\nGive several files as one "
                "list, and everything else by its keyword."
            )
        owner = [given.pop(name) for name in ("self", "cls") if name in given]
        values = check(given | keywords, allowed, "argument", function.__name__)
        if lacking := [name for name in required[len(owner) :] if name not in values]:
            raise InputError(f"{function.__name__} needs its argument {lacking[0]}.")
        try:
            return function(*owner, **values)  # type: ignore[arg-type]
        except InputError as error:
            error.args = error.args if IN_SHELL.get() else (as_keywords(str(error), KINDS),)
            raise

    return call


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def unused(what: str, why: str, severity: str = NOTE) -> Caveat:
    """Name something that the user said, and that had nothing to act on."""
    return Caveat("option-unused", f"{what} had no effect: {why}.", severity)
