"""Fit `humanlike`'s head by maximum likelihood, on what its frozen backbone makes of each person's glimpses."""

import copy
import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid
from torch.nn.utils.rnn import pad_sequence

from maze_gaze_agents.core.cards import HumanlikeCard
from maze_gaze_agents.people.agent import HumanlikeAgent
from maze_gaze_agents.people.features import FixationFeatures, standardised
from maze_gaze_agents.people.landmarks import Landmarks
from maze_gaze_env import Field
from maze_gaze_env.datasets import Humans
from maze_gaze_env.task.field import EXIT_RADIUS
from maze_gaze_train.training.fitting.humanlike_settings import HumanlikeFit
from maze_gaze_train.training.fitting.humanlike_start import start_for
from maze_gaze_train.training.fitting.landmarks import landmarks_along
from maze_gaze_train.training.fitting.people import for_the_card, people_for
from maze_gaze_train.training.trainer import Trainer

_VALIDATE_EVERY = 100  # iterations
_WARMUP = 50
_RUNNING_MEAN_OF = 50
_DURATION_WEIGHT = 0.3  # in the loss, beside places and endings

# The square's eight symmetries, the identity first.
_MIRRORS = torch.tensor([[[x, 0.0], [0.0, y]] for x in (1, -1) for y in (1, -1)])
_TURNS = torch.cat([_MIRRORS, _MIRRORS.flip(2)])

_padded = partial(pad_sequence, batch_first=True)


class HumanlikeTrainer(Trainer):
    def __init__(self, recipe: HumanlikeFit) -> None:
        people = people_for(recipe)
        self.recipe = recipe
        self.glimpses = 0
        self.field = Field(people.mazes[0].size)
        self.model, self.network, fitted_before = start_for(recipe, people)
        self.fitted_to = for_the_card(people)
        self.fitted_to["fitted_on"] = sorted({*self.fitted_to["fitted_on"], *fitted_before})

        maze_trials = people.maze_trials
        self.fixations = [self.field.clip(_tensor(maze_trial.trial.xy)) for maze_trial in maze_trials]
        self.seconds = [_tensor(maze_trial.trial.duration_s) for maze_trial in maze_trials]
        self.entrances = _tensor(np.array([maze_trial.maze.entrance for maze_trial in maze_trials]))
        misses = np.array([maze_trial.trial.xy[-1] - maze_trial.maze.exit for maze_trial in maze_trials])
        self.end_on_exit = _tensor(misses).norm(dim=1) <= EXIT_RADIUS
        self.subjects = self.model.numbers_of([maze_trial.trial.subject for maze_trial in maze_trials])
        self.landmarks = landmarks_along(self.model.backbone, maze_trials, recipe.make_fovea(), recipe.seed)
        self.training, self.validation = _split(people, recipe.validation)

        self.optimizer = torch.optim.AdamW(self.model.head.parameters(), weight_decay=recipe.weight_decay, fused=True)
        self.model.backbone.reset(0)  # a copy needs none of the last replay
        self.best = copy.deepcopy(self.model)
        self.scores = {"bits": 0.0}

    def step(self, iteration: int, progress: float) -> None:
        rng = np.random.default_rng([self.recipe.seed, iteration])
        trials = rng.choice(self.training, self.recipe.batch)
        # A maze turned or mirrored is a new example, since the head is also told which way the screen lies.
        symmetries = len(_TURNS) if self.model.backbone.can_be_turned else 1
        loss, bits = self._loss(trials, _TURNS[rng.integers(symmetries, size=len(trials))], rng)

        self.optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.model.head.parameters(), 1.0)
        done = iteration + 1
        self.optimizer.param_groups[0]["lr"] = self.recipe.learning_rate * min(done / _WARMUP, 1 - progress)
        self.optimizer.step()

        self.scores["bits"] += (bits - self.scores["bits"]) / min(done, _RUNNING_MEAN_OF)
        self.glimpses += sum(len(self.fixations[trial]) for trial in trials)
        if done == 1 or done % _VALIDATE_EVERY == 0:
            self._keep_if_best()

    def finish(self) -> None:
        self._keep_if_best()

    @torch.no_grad()
    def _keep_if_best(self) -> None:
        if len(self.validation) == 0:
            self.best = self.model
            return
        unturned = _TURNS[:1].expand(len(self.validation), 2, 2)
        _, bits = self._loss(self.validation, unturned)
        if bits > self.scores.get("best_validation_bits", -math.inf):
            self.scores["best_validation_bits"] = bits
            self.best.load_state_dict(self.model.state_dict())

    def _loss(self, trials: np.ndarray, turns: Tensor, rng: np.random.Generator | None = None) -> tuple[Tensor, float]:
        """The negative log-likelihood of places, durations and endings, per fixation; and the places' bits.

        With `rng`, some of the state is dropped out.
        """
        head = self.model.head
        xy = _padded([self.fixations[trial] for trial in trials])
        seconds = _padded([self.seconds[trial] for trial in trials])
        landmarks = Landmarks.joined([self.landmarks[trial] for trial in trials], _padded)
        durations = standardised(seconds, head.log_duration)[..., None]
        features = FixationFeatures.of_trials(xy, durations, self.entrances[trials], landmarks, self.field.center)
        features = features.turned(turns)
        states, _ = head.follow(features, self.subjects[trials])

        # From here on there is a row for each fixation, without the padding.
        lengths = torch.tensor([len(self.fixations[trial]) for trial in trials])
        still_to_come = lengths[:, None] - 1 - torch.arange(xy.shape[1])
        real = still_to_come >= 0
        goes_on = still_to_come[real] > 0
        state = states[real]
        if rng is not None and self.recipe.adapt is None:
            is_kept = rng.random(state.shape, np.float32) >= self.recipe.dropout
            state = state * torch.from_numpy(is_kept) / (1 - self.recipe.dropout)
        mixture, stop = head.predict(state, durations[real], features.gaze[real], features.landmarks.indexed(real))

        pixels = len(self.field.grid) ** 2
        next_gaze = features.gaze.roll(-1, 1)[real]
        places = mixture.log_probability(next_gaze, pixels)[goes_on]
        timing = head.duration(state).log_prob(durations[real])[seconds[real] > 0]
        was_cut = self.end_on_exit[trials, None].expand_as(real)[real] & ~goes_on  # by cleaning, and not by choice
        endings = logsigmoid(torch.where(goes_on, -stop, stop))[~was_cut]

        log_likelihood = places.sum() + _DURATION_WEIGHT * timing.sum() + endings.sum()
        bits = places.mean().item() / math.log(2) + math.log2(pixels)
        return -log_likelihood / len(state), bits

    def figures(self) -> dict[str, float]:
        return dict(self.scores)

    def state_dict(self) -> dict[str, Any]:
        return {
            "model": self.model.state_dict(),
            "best": self.best.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "scores": self.scores,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self.best.load_state_dict(state["best"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.scores = state["scores"]

    def agent(self) -> HumanlikeAgent:
        return HumanlikeAgent(self.best)

    def card(self) -> HumanlikeCard:
        fovea = self.model.backbone.fovea
        return HumanlikeCard(
            fovea=None if fovea is None else fovea.to_json(),
            network=self.network,
            width=self.model.head.width,
            adapted_to=self.model.subjects,
            size=self.field.size,
            scores=self.scores,
            **self.fitted_to,
        )

    def weights(self) -> Mapping[str, Tensor]:
        return self.best.state_dict()


def _split(people: Humans, validation_share: float) -> tuple[np.ndarray, np.ndarray]:
    """The trials to learn from, and those to validate on. They share no maze."""
    shuffled = sorted(people.mazes, key=lambda maze: maze.digest)
    held_out = set(shuffled[: int(validation_share * len(shuffled))])
    is_held_out = np.array([maze_trial.maze in held_out for maze_trial in people.maze_trials])
    return np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)


def _tensor(values: np.ndarray) -> Tensor:
    return torch.tensor(values, dtype=torch.float32)
