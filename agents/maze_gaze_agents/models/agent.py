"""A model with values for its parameters, as an agent."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from maze_gaze_agents.core.adapter import checked_chances, checked_log_weights
from maze_gaze_agents.core.agent import Agent, Observation
from maze_gaze_agents.core.cards import ModelCard
from maze_gaze_agents.core.durations import DURATIONS, NextDuration
from maze_gaze_agents.core.own_code import name_given_for
from maze_gaze_agents.core.places import NextPlace
from maze_gaze_agents.differentiable.batches import threads_kept_for_batches
from maze_gaze_agents.models.fixation import USUAL_SECONDS, Fixation, Perception
from maze_gaze_agents.models.mixture import Mixture
from maze_gaze_agents.models.model import OURS, Model, model_class
from maze_gaze_env import Fovea
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_number
from maze_gaze_env.task.fovea import FoveaLike, as_fovea

Values = Mapping[str, float]


class _Group(NamedTuple):
    """The episodes that share their parameters."""

    rows: np.ndarray
    model: Any


class ModelAgent(Agent):
    """Samples its scanpaths from the model. Once that stops, the gaze stays where it is.

    After `act`, `duration` holds the seconds that the fixation lasted.
    """

    fovea: Fovea
    subjects: Mapping[str, Collection[str]] = {}
    by_subject: Mapping[str, Values] = {}
    _expected: Sequence[str | None] | None = None
    _now: list[Fixation]  # for each group

    def __init__(self, model: type[Model], fovea: FoveaLike, values: Values | None = None, timed: bool = True) -> None:
        """A parameter that `values` leaves out keeps its start. Unless `timed`, every fixation lasts 250 ms."""
        self.model = model
        self.fovea = as_fovea(fovea)
        self.values = {name: parameter.start for name, parameter in model.parameters().items()} | dict(values or {})
        self.timed = timed

    @property
    def duration_priority(self) -> Callable[[Observation], np.ndarray] | None:
        """This optional method is None if the model lacks it, and so is the next."""
        if self.timed and hasattr(self.model, "duration_priority"):
            return self._duration_priority
        return None

    @property
    def stop_chance(self) -> Callable[[], np.ndarray] | None:
        if hasattr(self.model, "stop_chance"):
            return lambda: self._chance
        return None

    def expect_subjects(self, subjects: Sequence[str | None]) -> None:
        self._expected = subjects

    def reset(self, n: int, seed: int | None = None) -> None:
        super().reset(n, seed)
        self.stopped = np.zeros(n, bool)
        self._perception = Perception(self.fovea, self.model.perceive)
        self._is_taken_in = False  # the current fixation

        names = [None] * n if self._expected is None else self._expected
        self._expected = None
        self._groups = []
        for name in dict.fromkeys(names):
            values = self.values if name is None else self.by_subject.get(name, self.values)
            if self.model.uses_torch:
                model = self.model(**{key: torch.tensor(float(value)) for key, value in values.items()})
            else:
                model = self.model(**values)
            self._groups.append(_Group(np.flatnonzero([each == name for each in names]), model))

    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        field = self.field_of(obs)
        self._take_in(obs)
        self.duration = self._seconds(obs, duration).astype(np.float32)
        self._is_taken_in = False
        self._now = [now.lasting(self.duration[group.rows]) for group, now in zip(self._groups, self._now, strict=True)]

        width = len(field.grid)
        self._priority = self._from_each(_priority_map, (width, width))
        if self.stop_chance is not None:
            self._chance = self._from_each(_checked_stop_chance, ())
            self.stopped |= self.rng.random(len(self.stopped)) < self._chance

        self._next_place = NextPlace(self._priority, field.to_pixels(obs["gaze"]), field)
        action = field.to_action(self._next_place.draw(self.rng))
        return np.where(self.stopped[:, None], obs["gaze"], action).clip(-1, 1).astype(np.float32)

    def priority(self) -> np.ndarray:
        return self._priority

    def maps(self) -> dict[str, np.ndarray]:
        found = {"next fixation": self._next_place.chances}
        for group, now in zip(self._groups, self._now, strict=True):
            for name, own in group.model.maps(now).items():
                found.setdefault(name, np.zeros_like(self._priority))[group.rows] = own
        return found

    def _duration_priority(self, obs: Observation) -> np.ndarray:
        self.field_of(obs)
        self._take_in(obs)
        return self._from_each(_checked_duration_priority, DURATIONS.shape)

    def _seconds(self, obs: Observation, given: np.ndarray | None) -> np.ndarray:
        if self.timed and given is not None:
            return given
        if self.duration_priority is not None:
            return NextDuration(self.duration_priority(obs)).draw(self.rng)
        return np.full(len(self.stopped), USUAL_SECONDS)

    @torch.no_grad()
    @threads_kept_for_batches()
    def _take_in(self, obs: Observation) -> None:
        """Once for each fixation."""
        if self._is_taken_in:
            return
        everyone = self._perception.of(obs)
        self._now = [everyone.take(group.rows).copy(self.model.uses_torch) for group in self._groups]
        for group, now in zip(self._groups, self._now, strict=True):
            group.model.observe(now)
        self._is_taken_in = True

    @torch.no_grad()
    @threads_kept_for_batches()
    def _from_each(self, ask: Callable[[Any, Fixation], np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
        found = np.empty((len(self.stopped), *shape))
        for group, now in zip(self._groups, self._now, strict=True):
            found[group.rows] = ask(group.model, now)
        return found


def _priority_map(model: Model, now: Fixation) -> np.ndarray:
    priority = model.priority(now)
    if isinstance(priority, Mixture):
        priority = priority.log_map(now.grid)
    return checked_log_weights("priority()", priority, (len(now.gaze), len(now.grid), len(now.grid)))


def _checked_duration_priority(model: Any, now: Fixation) -> np.ndarray:
    return checked_log_weights("duration_priority()", model.duration_priority(now), (len(now.gaze), len(DURATIONS)))


def _checked_stop_chance(model: Any, now: Fixation) -> np.ndarray:
    return checked_chances("stop_chance()", model.stop_chance(now), len(now.gaze))


def agent_of(card: ModelCard, model: type[Model]) -> ModelAgent:
    declared = model.parameters()
    for values in (card.parameters, *card.by_subject.values()):
        if set(values) != set(declared):
            raise UserError(f"{card.model} was fitted with {', '.join(values)}, and now has others: fit it again")
        for name, value in values.items():
            check_number(f"the fitted {name}", value, declared[name].low, declared[name].high)

    agent = ModelAgent(model, as_fovea(card.fovea), card.parameters, card.timed)
    agent.fitted_on = frozenset(card.fitted_on)
    agent.fitted_parameters = card.fitted_parameters
    agent.by_subject = card.by_subject
    agent.subjects = card.trial_digests
    return agent


def load(card: ModelCard, folder: Path, classes: Sequence[str] = ()) -> ModelAgent:
    """`classes` are the user's own, as she has named them."""
    name = card.model if card.model in OURS else name_given_for(card.model, classes, folder, "model")
    return agent_of(card, model_class(name))
