"""Run two commands in turn, and collect their scores."""
