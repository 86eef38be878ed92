"""Approval rates and impact ratios of decisions, which need no censor."""
