"""Experiments: training, fitting, sweeps, the benchmark and the command line.

Its names are listed in `__init__.pyi`, and load on first use, so the command line starts at once.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
