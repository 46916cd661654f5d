"""Human data: the published data set, users' own, and which mazes are held out for testing."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
