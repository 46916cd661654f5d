"""SceneWalk's steps, likelihoods and simulations, on checked input. Positions are degrees and times seconds."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from maze_gaze_agents.scenewalk.blobs import FLOOR
from maze_gaze_agents.scenewalk.equations import Equations
from maze_gaze_agents.scenewalk.grid import Grid
from maze_gaze_agents.scenewalk.inputs import as_numbers, as_positions, as_saliency, check_fixations
from maze_gaze_agents.scenewalk.maps import Maps
from maze_gaze_agents.scenewalk.parameters import Parameters, Switches
from maze_gaze_env.support.arrays import stack_padded
from maze_gaze_env.support.errors import UserError

LEAST_PROBABILITY = 1e-300  # it has a logarithm
_CELLS_AT_ONCE = 2**18  # keeps the maps in the processor's cache


@dataclass(frozen=True)
class SceneWalk:
    grid: Grid
    parameters: Parameters = field(default_factory=Parameters)
    switches: Switches = field(default_factory=Switches)

    def step(self, saliency: ArrayLike, xy: ArrayLike, duration: ArrayLike, before: Maps | None = None) -> Maps:
        """The maps after fixating `xy` (n, 2) for `duration` (n,). `saliency` is (G, G) or (n, G, G)."""
        return self._step(self._saliency(saliency), as_positions(xy), as_numbers("durations", duration), before)

    def log_likelihood(self, saliency: ArrayLike, xy: ArrayLike, duration: ArrayLike) -> np.ndarray:
        """log₂ P of each fixation of one scanpath but the first. Their sum is the scanpath's."""
        return self.log_likelihoods([saliency], [xy], [duration])[0]

    @torch.inference_mode()
    def log_likelihoods(
        self, saliencies: Sequence[ArrayLike], scanpaths: Sequence[ArrayLike], durations: Sequence[ArrayLike]
    ) -> list[np.ndarray]:
        """The same for many scanpaths of any lengths. A saliency is (G, G), or (k − 1, G, G) for k fixations."""
        results = [np.empty(0)] * len(scanpaths)
        for numbers, bits in self.batches(saliencies, scanpaths, durations):
            for number, padded in zip(numbers, bits.numpy(), strict=True):
                saccades = len(np.asarray(scanpaths[number])) - 1
                results[number] = padded[:saccades].copy()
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
        all_xy = [as_numbers("a scanpath", xy) for xy in scanpaths]
        all_seconds = [as_numbers("durations", seconds) for seconds in durations]
        for xy, seconds in zip(all_xy, all_seconds, strict=True):
            check_fixations(xy, seconds)

        for numbers in self._of_like_length(saccades=[len(xy) - 1 for xy in all_xy]):
            theta = dict(self._equations.theta)
            if free is not None:
                for name, value in free.items():
                    theta[name] = value.expand(len(scanpaths))[numbers, None, None]
            bits = self._bits(
                replace(self._equations, theta=theta),
                [self._saliency(saliencies[i]) for i in numbers],
                [all_xy[i] for i in numbers],
                [all_seconds[i] for i in numbers],
            )
            yield numbers, bits

    def simulate(
        self, saliency: ArrayLike, start: ArrayLike, durations: ArrayLike, seed: int | np.random.Generator | None = None
    ) -> np.ndarray:
        """Scanpaths (n, k, 2) from `start` (n, 2), with fixations that last `durations` (n, k)."""
        rng = np.random.default_rng(seed)
        scenes = self._saliency(saliency)
        seconds_by_fixation = np.atleast_2d(as_numbers("durations", durations)).T
        fixations = [as_positions(start)]
        maps = None
        for seconds in seconds_by_fixation[:-1]:
            maps = self._step(scenes, fixations[-1], seconds, maps)
            fixations.append(self.draw(maps, rng))
        return np.stack(fixations, axis=1)

    def draw(self, maps: Maps, rng: np.random.Generator) -> np.ndarray:
        """The next fixations (n, 2), at cell centres."""
        cumulative = maps.priority.flatten(1).cumsum(1)
        quantiles = torch.from_numpy(rng.random((len(cumulative), 1)))
        places = torch.searchsorted(cumulative, quantiles * cumulative[:, -1:])
        rows, columns = np.divmod(places.numpy(), self.grid.size)
        return self.grid.to_degrees(np.hstack([columns, rows]))

    @property
    def maps_at_once(self) -> int:
        return max(1, _CELLS_AT_ONCE // self.grid.size**2)

    @cached_property
    def _equations(self) -> Equations:
        with torch.inference_mode(False):  # a later fit takes gradients through these
            theta = {name: torch.tensor(value, dtype=torch.float64) for name, value in asdict(self.parameters).items()}
        return Equations(self.grid, self.switches, theta)

    def _step(self, scenes: Tensor, xy: np.ndarray, seconds: np.ndarray, before: Maps | None) -> Maps:
        if seconds.size == 1:
            seconds = np.full(len(xy), seconds.item())
        check_fixations(xy, seconds)
        if len(scenes) not in (1, len(xy)):
            raise UserError(f"give one saliency map, or one for each of the {len(xy)} scanpaths, not {len(scenes)}")
        if before is not None and len(before.pending) != len(xy):
            raise UserError(f"the earlier maps are of {len(before.pending)} scanpaths, not {len(xy)}")
        return self._equations.advance(scenes, xy[None], seconds[None], before).last()

    def _of_like_length(self, saccades: list[int]) -> Iterator[list[int]]:
        """The numbers of the scanpaths in each batch, longest first. One with no saccade has nothing to score."""
        waiting = [number for number, count in enumerate(saccades) if count > 0]
        waiting.sort(key=lambda number: saccades[number], reverse=True)
        while waiting:
            room = max(1, self.maps_at_once // saccades[waiting[0]])
            yield waiting[:room]
            del waiting[:room]

    def _bits(
        self, equations: Equations, scenes: list[Tensor], scanpaths: list[np.ndarray], durations: list[np.ndarray]
    ) -> Tensor:
        """(n, longest − 1) for one batch. A long scanpath is taken a stretch at a time."""
        xy = stack_padded(scanpaths).swapaxes(0, 1)
        seconds = stack_padded(durations).T
        steps = np.arange(len(xy) - 1)

        before = None
        probabilities = []
        for stretch in np.array_split(steps, math.ceil(len(steps) / self.maps_at_once)):
            maps = equations.advance(_saliency_during(stretch, scenes), xy[stretch], seconds[stretch], before)
            next_cells = self.grid.to_cells(xy[stretch + 1])
            probabilities.append(maps.probability(next_cells))
            before = maps.last()

        bits = torch.cat(probabilities).T.clamp(min=LEAST_PROBABILITY).log2()
        saccades = np.array([len(scanpath) - 1 for scanpath in scanpaths])
        is_padding = steps >= saccades[:, None]
        return bits.masked_fill(torch.from_numpy(is_padding), 0)

    def _saliency(self, saliency: ArrayLike) -> Tensor:
        """(maps, G, G), checked, from `FLOOR` to 1."""
        return torch.from_numpy(as_saliency(saliency, self.grid.size)).clamp_(min=FLOOR)


def _saliency_during(steps: np.ndarray, scenes: list[Tensor]) -> Tensor:
    """(steps, n, G, G), or (1, n, G, G) if no scanpath's saliency changes. A short scanpath repeats its last map."""
    if all(len(scene) == 1 for scene in scenes):
        return torch.stack(scenes, dim=1)
    return torch.stack([scene[steps.clip(max=len(scene) - 1)] for scene in scenes], dim=1)
