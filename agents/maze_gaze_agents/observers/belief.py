"""What the glimpses so far say about the solution, by Bayes' rule.

There are two hypotheses: that the solution keeps the generator's rules, and that it is any corridor at all.
The second counts only once the evidence rules out the first.
"""

import math
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit

from maze_gaze_agents.core.agent import Observation
from maze_gaze_agents.differentiable.fovea import FoveaLayer
from maze_gaze_agents.differentiable.observations import position
from maze_gaze_agents.observers.paths import turn_matrix
from maze_gaze_agents.observers.walkers import PHASES, Visits, WalkModel, visits
from maze_gaze_env import Field, Fovea
from maze_gaze_env.mazes.maze import HEADINGS
from maze_gaze_env.mazes.walking import FIRST_STRETCH, STRETCH
from maze_gaze_env.mazes.walks import TURN_PROBABILITY


class Corridor(NamedTuple):
    """How a corridor goes on from a cell."""

    end: float
    straight: float
    turn: float  # to each side


DISTRACTOR = Corridor(end=0.24, straight=0.6, turn=0.08)
ANY_CORRIDOR = Corridor(end=0.003, straight=0.7, turn=0.15)
_ANY_ENDS_ON_BORDER = 0.1  # the weight of its end there
_ODDS_OF_ANY = 1e-3  # before anything is seen
_GAIN_OF_ANY = 0.3  # how much better than a distractor any long corridor explains a cell, as a log
_WORTH_FOLLOWING = 0.01  # its chance
_SURE = 30.0  # a cap on evidence, which keeps its odds finite
_LONGEST = 3.5  # cells of a generated solution, for each cell of side
_LONGEST_ANY = 25
_RAREST_EXIT = 0.01  # as a share of an even chance


class Belief:
    """Gathers evidence on n mazes."""

    def __init__(self, fovea: Fovea) -> None:
        self.layer = FoveaLayer(fovea)
        self.glimpses = 0
        self.evidence = torch.zeros(())  # (n, side, side): log-likelihood ratios of open to wall

    def observe(self, obs: Observation) -> None:
        self.field = Field.of(obs["image"])
        self.gaze = position(obs, "gaze")
        self.entrance = position(obs, "entrance")
        m = self.layer.mask(self.gaze, self.field.side, self.field.side)
        self.evidence = self.evidence + self.layer.evidence(torch.tensor(obs["image"]), m)[:, 0]
        self.glimpses += 1

    def solutions(self) -> Iterator[Visits]:
        """For each maze, where its solution may run."""
        size = self.field.size
        entrance_cells = (self.entrance / 2).round().long().tolist()
        for evidence, (x, y) in zip(self.evidence.numpy(), entrance_cells, strict=True):
            yield _solution(_odds_of_passages(evidence), size, entrance=y * size + x)


def maps_by_hop(solution: Visits, size: int, hops: int) -> np.ndarray:
    """(hops, size, size): the probability of each cell after 1 to `hops` hops. A walker that has ended stays."""
    early = solution.hop <= hops
    places = (solution.hop[early] - 1) * size**2 + solution.cell[early]
    passing = np.bincount(places, solution.passing[early], hops * size**2).reshape(hops, size, size)
    ending = np.bincount(places, solution.ending[early], hops * size**2).reshape(hops, size, size)
    return passing - ending + ending.cumsum(0)


def _solution(odds: np.ndarray, size: int, entrance: int) -> Visits:
    generated, log_ratio = visits(
        _generated(odds, entrance, _exit_weights(size, entrance)), entrance, int(_LONGEST * size)
    )
    on_path = np.bincount(generated.cell, generated.passing).clip(max=1)
    sure_cells = np.square(on_path[on_path > 0.5]).sum()
    chance_of_any = expit(math.log(_ODDS_OF_ANY) + _GAIN_OF_ANY * sure_cells - log_ratio)
    if chance_of_any < _WORTH_FOLLOWING:
        return generated
    any_corridor, _ = visits(_any_corridor(odds, entrance), entrance, _LONGEST_ANY * size)
    parts = _weighted(generated, 1 - chance_of_any), _weighted(any_corridor, chance_of_any)
    return Visits(*map(np.concatenate, zip(*parts, strict=True)))


def _weighted(solution: Visits, chance: float) -> Visits:
    return solution._replace(passing=chance * solution.passing, ending=chance * solution.ending)


def _odds_of_passages(evidence: np.ndarray) -> np.ndarray:
    """(size, size, 4): how much likelier the evidence is if each cell is open east, south, west and north."""
    odds = np.zeros((len(evidence) + 2,) * 2)  # nothing leads out of the maze
    odds[1:-1, 1:-1] = np.exp(evidence.clip(-_SURE, _SURE))
    return np.stack([odds[1::2, 2::2], odds[2::2, 1::2], odds[1::2, :-1:2], odds[:-1:2, 1::2]], axis=2)


def _generated(odds: np.ndarray, entrance: int, exits: np.ndarray) -> WalkModel:
    """A walk's weight is its prior, times how much better than a distractor it explains each cell's sides.

    The rival must be a distractor, not independent walls: those would reward a walk for every corridor that it
    wanders into, and again each time it loops back.
    """
    border = _border(len(odds))
    rival = _likelihood(odds, DISTRACTOR, end=DISTRACTOR.end)
    rival[border] = 1  # every generated corridor ends there
    gates = odds.reshape(-1, 4).copy()
    entries = gates[entrance] * _leads_inward(len(odds), entrance) / (DISTRACTOR.end + gates[entrance].sum())
    gates[border.ravel()] = 0
    return WalkModel(_generator_turns(), STRETCH - FIRST_STRETCH, entries, 1 / rival.reshape(-1, 4), gates, exits)


def _any_corridor(odds: np.ndarray, entrance: int) -> WalkModel:
    """Its rival is itself, so the walk is a Markov chain that follows whatever looks open, and no loop can gain."""
    end = np.where(_border(len(odds)), _ANY_ENDS_ON_BORDER, ANY_CORRIDOR.end)
    rival = _likelihood(odds, ANY_CORRIDOR, end[..., None])
    gates = odds.reshape(-1, 4)
    return WalkModel(_any_turns(), 0, gates[entrance], 1 / rival.reshape(-1, 4), gates, end.ravel())


def _likelihood(odds: np.ndarray, corridor: Corridor, end: float | np.ndarray) -> np.ndarray:
    """(size, size, 4): of each cell's other three sides, if such a corridor comes in by each heading."""
    to_the_sides = odds[..., [1, 2, 3, 0]] + odds[..., [3, 0, 1, 2]]
    return end + corridor.straight * odds + corridor.turn * to_the_sides


@cache
def _border(size: int) -> np.ndarray:
    return np.pad(np.zeros((size - 2, size - 2), bool), 1, constant_values=True)


def _leads_inward(size: int, cell: int) -> np.ndarray:
    """(4,): whether each heading goes from the border to an inner cell."""
    y, x = divmod(cell, size)
    neighbours = HEADINGS + np.array([x, y])
    inner = ((neighbours > 0) & (neighbours < size - 1)).all(1)
    return inner & _border(size)[y, x]


@cache
def _generator_turns() -> np.ndarray:
    """Phase p has made p + 1 steps in its direction, and only the last phase may turn."""
    turns = torch.zeros(4, PHASES, PHASES, dtype=torch.float64)
    turns[0, 1, 0] = turns[0, 2, 1] = 1
    turns[0, 2, 2] = 1 - TURN_PROBABILITY
    turns[[1, 3], 0, 2] = TURN_PROBABILITY / 2
    return turn_matrix(turns).numpy()


@cache
def _any_turns() -> np.ndarray:
    """It has no use for phases."""
    turns = torch.zeros(4, PHASES, PHASES, dtype=torch.float64)
    turns[0, 0, 0] = ANY_CORRIDOR.straight
    turns[[1, 3], 0, 0] = ANY_CORRIDOR.turn
    return turn_matrix(turns).numpy()


@lru_cache(maxsize=1024)
def _exit_weights(size: int, entrance: int) -> np.ndarray:
    """Raw walks end near their entrance, but exits are drawn uniformly: weigh each by its rarity."""
    allowed = _border(size).ravel().astype(float)
    unseen = _odds_of_passages(np.zeros((2 * size - 1,) * 2))
    blind, _ = visits(_generated(unseen, entrance, allowed), entrance, int(_LONGEST * size))
    raw_chance = np.bincount(blind.cell, blind.ending, size**2)
    allowed[entrance] = 0  # a walker that loops and runs its own corridor backward has not found an exit
    return allowed / (4 * size * raw_chance + _RAREST_EXIT)
