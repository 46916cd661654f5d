from . import metrics as metrics
from .record import Scanpaths as Scanpaths
from .record import Screen as Screen
from .storage import read_scanpaths as read_scanpaths
from .storage import write_scanpaths as write_scanpaths
from .trial import Trial as Trial
