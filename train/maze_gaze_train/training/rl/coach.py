"""Help that is given in training only, by a wrapper that knows the solution."""

import numpy as np
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn

from maze_gaze_agents.sb3 import MazeGazeVecEnv
from maze_gaze_agents.sb3.view import REACH

_RUNNING_WEIGHT = 0.02  # of the latest step, in the running figures
_LEAST_HELP = 2  # cells on along the path, after a miss


class Coach(VecEnvWrapper):
    """Pays for progress along the path and for staying on the exit. Puts the gaze back on the path after a miss."""

    def __init__(self, venv: MazeGazeVecEnv, miss_penalty: float, seed: int) -> None:
        super().__init__(venv)
        self.dynamics = venv.env.dynamics
        self.miss_penalty = miss_penalty
        self.rng = np.random.default_rng(seed)
        self.miss_rate = 0.0
        self.mean_reward = 0.0

    def reset(self) -> VecEnvObs:
        self._reached = np.zeros(self.num_envs, int)  # the cell of the path that each gaze is on
        return self.venv.reset()

    def step_async(self, actions: np.ndarray) -> None:
        paths = self.dynamics.mazes.paths
        last = self.dynamics.mazes.lengths - 1
        target, cells_off = self._nearest_cell_onward(actions)
        hit = cells_off < 0.5

        gain = np.where(target == last, 1, (target - self._reached) / REACH)
        penalty = self.miss_penalty * np.sqrt(cells_off)
        self._rewards = np.where(hit, gain, -penalty).astype(np.float32)
        self.miss_rate += _RUNNING_WEIGHT * (1 - hit.mean() - self.miss_rate)
        self.mean_reward += _RUNNING_WEIGHT * (self._rewards.mean() - self.mean_reward)

        helped_to = self._reached + self.rng.integers(_LEAST_HELP, REACH + 1, self.num_envs)
        self._reached = np.where(hit, target, np.minimum(helped_to, last))
        gaze = paths[np.arange(self.num_envs), self._reached]
        self.venv.step_async(self.dynamics.field.to_action(gaze))

    def step_wait(self) -> VecEnvStepReturn:
        obs, _, dones, infos = self.venv.step_wait()
        self._reached[dones] = 0
        return obs, self._rewards, dones, infos

    def _nearest_cell_onward(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Its place on the path, and how many cells it is from where each action aims."""
        mazes = self.dynamics.mazes
        places = np.arange(mazes.paths.shape[1])
        is_onward = (places > self._reached[:, None]) | (places == mazes.lengths[:, None] - 1)
        aim = self.dynamics.field.to_pixels(actions)
        cells_off = abs(mazes.paths - aim[:, None]).sum(2) / 2
        cells_off = np.where(is_onward, cells_off, np.inf)
        return cells_off.argmin(1), cells_off.min(1)
