"""SceneWalk's equations, batched over scanpaths and differentiable. Positions are degrees and times seconds."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from maze_gaze_agents.allocator import keep_freed_memory
from maze_gaze_agents.scenewalk.grid import Grid
from maze_gaze_agents.scenewalk.parameters import Parameters, Switches

START = 2.0**-63  # part of the model: with small exponents, another value gives other likelihoods
POST_SHIFT_S, PRE_SHIFT_S, LEAST_MAIN_S = 0.1, 0.05, 0.01
MAX_MEDIAN_DURATION_S = 20
_FLOOR = 1e-100  # of a blob's side or a saliency, against its peak: three of them still have a logarithm
_CELLS_AT_ONCE = 140_000  # keeps the maps in the processor's cache

Theta = Mapping[str, Tensor]  # each parameter, (n, 1, 1): a scanpath may have its own


class Maps(NamedTuple):
    """The model after one fixation of each of n scanpaths. Maps are (n, G, G)."""

    attention: Tensor
    inhibition: Tensor
    potential: Tensor  # max(u, 0)
    zeta: Tensor
    history: tuple[np.ndarray, ...]  # the last two fixations, (n, 2) each, the latest first
    pending: np.ndarray  # (n,) seconds of this fixation that come after the next is chosen

    @property
    def priority(self) -> Tensor:
        """P, from which the next fixation is drawn."""
        return self._mix(self.potential)

    def probability(self, cells: np.ndarray) -> Tensor:
        """(n,) P at one (column, row) of each map."""
        chosen = torch.from_numpy(cells @ [1, self.potential.shape[-1]])
        return self._mix(self.potential.flatten(1).gather(1, chosen[:, None])[:, :, None]).flatten()

    def _mix(self, potential: Tensor) -> Tensor:
        total, uniform = self.potential.sum((1, 2), keepdim=True), 1 / self.potential[0].numel()
        share = torch.where(total > 0, potential / total.clamp(min=1e-150), uniform)
        return (1 - self.zeta) * share + self.zeta * uniform

    def first(self, n: int) -> "Maps":
        if n == len(self.pending):
            return self
        maps = self.attention[:n], self.inhibition[:n], self.potential[:n]
        return Maps(*maps, self.zeta[:n], tuple(xy[:n] for xy in self.history), self.pending[:n])


@dataclass(frozen=True)
class SceneWalk:
    grid: Grid
    parameters: Parameters = field(default_factory=Parameters)
    switches: Switches = field(default_factory=Switches)

    def step(self, saliency: ArrayLike, xy: ArrayLike, duration: ArrayLike, before: Maps | None = None) -> Maps:
        """The maps after fixating `xy` (n, 2) for `duration` (n,). `saliency` is (G, G) or (n, G, G)."""
        xy = np.asarray(xy, float).reshape(-1, 2)
        duration = np.broadcast_to(np.asarray(duration, float), len(xy))
        check_fixations(xy, duration)
        return self._step(self.theta(len(xy)), self._saliency(saliency), xy, duration, before)

    def log_likelihood(self, saliency: ArrayLike, xy: ArrayLike, duration: ArrayLike) -> np.ndarray:
        """log₂ P of each fixation of one scanpath but the first. Their sum is the scanpath's."""
        return self.log_likelihoods([saliency], [xy], [duration])[0]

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
    ) -> Iterator[tuple[np.ndarray, Tensor]]:
        """Yield a few scanpaths' numbers and their log₂ P (n, longest − 1), padded with zeros.

        `free` replaces parameters with tensors, of one value or one for each scanpath, to take gradients in.
        """
        if not len(saliencies) == len(scanpaths) == len(durations):
            raise ValueError("give one saliency map and one list of durations for each scanpath")
        keep_freed_memory()
        xys, times = [np.asarray(xy, float) for xy in scanpaths], [np.asarray(d, float) for d in durations]
        for xy, seconds in zip(xys, times, strict=True):
            check_fixations(xy, seconds)
        lengths = np.array([len(xy) for xy in xys], int)
        order, size = np.argsort(-lengths, kind="stable"), max(1, _CELLS_AT_ONCE // self.grid.size**2)
        order = order[lengths[order] > 1]
        for rows in (order[i : i + size] for i in range(0, len(order), size)):
            theta = self.theta(len(rows)) | {k: v.expand(len(xys))[rows, None, None] for k, v in (free or {}).items()}
            along, scenes = np.arange(lengths[rows[0]]), [self._saliency(saliencies[i]) for i in rows]
            xy, seconds = (np.stack([a[i].take(along, 0, mode="clip") for i in rows]) for a in (xys, times))
            maps, bits, changing = None, [], any(len(scene) > 1 for scene in scenes)
            for t in along[:-1]:
                n = int((lengths[rows] > t + 1).sum())  # longest first, so those still going lead the batch
                if changing or t == 0:
                    scene = torch.stack([own[min(t, len(own) - 1)] for own in scenes])
                going = theta if n == len(rows) else {name: value[:n] for name, value in theta.items()}
                maps = self._step(going, scene[:n], xy[:n, t], seconds[:n, t], maps and maps.first(n))
                p = maps.probability(self.grid.to_cells(xy[:n, t + 1]))
                bits.append(torch.nn.functional.pad(p.clamp(min=1e-300).log2(), (0, len(rows) - n)))
            yield rows, torch.stack(bits, 1)

    def simulate(
        self, saliency: ArrayLike, start: ArrayLike, durations: ArrayLike, seed: int | np.random.Generator | None = None
    ) -> np.ndarray:
        """Scanpaths (n, k, 2) from `start` (n, 2), with fixations that last `durations` (n, k)."""
        rng, scene, maps = np.random.default_rng(seed), self._saliency(saliency), None
        fixations = [np.asarray(start, float).reshape(-1, 2)]
        for seconds in np.atleast_2d(np.asarray(durations, float)).T[:-1]:
            check_fixations(fixations[-1], seconds)
            maps = self._step(self.theta(len(seconds)), scene, fixations[-1], seconds, maps)
            fixations.append(self.draw(maps, rng))
        return np.stack(fixations, 1)

    def draw(self, maps: Maps, rng: np.random.Generator) -> np.ndarray:
        """The next fixations (n, 2), at cell centres."""
        below = maps.priority.flatten(1).cumsum(1).numpy()
        chosen = (below < rng.random((len(below), 1)) * below[:, -1:]).sum(1)
        return self.grid.to_degrees(np.stack(np.divmod(chosen, self.grid.size)[::-1], 1))

    def theta(self, n: int) -> dict[str, Tensor]:
        values = asdict(self.parameters)
        table = torch.tensor(list(values.values()), dtype=torch.float64)[:, None, None, None].expand(-1, n, 1, 1)
        return dict(zip(values, table, strict=True))

    def _step(self, theta: Theta, scene: Tensor, xy: np.ndarray, duration: np.ndarray, before: Maps | None) -> Maps:
        on, cell, size = self.switches, self.grid.to_cells(xy), self.grid.size
        history = before.history if before else ()

        def attend(
            attention: Tensor, blob: tuple[Tensor, Tensor], omega: Tensor, seconds: np.ndarray, back: int
        ) -> Tensor:
            """A ← relax(A, norm(S · blob), ω, t). `back` finds the previous fixation in the history."""
            down, across = blob
            weighted = scene * across
            down = down / (down * weighted.sum(2, keepdim=True)).sum(1, keepdim=True)
            keep = _decay(omega, seconds)
            if on.facilitation_of_return and len(history) > back:
                keep = torch.where(self._box(history[back]), _decay(theta["omega_return"], seconds), keep)
            return torch.addcmul(keep * attention, (1 - keep) * down, weighted)

        def inhibit(inhibition: Tensor, at: np.ndarray, seconds: np.ndarray) -> Tensor:
            """F ← relax(F, norm(blob), ω, t)."""
            down, across = map(_norm, self._blob(at, theta["sigma_inhibition"]))
            keep = _decay(theta["omega_inhibition"], seconds)
            return torch.baddbmm(keep * inhibition, (1 - keep) * down, across)

        here, omega = self._blob(cell, theta["sigma_attention"]), theta["omega_attention"]
        if before is None:
            attention = inhibition = torch.full((len(xy), size, size), START, dtype=torch.float64)
            if on.center_bias:
                center = self._blob(np.full_like(cell, size // 2), theta["center_sd_x"], theta["center_sd_y"])
                attention, omega = _norm(center[0]) * _norm(center[1]), theta["omega_first"]
        else:
            attention, inhibition = before.attention, before.inhibition
            if on.pre_shift:  # the end of the last fixation, now that the next is known
                attention = attend(attention, here, omega, before.pending, back=1)
                inhibition = inhibit(inhibition, self.grid.to_cells(history[0]), before.pending)

        post = np.minimum(duration, POST_SHIFT_S) * (on.post_shift and before is not None)
        pending = PRE_SHIFT_S * (duration - post > PRE_SHIFT_S + LEAST_MAIN_S) * on.pre_shift
        if on.post_shift and before is not None:
            attention = attend(attention, self._overshoot(theta, xy, xy - history[0]), omega, post, back=0)
        attention = attend(attention, here, omega, duration - post - pending, back=0)
        inhibition = inhibit(inhibition, cell, duration - pending)
        potential = self._potential(theta, attention, inhibition, cell).relu()
        return Maps(attention, inhibition, potential, theta["zeta"], (xy, *history[:1]), pending)

    def _potential(self, theta: Theta, attention: Tensor, inhibition: Tensor, cell: np.ndarray) -> Tensor:
        """u, up to a positive factor. Powers go through logarithms, so no exponent overflows."""
        excite, inhibit = theta["lambda_"] * attention.log(), theta["gamma"] * inhibition.log()
        strength, factor = theta["inhibition_strength"], torch.ones(())
        if self.switches.inhibition == "subtractive":
            u = torch.addcmul(_softmax(excite), -strength, _softmax(inhibit))
        else:
            baseline = theta["gamma"] * (strength.clamp(min=1e-300) / self.grid.size**2).log()
            log_u = excite - torch.logaddexp(baseline, inhibit)
            peak = (
                log_u.detach()
                .amax((1, 2), keepdim=True)
                .clamp(min=0 if self.switches.oculomotor == "add" else -math.inf)
            )
            u, factor = (log_u - peak).exp(), (-peak).exp()
        if self.switches.oculomotor == "off":
            return u
        down, across = (d.abs() ** (2 * theta["chi"]) for d in self._offsets(cell))
        q = 1 - down / down.amax(1, keepdim=True) * (across / across.amax(2, keepdim=True))
        if self.switches.oculomotor == "mult":
            return u * theta["oculomotor_strength"] * q
        return torch.addcmul(u, factor * theta["oculomotor_strength"] / q.sum((1, 2), keepdim=True), q)

    def _overshoot(self, theta: Theta, xy: np.ndarray, saccade: np.ndarray) -> tuple[Tensor, Tensor]:
        length = np.linalg.norm(saccade, axis=1, keepdims=True)
        direction = saccade if self.switches.shift_scales else saccade / np.where(length > 0, length, 1)
        beyond = self.grid.to_cells(xy + self.parameters.shift_size * direction, clip=False)
        down, across = self._blob(np.where(length > 0, beyond, self.grid.to_cells(xy)), theta["sigma_shift"])
        widths = self._widths(theta["sigma_shift"], theta["sigma_shift"])
        on_grid = down.sum(1, keepdim=True) * across.sum(2, keepdim=True) / (2 * math.pi * widths[0] * widths[1])
        return down.masked_fill(on_grid < 1e-8, 1), across.masked_fill(on_grid < 1e-8, 1)

    def _blob(self, cell: np.ndarray, sigma_x: Tensor, sigma_y: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """A Gaussian of peak 1, as its two factors: (n, G, 1) down and (n, 1, G) across."""
        widths = self._widths(sigma_x, sigma_x if sigma_y is None else sigma_y)
        down, across = (
            (d * d * (-0.5 / w**2)).clamp(min=math.log(_FLOOR)).exp()
            for d, w in zip(self._offsets(cell), widths, strict=True)
        )
        return down, across

    def _widths(self, sigma_x: Tensor, sigma_y: Tensor) -> list[Tensor]:
        """In rows and in columns."""
        per_degree = (self.grid.size / self.grid.extent).tolist()
        return [(sigma_y * per_degree[1]).clamp(min=0.1), (sigma_x * per_degree[0]).clamp(min=0.1)]

    def _offsets(self, cell: np.ndarray) -> tuple[Tensor, Tensor]:
        offsets = torch.from_numpy(np.arange(self.grid.size, dtype=float) - cell[:, :, None])
        return offsets[:, 1, :, None], offsets[:, None, 0]

    def _box(self, xy: np.ndarray) -> Tensor:
        reach = np.floor(np.maximum(0.1, 1 / self.grid.extent * self.grid.size))
        down, across = self._offsets(self.grid.to_cells(xy))
        return (down.abs() <= reach[1]) & (across.abs() <= reach[0])

    def _saliency(self, saliency: ArrayLike) -> Tensor:
        """(maps, G, G), checked, with a peak of 1."""
        maps, size = np.asarray(saliency, float), self.grid.size
        if maps.ndim not in (2, 3) or maps.shape[-2:] != (size, size):
            raise ValueError(f"a saliency map must be {size} × {size} like the grid, not of shape {maps.shape}")
        maps = maps.reshape(-1, size, size)
        peak = maps.max((1, 2), keepdims=True)
        if not (np.isfinite(peak).all() and maps.min() >= 0):
            raise ValueError("a saliency map must be finite and not negative")
        if not peak.all():
            raise ValueError("the saliency map is empty: it is zero everywhere")
        return torch.from_numpy(np.maximum(maps / peak, _FLOOR))


def check_fixations(xy: np.ndarray, seconds: np.ndarray) -> None:
    if xy.ndim != 2 or xy.shape != (*seconds.shape, 2) or not len(xy):
        raise ValueError(f"expected k fixations (k, 2) and k durations, not shapes {xy.shape} and {seconds.shape}")
    if not (np.isfinite(xy).all() and np.isfinite(seconds).all() and (seconds >= 0).all()):
        raise ValueError("SceneWalk needs a finite position and a duration of 0 or more for every fixation")
    if 2 * (seconds > MAX_MEDIAN_DURATION_S).sum() > len(seconds):
        raise ValueError(
            f"durations are in seconds, but a typical one is {np.median(seconds):g}: are they milliseconds?"
        )


def _decay(omega: Tensor, seconds: np.ndarray) -> Tensor:
    return (omega * torch.from_numpy(-seconds)[:, None, None]).exp()


def _norm(x: Tensor) -> Tensor:
    return x / x.sum((1, 2), keepdim=True)


def _softmax(log_map: Tensor) -> Tensor:
    return log_map.flatten(1).softmax(1).view(log_map.shape)
