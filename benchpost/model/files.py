"""Declarations as TOML, and the ready-made ones."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Any

import tomli_w

from benchpost import tomlfiles
from benchpost.errors import InputError, unknown
from benchpost.model.declaration import Declaration
from benchpost.model.priors import Prior
from benchpost.model.terms import Algorithm, Hardware, Interaction, Noise, Term, Workload

FORMAT = 1

_SECTIONS: dict[str, type[Term]] = {
    "algorithm": Algorithm,
    "workload": Workload,
    "hardware": Hardware,
    "interaction": Interaction,
    "noise": Noise,
}
_REPEATABLE = (Interaction,)


def ready_models() -> dict[str, Path]:
    package = Path(__file__).parent.parent
    # A wheel carries the folder inside the package; a checkout has it beside the package.
    folder = package / "models" if (package / "models").is_dir() else package.parent / "models"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_terms(source: str | os.PathLike[str]) -> tuple[Term, ...]:
    """Return the terms of a model file, or of the ready-made model of that name."""
    path, ready = Path(source), ready_models()
    if not path.is_file():
        name = str(source).removesuffix(".toml")
        if name not in ready:
            raise unknown("model or model file", source, list(ready))
        path = ready[name]
    return parse_terms(tomlfiles.read_text(path), str(source))


def parse_terms(text: str, source: str) -> tuple[Term, ...]:
    document = tomlfiles.check_table(tomlfiles.parse(text, source, FORMAT), [*_SECTIONS], source)
    terms = [
        _parse_term(_SECTIONS[section], entry, f"{source}, [{section}]")
        for section, entries in document.items()
        for entry in tomlfiles.check_tables(entries, f"{source}, {section}")
    ]
    if not terms:
        raise InputError(f"{source} declares nothing. Add sections such as [workload].")
    with tomlfiles.at(source):
        return Declaration(*terms).terms


def _parse_term(kind: type[Term], entry: object, place: str) -> Term:
    table = tomlfiles.check_table(entry, [field.name for field in fields(kind)], place)
    keywords = {}
    for key, value in table.items():
        with tomlfiles.at(f"{place} {key}"):
            is_prior = isinstance(value, dict) and key != "descriptors"
            keywords[key] = _parse_prior(value) if is_prior else value
    factors = keywords.pop("factors", [])
    with tomlfiles.at(place):
        return kind(*(factors if isinstance(factors, list) else [factors]), **keywords)


def _parse_prior(table: dict[str, Any]) -> Prior:
    if "name" not in table:
        raise InputError('a prior needs a name, as in { name = "Normal", mu = 0, sigma = 1 }.')
    if "self" in table:
        raise InputError('"self" is not a parameter of any distribution.')
    return Prior(**table)


def format_terms(terms: tuple[Term, ...]) -> str:
    document: dict[str, Any] = {"format": FORMAT}
    for term in terms:
        section = type(term).__name__.lower()
        values = {field.name: getattr(term, field.name) for field in fields(term)}
        table = {key: _plain(key, v) for key, v in values.items() if v not in (None, ())}
        if isinstance(term, _REPEATABLE):
            document.setdefault(section, []).append(table)
        else:
            document[section] = table
    return tomli_w.dumps(document)


def _plain(key: str, value: Any) -> Any:
    if isinstance(value, Prior):
        return {"name": value.name, **value.params}
    return dict(value) if key == "descriptors" else value
