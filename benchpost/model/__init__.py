"""Declarations of effects and priors, and the problem that one makes with a table's gaps."""
