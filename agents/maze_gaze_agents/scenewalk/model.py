"""SceneWalk's steps, likelihoods and simulations, on checked input. Positions are degrees and times seconds."""

import math
from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from maze_gaze_agents.differentiable.batches import in_torch_threads
from maze_gaze_agents.scenewalk.blobs import FLOOR
from maze_gaze_agents.scenewalk.equations import Equations
from maze_gaze_agents.scenewalk.grid import Grid
from maze_gaze_agents.scenewalk.inputs import as_numbers, as_positions, as_saliency, check_fixations
from maze_gaze_agents.scenewalk.maps import Maps
from maze_gaze_agents.scenewalk.parameters import Parameters, Switches
from maze_gaze_env.support.arrays import stack_padded
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_choice

LEAST_PROBABILITY = 1e-300  # it has a logarithm
_CELLS_AT_ONCE = 2**19  # with fewer, Python's own time counts. With more, the maps leave the processor's cache


class _Batch(NamedTuple):
    scenes: list[Tensor]
    scanpaths: list[np.ndarray]
    durations: list[np.ndarray]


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

        def of_batch(batch: _Batch) -> list[np.ndarray]:
            padded = self._bits(self._equations, batch).numpy()
            return [bits[: len(xy) - 1].copy() for bits, xy in zip(padded, batch.scanpaths, strict=True)]

        return self._by_batches(of_batch, saliencies, scanpaths, durations, no_saccade=np.empty(0))

    @torch.inference_mode(False)
    @torch.enable_grad()
    def gradients(
        self,
        saliencies: Sequence[ArrayLike],
        scanpaths: Sequence[ArrayLike],
        durations: Sequence[ArrayLike],
        names: Sequence[str],
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each scanpath's log₂ likelihood (n,), and its gradient (n, names) in the parameters with these names."""
        if isinstance(names, str) or not names or len(set(names)) < len(names):
            raise UserError(f"give a list of one or more parameters, each once, not {names!r}")
        for name in names:
            check_choice("parameter with a gradient", name, self.switches.fittable)
        values = [getattr(self.parameters, name) for name in names]

        def of_batch(batch: _Batch) -> list[np.ndarray]:
            # Each scanpath has its own copy of the parameters, so one backward pass gives each one's gradient.
            copies = torch.tensor([values] * len(batch.scanpaths), dtype=torch.float64, requires_grad=True)
            free = dict(zip(names, copies[:, :, None, None].unbind(1), strict=True))
            equations = replace(self._equations, theta={**self._equations.theta, **free})
            totals = self._bits(equations, batch).sum(1)
            totals.sum().backward()
            assert copies.grad is not None
            return list(torch.column_stack([totals.detach(), copies.grad]).numpy())

        no_saccade = np.zeros(1 + len(names))
        rows = np.array(self._by_batches(of_batch, saliencies, scanpaths, durations, no_saccade))
        rows = rows.reshape(len(scanpaths), len(no_saccade))
        return rows[:, 0], rows[:, 1:]

    def simulate(
        self, saliency: ArrayLike, start: ArrayLike, durations: ArrayLike, seed: int | np.random.Generator | None = None
    ) -> np.ndarray:
        """Scanpaths (n, k, 2) from `start` (n, 2), with fixations that last `durations` (n, k)."""
        rng = np.random.default_rng(seed)
        scenes = self._saliency(saliency)
        starts = as_positions(start)
        seconds = np.atleast_2d(as_numbers("durations", durations))
        _check_for_each("saliency map", scenes, len(starts))
        _check_for_each("list of durations", seconds, len(starts))
        quantiles = rng.random((max(seconds.shape[1] - 1, 0), len(starts)))

        @torch.inference_mode()
        def simulate_some(rows: slice) -> np.ndarray:
            own_scenes = scenes if len(scenes) == 1 else scenes[rows]
            own_seconds = seconds if len(seconds) == 1 else seconds[rows]
            fixations = [starts[rows]]
            maps = None
            for step, own_quantiles in enumerate(quantiles[:, rows]):
                maps = self._step(own_scenes, fixations[-1], own_seconds[:, step], maps)
                fixations.append(self.grid.to_degrees(maps.cells_at(own_quantiles)))
            return np.stack(fixations, axis=1)

        firsts = range(0, len(starts), self.maps_at_once)
        batches = [slice(first, first + self.maps_at_once) for first in firsts]
        return np.concatenate(in_torch_threads(simulate_some, batches))

    def draw(self, maps: Maps, rng: np.random.Generator) -> np.ndarray:
        """The next fixations (n, 2), at cell centres."""
        return self.grid.to_degrees(maps.cells_at(rng.random(len(maps.potential))))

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
        _check_for_each("saliency map", scenes, len(xy))
        if before is not None and len(before.pending) != len(xy):
            raise UserError(f"the earlier maps are of {len(before.pending)} scanpaths, not {len(xy)}")
        return self._equations.advance(scenes, xy[None], seconds[None], before).last()

    def _by_batches(
        self,
        work: Callable[[_Batch], list[np.ndarray]],
        saliencies: Sequence[ArrayLike],
        scanpaths: Sequence[ArrayLike],
        durations: Sequence[ArrayLike],
        no_saccade: np.ndarray,
    ) -> list[np.ndarray]:
        """A result for each scanpath. `work` gives those of a few, and each core takes its own few."""
        if not len(saliencies) == len(scanpaths) == len(durations):
            raise UserError("give one saliency map and one list of durations for each scanpath")
        all_xy = [as_numbers("a scanpath", xy) for xy in scanpaths]
        all_seconds = [as_numbers("durations", seconds) for seconds in durations]
        for xy, seconds in zip(all_xy, all_seconds, strict=True):
            check_fixations(xy, seconds)
        results = [no_saccade] * len(scanpaths)

        def fill_in(numbers: list[int]) -> None:
            scenes = [self._saliency(saliencies[i]) for i in numbers]
            batch = _Batch(scenes, [all_xy[i] for i in numbers], [all_seconds[i] for i in numbers])
            for number, result in zip(numbers, work(batch), strict=True):
                results[number] = result

        in_torch_threads(fill_in, list(self._of_like_length(saccades=[len(xy) - 1 for xy in all_xy])))
        return results

    def _of_like_length(self, saccades: list[int]) -> Iterator[list[int]]:
        """The numbers of the scanpaths in each batch, longest first. One with no saccade has nothing to score."""
        waiting = [number for number, count in enumerate(saccades) if count > 0]
        waiting.sort(key=lambda number: saccades[number], reverse=True)
        while waiting:
            room = max(1, self.maps_at_once // saccades[waiting[0]])
            yield waiting[:room]
            del waiting[:room]

    def _bits(self, equations: Equations, batch: _Batch) -> Tensor:
        """(n, longest − 1) log₂ P, padded with zeros. A long scanpath is taken a stretch at a time."""
        scenes, scanpaths, durations = batch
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


def _check_for_each(what: str, given: Sized, scanpaths: int) -> None:
    if scanpaths == 0:
        raise UserError("there are no scanpaths")
    if len(given) not in (1, scanpaths):
        raise UserError(f"give one {what}, or one for each of the {scanpaths} scanpaths, not {len(given)}")


def _saliency_during(steps: np.ndarray, scenes: list[Tensor]) -> Tensor:
    """(steps, n, G, G), or (1, n, G, G) if no scanpath's saliency changes. A short scanpath repeats its last map."""
    if all(len(scene) == 1 for scene in scenes):
        return torch.stack(scenes, dim=1)
    return torch.stack([scene[steps.clip(max=len(scene) - 1)] for scene in scenes], dim=1)
