"""The settings of the Stable-Baselines3 baselines."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import between
from maze_gaze_train.training.recipe import BALL_SETTINGS, Amount, Count, Recipe, Share


@dataclass(frozen=True)
class Reinforcement(Recipe):
    """Train a Stable-Baselines3 baseline from reward alone. An iteration is one episode in each environment."""

    TRAINER: ClassVar[str] = "maze_gaze_train.training.rl.trainer:ReinforcementTrainer"

    learning_rate: Amount = 0.001
    envs: Count = 512
    batch: Annotated[int, between(2, 65_536)] = 512
    epochs: Count = 1
    """How often each step is learnt from, on average."""
    gamma: Share = 0.5
    entropy: Amount = 0.03
    """The weight of the entropy bonus."""
    exit_share: Share = 0.5
    """Of the environment's `progress` reward, paid for staying on the exit."""
    width: Annotated[int, between(2, 65_536)] = 256
    """Units in a hidden layer."""

    def __post_init__(self) -> None:
        super().__post_init__()
        was_raised = self.batch > Reinforcement.batch
        if was_raised and self.batch > self.steps_per_iteration and not self.has_replay_buffer:
            steps = self.steps_per_iteration
            raise UserError(f"batch is {self.batch:,}, and an iteration has only {steps:,} steps: raise envs")

    @property
    def steps_per_iteration(self) -> int:
        return self.envs * self.saccades

    @property
    def has_replay_buffer(self) -> bool:
        return self.name == "sac"

    def unused_task(self) -> dict[str, str]:
        return dict.fromkeys(BALL_SETTINGS, "it guesses no ball")


DEFAULTS = [
    Reinforcement("ppo", iterations=700, entropy=0.1),
    Reinforcement("recurrent-ppo", iterations=700),
    Reinforcement("sac", iterations=2200, envs=128, epochs=2, gamma=0.3, entropy=0.02, width=128, learning_rate=0.002),
]
