"""Experiments from spec to result, the store that holds them, and the job queue."""
