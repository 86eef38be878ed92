"""Measures of what a code leaks and what it keeps."""
