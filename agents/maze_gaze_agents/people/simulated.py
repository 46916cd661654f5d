"""The backbone that `humanlike` has by default: landmarks where `simulation` expects the next fixation."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from maze_gaze_agents.models.fixation import USUAL_SECONDS, Perception
from maze_gaze_agents.people.backbone import COURSE, Backbone, at_each
from maze_gaze_agents.people.landmarks import CELLS_FROM_GAZE, EXIT, Landmarks
from maze_gaze_agents.people.simulation import Simulation
from maze_gaze_env import Fovea
from maze_gaze_env.support.arrays import Observation
from maze_gaze_env.task.field import CELLS_PER_STEP

SIMULATION = "simulation"

_LEAST_CHANCE = 1e-3  # of a landmark, so that the head can raise any
_LEAST_STOP_CHANCE = 1e-4


class Simulated(Backbone):
    """Its landmarks are counted in the ball's effort, from the state that the ball is likeliest to be in."""

    fovea: Fovea
    traits = 4
    features = 4

    def __init__(self, fovea: Fovea, values: Mapping[str, float] | None = None) -> None:
        super().__init__()
        self.fovea = fovea
        declared = Simulation.parameters()
        self.values = nn.Buffer(torch.tensor([each.start for each in declared.values()]))
        if values is not None:
            self.values[:] = torch.tensor([values[name] for name in declared])
        self.fitted_parameters = len(declared)

    def reset(self, n: int) -> None:
        self._perception = Perception(self.fovea, Simulation.perceive)
        self._simulation = Simulation(**dict(zip(Simulation.parameters(), self.values, strict=True)))

    def forward(self, obs: Observation) -> Landmarks:
        now = self._perception.of(obs).copy(as_tensors=True)
        now = now.lasting(np.full(len(now.gaze), USUAL_SECONDS, np.float32))  # the head allows for the real one
        simulation = self._simulation
        simulation.observe(now)
        landings = simulation.priority(now).mean[:, : simulation.ball.shape[1]]

        cells = torch.arange(float(now.path.points.shape[1])).expand_as(now.path.spread)
        of_cells = torch.stack([now.path.spread.log1p(), now.path.has_ended, cells / CELLS_PER_STEP], 2)
        of_states = simulation.on_states(torch.cat([now.path.points, of_cells], 2))
        points, doubt_and_end, progress = of_states.split([2, 2, 1], 2)

        here = self._likeliest_state()
        wanted = here + torch.tensor(CELLS_FROM_GAZE)
        places = at_each(landings, self._states(wanted))
        course = [at_each(points, self._states(wanted.clamp(min=0) + way)) - places for way in (-COURSE, COURSE)]
        onward = (at_each(progress, self._states(wanted)) - at_each(progress, self._states(here))).asinh()
        log_prior = self._chances(wanted).add(_LEAST_CHANCE).log()

        traits = torch.cat([at_each(doubt_and_end, self._states(wanted)), onward, log_prior[..., None] / 4], 2)
        stop_log_odds = simulation.stop_chance(now)[:, None].logit(_LEAST_STOP_CHANCE)
        context = torch.cat([simulation.arrived, simulation.ball[:, -1:], simulation.haste, stop_log_odds / 4], 1)
        return Landmarks(places, torch.stack(course, 2), traits, log_prior, context)

    def _likeliest_state(self) -> Tensor:
        """(n, 1). Having arrived counts as being at the exit's effort."""
        simulation = self._simulation
        with_neighbours = nn.functional.avg_pool1d(nn.functional.pad(simulation.running, (1, 1)), 3, 1)
        running = (with_neighbours + simulation.running / 10).argmax(1, keepdim=True)
        return torch.where(simulation.arrived > 0.5, simulation.effort[:, -1:].ceil().long(), running)

    def _states(self, efforts: Tensor) -> Tensor:
        """Any at or past the exit's is that of having arrived."""
        arrived = self._simulation.ball.shape[1] - 1
        return torch.where(efforts >= self._simulation.effort[:, -1:], arrived, efforts.clamp(min=0))

    def _chances(self, efforts: Tensor) -> Tensor:
        """(n, landmarks): each takes the states that are nearest it, and the exit takes having arrived."""
        ball = self._simulation.ball
        states = torch.arange(ball.shape[1] - 1)
        nearest = (states[:, None] - efforts[:, None]).abs().argmin(2)
        chances = torch.zeros(efforts.shape).scatter_add(1, nearest, ball[:, :-1])
        chances[:, EXIT] += ball[:, -1]
        return chances
