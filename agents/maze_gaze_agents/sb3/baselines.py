"""The three baselines' policies, built from plain settings so that loading unpickles nothing."""

from functools import partial
from pathlib import Path
from typing import Any

from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.policies import BasePolicy
from torch import nn

from maze_gaze_agents.core.agent import Agent
from maze_gaze_agents.core.cards import BaselineCard
from maze_gaze_agents.core.storage import load_weights
from maze_gaze_agents.sb3.adapter import from_sb3
from maze_gaze_agents.sb3.vec_env import MazeGazeVecEnv
from maze_gaze_agents.sb3.view import CorridorFeatures, GazeCentered
from maze_gaze_env.support.validation import check_choice
from maze_gaze_env.task.fovea import Fovea, as_fovea

ALGORITHMS: dict[str, Any] = {"ppo": PPO, "recurrent-ppo": RecurrentPPO, "sac": SAC}


def view_for(algorithm: str, fovea: Fovea) -> partial[GazeCentered]:
    return partial(GazeCentered, fovea=fovea, discrete=algorithm != "sac")


def policy_for(algorithm: str, width: int) -> tuple[str, dict[str, Any]]:
    """The policy's name and its keyword arguments."""
    options: dict[str, Any] = {
        "features_extractor_class": CorridorFeatures,
        "features_extractor_kwargs": {"width": width},
        "activation_fn": nn.ReLU,
        "net_arch": {"pi": [width], "vf": [64]},
    }
    if algorithm == "sac":  # the action joins after the extractor, so the critic needs depth of its own
        options["net_arch"] = {"pi": [width] * 2, "qf": [width] * 3}
        options["n_critics"] = 1
    if algorithm == "recurrent-ppo":
        return "MlpLstmPolicy", options | {"lstm_hidden_size": width // 2, "enable_critic_lstm": False}
    return "MlpPolicy", options


def acting_part(policy: BasePolicy) -> nn.Module:
    """What an agent needs of a policy. SAC's critics stay in the checkpoint."""
    return getattr(policy, "actor", policy)


def as_agent(policy: BasePolicy, algorithm: str, fovea: Fovea, size: int) -> Agent:
    return from_sb3(policy, [view_for(algorithm, fovea)], fovea=fovea, size=size)


def load(card: BaselineCard, folder: Path) -> Agent:
    algorithm = card.algorithm
    fovea = as_fovea(card.fovea)
    check_choice("algorithm", algorithm, ALGORITHMS)
    name, options = policy_for(algorithm, card.width)
    view = view_for(algorithm, fovea)(MazeGazeVecEnv(size=card.size))
    policy_class = ALGORITHMS[algorithm].policy_aliases[name]
    policy = policy_class(view.observation_space, view.action_space, lr_schedule=lambda _: 0, **options)
    load_weights(folder, acting_part(policy))
    return as_agent(policy, algorithm, fovea, card.size)
