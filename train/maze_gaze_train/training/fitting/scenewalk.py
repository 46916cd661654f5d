"""Fit the SceneWalk agent, under the saliency that it builds while following each person's gaze."""

import math
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from maze_gaze_agents.core.cards import SceneWalkCard
from maze_gaze_agents.scenewalk import Corpus, Grid, Parameters, SceneWalk, Switches
from maze_gaze_agents.scenewalk.agent import SceneWalkAgent, field_grid, scale_seen_by
from maze_gaze_agents.scenewalk.coordinates import Coordinates
from maze_gaze_agents.scenewalk.posterior import Point, Posterior
from maze_gaze_agents.scenewalk.search import Search
from maze_gaze_env import Field
from maze_gaze_env.datasets import Humans
from maze_gaze_env.support.errors import UserError
from maze_gaze_train.rollout import replay
from maze_gaze_train.scoring.timing import log_duration
from maze_gaze_train.training.fitting.people import for_the_card, people_for
from maze_gaze_train.training.fitting.scenewalk_settings import SceneWalkFit
from maze_gaze_train.training.trainer import Trainer

# The walkthrough's widths are for a 40° photograph. Li et al.'s mazes are 14° wide.
_START = Parameters(sigma_attention=2.5, sigma_inhibition=1.0, inhibition_strength=0.1, zeta=0.02)


class SceneWalkTrainer(Trainer):
    """An update is one pass of the search that `maze-gaze scenewalk fit` makes."""

    def __init__(self, recipe: SceneWalkFit) -> None:
        humans = people_for(recipe)
        timed = humans.where(lambda maze_trial: np.isfinite(maze_trial.trial.duration_s).all())
        timing = log_duration(humans)
        if len(timed) == 0 or timing is None:
            raise UserError(f"SceneWalk needs fixation durations, and {recipe.humans} has none")

        self.recipe = recipe
        self.glimpses = 0
        self.fitted_to = for_the_card(humans)
        self.log_duration = timing
        self.maze_px_per_degree = scale_seen_by(humans)
        self.switches = Switches(recipe.inhibition)
        self.search = self._search(timed.sample(recipe.trials, recipe.seed))

    def step(self, iteration: int, progress: float) -> None:
        self.search.run(passes=1)

    def has_converged(self) -> bool:
        return self.search.converged

    def figures(self) -> dict[str, float]:
        uniform_bits = math.log2(1 / self.search.posterior.model.grid.size**2)
        return {"bits": self.search.best.bits_per_fixation - uniform_bits}

    def state_dict(self) -> dict[str, Any]:
        return {
            "z": torch.from_numpy(self.search.start),
            "has_pilot": self.search.pilot is not None,
            "passes": [_as_tensors(point) for point in self.search.passes],
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """A version 1 checkpoint has only the `z` that it had reached, which serves in place of a pilot."""
        self.search.start = state["z"].numpy()
        if not state.get("has_pilot", False):
            self.search.pilot = None
        self.search.passes = [_as_point(tensors) for tensors in state.get("passes", [])]

    def agent(self) -> SceneWalkAgent:
        z = self.search.best.z if self.search.passes else self.search.start
        return self._agent_with(self.search.posterior.model_at(z).parameters)

    def card(self) -> SceneWalkCard:
        agent = self.agent()
        return SceneWalkCard(
            fovea=agent.fovea.to_json(),
            parameters=agent.parameters.to_json(),
            switches=asdict(agent.switches),
            log_duration=agent.log_duration,
            maze_px_per_degree=agent.maze_px_per_degree,
            **self.fitted_to,
        )

    def weights(self) -> Mapping[str, Tensor]:
        return {}

    def _search(self, humans: Humans) -> Search:
        free = self.switches.fittable
        if not self.recipe.fit_lambda:
            free.remove("lambda_")
        coordinates = Coordinates(free, bounds={})
        grid = field_grid(Field(humans.mazes[0].size), self.maze_px_per_degree)
        corpus = self._corpus(humans, grid)
        posterior = Posterior(SceneWalk(grid, _START, self.switches), corpus, coordinates)

        pilot = None
        if self.recipe.batch < len(corpus.trials):
            pilot = replace(posterior, corpus=corpus.sample(self.recipe.batch, self.recipe.seed))
        return Search(posterior, coordinates.of(_START), pilot, on_pass=self._count_glimpses)

    def _corpus(self, humans: Humans, grid: Grid) -> Corpus:
        """Each trial has a saliency map for each saccade. They do not depend on the parameters, so are made once."""
        agent = self._agent_with(_START)
        saliencies = replay(agent, humans.maze_trials, agent.fovea, lambda step, _: agent.saliency, self.recipe.seed)
        in_pixels = [maze_trial.trial for maze_trial in humans.maze_trials]
        in_degrees = [trial._replace(xy=trial.xy / self.maze_px_per_degree) for trial in in_pixels]
        by_trial = {id(trial): maps for trial, maps in zip(in_degrees, saliencies, strict=True)}
        return Corpus(grid, in_degrees, saliency=lambda trial: by_trial[id(trial)])

    def _agent_with(self, parameters: Parameters) -> SceneWalkAgent:
        fovea = self.recipe.make_fovea()
        return SceneWalkAgent(fovea, parameters, self.switches, self.log_duration, self.maze_px_per_degree)

    def _count_glimpses(self, point: Point) -> None:
        self.glimpses += point.saccades


def _as_tensors(point: Point) -> dict[str, Any]:
    """A checkpoint can hold tensors, but not arrays."""
    fields = point._asdict()
    for name, value in fields.items():
        if isinstance(value, np.ndarray):
            fields[name] = torch.from_numpy(value)
    return fields


def _as_point(tensors: dict[str, Any]) -> Point:
    fields = dict(tensors)
    for name, value in fields.items():
        if isinstance(value, Tensor):
            fields[name] = value.numpy()
    return Point(**fields)
