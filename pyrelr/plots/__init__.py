"""Plots. Each takes and returns a matplotlib `Axes`.

The public names are listed in ``__init__.pyi`` and loaded on first use, as matplotlib is slow to
import.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
