"""Telling whether a stored run is one that this code would make again."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

from fairviz import __version__

_LIBRARIES = ("torch", "scikit-learn", "numpy", "pandas", "scipy", "concept-erasure")
_PRESENTATION = ("ui", "cli", "app")  # folders that decide no stored figure


@cache
def versions() -> dict[str, str]:
    """Of everything that a run's figures depend on."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for path in sorted(package.rglob("*.py")):
        if path.relative_to(package).parts[0] not in _PRESENTATION:
            digest.update(path.read_bytes())
    ours = {"fairviz": __version__, "fairviz source": digest.hexdigest()[:12]}
    return ours | {name: version(name) for name in _LIBRARIES}
