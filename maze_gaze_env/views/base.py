"""What every view does."""

from typing import Any

import numpy as np
from gymnasium import Space, spaces

from maze_gaze_env.support.arrays import Observation, as_array, row_of
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.task.settings import Settings


class View:
    """It stands between the task and a learner, and knows only what the observations have shown it."""

    def __init__(self, observation_space: Space, action_space: Space, settings: Settings) -> None:
        """The spaces are one episode's, before the view. A subclass replaces either."""
        is_the_tasks = (
            isinstance(observation_space, spaces.Dict) and {"image", "gaze", "time"} <= observation_space.keys()
        )
        if not is_the_tasks:
            raise UserError(f"{type(self).__name__} needs the task's own observations: put it inside other wrappers")
        self.observation_space: Space = observation_space
        self.action_space: Space = action_space

    def observe(self, obs: Observation) -> Any:
        """What the learner sees of a batch. Being shown an episode's observation twice changes nothing."""
        return obs

    def act(self, actions: Any) -> Any:
        """The task's actions, for a batch of the learner's."""
        return actions

    def observe_one(self, obs: Observation) -> Any:
        batch_of_one = {name: value[None] for name, value in obs.items()}
        return row_of(self.observe(batch_of_one), 0)

    def act_one(self, action: Any) -> Any:
        return self.act(as_array("an action", action)[None])[0]

    def observe_step(self, obs: Observation, infos: dict[str, Any]) -> Any:
        """Under same-step autoreset, the last observations that `infos` holds are seen first, and replaced."""
        if "final_obs" in infos:
            ended = np.flatnonzero(infos["_final_obs"]).tolist()
            last = {name: batch.copy() for name, batch in obs.items()}
            for row in ended:
                for name, batch in last.items():
                    batch[row] = infos["final_obs"][row][name]
            seen = self.observe(last)
            for row in ended:
                infos["final_obs"][row] = row_of(seen, row)
        return self.observe(obs)
