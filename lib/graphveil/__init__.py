"""Hiding a community from GNN clustering.

The public names are listed in ``__init__.pyi``. Each loads on first use, so importing the package costs neither
PyTorch nor the book's tools.
"""

import lazy_loader

from graphveil.version import RELEASE

__version__ = RELEASE
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
