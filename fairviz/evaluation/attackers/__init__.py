"""The classifiers that try to recover the attribute, and what they see of a code."""
