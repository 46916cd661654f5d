"""SceneWalk in the maze."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from maze_gaze_agents.core.agent import Agent, Observation
from maze_gaze_agents.core.cards import SceneWalkCard
from maze_gaze_agents.core.durations import log_normal
from maze_gaze_agents.differentiable.batches import threads_kept_for_batches
from maze_gaze_agents.observers.belief import Belief
from maze_gaze_agents.scenewalk.corridor import corridor_ahead
from maze_gaze_agents.scenewalk.grid import Grid
from maze_gaze_agents.scenewalk.inputs import as_numbers
from maze_gaze_agents.scenewalk.maps import Maps
from maze_gaze_agents.scenewalk.model import LEAST_PROBABILITY, SceneWalk
from maze_gaze_agents.scenewalk.parameters import Parameters, Switches
from maze_gaze_env import Field, Fovea, Maze, MazeSet
from maze_gaze_env.datasets import Humans
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import reading
from maze_gaze_env.support.validation import check_number
from maze_gaze_env.task.field import PIXELS_PER_DEGREE
from maze_gaze_env.task.fovea import as_fovea

MapOf = Callable[[Maze], np.ndarray]  # a (57, 57) saliency map on the field's pixels

_LEAST_SD = 0.01  # of log durations: all the weight is then in one bin


def scale_seen_by(humans: Humans) -> float:
    """Maze pixels in a degree on these people's screen, or the task's nominal scale if that is unknown."""
    if humans.maze_px_per_degree is None:
        return PIXELS_PER_DEGREE
    return humans.maze_px_per_degree


def field_grid(field: Field, maze_px_per_degree: float) -> Grid:
    """One cell for each pixel of a priority map."""
    first_edge = float(field.grid[0] - 0.5) / maze_px_per_degree
    last_edge = float(field.grid[-1] + 0.5) / maze_px_per_degree
    return Grid(x=(first_edge, last_edge), y=(first_edge, last_edge), size=len(field.grid))


class SceneWalkAgent(Agent):
    """Its saliency is the corridor that, by the glimpses so far, leads on from the entrance beyond the gaze."""

    fovea: Fovea

    def __init__(
        self,
        fovea: Fovea,
        parameters: Parameters,
        switches: Switches,
        log_duration: tuple[float, float],
        maze_px_per_degree: float = PIXELS_PER_DEGREE,
    ) -> None:
        """`log_duration` is the mean and standard deviation of the log of a fixation's seconds.

        `maze_px_per_degree` is the scale at which the parameters' widths are degrees.
        """
        check_number("maze_px_per_degree", maze_px_per_degree, 1e-6)
        check_number("the standard deviation in log_duration", log_duration[1], 0)
        self.fovea = fovea
        self.parameters = parameters
        self.switches = switches
        self.log_duration = log_duration
        self.maze_px_per_degree = maze_px_per_degree
        self.fitted_parameters = len(switches.fittable) + len(log_duration)
        self._map_of: MapOf | None = None

    def with_saliency(self, saliency: MapOf | np.ndarray) -> SceneWalkAgent:
        """A privileged copy that takes a (57, 57) map, or a function that gives one for a maze."""
        agent = SceneWalkAgent(self.fovea, self.parameters, self.switches, self.log_duration, self.maze_px_per_degree)
        agent.privileged = True
        agent.fitted_on = self.fitted_on
        if callable(saliency):
            agent._map_of = saliency
        else:
            agent._map_of = lambda maze: saliency
        return agent

    def with_density_of(self, humans: Humans) -> SceneWalkAgent:
        """A privileged copy whose saliency is where these people looked. Score it against other people."""
        scale = scale_seen_by(humans)

        def density(maze: Maze) -> np.ndarray:
            scanpaths = [maze_trial.trial.xy for maze_trial in humans.maze_trials if maze_trial.maze == maze]
            if not scanpaths:
                raise UserError(f"none of the people given has seen {maze}")
            return field_grid(Field(maze.size), scale).density(np.concatenate(scanpaths) / scale)

        return self.with_saliency(density)

    def reset(self, n: int, seed: int | None = None, mazes: MazeSet | None = None) -> None:
        super().reset(n, seed)
        self._belief = Belief(self.fovea)
        self._maps: Maps | None = None
        if self._map_of is not None:
            if mazes is None:
                raise UserError("with a saliency of its own, scenewalk is privileged: call reset(n, mazes=...)")
            self.saliency = as_numbers("the saliency maps", [self._map_of(maze) for maze in mazes])

    @threads_kept_for_batches()
    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        field = self.field_of(obs)
        gaze_degrees = field.to_pixels(obs["gaze"]) / self.maze_px_per_degree
        if self._map_of is None:
            self._belief.observe(obs)
            self.saliency = corridor_ahead(self._belief)
        if duration is None:
            duration = self.rng.lognormal(*self.log_duration, size=len(gaze_degrees))
        self.duration = duration

        model = SceneWalk(field_grid(field, self.maze_px_per_degree), self.parameters, self.switches)
        self._maps = model.step(self.saliency, gaze_degrees, duration, self._maps)
        target_pixels = model.draw(self._maps, self.rng) * self.maze_px_per_degree
        return field.to_action(target_pixels).clip(-1, 1).astype(np.float32)

    def duration_priority(self, obs: Observation) -> np.ndarray:
        mean, sd = self.log_duration
        return np.tile(log_normal(mean, max(sd, _LEAST_SD)), (len(obs["gaze"]), 1))

    def priority(self) -> np.ndarray:
        return np.log(self.maps()["priority"].clip(min=LEAST_PROBABILITY))

    def maps(self) -> dict[str, np.ndarray]:
        if self._maps is None:
            raise UserError("there are no maps yet: call act() first")
        return {name: batch.numpy() for name, batch in self._maps.shown().items()}


def load(card: SceneWalkCard, folder: Path) -> SceneWalkAgent:
    with reading(folder):
        return SceneWalkAgent(
            as_fovea(card.fovea),
            Parameters.from_json(card.parameters),
            Switches(**card.switches),  # type: ignore[arg-type]  # it checks them
            card.log_duration,
            card.maze_px_per_degree,
        )
