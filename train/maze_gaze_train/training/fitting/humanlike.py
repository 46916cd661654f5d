"""Fit `humanlike`'s head by maximum likelihood, on what its frozen backbone makes of each person's glimpses."""

import copy
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from maze_gaze_agents.core.cards import HumanlikeCard
from maze_gaze_agents.networks import GazeNetwork, PaperNetwork
from maze_gaze_agents.people.agent import HumanlikeAgent, HumanlikeModel, moments, standardised
from maze_gaze_agents.people.backbones import Landmarks
from maze_gaze_agents.registry import load_nearest
from maze_gaze_env import Field
from maze_gaze_env.support.errors import UserError
from maze_gaze_train.training.fitting.humanlike_settings import HumanlikeFit
from maze_gaze_train.training.fitting.landmarks import landmarks_along
from maze_gaze_train.training.fitting.people import for_the_card, log_duration, people_for
from maze_gaze_train.training.trainer import Trainer

_VALIDATE_EVERY = 100  # iterations
# The square's eight symmetries, the identity first.
_TURNS = torch.tensor(
    [[[0, x], [y, 0]] if swap else [[x, 0], [0, y]] for swap in (0, 1) for x in (1, -1) for y in (1, -1)]
).float()


class HumanlikeTrainer(Trainer):
    def __init__(self, recipe: HumanlikeFit) -> None:
        humans = people_for(recipe)
        self.fitted_to = for_the_card(humans)
        self.recipe, self.glimpses, self.field = recipe, 0, Field(humans.mazes[0].size)
        self.network = _backbone(recipe, self.field.size)
        self.model = HumanlikeModel(self.network, recipe.width)
        head, showings = self.model.head, humans.showings
        offsets = np.array([showing.trial.xy[0] - showing.maze.entrance for showing in showings])
        middle = np.median(offsets, axis=0)
        head.first_offset[:] = torch.tensor(np.array([middle, 1.48 * np.median(abs(offsets - middle), axis=0)]))
        if timing := log_duration(humans):
            head.log_duration[:] = torch.tensor(timing)

        self.fixations = [self.field.clip(torch.tensor(s.trial.xy, dtype=torch.float32)) for s in showings]
        self.seconds = [torch.tensor(s.trial.duration_s, dtype=torch.float32) for s in showings]
        self.entrances = torch.tensor(np.array([s.maze.entrance for s in showings]), dtype=torch.float32)
        self.landmarks = landmarks_along(self.model.backbone, showings, recipe.make_fovea(), recipe.seed)
        held_out = set(sorted(humans.mazes, key=lambda maze: maze.digest)[: int(recipe.validation * len(humans.mazes))])
        is_held_out = np.array([showing.maze in held_out for showing in showings])
        self.training, self.validation = np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)

        self.optimizer = torch.optim.AdamW(head.parameters(), weight_decay=recipe.weight_decay, fused=True)
        self.best, self.scores = copy.deepcopy(self.model), {"bits": 0.0}

    def step(self, iteration: int, progress: float) -> None:
        rng = np.random.default_rng([self.recipe.seed, iteration])
        rows = rng.choice(self.training, self.recipe.batch)
        # A maze turned or mirrored is a new example, since the head is also told which way the screen lies.
        turns = _TURNS[rng.integers(len(_TURNS) if self.model.backbone.can_be_turned else 1, size=len(rows))]
        loss, bits = self._loss(rows, turns)
        self.optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.model.head.parameters(), 1.0)
        self.optimizer.param_groups[0]["lr"] = self.recipe.learning_rate * min((iteration + 1) / 50, 1 - progress)
        self.optimizer.step()
        self.scores["bits"] += (bits - self.scores["bits"]) / min(iteration + 1, 50)
        self.glimpses += sum(len(self.fixations[i]) for i in rows)
        if iteration == 0 or (iteration + 1) % _VALIDATE_EVERY == 0:
            self._keep_if_best()

    def finish(self) -> None:
        self._keep_if_best()

    @torch.no_grad()
    def _keep_if_best(self) -> None:
        if not len(self.validation):
            self.best = self.model
            return
        _, bits = self._loss(self.validation, _TURNS[[0] * len(self.validation)])
        if bits > self.scores.get("best_validation_bits", -math.inf):
            self.scores["best_validation_bits"] = bits
            self.best.load_state_dict(self.model.state_dict())

    def _loss(self, rows: np.ndarray, turns: Tensor) -> tuple[Tensor, float]:
        """The negative log-likelihood of places, durations and endings, per fixation; and the places' bits."""
        head, cells = self.model.head, len(self.field.grid) ** 2
        xy, seconds = (pad_sequence([own[i] for i in rows], batch_first=True) for own in (self.fixations, self.seconds))
        parts = zip(*(self.landmarks[i] for i in rows), strict=True)
        marks = Landmarks(*(pad_sequence(list(part), batch_first=True) for part in parts))
        left = torch.tensor([len(self.fixations[i]) - 1 for i in rows])[:, None] - torch.arange(xy.shape[1])
        durations, real = standardised(seconds, head.log_duration)[..., None], left >= 0
        now = moments(xy, durations, self.entrances[rows], marks, self.field.center).turned(turns)

        state, goes_on = head.follow(now)[0][real], left[real] > 0
        mixture, stop = head.predict(state, durations[real], now.gaze[real], now.landmarks.indexed(real))
        places = mixture.log_probability(now.gaze.roll(-1, 1)[real], cells)[goes_on]
        timing = head.duration(state).log_prob(durations[real])[seconds[real] > 0]
        endings = torch.nn.functional.logsigmoid(torch.where(goes_on, -stop, stop))
        loss = -(places.sum() + 0.3 * timing.sum() + endings.sum()) / len(state)
        return loss, places.mean().item() / math.log(2) + math.log2(cells)

    def figures(self) -> dict[str, float]:
        return dict(self.scores)

    def state_dict(self) -> dict[str, Any]:
        models = {"model": self.model.state_dict(), "best": self.best.state_dict()}
        return models | {"optimizer": self.optimizer.state_dict(), "scores": self.scores}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self.best.load_state_dict(state["best"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.scores = state["scores"]

    def agent(self) -> HumanlikeAgent:
        return HumanlikeAgent(self.best)

    def card(self) -> HumanlikeCard:
        return HumanlikeCard(
            fovea=None if self.model.fovea is None else self.model.fovea.to_json(),
            network=None if self.network is None else self.network.name,
            width=self.recipe.width,
            size=self.field.size,
            scores=self.scores,
            **self.fitted_to,
        )

    def weights(self) -> Mapping[str, Tensor]:
        return self.best.state_dict()


def _backbone(recipe: HumanlikeFit, size: int) -> GazeNetwork | None:
    if recipe.backbone is None:
        return None
    if recipe.backbone == "untrained":
        return PaperNetwork(recipe.make_fovea(), size)
    network = getattr(load_nearest(recipe.backbone, recipe.make_fovea()), "network", None)
    if not isinstance(network, GazeNetwork):
        raise UserError(f"the backbone {recipe.backbone} is not a gaze network")
    if network.fovea.fovea != recipe.make_fovea():
        raise UserError(
            f"the backbone {recipe.backbone} was trained for the {network.fovea.fovea} fovea, not {recipe.make_fovea()}"
        )
    return network
