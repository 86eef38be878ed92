"""One thread at a time loads a library, since each session and the worker has a thread of its own.

Python locks each module on its own. Where a library's modules import each other, as those of
scikit-learn and SciPy do, two threads can each wait for the other's module, and Python then hands
one of them a module that is half loaded.
"""

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import Any

_ALL_LIBRARIES = "every library"  # the name of the lock, which no module can have


def import_in_turn() -> None:
    """Call it before any thread loads a library: every page imports `fairviz.ui` first."""
    # No public hook sees both import statements and `import_module`, which lazy libraries use.
    machinery: Any = importlib._bootstrap
    load = machinery._find_and_load

    def load_in_turn(name: str, import_: Callable[..., ModuleType]) -> Any:
        if name.partition(".")[0] == "fairviz":  # its imports go one way
            return load(name, import_)
        # Python's own kind of lock, so that its check for deadlocks covers this one too.
        with machinery._ModuleLockManager(_ALL_LIBRARIES):
            return load(name, import_)

    machinery._find_and_load = load_in_turn
