"""Fit the SceneWalk agent, under the saliency that it builds while following each person's gaze."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from maze_gaze_agents.core.cards import SceneWalkCard
from maze_gaze_agents.scenewalk import Parameters, SceneWalk, Switches
from maze_gaze_agents.scenewalk.agent import SceneWalkAgent, field_grid
from maze_gaze_agents.scenewalk.fitting import Bounded
from maze_gaze_env import Field
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.task.field import PIXELS_PER_DEGREE
from maze_gaze_train.rollout import replay
from maze_gaze_train.training.fitting.people import for_the_card, log_duration, people_for
from maze_gaze_train.training.fitting.scenewalk_settings import SceneWalkFit
from maze_gaze_train.training.trainer import Trainer

# The walkthrough's widths are for a 40° photograph. A maze is 14° wide.
_START = Parameters(sigma_attention=2.5, sigma_inhibition=1.0, inhibition_strength=0.1, zeta=0.02)


class SceneWalkTrainer(Trainer):
    def __init__(self, recipe: SceneWalkFit) -> None:
        humans = people_for(recipe)
        self.fitted_to = for_the_card(humans)
        timed = [showing for showing in humans.showings if np.isfinite(showing.trial.duration_s).all()]
        timing = log_duration(humans)
        if not timed or not timing:
            raise UserError(f"SceneWalk needs fixation durations, and {recipe.humans} has none")
        self.showings = [timed[i] for i in np.random.default_rng(recipe.seed).permutation(len(timed))[: recipe.trials]]
        self.recipe, self.glimpses, self.bits, self.log_duration = recipe, 0, 0.0, timing
        self.start = SceneWalk(field_grid(Field(humans.mazes[0].size)), _START, Switches(recipe.inhibition))
        self.space = Bounded([name for name in self.start.switches.fittable if name != "lambda_" or recipe.fit_lambda])
        self.z = self.space.coordinates(self.start).requires_grad_()
        self.optimizer = torch.optim.Adam([self.z])
        agent = self.agent()
        self.saliencies = replay(agent, self.showings, recipe.make_fovea(), lambda step, _: agent.saliency, recipe.seed)

    def step(self, iteration: int, progress: float) -> None:
        rng = np.random.default_rng([self.recipe.seed, iteration])
        chosen = rng.integers(len(self.showings), size=self.recipe.batch)
        trials = [self.showings[i].trial for i in chosen]
        scanpaths, durations = [t.xy / PIXELS_PER_DEGREE for t in trials], [t.duration_s for t in trials]
        saliencies = [self.saliencies[i] for i in chosen]
        batches = self.start.batches(saliencies, scanpaths, durations, self.space.values(self.z))
        count = sum(len(xy) - 1 for xy in scanpaths)
        bits = torch.stack([batch.sum() for _, batch in batches]).sum() / count + 2 * math.log2(self.start.grid.size)
        self.optimizer.zero_grad()
        (-bits).backward()
        self.optimizer.param_groups[0]["lr"] = self.recipe.learning_rate * (1 - progress)
        self.optimizer.step()
        self.bits += (bits.item() - self.bits) / min(iteration + 1, 20)
        self.glimpses += count

    def figures(self) -> dict[str, float]:
        return {"bits": self.bits}

    def state_dict(self) -> dict[str, Any]:
        return {"z": self.z.detach(), "optimizer": self.optimizer.state_dict(), "bits": self.bits}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.z.data, self.bits = state["z"], state["bits"]
        self.optimizer.load_state_dict(state["optimizer"])

    def agent(self) -> SceneWalkAgent:
        model = self.space.model(self.start, self.z)
        return SceneWalkAgent(self.recipe.make_fovea(), model.parameters, model.switches, self.log_duration)

    def card(self) -> SceneWalkCard:
        agent = self.agent()
        return SceneWalkCard(
            fovea=agent.fovea.to_json(),
            parameters=agent.parameters.to_json(),
            switches=asdict(agent.switches),
            log_duration=self.log_duration,
            **self.fitted_to,
        )

    def weights(self) -> Mapping[str, Tensor]:
        return {}
