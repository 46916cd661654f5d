"""Whether wrappers and settings are those that a model was trained in, as far as the model itself can tell."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import batch_space, iterate
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from maze_gaze_agents.sb3.stand_in import StandIn, wrapped
from maze_gaze_agents.sb3.wrappers import Wrapper, layers_of
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.task.fovea import FOVEAS


def with_fovea(settings: dict[str, Any], model: Any, wrappers: Sequence[Wrapper]) -> dict[str, Any]:
    """The image's bounds depend on the noise, so a model's observation space can name its preset."""
    suiting = []
    for name in FOVEAS:
        venv = wrapped(StandIn(1, settings | {"fovea": name}), wrappers)
        if venv.observation_space == model.observation_space:
            suiting.append(name)
    if len(suiting) == 1:
        return settings | {"fovea": suiting[0]}
    return settings


def check_spaces(model: Any, venv: VecEnv) -> None:
    seen = _shapes(venv.observation_space)
    expected = _shapes(model.observation_space)
    if seen != expected:
        raise UserError(f"the model takes observations of shape {expected}, not {seen}: pass its wrappers= or env=")
    if venv.observation_space != model.observation_space:
        raise UserError("the model's observations have other bounds than these: pass its fovea= and wrappers=[...]")
    if venv.action_space != model.action_space:
        raise UserError(f"the model acts in {model.action_space}, not {venv.action_space}: pass its wrappers=[...]")


def check_normalization(model: Any, venv: VecEnv, wrappers_were_listed: bool) -> None:
    """A saved model holds no statistics of its observations, and without them it acts at random."""
    layers = list(layers_of(venv))
    if any(isinstance(layer, gym.wrappers.NormalizeObservation) and layer.update_running_mean for layer in layers):
        raise UserError(
            "a new NormalizeObservation would learn other statistics than the model knows: "
            "give it the trained obs_rms, and set update_running_mean = False"
        )
    normalizers = [layer for layer in layers if isinstance(layer, VecNormalize)]
    if any(map(_is_untrained, normalizers)) and _was_normalized(model) is not False:
        raise UserError("this VecNormalize has seen no observation: pass the trained one, as from VecNormalize.load")
    if normalizers or not hasattr(model, "_last_original_obs"):
        return
    normalized = _was_normalized(model)
    if normalized:
        raise UserError(
            "the model was trained under VecNormalize, which is saved apart from it: "
            "pass wrappers=[VecNormalize.load(path, venv)], after any others"
        )
    if normalized is None and not wrappers_were_listed:
        raise UserError("the model may have been trained under VecNormalize: pass that in wrappers, or wrappers=[]")


def _was_normalized(model: Any) -> bool | None:
    """None if the model cannot tell."""
    if not hasattr(model, "_last_original_obs"):  # a bare policy
        return None
    if model._last_original_obs is None:
        return False
    if not isinstance(model, OffPolicyAlgorithm):
        return True
    # These keep an original observation in any case. But a normalised one leaves the observation space.
    if model._last_obs is None:
        return None
    box = gym.spaces.flatten_space(model.observation_space)
    if not isinstance(box, gym.spaces.Box) or not box.is_bounded():
        return None
    one_observation = next(iterate(batch_space(model.observation_space), model._last_obs))
    values = np.asarray(gym.spaces.flatten(model.observation_space, one_observation))
    return bool(((values < box.low) | (values > box.high)).any())


def _is_untrained(normalizer: VecNormalize) -> bool:
    if not normalizer.norm_obs:
        return False
    statistics = normalizer.obs_rms
    parts = statistics.values() if isinstance(statistics, dict) else [statistics]
    return all(part.count < 1 for part in parts)


def _shapes(space: gym.Space) -> Any:
    return {name: part.shape for name, part in space.items()} if isinstance(space, gym.spaces.Dict) else space.shape
