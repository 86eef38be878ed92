"""Runs and model files, and what they hold."""
