"""The potential u, which combines attention A and inhibition F. Powers go through logarithms, so none overflows."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from maze_gaze_agents.scenewalk.blobs import offsets
from maze_gaze_agents.scenewalk.grid import Grid
from maze_gaze_agents.scenewalk.maps import reusing, total
from maze_gaze_agents.scenewalk.parameters import Switches
from maze_gaze_agents.scenewalk.power import normalised_power

Theta = Mapping[str, Tensor]  # each parameter: one value, or (n, 1, 1) for one in each scanpath

_LEAST_STRENGTH = 1e-300  # it has a logarithm


def potential(
    grid: Grid, switches: Switches, theta: Theta, attention: Tensor, inhibition: Tensor, cells: np.ndarray
) -> Tensor:
    """max(u, 0), up to a positive factor, while the eye is on `cells`."""
    if switches.inhibition == "subtractive":
        u = _subtractive(theta, attention, inhibition)
        scale = torch.ones(())
    else:
        log_u = _log_divisive(grid, theta, attention, inhibition)
        log_peak = log_u.detach().amax((-2, -1), keepdim=True)
        if switches.oculomotor == "add":  # what is added is scaled like u, and scaling it up could overflow
            log_peak = log_peak.clamp(min=0)
        u = (log_u - log_peak).exp()
        scale = (-log_peak).exp()

    if switches.oculomotor == "mult":
        u = u * theta["oculomotor_strength"] * _oculomotor_map(grid, theta, cells)
    elif switches.oculomotor == "add":
        q = _oculomotor_map(grid, theta, cells)
        weight = scale * theta["oculomotor_strength"] / total(q)
        u = torch.addcmul(u, weight, q, out=reusing(u))
    return torch.nn.functional.relu(u, inplace=not torch.is_grad_enabled())


def _subtractive(theta: Theta, attention: Tensor, inhibition: Tensor) -> Tensor:
    """u = norm(A^λ) − strength · norm(F^γ)."""
    excitation = normalised_power(attention, theta["lambda_"])
    suppression = normalised_power(inhibition, theta["gamma"])
    return torch.addcmul(excitation, -theta["inhibition_strength"], suppression, out=reusing(excitation))


def _log_divisive(grid: Grid, theta: Theta, attention: Tensor, inhibition: Tensor) -> Tensor:
    """The logarithm of u = A^λ / ((strength / G²)^γ + F^γ)."""
    baseline = theta["inhibition_strength"].clamp(min=_LEAST_STRENGTH) / grid.size**2
    log_numerator = theta["lambda_"] * attention.log()
    log_denominator = torch.logaddexp(theta["gamma"] * baseline.log(), theta["gamma"] * inhibition.log())
    return log_numerator - log_denominator


def _oculomotor_map(grid: Grid, theta: Theta, cells: np.ndarray) -> Tensor:
    """1 − q / max q, for q = (Δrow² · Δcolumn²)^χ. It is highest along the row and the column that the eye is on."""
    rows_away, columns_away = offsets(grid, cells)
    down = rows_away.abs() ** (2 * theta["chi"])
    across = columns_away.abs() ** (2 * theta["chi"])
    down = down / down.amax(-2, keepdim=True)
    across = across / across.amax(-1, keepdim=True)
    return 1 - down * across
