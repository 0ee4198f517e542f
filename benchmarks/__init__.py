"""Studies of speed and calibration. Run one with `python -m benchmarks.NAME`."""
