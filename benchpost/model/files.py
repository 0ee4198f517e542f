"""Declarations as TOML, and the ready-made ones."""

import os
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from benchpost.basics.errors import InputError, unknown
from benchpost.files import toml
from benchpost.model.declaration import DEFAULTS, SECTIONS, Declaration, Without
from benchpost.model.priors import CustomPrior, Prior, Statement
from benchpost.model.tabulated import Tabulated
from benchpost.model.terms import Term

FORMAT = 2


def ready_models() -> dict[str, Path]:
    package = Path(__file__).parent.parent
    # A wheel carries the folder inside the package; a checkout has it beside the package.
    folder = package / "models" if (package / "models").is_dir() else package.parent / "models"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_terms(source: str | os.PathLike[str]) -> tuple[Term, ...]:
    """Return the terms of a model file, or of the ready-made model of that name."""
    path, ready = Path(source), ready_models()
    if not os.path.isfile(path):
        name = str(source).removesuffix(".toml")
        if name not in ready:
            raise unknown("model or model file", source, list(ready))
        path = ready[name]
    return parse_terms(toml.read_text(path), str(source))


def parse_terms(text: str, source: str) -> tuple[Term, ...]:
    document, version = toml.parse_with_format(text, source, FORMAT)
    toml.check_table(document, [*SECTIONS, "without"], source)
    without = document.pop("without", None)
    terms = [
        _parse_term(SECTIONS[section], entry, f"{source}, [{section}]")
        for section, entries in document.items()
        for entry in toml.check_tables(entries, f"{source}, {section}")
    ]
    if version == 1:
        if without is not None:
            raise InputError(f"{source} has without, which needs the line format = 2 above it.")
        if not terms:
            raise InputError(f"{source} declares nothing. Add sections such as [workload].")
        without = _unlisted(terms)
    with toml.at(source):
        return Declaration(*terms, without=without).terms


def _unlisted(terms: list[Term]) -> list[str]:
    """Return what format 1 leaves out: all that it does not list, unless it lists only extras."""
    if {term.section for term in terms} <= {"smooth", "basis", "likelihood", "learned"}:
        return []
    return [name for name in DEFAULTS if name not in {term.name for term in terms}]


def _parse_term(kind: type[Term], entry: object, place: str) -> Term:
    table = toml.check_table(entry, [field.name for field in fields(kind)], place)
    keywords = {}
    for key, value in table.items():
        with toml.at(f"{place} {key}"):
            is_prior = isinstance(value, dict) and key != "descriptors"
            keywords[key] = parse_prior(value) if is_prior else value
    keywords = dict.fromkeys(kind.positional) | keywords
    factors = keywords.pop("factors", [])
    with toml.at(place):
        return kind(*(factors if isinstance(factors, list) else [factors]), **keywords)


def parse_prior(table: dict[str, Any]) -> Prior:
    if "within" in table:
        toml.check_table(table, ["within", "probability"], "a stated prior")
        return Prior.within(table["within"], table.get("probability", 0.95))
    if table.get("name") == "Custom":
        columns = (table.get(key) for key in ("points", "log_density", "bounds"))
        return CustomPrior(str(table.get("label", "Custom")), Tabulated.checked(*columns))
    if "name" not in table:
        raise InputError('a prior needs a name, as in { name = "Normal", mu = 0, sigma = 1 }.')
    if "self" in table:
        raise InputError('"self" is not a parameter of any distribution.')
    return Prior(**table)


def format_terms(terms: tuple[Term, ...]) -> str:
    document: dict[str, Any] = {"format": FORMAT}
    for term in terms:
        table = {key: _plain(key, v) for key, v in term.stated.items() if v not in (None, ())}
        if isinstance(term, Without):
            document[term.section] = term.names
        elif term.repeatable:
            document.setdefault(term.section, []).append(table)
        else:
            document[term.section] = table
    return tomli_w.dumps(document)


def format_prior(prior: Prior) -> dict[str, Any]:
    if isinstance(prior, Statement):
        size = f"{100 * prior.size.size:.15g}%" if prior.size.relative else prior.size.size
        return {"within": size, "probability": prior.probability}
    if isinstance(prior, CustomPrior):
        table = {key: np.asarray(value).tolist() for key, value in asdict(prior.table).items()}
        return {"name": prior.name, "label": prior.label, **table}
    return {"name": prior.name, **prior.params}


def _plain(key: str, value: Any) -> Any:
    if isinstance(value, Prior):
        return format_prior(value)
    if callable(value):
        raise InputError(
            "A model file cannot hold a function.\nAdd the basis's columns to your table, and give "
            "Basis their names."
        )
    return dict(value) if key == "descriptors" else value
