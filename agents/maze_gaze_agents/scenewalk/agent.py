"""SceneWalk in the maze."""

from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np
import torch

from maze_gaze_agents.core.agent import Agent, Observation
from maze_gaze_agents.core.cards import SceneWalkCard
from maze_gaze_agents.observers.belief import Belief, maps_by_hop
from maze_gaze_agents.observers.paths import nearest_hop
from maze_gaze_agents.scenewalk.equations import Maps
from maze_gaze_agents.scenewalk.grid import Grid
from maze_gaze_agents.scenewalk.model import SceneWalk
from maze_gaze_agents.scenewalk.parameters import Parameters, Switches
from maze_gaze_env import Field, Fovea, Maze, MazeSet
from maze_gaze_env.datasets import Humans
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import reading
from maze_gaze_env.task.field import PIXELS_PER_DEGREE
from maze_gaze_env.task.fovea import as_fovea

_LEAD, _REACH = 4.0, 2.5  # cells: the stretch of corridor beyond the gaze that is most salient, and its spread
_ELSEWHERE = 0.005  # the saliency of the rest of the corridor
_MOST_ON_EXIT = 3.0  # cells' worth
_BLUR = 1.5  # pixels
_FLOOR = 2e-3  # everywhere, so that attention near the gaze never vanishes

MapOf = Callable[[Maze], np.ndarray]  # a (57, 57) saliency map on the field's pixels


def field_grid(field: Field) -> Grid:
    """One cell for each pixel of a priority map, at the scale of Li et al.'s screen."""
    span = (float(field.grid[0] - 0.5) / PIXELS_PER_DEGREE, float(field.grid[-1] + 0.5) / PIXELS_PER_DEGREE)
    return Grid(span, span, len(field.grid))


class SceneWalkAgent(Agent):
    """Its saliency is the corridor that, by the glimpses so far, leads on from the entrance beyond the gaze."""

    fovea: Fovea

    def __init__(
        self, fovea: Fovea, parameters: Parameters, switches: Switches, log_duration: tuple[float, float]
    ) -> None:
        """`log_duration` is the mean and standard deviation of the log of a fixation's seconds."""
        self.fovea, self.parameters, self.switches, self.log_duration = fovea, parameters, switches, log_duration
        self._map_of: MapOf | None = None

    def with_saliency(self, saliency: MapOf | np.ndarray) -> "SceneWalkAgent":
        """A privileged copy that takes a (57, 57) map, or a function that gives one for a maze."""
        agent = SceneWalkAgent(self.fovea, self.parameters, self.switches, self.log_duration)
        agent._map_of = saliency if callable(saliency) else lambda maze: saliency
        agent.privileged, agent.fitted_on = True, self.fitted_on
        return agent

    def with_density_of(self, humans: Humans) -> "SceneWalkAgent":
        """A privileged copy whose saliency is where these people looked. Score it against other people."""

        def density(maze: Maze) -> np.ndarray:
            fixations = [showing.trial.xy for showing in humans.showings if showing.maze == maze]
            if not fixations:
                raise UserError(f"none of the people given has seen {maze}")
            return field_grid(Field(maze.size)).density(np.concatenate(fixations) / PIXELS_PER_DEGREE)

        return self.with_saliency(density)

    def reset(self, n: int, seed: int | None = None, mazes: MazeSet | None = None) -> None:
        super().reset(n, seed)
        self._belief = Belief(self.fovea)
        self._maps: Maps | None = None
        if self._map_of:
            if mazes is None:
                raise UserError("with a saliency of its own, scenewalk is privileged: call reset(n, mazes=...)")
            self.saliency = np.stack([self._map_of(maze) for maze in mazes])

    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        field = self.field_of(obs)
        model, gaze = SceneWalk(field_grid(field), self.parameters, self.switches), field.to_pixels(obs["gaze"])
        if not self._map_of:
            self._belief.observe(obs)
            self.saliency = corridor_ahead(self._belief)
        self.duration = self.rng.lognormal(*self.log_duration, len(gaze)) if duration is None else duration
        self._maps = model.step(self.saliency, gaze / PIXELS_PER_DEGREE, self.duration, self._maps)
        return field.to_action(model.draw(self._maps, self.rng) * PIXELS_PER_DEGREE).clip(-1, 1).astype(np.float32)

    def priority(self) -> np.ndarray:
        return np.log(self.maps()["priority"].clip(1e-300))

    def maps(self) -> dict[str, np.ndarray]:
        assert self._maps, "call act() first"
        return {name: getattr(self._maps, name).numpy() for name in ("attention", "inhibition", "priority")}


def corridor_ahead(belief: Belief) -> np.ndarray:
    """(n, 57, 57) saliency."""
    field = belief.field
    maps = [maps_by_hop(solution, field.size, hops=3 * field.size) for solution in belief.solutions()]
    solution = torch.from_numpy(np.stack(maps, axis=1, dtype=np.float32))
    ahead = torch.arange(len(solution))[:, None] - nearest_hop(solution, belief.gaze)
    interest = _ELSEWHERE + (-(((ahead - _LEAD) / _REACH) ** 2) / 2).exp() * (ahead > 0)
    cells = torch.einsum("kn,knyx->nyx", interest, solution).clamp(max=_MOST_ON_EXIT)
    offsets = torch.tensor(field.grid)[:, None] - 2 * torch.arange(field.size)  # from each cell to each pixel
    blur = (-((offsets / _BLUR) ** 2) / 2).clamp(min=-30).exp()
    return (blur @ cells @ blur.T).numpy() + _FLOOR


def load(card: SceneWalkCard, folder: Path) -> SceneWalkAgent:
    with reading(folder):
        parameters = Parameters.from_json(card.parameters)
        switches = msgspec.convert(card.switches, Switches)
    return SceneWalkAgent(as_fovea(card.fovea), parameters, switches, card.log_duration)
