"""The way from rows to a verdict: fit, release, measure, choose."""
