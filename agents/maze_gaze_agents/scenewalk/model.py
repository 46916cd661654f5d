"""SceneWalk's steps, likelihoods and simulations, on checked input. Positions are degrees and times seconds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from maze_gaze_agents.scenewalk.equations import FLOOR, Equations, Maps
from maze_gaze_agents.scenewalk.grid import Grid
from maze_gaze_agents.scenewalk.parameters import Parameters, Switches
from maze_gaze_env.support.arrays import stack_padded
from maze_gaze_env.support.errors import UserError

MAX_MEDIAN_DURATION_S = 20
_CELLS_AT_ONCE = 2**18  # keeps the maps in the processor's cache


@dataclass(frozen=True)
class SceneWalk:
    grid: Grid
    parameters: Parameters = field(default_factory=Parameters)
    switches: Switches = field(default_factory=Switches)

    def step(self, saliency: ArrayLike, xy: ArrayLike, duration: ArrayLike, before: Maps | None = None) -> Maps:
        """The maps after fixating `xy` (n, 2) for `duration` (n,). `saliency` is (G, G) or (n, G, G)."""
        return self._step(self._saliency(saliency), xy, duration, before)

    def log_likelihood(self, saliency: ArrayLike, xy: ArrayLike, duration: ArrayLike) -> np.ndarray:
        """log₂ P of each fixation of one scanpath but the first. Their sum is the scanpath's."""
        return self.log_likelihoods([saliency], [xy], [duration])[0]

    @torch.inference_mode()
    def log_likelihoods(
        self, saliencies: Sequence[ArrayLike], scanpaths: Sequence[ArrayLike], durations: Sequence[ArrayLike]
    ) -> list[np.ndarray]:
        """The same for many scanpaths of any lengths. A saliency is (G, G), or (k − 1, G, G) for k fixations."""
        results = [np.empty(0)] * len(scanpaths)
        for rows, bits in self.batches(saliencies, scanpaths, durations):
            for i, own in zip(rows, bits.numpy(), strict=True):
                results[i] = own[: len(np.asarray(scanpaths[i])) - 1].copy()
        return results

    def batches(
        self,
        saliencies: Sequence[ArrayLike],
        scanpaths: Sequence[ArrayLike],
        durations: Sequence[ArrayLike],
        free: Mapping[str, Tensor] | None = None,
    ) -> Iterator[tuple[list[int], Tensor]]:
        """Yield a few scanpaths' numbers and their log₂ P (n, longest − 1), padded with zeros.

        `free` replaces parameters with tensors, of one value or one for each scanpath, to take gradients in.
        """
        if not len(saliencies) == len(scanpaths) == len(durations):
            raise UserError("give one saliency map and one list of durations for each scanpath")
        xys, times = [np.asarray(xy, float) for xy in scanpaths], [np.asarray(d, float) for d in durations]
        for xy, seconds in zip(xys, times, strict=True):
            check_fixations(xy, seconds)
        # Scanpaths of like length share a batch, and the longest is the first to be taken.
        waiting = sorted((i for i, xy in enumerate(xys) if len(xy) > 1), key=lambda i: len(xys[i]))
        while waiting:
            room = max(1, self.maps_at_once // (len(xys[waiting[-1]]) - 1))
            rows = [waiting.pop() for _ in range(min(room, len(waiting)))]
            own = {name: value.expand(len(xys))[rows, None, None] for name, value in (free or {}).items()}
            equations = replace(self._equations, theta={**self._equations.theta, **own})
            scenes = [self._saliency(saliencies[i]) for i in rows]
            yield rows, self._bits(equations, scenes, [xys[i] for i in rows], [times[i] for i in rows])

    def simulate(
        self, saliency: ArrayLike, start: ArrayLike, durations: ArrayLike, seed: int | np.random.Generator | None = None
    ) -> np.ndarray:
        """Scanpaths (n, k, 2) from `start` (n, 2), with fixations that last `durations` (n, k)."""
        rng, scene, maps = np.random.default_rng(seed), self._saliency(saliency), None
        fixations = [np.asarray(start, float).reshape(-1, 2)]
        for seconds in np.atleast_2d(np.asarray(durations, float)).T[:-1]:
            maps = self._step(scene, fixations[-1], seconds, maps)
            fixations.append(self.draw(maps, rng))
        return np.stack(fixations, 1)

    def draw(self, maps: Maps, rng: np.random.Generator) -> np.ndarray:
        """The next fixations (n, 2), at cell centres."""
        below = maps.priority.flatten(1).cumsum(1)
        chosen = torch.searchsorted(below, torch.from_numpy(rng.random((len(below), 1))) * below[:, -1:])
        row, column = np.divmod(chosen.numpy(), self.grid.size)
        return self.grid.to_degrees(np.hstack([column, row]))

    @property
    def maps_at_once(self) -> int:
        return max(1, _CELLS_AT_ONCE // self.grid.size**2)

    @cached_property
    def _equations(self) -> Equations:
        with torch.inference_mode(False):  # a later fit takes gradients through these
            theta = {name: torch.tensor(value, dtype=torch.float64) for name, value in vars(self.parameters).items()}
        return Equations(self.grid, self.switches, theta)

    def _step(self, scene: Tensor, xy: ArrayLike, duration: ArrayLike, before: Maps | None) -> Maps:
        xy = np.asarray(xy, float).reshape(-1, 2)
        seconds = np.broadcast_to(np.asarray(duration, float), len(xy))
        check_fixations(xy, seconds)
        return self._equations.advance(scene, xy[None], seconds[None], before).last()

    def _bits(
        self, equations: Equations, scenes: list[Tensor], scanpaths: list[np.ndarray], durations: list[np.ndarray]
    ) -> Tensor:
        """(n, longest − 1) for one batch. A long scanpath is taken a stretch at a time."""
        xy, seconds = stack_padded(scanpaths).swapaxes(0, 1), stack_padded(durations).T
        steps, changing = np.arange(len(xy) - 1), any(len(scene) > 1 for scene in scenes)
        maps, chances = None, []
        for t in np.array_split(steps, -(-len(steps) // self.maps_at_once)):
            shown = t if changing else t[:1]
            saliency = torch.stack([scene[shown.clip(max=len(scene) - 1)] for scene in scenes], 1)
            maps = equations.advance(saliency, xy[t], seconds[t], maps and maps.last())
            chances.append(maps.probability(self.grid.to_cells(xy[t + 1])))
        real = steps < np.array([[len(own) - 1] for own in scanpaths])
        return torch.cat(chances).T.clamp(min=1e-300).log2() * torch.from_numpy(real)

    def _saliency(self, saliency: ArrayLike) -> Tensor:
        """(maps, G, G), checked, with a peak of 1."""
        maps, size = np.asarray(saliency, float), self.grid.size
        if maps.ndim not in (2, 3) or maps.shape[-2:] != (size, size):
            raise UserError(f"a saliency map must be {size} × {size} like the grid, not of shape {maps.shape}")
        maps = maps.reshape(-1, size, size)
        peak = maps.max((1, 2), keepdims=True)
        if not (np.isfinite(peak).all() and maps.min() >= 0):
            raise UserError("a saliency map must be finite and not negative")
        if not peak.all():
            raise UserError("the saliency map is empty: it is zero everywhere")
        return torch.from_numpy(np.maximum(maps / peak, FLOOR))


def check_fixations(xy: np.ndarray, seconds: np.ndarray) -> None:
    if xy.ndim != 2 or xy.shape != (*seconds.shape, 2) or not len(xy):
        raise UserError(f"expected k fixations (k, 2) and k durations, not shapes {xy.shape} and {seconds.shape}")
    if not (np.isfinite(xy).all() and np.isfinite(seconds).all() and (seconds >= 0).all()):
        raise UserError("SceneWalk needs a finite position and a duration of 0 or more for every fixation")
    if 2 * (seconds > MAX_MEDIAN_DURATION_S).sum() > len(seconds):
        typical = np.median(seconds)
        raise UserError(f"durations are in seconds, but a typical one is {typical:g}: are they milliseconds?")
