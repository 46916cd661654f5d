"""A model's log-likelihood of places, durations and stops. It is the benchmark's, with a gradient."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from maze_gaze_agents.core.adapter import checked_chances, checked_log_weights
from maze_gaze_agents.core.durations import DURATIONS
from maze_gaze_agents.core.places import LEAST_BITS, NEGLIGIBLE_LOG, possible_share
from maze_gaze_agents.models.fixation import Fixation
from maze_gaze_agents.models.mixture import Mixture
from maze_gaze_agents.models.model import Model
from maze_gaze_env.support.errors import UserError
from maze_gaze_train.modelling.trials import Batch, Outcome, Perceived

_LEAST_LOG = LEAST_BITS * math.log(2)
_LEAST_CHANCE = 1e-6  # of stopping, or of going on


class Terms(NamedTuple):
    """Sums of logarithms over a batch."""

    places: Tensor  # over a uniform density
    durations: Tensor
    stops: Tensor


def terms(
    model_class: type[Model], values: Mapping[str, Any], batch: Batch, perceived: Perceived, check: bool = False
) -> Terms:
    """With `check`, what the model returns is held to the interface."""
    model: Any = model_class(**values)
    places = durations = stops = torch.zeros((), dtype=torch.float64)
    for fixation, outcome in batch:
        now = fixation.copy(as_tensors=model.uses_torch)
        n = len(now.gaze)
        model.observe(now)

        if perceived.is_timed and hasattr(model, "duration_priority"):
            log_weights = _as_tensor(model.duration_priority(now))
            if check:
                checked_log_weights("duration_priority()", log_weights, (n, len(DURATIONS)))
            log_chances = log_weights[:, perceived.first_bin :].log_softmax(1)
            durations = durations + _total(log_chances[range(n), outcome.duration_bin], outcome.has_duration)

        now = now.lasting(outcome.seconds)
        priority = model.priority(now)
        if check:
            _check_priority(priority, model, now)
        places = places + _total(_log_density(priority, fixation, outcome, perceived), outcome.has_next)

        if hasattr(model, "stop_chance"):
            chance = _as_tensor(model.stop_chance(now))
            if check:
                checked_chances("stop_chance()", chance, n)
            of_what_happened = torch.where(outcome.stops, chance, 1 - chance) + _LEAST_CHANCE
            stops = stops + _total(of_what_happened.log(), outcome.could_go_on)
    return Terms(places, durations, stops)


def _log_density(priority: Any, now: Fixation, outcome: Outcome, perceived: Perceived) -> Tensor:
    """(n,) at the next fixation, over a uniform one, as `NextPlace` has it."""
    if isinstance(priority, Mixture):
        grid = torch.from_numpy(now.grid)
        pixels = len(grid) ** 2
        disc_pixels = torch.tensor(outcome.disc.pixels, dtype=torch.float32)
        is_in_field = ((disc_pixels >= grid[0]) & (disc_pixels <= grid[-1])).float()
        in_disc = (1 - torch.from_numpy(outcome.disc.outside)) * is_in_field[:, 1, :, None] * is_in_field[:, 0, None]
        possible = priority.chance_within(grid) - (priority.chances(disc_pixels, pixels) * in_disc).sum((1, 2))
        area = pixels - in_disc.sum((1, 2))
        return priority.log_probability(grid[outcome.next_pixel], pixels) + (area / possible.clamp(min=1e-6)).log()

    share = torch.from_numpy(possible_share(now.gaze, perceived.field))
    log_weights = _as_tensor(priority)
    log_weights = log_weights - log_weights.detach().amax((1, 2), keepdim=True)
    total = (log_weights.clamp(min=NEGLIGIBLE_LOG).exp() * share).sum((1, 2))
    columns, rows = outcome.next_pixel.T
    return log_weights[range(len(rows)), rows, columns] + (share.sum((1, 2)) / total).log()


def _check_priority(priority: Any, model: Model, now: Fixation) -> None:
    if isinstance(priority, Mixture):
        if not model.uses_torch:
            raise UserError("only a model with uses_torch = True may give a Mixture")
        priority = priority.log_map(now.grid)
    if model.uses_torch and not isinstance(priority, Tensor):
        raise UserError("with uses_torch = True, priority() must give a tensor")
    checked_log_weights("priority()", priority, (len(now.gaze), len(now.grid), len(now.grid)))


def _as_tensor(values: Any) -> Tensor:
    """A NumPy array may be a broadcast one, which torch would warn of."""
    if isinstance(values, Tensor):
        return values
    return torch.from_numpy(np.require(values, requirements=["C", "W"]))


def _total(logs: Tensor, counts: Tensor) -> Tensor:
    return logs[counts].clamp(min=_LEAST_LOG).sum(dtype=torch.float64)
