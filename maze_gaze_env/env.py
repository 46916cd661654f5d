"""`MazeGaze-v0`."""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from maze_gaze_env.datasets.named import settings_from
from maze_gaze_env.mazes import Maze
from maze_gaze_env.support.arrays import Observation, as_array
from maze_gaze_env.support.validation import check_choice, checked_seed
from maze_gaze_env.task.dynamics import Dynamics, as_actions

RENDER_FPS = 3


class OnDynamics:
    """What the single and the vector environment share."""

    dynamics: Dynamics

    def to_pixels(self, action: ArrayLike) -> np.ndarray:
        """Positions in action units, as maze pixels."""
        return self.dynamics.field.to_pixels(as_array("an action", action, np.float32))

    def to_action(self, pixels: ArrayLike) -> np.ndarray:
        """Positions in maze pixels, as action units."""
        return self.dynamics.field.to_action(as_array("a position", pixels, np.float32))


class MazeGazeEnv(OnDynamics, gym.Env[Observation, np.ndarray]):
    """Find a maze's exit by moving a noisy fovea. Takes the fields of `Settings` as keyword arguments."""

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        if render_mode is not None:
            check_choice("render_mode", render_mode, self.metadata["render_modes"])
        self.render_mode = render_mode
        self.dynamics = Dynamics(1, settings_from(**settings))
        self.observation_space, self.action_space = self.dynamics.make_spaces()
        self._action_shape = (self.dynamics.settings.action_size,)
        self._has_window = False

    @property
    def maze(self) -> Maze:
        """The current episode's maze."""
        self.dynamics.require_started()
        return self.dynamics.mazes[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        if seed is not None:
            seed = checked_seed(seed)
        super().reset(seed=seed)
        self.dynamics.rngs = [self.np_random]
        self.dynamics.reset(self.dynamics.rows, options)
        return self._report()

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        batch_of_one = as_actions(action, self._action_shape)[None]
        reward = self.dynamics.move(batch_of_one).item()
        observation, info = self._report()
        terminated = self.dynamics.over.item()
        truncated = False
        return observation, reward, terminated, truncated, info

    def render(self) -> Any:
        """An RGB frame under `rgb_array`, and otherwise None."""
        if self.render_mode is None:
            gym.logger.warn('render() needs gym.make(..., render_mode="rgb_array") or "human"')
            return None
        from maze_gaze_env.display import frames, window  # pygame is slow to import, and seldom needed

        frame = frames.render(self.dynamics, [0])[0]
        if self.render_mode == "rgb_array":
            return frame
        try:
            window.show(frame, self.metadata["render_fps"])
        except window.NoDisplay as error:  # Gymnasium's `check_env` tries this mode, on servers too
            gym.logger.warn(f'{error}: use render_mode="rgb_array"')
        self._has_window = True
        return None

    def close(self) -> None:
        if self._has_window:
            from maze_gaze_env.display import window

            window.close()
            self._has_window = False

    def _report(self) -> tuple[Observation, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observations, infos = self.dynamics.report()
        observation = {  # written out, since a loop would add a twentieth to a step
            "image": observations["image"][0],
            "gaze": observations["gaze"][0],
            "entrance": observations["entrance"][0],
            "time": observations["time"][0],
        }
        info = {
            "gaze": infos["gaze"][0],
            "ball": infos["ball"][0],
            "exit": infos["exit"][0],
            "is_success": infos["is_success"].item(),
        }
        return observation, info
