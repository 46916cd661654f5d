"""Recurrent networks that are trained by backprop through the fovea."""

from maze_gaze_agents.networks.agent import NetworkAgent
from maze_gaze_agents.networks.base import GazeNetwork, Glimpse, Output
from maze_gaze_agents.networks.making import NETWORKS
from maze_gaze_agents.networks.paper import PaperNetwork
from maze_gaze_agents.networks.tracer import Tracer

__all__ = ["NETWORKS", "GazeNetwork", "Glimpse", "NetworkAgent", "Output", "PaperNetwork", "Tracer"]
