"""SceneWalk's equations, for k fixations of n scanpaths at once. Positions are degrees and times seconds.

Only the relaxation of the two maps goes a fixation at a time. What they relax towards, and the potential that is
read from them, are worked out for all k together, so one scanpath costs little more than its share of a batch.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from maze_gaze_agents.scenewalk.grid import Grid
from maze_gaze_agents.scenewalk.parameters import Switches

START = 2.0**-63  # part of the model: with small exponents, another value gives other likelihoods
POST_SHIFT_S, PRE_SHIFT_S, LEAST_MAIN_S = 0.1, 0.05, 0.01
FLOOR = 1e-100  # of a blob's side or a saliency, against its peak: three of them still have a logarithm


class Maps(NamedTuple):
    """The model after a fixation of each of n scanpaths. Maps are (n, G, G), or (k, n, G, G) for k fixations."""

    attention: Tensor
    inhibition: Tensor
    potential: Tensor  # max(u, 0)
    zeta: Tensor
    recent: np.ndarray  # (1 or 2, n, 2): the last fixations, in order
    pending: np.ndarray  # (n,) seconds of the last fixation that come after the next is chosen

    @property
    def priority(self) -> Tensor:
        """P, from which the next fixation is drawn."""
        return self._mix(self.potential)

    def probability(self, cells: np.ndarray) -> Tensor:
        """P at one (column, row) of each map."""
        chosen = torch.from_numpy(cells @ [1, self.potential.shape[-1]])
        return self._mix(self.potential.flatten(-2).gather(-1, chosen[..., None])[..., None])[..., 0, 0]

    def last(self) -> "Maps":
        """Of the maps after k fixations, those after the last."""
        return self._replace(attention=self.attention[-1], inhibition=self.inhibition[-1], potential=self.potential[-1])

    def _mix(self, potential: Tensor) -> Tensor:
        total, uniform = _total(self.potential), 1 / self.potential.shape[-1] ** 2
        share = torch.where(total > 0, potential / total.clamp(min=1e-150), uniform)
        return (1 - self.zeta) * share + self.zeta * uniform


class _Blob(NamedTuple):
    """A Gaussian, as its two factors."""

    down: Tensor  # (k, n, G, 1)
    across: Tensor  # (k, n, 1, G)

    def normalised(self, saliency: Tensor | None = None) -> Tensor:
        """norm(blob), or norm(S · blob)."""
        rows = self.across if saliency is None else self.across * saliency
        return self.down / _total(self.down * rows.sum(-1, keepdim=True)) * rows


class _Phase(NamedTuple):
    """A part of each fixation, in which a map relaxes towards a target."""

    target: Tensor  # (k, n, G, G)
    kept: Tensor  # e^(−ωt)


class _Fixations(NamedTuple):
    xy: np.ndarray  # (k, n, 2)
    exists: np.ndarray  # (k, 1): False for one that would come before the scanpath's first


@dataclass(frozen=True)
class Equations:
    grid: Grid
    switches: Switches
    theta: Mapping[str, Tensor]  # each parameter: one value, or (n, 1, 1) for one in each scanpath

    def advance(self, saliency: Tensor, xy: np.ndarray, seconds: np.ndarray, before: Maps | None) -> Maps:
        """The maps after each of the fixations `xy` (k, n, 2), which last `seconds` (k, n)."""
        on, theta = self.switches, self.theta
        trail = np.concatenate([before.recent, xy]) if before else xy
        number = np.arange(len(trail) - len(xy), len(trail))
        previous, second_last = (_Fixations(trail[(number - i).clip(0)], (number >= i)[:, None]) for i in (1, 2))

        post = np.minimum(seconds, POST_SHIFT_S) * previous.exists * on.post_shift
        pre = PRE_SHIFT_S * (seconds - post > PRE_SHIFT_S + LEAST_MAIN_S) * on.pre_shift
        here = self._blob(self.grid.to_cells(xy), theta["sigma_attention"]).normalised(saliency)
        attending, inhibiting = [], []
        if on.pre_shift:  # the end of the previous fixation, now that this one is known
            carried = np.vstack([before.pending if before else np.zeros(xy.shape[1]), pre[:-1]])
            attending.append(self._attend(here, theta["omega_attention"], carried, second_last))
            inhibiting.append(self._inhibit(previous.xy, carried))
        if on.post_shift:
            overshoot = self._overshoot(xy, xy - previous.xy).normalised(saliency)
            attending.append(self._attend(overshoot, theta["omega_attention"], post, previous))
        omega = theta["omega_attention"]
        if on.center_bias:
            omega = torch.where(_per_map(previous.exists), omega, theta["omega_first"])
        attending.append(self._attend(here, omega, seconds - post - pre, previous))
        inhibiting.append(self._inhibit(xy, seconds - pre))

        attention, inhibition = (before.attention, before.inhibition) if before else self._start()
        attention, inhibition = _relax(attention, attending), _relax(inhibition, inhibiting)
        potential = self._potential(attention, inhibition, self.grid.to_cells(xy)).relu()
        return Maps(attention, inhibition, potential, theta["zeta"], trail[-2:], pre[-1])

    def _start(self) -> tuple[Tensor, Tensor]:
        flat = torch.tensor(START, dtype=torch.float64)
        if not self.switches.center_bias:
            return flat, flat
        middle = np.full(2, self.grid.size // 2)
        return self._blob(middle, self.theta["center_sd_x"], self.theta["center_sd_y"]).normalised(), flat

    def _attend(self, target: Tensor, omega: Tensor, seconds: np.ndarray, left: _Fixations) -> _Phase:
        """With facilitation of return, attention fades at another rate within 1° of the fixation just `left`."""
        kept = _decay(omega, seconds)
        if self.switches.facilitation_of_return:
            reach_x, reach_y = np.floor(self.grid.size / self.grid.extent)
            down, across = self._offsets(self.grid.to_cells(left.xy))
            box = (_per_map(left.exists) & (down.abs() <= reach_y)) & (across.abs() <= reach_x)
            kept = torch.where(box, _decay(self.theta["omega_return"], seconds), kept)
        return _Phase(target, kept)

    def _inhibit(self, xy: np.ndarray, seconds: np.ndarray) -> _Phase:
        target = self._blob(self.grid.to_cells(xy), self.theta["sigma_inhibition"]).normalised()
        return _Phase(target, _decay(self.theta["omega_inhibition"], seconds))

    def _potential(self, attention: Tensor, inhibition: Tensor, cells: np.ndarray) -> Tensor:
        """u, up to a positive factor. Powers go through logarithms, so no exponent overflows."""
        on, theta = self.switches, self.theta
        strength, factor = theta["inhibition_strength"], torch.ones(())
        if on.inhibition == "subtractive":
            u = _norm_power(attention, theta["lambda_"]).addcmul(-strength, _norm_power(inhibition, theta["gamma"]))
        else:
            baseline = theta["gamma"] * (strength.clamp(min=1e-300) / self.grid.size**2).log()
            log_u = theta["lambda_"] * attention.log() - torch.logaddexp(baseline, theta["gamma"] * inhibition.log())
            peak = log_u.detach().amax((-2, -1), keepdim=True)
            peak = peak.clamp(min=0) if on.oculomotor == "add" else peak  # so that the factor cannot overflow
            u, factor = (log_u - peak).exp(), (-peak).exp()
        if on.oculomotor == "off":
            return u
        down, across = (offset.abs() ** (2 * theta["chi"]) for offset in self._offsets(cells))
        q = 1 - down / down.amax(-2, keepdim=True) * (across / across.amax(-1, keepdim=True))
        if on.oculomotor == "mult":
            return u * theta["oculomotor_strength"] * q
        return u.addcmul(factor * theta["oculomotor_strength"] / _total(q), q)

    def _overshoot(self, xy: np.ndarray, saccade: np.ndarray) -> _Blob:
        """A blob beyond the saccade's end, or a flat one if that is far off the grid."""
        sigma, length = self.theta["sigma_shift"], np.linalg.norm(saccade, axis=-1, keepdims=True)
        direction = saccade if self.switches.shift_scales else saccade / np.where(length > 0, length, 1)
        beyond = self.grid.to_cells(xy + self.theta["shift_size"].item() * direction, clip=False)
        down, across = self._blob(np.where(length > 0, beyond, self.grid.to_cells(xy)), sigma)
        rows, columns = self._widths(sigma, sigma)
        lost = _total(down) * _total(across) / (2 * math.pi * rows * columns) < 1e-8
        return _Blob(down.masked_fill(lost, 1), across.masked_fill(lost, 1))

    def _blob(self, cells: np.ndarray, sigma_x: Tensor, sigma_y: Tensor | None = None) -> _Blob:
        """A Gaussian of peak 1 on each cell."""
        sides = zip(self._offsets(cells), self._widths(sigma_x, sigma_x if sigma_y is None else sigma_y), strict=True)
        return _Blob(*((-0.5 / width**2 * offset**2).clamp(min=math.log(FLOOR)).exp() for offset, width in sides))

    def _widths(self, sigma_x: Tensor, sigma_y: Tensor) -> tuple[Tensor, Tensor]:
        """In rows and in columns."""
        columns, rows = (self.grid.size / self.grid.extent).tolist()
        return (sigma_y * rows).clamp(min=0.1), (sigma_x * columns).clamp(min=0.1)

    def _offsets(self, cells: np.ndarray) -> tuple[Tensor, Tensor]:
        """From cells (..., 2) to each row (..., G, 1) and each column (..., 1, G)."""
        offsets = torch.from_numpy(np.arange(self.grid.size, dtype=float) - cells[..., None])
        return offsets[..., 1, :, None], offsets[..., :1, :]


def _relax(current: Tensor, phases: list[_Phase]) -> Tensor:
    """(k, n, G, G): the map after each fixation. In each phase, M ← T + e^(−ωt) · (M − T)."""
    after, steps = [], [(phase.target.unbind(), phase.kept.unbind()) for phase in phases]
    for t in range(len(phases[0].target)):
        for target, kept in steps:
            current = torch.lerp(target[t], current, kept[t])
        after.append(current)
    return torch.stack(after)


def _decay(omega: Tensor, seconds: np.ndarray) -> Tensor:
    return (omega * _per_map(-seconds)).exp()


def _norm_power(maps: Tensor, exponent: Tensor) -> Tensor:
    """norm(maps^exponent)."""
    if not exponent.requires_grad and (exponent == 1).all():  # a usual value, and a quarter of the model's time
        return maps / _total(maps)
    return (exponent * maps.log()).flatten(-2).softmax(-1).view(maps.shape)


def _total(maps: Tensor) -> Tensor:
    return maps.sum((-2, -1), keepdim=True)


def _per_map(values: np.ndarray) -> Tensor:
    return torch.from_numpy(values[..., None, None])
