"""For tests in which the verdict plays no part, and which would spend their time in audits.

A test that looks at a verdict, a leak, or the exit status of a limit never uses this.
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
