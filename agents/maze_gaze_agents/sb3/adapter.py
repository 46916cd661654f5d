"""Any Stable-Baselines3 model as an agent."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.vec_env import VecEnv

from maze_gaze_agents.core.agent import Agent, Observation
from maze_gaze_agents.sb3.matching import check_normalization, check_spaces, with_fovea
from maze_gaze_agents.sb3.stand_in import Driver, StandIn, wrapped
from maze_gaze_agents.sb3.wrappers import Wrapper, layers_of, wrappers_of
from maze_gaze_env.datasets.named import settings_from
from maze_gaze_env.levels import EASY, EASY_REACH, LEVELS
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.task.settings import Settings
from maze_gaze_env.wrappers import GazeCentered, ImageOnly

_SETTINGS_THAT_MATTER = ("fovea", "size", "objective", "relative_actions", "reward")
_SETTINGS_OF_A_LEVEL = ("size", "layers", "turn_probability", "alleys", "max_saccades", "motor_noise")


def from_sb3(
    model: Any,
    wrappers: Sequence[Wrapper] | None = None,
    *,
    env: str | None = None,
    deterministic: bool = True,
    **settings: Any,
) -> Agent:
    """`model` is a model or a policy. `wrappers` are those it was trained in, innermost first.

    Each is a function from an environment, Gymnasium's or a `VecEnv`, to the wrapped one; or a trained
    `VecNormalize`. `env` is the level, and `settings` are the training environment's, such as `fovea`.
    If the model still has its environment, its settings, frame stacking and normalisation are read from that.
    """
    trained_in = model.get_env() if hasattr(model, "get_env") else None
    own: Settings | None = None if env is None else Settings.of_level(env)
    if trained_in is not None and trained_in.has_attr("dynamics"):
        own = trained_in.get_attr("dynamics", 0)[0].settings
        env = _level_of(trained_in)
    if own is not None:
        settings = {name: getattr(own, name) for name in _SETTINGS_THAT_MATTER} | settings
    listed = wrappers is not None
    if wrappers is None:
        wrappers = wrappers_of(trained_in)
    if env == EASY:  # it has its view built in
        wrappers = [partial(GazeCentered, reach=EASY_REACH), *wrappers]
    if "fovea" not in settings:
        settings = with_fovea(settings, model, wrappers)
    venv = wrapped(StandIn(1, settings), wrappers)
    check_spaces(model, venv)
    if "fovea" not in settings and any(isinstance(layer, GazeCentered | ImageOnly) for layer in layers_of(venv)):
        raise UserError("what these wrappers show depends on the fovea, which the model does not hold: pass fovea=")
    check_normalization(model, venv, listed)

    agent = SB3Agent(model, wrappers, deterministic, settings)
    if own is not None and env is not None and LEVELS[env]:
        agent.task = {name: getattr(own, name) for name in _SETTINGS_OF_A_LEVEL}
    if own is not None and own.mazes is not None:
        agent.trained_on = frozenset(maze.digest for maze in own.mazes)
    return agent


def _level_of(venv: VecEnv) -> str | None:
    (spec,) = venv.unwrapped.get_attr("spec", 0)
    if spec is None or spec.id not in LEVELS:
        return None
    return spec.id


class SB3Agent(Agent):
    def __init__(self, model: Any, wrappers: Sequence[Wrapper], deterministic: bool, settings: dict[str, Any]) -> None:
        self.model = model
        self.wrappers = wrappers
        self.deterministic = deterministic
        self._settings = settings
        parsed = settings_from(**settings)
        self._relative = parsed.relative_actions
        self.fovea = parsed.fovea if "fovea" in settings else None

    def reset(self, n: int, seed: int | None = None) -> None:
        super().reset(n, seed)
        stand_in = StandIn(n, self._settings)
        venv = wrapped(stand_in, self.wrappers)
        self._driver = Driver(stand_in, partial(_play, self.model, venv, stand_in, self.deterministic))
        if not self.deterministic and seed is not None:
            torch.manual_seed(seed)

    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        field = self.field_of(obs)
        action = self._driver.actions_for(obs).clip(-1, 1).astype(np.float32)
        if action.shape[1] == 4:
            self.ball = field.to_pixels(action[:, 2:])
        if self._relative:
            return (action[:, :2] + obs["gaze"]).clip(-1, 1)
        return action[:, :2]

    def __getstate__(self) -> dict[str, Any]:
        """A copy has no episodes under way, since a coroutine cannot be copied."""
        return vars(self) | {"_driver": None, "_episodes": None}


def _play(model: Any, venv: VecEnv, stand_in: StandIn, deterministic: bool) -> None:
    """The loop that the model was trained in."""
    view = venv.reset()
    state = None
    starting = np.ones(venv.num_envs, bool)
    while not stand_in.over:
        _check_known(view)
        action, state = model.predict(view, state, starting, deterministic)
        starting = np.zeros_like(starting)
        view = venv.step(action)[0]


def _check_known(view: Any) -> None:
    parts = view.values() if isinstance(view, dict) else [view]
    if any(np.isnan(part).any() for part in parts):
        raise UserError(
            "the wrappers give NaN, as one does that shows the model its reward, and an agent gets no rewards. "
            'If the model was trained with rewards at the end only, pass reward="delayed"'
        )
