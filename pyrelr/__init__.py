"""Two-level likelihood ratios for forensic evidence, and the likelihood of a correlation.

The public names are listed in ``__init__.pyi`` and loaded on first use, so that a command pays
only for the libraries that it needs.
"""

import lazy_loader

__version__ = "0.1.0.dev0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
