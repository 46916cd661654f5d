"""The one place where a user's object comes in. Everything that runs an agent goes through an `Adapter`."""

from collections.abc import Collection, Mapping, Sequence
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from maze_gaze_agents import interface
from maze_gaze_agents.core.agent import Agent
from maze_gaze_agents.core.durations import DURATIONS
from maze_gaze_agents.core.own_code import signature_of
from maze_gaze_env import Field, Fovea, MazeSet
from maze_gaze_env.support.arrays import Observation
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.task.ball import Ball
from maze_gaze_env.task.fovea import as_fovea


class Adapter:
    """An agent with every optional part of the interface present, and with what it returns checked."""

    def __init__(self, agent: object) -> None:
        self.agent = as_agent(agent)
        self.privileged = bool(getattr(agent, "privileged", False))
        self.fitted_on: frozenset[str] = frozenset(getattr(agent, "fitted_on", None) or ())
        self.task = agent.task if isinstance(agent, Agent) else {}
        self.trained_on = agent.trained_on if isinstance(agent, Agent) else frozenset()
        self.fitted_parameters: int | None = getattr(agent, "fitted_parameters", None)
        self.subjects: Mapping[str, Collection[str]] = {}
        if hasattr(agent, "expect_subjects"):
            self.subjects = cast(interface.KnowsSubjects, agent).subjects
        self.has_priority = hasattr(agent, "priority")
        self.has_durations = getattr(agent, "duration_priority", None) is not None
        self.stops_by_itself = getattr(agent, "stop_chance", None) is not None
        self.fovea = fovea_of(agent)
        self._takes_durations = _takes_durations(self.agent)

    def suits(self, fovea: Fovea) -> bool:
        return self.fovea is None or self.fovea == fovea

    def through(self, fovea: Fovea) -> Adapter:
        """The same agent, told if need be that `fovea` is no mistake."""
        if isinstance(self.agent, Agent) and not self.suits(fovea):
            return Adapter(self.agent.through_any_fovea())
        return self

    def reset(self, mazes: MazeSet, seed: int, ball: Ball, subjects: Sequence[str | None] | None = None) -> None:
        """An episode begins on each maze. Only a privileged agent learns which they are."""
        self._episodes = len(mazes)
        self._field = Field(mazes.size)
        if hasattr(self.agent, "expect_ball"):
            cast(interface.IsToldTheBall, self.agent).expect_ball(ball.speed, ball.turn_cost)
        if self.subjects:
            subjects = [None] * len(mazes) if subjects is None else subjects
            cast(interface.KnowsSubjects, self.agent).expect_subjects(subjects)
        if self.privileged:
            own_copy = mazes[np.arange(len(mazes))]
            cast(interface.Privileged, self.agent).reset(len(mazes), seed=seed, mazes=own_copy)
        else:
            self.agent.reset(len(mazes), seed=seed)

    def act(self, obs: Observation, duration: np.ndarray | None = None) -> np.ndarray:
        if duration is not None and self._takes_durations:
            action = cast(interface.TakesDurations, self.agent).act(obs, duration=duration.copy())
        else:
            action = self.agent.act(obs)
        return self._positions("act() must return actions", np.asarray(action))

    def ball(self) -> np.ndarray | None:
        ball = getattr(self.agent, "ball", None)
        if ball is None:
            return None
        return self._positions("the agent's ball must have pixels", np.array(ball, float))

    def priority(self) -> np.ndarray:
        """Log-weights, which need not be normalised."""
        maps = cast(interface.PredictsFixations, self.agent).priority()
        width = len(self._field.grid)
        return checked_log_weights("priority()", maps, (self._episodes, width, width))

    def duration_priority(self, obs: Observation) -> np.ndarray:
        log_weights = cast(interface.PredictsDurations, self.agent).duration_priority(obs)
        return checked_log_weights("duration_priority()", log_weights, (self._episodes, len(DURATIONS)))

    def stop_chance(self) -> np.ndarray:
        """0 for an agent that has none."""
        if not self.stops_by_itself:
            return np.zeros(self._episodes)
        return checked_chances("stop_chance()", cast(interface.StopsByItself, self.agent).stop_chance(), self._episodes)

    def maps(self) -> Mapping[str, np.ndarray]:
        if not hasattr(self.agent, "maps"):
            return {}
        return cast(interface.ShowsMaps, self.agent).maps()

    def _positions(self, requirement: str, xy: np.ndarray) -> np.ndarray:
        if xy.shape != (self._episodes, 2):
            raise UserError(f"{requirement} of shape {(self._episodes, 2)}, an (x, y) for each episode, not {xy.shape}")
        if not np.isfinite(xy).all():
            raise UserError(f"{requirement} that are finite, not NaN or infinity")
        return xy


def adapted(agent: interface.AgentLike | Adapter) -> Adapter:
    return agent if isinstance(agent, Adapter) else Adapter(agent)


def as_agent(candidate: object) -> interface.AgentLike:
    if hasattr(candidate, "reset") and hasattr(candidate, "act"):
        return cast(interface.AgentLike, candidate)
    message = f"{type(candidate).__name__} is not an agent: it lacks `reset` or `act`"
    if hasattr(candidate, "predict"):
        message += ". Wrap a Stable-Baselines3 model with from_sb3(model)"
    raise UserError(message)


def fovea_of(agent: object) -> Fovea | None:
    """The one that it was made for. None if it suits any."""
    own = getattr(agent, "fovea", None)
    return None if own is None else as_fovea(own)


def _takes_durations(agent: interface.AgentLike) -> bool:
    parameters = signature_of(agent.act).parameters.values()
    return any(parameter.name == "duration" or parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)


def checked_log_weights(method: str, given: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """What a user's `method` returned, with a row or a map for each episode."""
    log_weights = np.asarray(given, float)
    if log_weights.shape != shape:
        raise UserError(f"{method} must have shape {shape}, not {log_weights.shape}")
    rows = log_weights.reshape(len(log_weights), -1)
    if not np.isfinite(rows.max(1)).all():
        raise UserError(f"{method} gave log-weights with NaN or +∞ among them, or with −∞ everywhere")
    if _look_like_probabilities(rows):
        raise UserError(
            f"{method} must give log-weights, and these look like probabilities: return their logarithm. "
            "If they are log-weights already, subtract 1, which changes no score"
        )
    return log_weights


def checked_chances(method: str, given: ArrayLike, n: int) -> np.ndarray:
    chances = np.asarray(given, float)
    if chances.shape != (n,):
        raise UserError(f"{method} must have shape {(n,)}, not {chances.shape}")
    if not ((chances >= 0) & (chances <= 1)).all():
        raise UserError(f"{method} must give probabilities, from 0 to 1")
    return chances


def _look_like_probabilities(rows: np.ndarray) -> bool:
    """Whether every row sums to 1, or falls from at most 1 nearly to 0. As log-weights, they would be all but flat."""
    if rows.min() < 0 or rows.max() > 1:
        return False
    sums_to_one = abs(rows.sum(1) - 1) < 0.01
    falls_to_zero = rows.min(1) < 0.01 * rows.max(1)
    return bool((sums_to_one | falls_to_zero).all())
