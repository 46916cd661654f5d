"""One Stable-Baselines3 update at a time, so that the baselines share the other trainers' run folder."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from stable_baselines3.common.logger import Logger
from torch import Tensor

from maze_gaze_agents import Agent
from maze_gaze_agents.sb3 import MazeGazeVecEnv, baselines
from maze_gaze_env import Field
from maze_gaze_train.recipes import Reinforcement
from maze_gaze_train.rl.coach import Coach
from maze_gaze_train.trainer import Trainer


class ReinforcementTrainer(Trainer):
    """An iteration is one episode in each environment, and the updates that follow."""

    def __init__(self, recipe: Reinforcement) -> None:
        self.recipe, self.glimpses = recipe, 0
        self.saccades = Field(recipe.size).saccades
        venv = MazeGazeVecEnv(recipe.envs, fovea=recipe.eye, size=recipe.size)
        self.coach = Coach(venv, recipe.miss_penalty, recipe.seed)
        options: dict[str, Any] = {"n_steps": self.saccades, "n_epochs": recipe.epochs, "gae_lambda": 0.5}
        if recipe.name == "sac":
            updates = max(1, recipe.epochs * recipe.envs * self.saccades // recipe.batch)
            options = {"train_freq": self.saccades, "gradient_steps": updates, "buffer_size": 100_000, "tau": 0.02}
        policy, policy_options = baselines.policy_for(recipe.name, recipe.width)
        self.model = baselines.ALGORITHMS[recipe.name](
            policy,
            baselines.view_for(recipe.name, recipe.eye)(self.coach),
            batch_size=recipe.batch,
            gamma=recipe.gamma,
            ent_coef=recipe.entropy,
            policy_kwargs=policy_options | {"optimizer_kwargs": {"fused": True, "eps": 1e-5}},
            seed=recipe.seed,
            device="cpu",
            **options,
        )
        self.model.set_logger(Logger(None, []))
        self._seeded = False

    def step(self, iteration: int, progress: float) -> None:
        if not self._seeded:  # environment i gets seed + i, so runs and resumptions need seeds far apart
            seed = np.random.SeedSequence([self.recipe.seed, iteration]).generate_state(1)[0]
            self.model.set_random_seed(int(seed >> 1))
            self._seeded = True
        self.model.lr_schedule = lambda _: self.recipe.learning_rate * min(1, 2 * (1 - progress))
        steps = self.recipe.envs * self.saccades
        self.model.learn(steps, reset_num_timesteps=False, log_interval=None)
        self.glimpses += steps

    def figures(self) -> dict[str, float]:
        return {"reward": float(self.coach.mean_reward), "miss_rate": float(self.coach.miss_rate)}

    def state_dict(self) -> dict[str, Any]:
        return self.model.get_parameters()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.set_parameters(state)

    def agent(self) -> Agent:
        return baselines.as_agent(self.model.policy, self.recipe.name, self.recipe.eye, self.recipe.size)

    def export(self) -> tuple[dict[str, Any], Mapping[str, Tensor]]:
        card = {"kind": "sb3", "algorithm": self.recipe.name, "width": self.recipe.width, "size": self.recipe.size}
        return card, baselines.acting_part(self.model.policy).state_dict()
