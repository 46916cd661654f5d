"""A network's outputs, however it nests and lays out its memory, as a row of numbers for each glimpse."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils import _pytree as pytree

from maze_gaze_agents.networks import GazeNetwork, NetworkAgent, Output
from maze_gaze_env import Field, MazeSet
from maze_gaze_env.scanpaths import Trial
from maze_gaze_env.support.errors import UserError
from maze_gaze_train.inside.activity import Activity
from maze_gaze_train.rollout import Step

MAX_NUMBERS = 2_000_000_000


class Recorder:
    """Packs all that is known of a glimpse into one row of numbers, and unpacks the rows at the end."""

    def __init__(self, agent: NetworkAgent, mazes: MazeSet, rows: int) -> None:
        self.agent = agent
        self.mazes = mazes
        agent.network.check_size(mazes.size)

        # A tensor's episodes lie along the axis that grows with the batch. In nn.GRU's memory that is not the first.
        of_one, self._structure = _parts(_first_output(agent.network, 1, mazes.size))
        of_two, _ = _parts(_first_output(agent.network, 2, mazes.size))
        self._axes = [_growing_axis(one, two) for one, two in zip(of_one, of_two, strict=True)]
        self._shapes = [part.shape[1:] for part in self._by_episode(of_one, n=1)]

        numbers = rows * sum(shape.numel() for shape in self._shapes)
        if numbers > MAX_NUMBERS:
            raise UserError(
                f"that is {numbers:,} numbers, and the limit is {MAX_NUMBERS:,}: give fewer mazes at a time"
            )

    def read(self, step: Step) -> np.ndarray:
        """(n, numbers)"""
        dynamics = step.env.dynamics
        true_ball = dynamics.track[dynamics.rows, dynamics.steps + 1]
        inside = torch.cat([self._packed(output) for output in self.agent.outputs])
        return np.hstack([dynamics.gaze, step.proposal, true_ball, inside.numpy()])

    def activity(self, by_episode: list[np.ndarray], trials: list[Trial] | None) -> Activity:
        lengths = [len(rows) for rows in by_episode]
        widths = [2, 2, 2, *(shape.numel() for shape in self._shapes)]
        fixation, gaze, true_ball, *parts = np.split(np.concatenate(by_episode), np.cumsum(widths)[:-1], axis=1)
        parts = [part.reshape(len(part), *shape) for part, shape in zip(parts, self._shapes, strict=True)]
        ball, memory, features = _rebuilt(parts, self._structure)
        return Activity(
            episode=np.arange(len(lengths)).repeat(lengths),
            step=np.concatenate([np.arange(length) for length in lengths]),
            fixation=fixation,
            gaze=gaze,
            ball=ball if self.agent.simulates_ball else None,
            true_ball=true_ball,
            memory=memory,
            features=features,
            mazes=self.mazes,
            trials=trials,
        )

    def _packed(self, output: Output) -> Tensor:
        n = len(output.gaze)
        parts, structure = _parts(output)
        if structure == self._structure:
            parts = self._by_episode(parts, n)
            if [part.shape[1:] for part in parts] == self._shapes:
                return torch.cat([torch.empty(n, 0), *(part.reshape(n, -1) for part in parts)], 1)
        raise UserError("look_inside needs a memory and features that keep their shapes from step to step")

    def _by_episode(self, parts: list[Tensor], n: int) -> list[Tensor]:
        """Each as (n, ...). One that the episodes share, such as a count of steps, is repeated."""
        return [
            part.expand(n, *part.shape) if axis is None else part.movedim(axis, 0)
            for part, axis in zip(parts, self._axes, strict=True)
        ]


@torch.no_grad()
def _first_output(network: GazeNetwork, n: int, size: int) -> Output:
    """For n blank mazes."""
    field = Field(size)
    on_the_edge = field.to_action(torch.tensor([0.0, 2.0])).expand(n, 2)
    obs = {"image": torch.zeros(n, 1, field.side, field.side), "gaze": on_the_edge, "entrance": on_the_edge}
    output = network(network.glimpse(obs), None)
    network.check_output(output, n)
    return output


def _parts(output: Output) -> tuple[list[Tensor], Any]:
    """The tensors and numbers in its ball, memory and features, and how they were nested."""
    leaves, nesting = pytree.tree_flatten((output.ball, output.memory, output.features))
    for leaf in leaves:
        if not isinstance(leaf, Tensor | int | float | None):
            raise UserError(f"look_inside needs a memory of tensors, tuples and dicts, not a {type(leaf).__name__}")
    parts = [torch.as_tensor(leaf, dtype=torch.float32).detach() for leaf in leaves if leaf is not None]
    return parts, (nesting, [leaf is None for leaf in leaves])


def _rebuilt(parts: list[np.ndarray], structure: Any) -> Any:
    nesting, absent = structure
    remaining = iter(parts)
    return pytree.tree_unflatten([None if is_absent else next(remaining) for is_absent in absent], nesting)


def _growing_axis(of_one: Tensor, of_two: Tensor) -> int | None:
    if of_one.shape == of_two.shape:
        return None
    for axis, lengths in enumerate(zip(of_one.shape, of_two.shape, strict=False)):
        if lengths == (1, 2):
            return axis
    raise UserError("look_inside needs the episodes along one axis of each tensor in the memory")
