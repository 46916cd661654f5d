"""One Stable-Baselines3 update at a time, so that the baselines share the other trainers' run folder."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from stable_baselines3.common.logger import Logger
from torch import Tensor

from maze_gaze_agents import Agent
from maze_gaze_agents.core.cards import BaselineCard
from maze_gaze_agents.sb3 import MazeGazeVecEnv, baselines
from maze_gaze_train.training.rl.coach import Coach
from maze_gaze_train.training.rl.settings import Reinforcement
from maze_gaze_train.training.trainer import Trainer


class ReinforcementTrainer(Trainer):
    """An iteration is one episode in each environment, and the updates that follow."""

    def __init__(self, recipe: Reinforcement) -> None:
        self.recipe = recipe
        self.fovea = recipe.make_fovea()
        self.glimpses = 0
        venv = MazeGazeVecEnv(recipe.envs, **vars(recipe.task()))
        self.coach = Coach(venv, recipe.miss_penalty, recipe.seed)
        policy, policy_options = baselines.policy_for(recipe.name, recipe.width)
        self.model = baselines.ALGORITHMS[recipe.name](
            policy,
            baselines.view_for(recipe.name, self.fovea)(self.coach),
            batch_size=recipe.batch,
            gamma=recipe.gamma,
            ent_coef=recipe.entropy,
            policy_kwargs=policy_options | {"optimizer_kwargs": {"fused": True, "eps": 1e-5}},
            seed=recipe.seed,
            device="cpu",
            **_schedule(recipe),
        )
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
        return {"reward": float(self.coach.mean_reward), "miss_rate": float(self.coach.miss_rate)}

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


def _schedule(recipe: Reinforcement) -> dict[str, Any]:
    """The algorithm's options for when it updates, and how often."""
    episode = recipe.saccades
    if not recipe.has_replay_buffer:
        return {"n_steps": episode, "n_epochs": recipe.epochs, "gae_lambda": 0.5}
    updates = max(1, recipe.epochs * recipe.steps_per_iteration // recipe.batch)
    return {"train_freq": episode, "gradient_steps": updates, "buffer_size": 100_000, "tau": 0.02}
