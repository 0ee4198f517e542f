"""Decide a release against a margin. No model is fitted, so nothing slow is imported."""
