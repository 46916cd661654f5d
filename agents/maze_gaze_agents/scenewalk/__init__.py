"""The SceneWalk model (Engbert et al. 2015; Schütt et al. 2017; Schwetlick et al. 2020), for any scene."""

from maze_gaze_agents.scenewalk.corpus import Corpus
from maze_gaze_agents.scenewalk.fitting import Fitted, fit
from maze_gaze_agents.scenewalk.grid import Grid
from maze_gaze_agents.scenewalk.maps import Maps
from maze_gaze_agents.scenewalk.model import SceneWalk
from maze_gaze_agents.scenewalk.parameters import EXTENDED, Parameters, Switches

__all__ = ["EXTENDED", "Corpus", "Fitted", "Grid", "Maps", "Parameters", "SceneWalk", "Switches", "fit"]
