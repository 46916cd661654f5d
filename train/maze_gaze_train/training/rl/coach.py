"""Help that is given in training only, by a wrapper that knows the solution."""

import numpy as np
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn

from maze_gaze_agents.sb3 import MazeGazeVecEnv
from maze_gaze_agents.sb3.view import REACH


class Coach(VecEnvWrapper):
    """Pays for progress along the path and for staying on the exit. Puts the gaze back on the path after a miss."""

    def __init__(self, venv: MazeGazeVecEnv, miss_penalty: float, seed: int) -> None:
        super().__init__(venv)
        self.world, self.miss_penalty, self.rng = venv.env.dynamics, miss_penalty, np.random.default_rng(seed)
        self.miss_rate = self.mean_reward = 0.0

    def reset(self) -> VecEnvObs:
        self._at = np.zeros(self.num_envs, int)
        return self.venv.reset()

    def step_async(self, actions: np.ndarray) -> None:
        world, last = self.world, self.world.mazes.lengths - 1
        along = np.arange(world.mazes.paths.shape[1])
        onward = (along > self._at[:, None]) | (along == last[:, None])
        off = np.where(onward, abs(world.mazes.paths - world.field.to_pixels(actions)[:, None]).sum(2) / 2, np.inf)
        cell, off = off.argmin(1), off.min(1)  # the nearest cell that lies onward, and how many cells away it is
        hit, gain = off < 0.5, np.where(cell == last, 1, (cell - self._at) / REACH)
        self._rewards = np.where(hit, gain, -self.miss_penalty * np.sqrt(off)).astype(np.float32)
        self._at = np.where(hit, cell, np.minimum(self._at + self.rng.integers(2, REACH + 1, len(cell)), last))
        self.miss_rate += 0.02 * (1 - hit.mean() - self.miss_rate)
        self.mean_reward += 0.02 * (self._rewards.mean() - self.mean_reward)
        self.venv.step_async(world.field.to_action(world.mazes.paths[world.rows, self._at]))

    def step_wait(self) -> VecEnvStepReturn:
        obs, _, dones, infos = self.venv.step_wait()
        self._at[dones] = 0
        return obs, self._rewards, dones, infos
