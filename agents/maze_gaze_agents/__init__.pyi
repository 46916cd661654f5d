from .core.agent import Agent as Agent
from .differentiable.fovea import FoveaLayer as FoveaLayer
from .registry import agent_names as agent_names
from .registry import load_agent as load_agent
from .sb3 import from_sb3 as from_sb3
