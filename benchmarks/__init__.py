"""Measurements whose figures stand in docs/. Run each with `python -m benchmarks.NAME`."""
