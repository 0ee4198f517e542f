"""NUTS. No other package builds PyMC models, and `sampling` loads PyMC only if it needs one."""
