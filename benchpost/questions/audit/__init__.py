"""Say what a benchmark can resolve, before anyone gates on it."""
