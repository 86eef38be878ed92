"""Remove a protected attribute from data, and measure what is left of it.

The names in ``__all__`` are the public interface. The submodules are internal.
"""

import lazy_loader

from fairviz.store.legacy import forward_old_modules

__version__ = "0.4.0"

# The names in `__init__.pyi`, each loaded on first use, because importing torch takes seconds.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

forward_old_modules()
