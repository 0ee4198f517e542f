"""Matplotlib figures. Each function returns its own, and leaves pyplot's state alone."""
