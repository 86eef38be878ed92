"""Stacked auto-encoders: ALFR-DS, ALFR and their uncensored baseline."""
