"""norm(M^p) and its gradient, compiled. In torch, this one function would be most of SceneWalk's time."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from maze_gaze_agents.scenewalk.maps import total
from maze_gaze_env.support.compiling import kernel
from maze_gaze_env.support.elementary import ELEMENTWISE, exp64, log64

_LEAST = 1e-307  # it has a logarithm, and an inverse


def normalised_power(maps: Tensor, exponent: Tensor) -> Tensor:
    """For `maps` (..., G, G) above 0. `exponent` is one number, or (..., 1, 1)."""
    if not exponent.requires_grad and (exponent == 1).all():  # a usual value
        return maps / total(maps)
    by_map = maps.reshape(-1, maps.shape[-1] ** 2)
    exponents = exponent.expand(*maps.shape[:-2], 1, 1).flatten()
    return _NormalisedPower.apply(by_map.contiguous(), exponents.contiguous()).view(maps.shape)


class _NormalisedPower(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, maps: Tensor, exponents: Tensor) -> Tensor:
        powers = torch.empty_like(maps)
        _fill_powers(*_arrays(maps, maps.amax(1), exponents, powers))
        ctx.save_for_backward(maps, exponents, powers)
        return powers

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, by_powers: Tensor) -> tuple[Tensor, Tensor]:
        maps, exponents, powers = ctx.saved_tensors
        by_maps = torch.empty_like(maps)
        by_exponents = torch.empty_like(exponents)
        _fill_gradients(*_arrays(maps, exponents, powers, by_powers.contiguous(), by_maps, by_exponents))
        return by_maps, by_exponents


def _arrays(*tensors: Tensor) -> list[np.ndarray]:
    return [tensor.detach().numpy() for tensor in tensors]


@kernel(fastmath={*ELEMENTWISE, "reassoc"})
def _fill_powers(maps: np.ndarray, peaks: np.ndarray, exponents: np.ndarray, powers: np.ndarray) -> None:
    """Through logarithms, and against each map's peak, so that no power overflows."""
    for i, exponent in enumerate(exponents):
        values = maps[i]
        power = powers[i]
        log_peak = log64(max(peaks[i], _LEAST))
        for cell in range(len(values)):
            power[cell] = exponent * (log64(max(values[cell], _LEAST)) - log_peak)
        whole = 0.0
        for cell in range(len(values)):
            power[cell] = exp64(power[cell])
            whole += power[cell]
        for cell in range(len(values)):
            power[cell] /= whole


@kernel(fastmath={*ELEMENTWISE, "reassoc"})
def _fill_gradients(
    maps: np.ndarray,
    exponents: np.ndarray,
    powers: np.ndarray,
    by_powers: np.ndarray,
    by_maps: np.ndarray,
    by_exponents: np.ndarray,
) -> None:
    """The powers are softmax(p · ln M). `by_x` is the gradient with respect to x."""
    for i, exponent in enumerate(exponents):
        values = maps[i]
        power = powers[i]
        by_power = by_powers[i]
        by_value = by_maps[i]
        mean = 0.0
        for cell in range(len(values)):
            mean += power[cell] * by_power[cell]
        by_exponent = 0.0
        for cell in range(len(values)):
            value = max(values[cell], _LEAST)
            by_logit = power[cell] * (by_power[cell] - mean)
            by_exponent += by_logit * log64(value)
            by_value[cell] = exponent * (by_logit / value)
        by_exponents[i] = by_exponent
