"""For tests of files, pages, commands and wording, which would spend most of their time in audits.

A test of how well a censor hides, or of what an attacker finds, never uses this.
"""

import importlib
import os
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.plumbing.sitecustomize import PANEL, fit_tree, slow_adversaries


@contextmanager
def quick_attackers():
    """In this process, and in those that it starts. The mark `plumbing` does this for a test."""
    with pytest.MonkeyPatch.context() as patch:
        for adversary in slow_adversaries(importlib.import_module(PANEL)):
            patch.setitem(vars(adversary), "fit", fit_tree)
        patch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
        yield
