"""Rank many methods with one joint model. docs/rank.md describes it."""
