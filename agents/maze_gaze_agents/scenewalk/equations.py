"""How attention and inhibition move, for k fixations of n scanpaths at once. Positions are degrees and times seconds.

Only the relaxation of the two maps goes a fixation at a time. What they relax towards, and the potential that is
read from them, are worked out for all k together, so one scanpath costs little more than its share of a batch.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from maze_gaze_agents.scenewalk.blobs import Blob, blob, blob_or_flat, offsets
from maze_gaze_agents.scenewalk.grid import Grid
from maze_gaze_agents.scenewalk.maps import Maps, reusing
from maze_gaze_agents.scenewalk.parameters import Switches
from maze_gaze_agents.scenewalk.potential import Theta, potential

START = 2.0**-63  # part of the model: with small exponents, another value gives other likelihoods
POST_SHIFT_S = 0.1
PRE_SHIFT_S = 0.05
LEAST_MAIN_S = 0.01  # a fixation with no more than this left for its main phase has no pre-saccadic shift


class _Phase(NamedTuple):
    """A part of each fixation, in which a map relaxes towards a target."""

    target: Tensor  # (k, n, G, G)
    kept: Tensor  # e^(−ωt)


class _Earlier(NamedTuple):
    """For each of k fixations, one that came before it."""

    xy: np.ndarray  # (k, n, 2)
    exists: np.ndarray  # (k, 1): False for one that would come before the scanpath's first


class _Timing(NamedTuple):
    """(k, n) seconds of each fixation's phases, in their order."""

    post_shift: np.ndarray
    main: np.ndarray
    pre_shift: np.ndarray


@dataclass(frozen=True)
class Equations:
    grid: Grid
    switches: Switches
    theta: Theta

    def advance(self, saliency: Tensor, xy: np.ndarray, seconds: np.ndarray, before: Maps | None) -> Maps:
        """The maps after each of the fixations `xy` (k, n, 2), which last `seconds` (k, n)."""
        if before is None:
            before = self._start(scanpaths=xy.shape[1])
        trail = np.concatenate([before.recent, xy])
        previous = _earlier(trail, len(xy), by=1)
        timing = self._timing(seconds, previous)
        cells = self.grid.to_cells(xy)

        omega = self.theta["omega_attention"]
        sigma = self.theta["sigma_attention"]
        salient_nearby = blob(self.grid, cells, sigma, sigma).normalised(saliency)
        attention_phases = []
        inhibition_phases = []

        if self.switches.pre_shift:  # the end of the previous fixation, now that this one is known
            pending = np.vstack([before.pending, timing.pre_shift[:-1]])
            before_previous = _earlier(trail, len(xy), by=2)
            attention_phases.append(self._attend(salient_nearby, omega, pending, before_previous))
            inhibition_phases.append(self._inhibit(previous.xy, pending))

        if self.switches.post_shift:
            salient_beyond = self._overshoot(xy, saccade=xy - previous.xy).normalised(saliency)
            attention_phases.append(self._attend(salient_beyond, omega, timing.post_shift, previous))

        if self.switches.center_bias:
            omega = torch.where(_per_map(previous.exists), omega, self.theta["omega_first"])
        attention_phases.append(self._attend(salient_nearby, omega, timing.main, previous))
        inhibition_phases.append(self._inhibit(xy, seconds - timing.pre_shift))

        attention = _relax(before.attention, attention_phases)
        inhibition = _relax(before.inhibition, inhibition_phases)
        return Maps(
            attention,
            inhibition,
            potential(self.grid, self.switches, self.theta, attention, inhibition, cells),
            self.theta["zeta"],
            recent=trail[-2:],
            pending=timing.pre_shift[-1],
        )

    def _start(self, scanpaths: int) -> Maps:
        """The state before any fixation. A flat map is held as one number."""
        flat = torch.tensor(START, dtype=torch.float64)
        attention = flat
        if self.switches.center_bias:
            center = np.full(2, self.grid.size // 2)
            attention = blob(self.grid, center, self.theta["center_sd_x"], self.theta["center_sd_y"]).normalised()
        return Maps(
            attention,
            inhibition=flat,
            potential=flat,
            zeta=self.theta["zeta"],
            recent=np.empty((0, scanpaths, 2)),
            pending=np.zeros(scanpaths),
        )

    def _timing(self, seconds: np.ndarray, previous: _Earlier) -> _Timing:
        post_shift = np.zeros(seconds.shape)
        if self.switches.post_shift:
            post_shift = np.where(previous.exists, np.minimum(seconds, POST_SHIFT_S), 0.0)
        remaining = seconds - post_shift

        pre_shift = np.zeros(seconds.shape)
        if self.switches.pre_shift:
            pre_shift = np.where(remaining > PRE_SHIFT_S + LEAST_MAIN_S, PRE_SHIFT_S, 0.0)
        return _Timing(post_shift, remaining - pre_shift, pre_shift)

    def _attend(self, target: Tensor, omega: Tensor, seconds: np.ndarray, just_left: _Earlier) -> _Phase:
        """With facilitation of return, attention fades at another rate near the fixation `just_left`."""
        kept = _decay(omega, seconds)
        if self.switches.facilitation_of_return:
            kept_nearby = _decay(self.theta["omega_return"], seconds)
            kept = torch.where(self._within_a_degree(just_left), kept_nearby, kept)
        return _Phase(target, kept)

    def _inhibit(self, xy: np.ndarray, seconds: np.ndarray) -> _Phase:
        sigma = self.theta["sigma_inhibition"]
        target = blob(self.grid, self.grid.to_cells(xy), sigma, sigma).normalised()
        return _Phase(target, _decay(self.theta["omega_inhibition"], seconds))

    def _within_a_degree(self, fixations: _Earlier) -> Tensor:
        """(k, n, G, G): a box round each fixation."""
        reach_in_columns, reach_in_rows = np.floor(self.grid.cells_per_degree)
        rows_away, columns_away = offsets(self.grid, self.grid.to_cells(fixations.xy))
        near_rows = rows_away.abs() <= reach_in_rows
        near_columns = columns_away.abs() <= reach_in_columns
        return _per_map(fixations.exists) & near_rows & near_columns

    def _overshoot(self, xy: np.ndarray, saccade: np.ndarray) -> Blob:
        """A blob beyond the end of each saccade. After a saccade of length 0 it is on the fixation."""
        length = np.linalg.norm(saccade, axis=-1, keepdims=True)
        has_moved = length > 0
        if self.switches.shift_scales:
            direction = saccade
        else:
            direction = saccade / np.where(has_moved, length, 1)
        beyond = xy + self.theta["shift_size"].item() * direction
        cells = np.where(has_moved, self.grid.to_cells(beyond, clip=False), self.grid.to_cells(xy))
        return blob_or_flat(self.grid, cells, self.theta["sigma_shift"])


def _earlier(trail: np.ndarray, k: int, by: int) -> _Earlier:
    """The fixations that came `by` places before each of the last k in `trail`."""
    places = np.arange(len(trail) - k, len(trail)) - by
    return _Earlier(xy=trail[places.clip(min=0)], exists=places[:, None] >= 0)


def _relax(current: Tensor, phases: list[_Phase]) -> Tensor:
    """(k, n, G, G): the map after each fixation. In each phase, M ← T + e^(−ωt) · (M − T)."""
    # Unbinding once, rather than indexing k times, keeps the backward pass linear in k.
    by_phase = [zip(phase.target.unbind(), phase.kept.unbind(), strict=True) for phase in phases]
    after_each = []
    for phases_of_fixation in zip(*by_phase, strict=True):
        *early_phases, (last_target, last_kept) = phases_of_fixation
        for target, kept in early_phases:
            current = torch.lerp(target, current, kept)
        current = torch.lerp(last_target, current, last_kept, out=reusing(last_target))
        after_each.append(current)
    if torch.is_grad_enabled():
        return torch.stack(after_each)
    return phases[-1].target  # each fixation's map has been written over its target


def _decay(omega: Tensor, seconds: np.ndarray) -> Tensor:
    """e^(−ωt)."""
    return (omega * _per_map(-seconds)).exp()


def _per_map(values: np.ndarray) -> Tensor:
    """(..., 1, 1), to go with maps."""
    return torch.from_numpy(values[..., None, None])
