"""Loads the libraries whose modules import each other, before two threads can race for them.

Each session has a thread, and so has the worker. If two enter such a library at different modules,
Python hands one of them a module that is half loaded. So the app imports this module before any
of them, and Python's lock on it makes the other threads wait.
"""

from importlib import import_module

_RACING = {
    "pandas": [],
    "pyarrow": ["compute", "parquet"],
    "scipy": ["linalg", "optimize", "sparse", "special", "stats"],
    "sklearn": ["calibration", "cluster", "ensemble", "feature_extraction", "mixture", "pipeline"],
}

for library, parts in _RACING.items():
    import_module(library)
    for part in parts:
        import_module(f"{library}.{part}")
