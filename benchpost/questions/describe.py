"""A design and its data, as the plain data that reports start from."""

from dataclasses import asdict
from typing import Any

from benchpost.measuring.gaps import Gaps
from benchpost.measuring.pair import describe_pair
from benchpost.model.resolve import Resolved
from benchpost.model.terms import slope_term
from benchpost.questions.design import Design


def describe_gaps(gaps: Gaps) -> dict[str, Any]:
    levels = {name: labels.unique() for name, labels in gaps.labels.items()}
    return describe_pair(gaps.pair) | {
        "cells": len(gaps.values),
        "items": gaps.measurement.items,
        "levels": {name: len(found) for name, found in levels.items()},
        "only": {name: found[0] for name, found in levels.items() if len(found) == 1},
    }


def describe_design(resolved: Resolved, design: Design) -> dict[str, Any]:
    numbers = {k: v for k, v in asdict(design).items() if k not in ("scope", "caveats")}
    terms = [
        slope_term(one.term, design.reference[one.term])
        if one.term in design.reference
        else one.term
        for one in resolved.inventory
        if one.prior
    ]
    return {
        "equation": "gap = " + " + ".join(terms),
        "inventory": [asdict(latent) for latent in resolved.inventory],
        "design": numbers,
    }


def summarise_design(resolved: Resolved, design: Design) -> dict[str, Any]:
    """Return what can be said before any fit."""
    return {
        **describe_gaps(resolved.gaps),
        "scope": design.scope,
        **describe_design(resolved, design),
        "caveats": [asdict(caveat) for caveat in (*design.caveats, *resolved.caveats)],
    }
