"""Who looks: gaze networks, SceneWalk, Stable-Baselines3 policies and controls, behind one interface.

Its names are listed in `__init__.pyi`, and load on first use, so the controls work without torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
