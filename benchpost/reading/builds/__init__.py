"""Histories: scores that each belong to a build."""
