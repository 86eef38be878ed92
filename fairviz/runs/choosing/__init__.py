"""Choosing among results, and giving an account of the choice."""
