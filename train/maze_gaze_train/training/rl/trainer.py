"""One Stable-Baselines3 update at a time, so that the baselines share the other trainers' run folder."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from stable_baselines3 import SAC
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize
from torch import Tensor, nn

from maze_gaze_agents import Agent
from maze_gaze_agents.core.cards import BaselineCard
from maze_gaze_agents.sb3 import MazeGazeVecEnv, baselines
from maze_gaze_train.training.rl.settings import Reinforcement
from maze_gaze_train.training.trainer import Trainer

_ACTION_WEIGHT_SD = 2.0


class ReinforcementTrainer(Trainer):
    """An iteration is one episode in each environment, and the updates that follow."""

    def __init__(self, recipe: Reinforcement) -> None:
        self.recipe = recipe
        self.fovea = recipe.make_fovea()
        self.glimpses = 0
        task = replace(recipe.task(), reward="progress", exit_share=recipe.exit_share)
        view = baselines.view_for(recipe.name, self.fovea)(VecMonitor(MazeGazeVecEnv(recipe.envs, **vars(task))))
        policy, policy_options = baselines.policy_for(recipe.name, recipe.width)
        self.model = baselines.ALGORITHMS[recipe.name](
            policy,
            VecNormalize(view, norm_obs=False, gamma=recipe.gamma),  # scales the rewards alone
            batch_size=recipe.batch,
            gamma=recipe.gamma,
            ent_coef=recipe.entropy,
            policy_kwargs=policy_options | {"optimizer_kwargs": {"fused": True, "eps": 1e-5}},
            seed=recipe.seed,
            device="cpu",
            **_schedule(recipe),
        )
        if recipe.name == "sac":
            _sharpen_critic(self.model)
        self.model.set_logger(Logger(None, []))
        self._is_seeded = False

    def step(self, iteration: int, progress: float) -> None:
        if not self._is_seeded:  # environment i gets seed + i, so runs and resumptions need seeds far apart
            (seed,) = np.random.SeedSequence([self.recipe.seed, iteration]).generate_state(1)
            self.model.set_random_seed(int(seed >> 1))
            self._is_seeded = True
        decay = min(1, 2 * (1 - progress))  # linear, over the second half
        self.model.lr_schedule = lambda _: self.recipe.learning_rate * decay
        self.model.learn(self.recipe.steps_per_iteration, reset_num_timesteps=False, log_interval=None)
        self.glimpses += self.recipe.steps_per_iteration

    def figures(self) -> dict[str, float]:
        """Of the latest episodes, in which the moves were sampled."""
        returns = [episode["r"] for episode in self.model.ep_info_buffer]
        return {"return": float(np.mean(returns)), "success": float(np.mean(self.model.ep_success_buffer))}

    def state_dict(self) -> dict[str, Any]:
        return self.model.get_parameters()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.set_parameters(state)

    def agent(self) -> Agent:
        return baselines.as_agent(self.model.policy, self.recipe.name, self.fovea, self.recipe.size)

    def card(self) -> BaselineCard:
        recipe = self.recipe
        return BaselineCard(fovea=self.fovea.to_json(), algorithm=recipe.name, width=recipe.width, size=recipe.size)

    def weights(self) -> Mapping[str, Tensor]:
        return baselines.acting_part(self.model.policy).state_dict()


@torch.no_grad()
def _sharpen_critic(model: SAC) -> None:
    """One cell is a tenth of the actions' range, and decides the reward. The usual first weights cannot resolve it."""
    first_layer = next(layer for layer in model.critic.q_networks[0].modules() if isinstance(layer, nn.Linear))
    first_layer.weight[:, -2:].normal_(0, _ACTION_WEIGHT_SD)
    first_layer.bias.normal_(0, _ACTION_WEIGHT_SD / 2)
    model.critic_target.load_state_dict(model.critic.state_dict())


def _schedule(recipe: Reinforcement) -> dict[str, Any]:
    """The algorithm's options for when it updates, and how often."""
    episode = recipe.saccades
    if not recipe.has_replay_buffer:
        return {"n_steps": episode, "n_epochs": recipe.epochs, "gae_lambda": 0.7}
    updates = max(1, recipe.epochs * recipe.steps_per_iteration // recipe.batch)
    return {"train_freq": episode, "gradient_steps": updates, "buffer_size": 100_000, "tau": 0.02}
