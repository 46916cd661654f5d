"""What the glimpses so far say about the solution, by Bayes' rule.

There are two hypotheses: that the solution keeps the generator's rules, and that it is any corridor at all.
The second counts only once the evidence rules out the first. A junction rules out both: then the solution is any
open way to the border.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit

from maze_gaze_agents.core.agent import Observation
from maze_gaze_agents.differentiable.batches import in_batches
from maze_gaze_agents.differentiable.fovea import FoveaLayer
from maze_gaze_agents.differentiable.observations import position
from maze_gaze_agents.observers.chessboard import border_of, leads_inward
from maze_gaze_agents.observers.paths import cells_of, turn_matrix
from maze_gaze_agents.observers.visits import Visits, on_each_cell
from maze_gaze_agents.observers.walkers import WalkModel, visits
from maze_gaze_env import Field, Fovea
from maze_gaze_env.mazes.lattice import side_of, size_of
from maze_gaze_env.mazes.marks import EAST, NORTH, SOUTH, WEST
from maze_gaze_env.mazes.walking import FIRST_STRETCH, STRETCH, TURN_PROBABILITY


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
_SURELY_OPEN = 1e4  # odds. A cell with three such sides is a junction
_ODDS_OF_OPEN = 0.43  # for a passage, before it is seen
_DEAD_END_IS_THE_EXIT = 1e-9  # its weight in a maze with junctions, where the border's is 1
_PHASES = STRETCH  # of a generated walk
_SURE = 30.0  # a cap on evidence, which keeps its odds finite
_LONGEST = 3.5  # cells of a generated solution, for each cell of side
_LONGEST_ANY = 25
_RAREST_EXIT = 0.01  # as a share of an even chance
_NEGLIGIBLE = 1e-10  # of the weight of all walkers
_LEAST_CHANCE = 1e-8  # of a visit that is listed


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

    def read[Reading](self, reading: Callable[[list[Visits], slice], Reading]) -> list[Reading]:
        """`reading(solutions, rows)` for a few mazes at a time, in order. A solution says where it may run."""
        entrances = cells_of(self.entrance, self.field.size).tolist()
        evidence = self.evidence.numpy()

        def read_some(rows: slice) -> Reading:
            return reading(_solutions(evidence[rows], entrances[rows]), rows)

        return in_batches(read_some, len(entrances), pixels_each=self.field.side**2)

    def resolvable(self, rows: slice) -> np.ndarray:
        """(n, size²): the share of the doubt about each cell that a look there could settle.

        It is all of it, except in a maze with junctions. There a branch that is plain to see may yet be a blind alley.
        """
        odds = _odds_of_passages(self.evidence[rows].numpy())
        is_open = _chance_of_open(odds)
        least_sure_side = 2 * np.minimum(is_open, 1 - is_open).max(1)
        return np.where(_has_a_junction(odds)[:, None, None], least_sure_side, 1).reshape(len(odds), -1)


def _has_a_junction(odds: np.ndarray) -> np.ndarray:
    return ((odds > _SURELY_OPEN).sum(1) > 2).any((1, 2))


def _chance_of_open(odds: np.ndarray) -> np.ndarray:
    return _ODDS_OF_OPEN * odds / (1 + _ODDS_OF_OPEN * odds)


def _solutions(evidence: np.ndarray, entrances: list[int]) -> list[Visits]:
    odds = _odds_of_passages(evidence)
    arrivals, gates = _generated_weights(odds)
    has_a_junction = _has_a_junction(odds)
    solutions = []
    for i, entrance in enumerate(entrances):
        if has_a_junction[i]:
            solutions.append(_any_open_way(odds[i], entrance))
            continue
        exits = _exit_weights(odds.shape[-1], entrance)
        generated, log_ratio = _generated(odds[i], arrivals[i], gates[i], exits, entrance)
        solutions.append(_or_any_corridor(generated, log_ratio, odds[i], entrance))
    return solutions


def _or_any_corridor(generated: Visits, log_ratio: float, odds: np.ndarray, entrance: int) -> Visits:
    """`log_ratio` is how much better than distractors a generated solution explains the evidence."""
    on_path = on_each_cell(generated.cell, generated.passing, odds[0].size).clip(max=1)
    sure_cells = np.square(on_path[on_path > 0.5]).sum()
    chance_of_any = float(expit(math.log(_ODDS_OF_ANY) + _GAIN_OF_ANY * sure_cells - log_ratio))
    if chance_of_any < _WORTH_FOLLOWING:
        return generated
    return generated.mixed_with(_any_corridor(odds, entrance), chance_of_any)


def _odds_of_passages(evidence: np.ndarray) -> np.ndarray:
    """(n, 4, size, size): how much likelier the evidence is if each cell is open east, south, west and north."""
    size = size_of(evidence)
    sideways = np.exp(evidence[:, ::2, 1::2].clip(-_SURE, _SURE))
    upright = np.exp(evidence[:, 1::2, ::2].clip(-_SURE, _SURE))
    odds = np.zeros((len(evidence), 4, size, size), np.float32)  # nothing leads out of the maze
    odds[:, EAST, :, :-1] = sideways
    odds[:, WEST, :, 1:] = sideways
    odds[:, SOUTH, :-1] = upright
    odds[:, NORTH, 1:] = upright
    return odds


def _generated_weights(odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Arrivals and gates. A walk's weight is its prior, times how much better than a distractor it explains each cell.

    The rival must be a distractor, not independent walls: those would reward a walk for every corridor that it
    wanders into, and again each time it loops back.
    """
    border = border_of(odds.shape[-1])  # every generated corridor ends there
    rival = _likelihood(odds, DISTRACTOR, end=DISTRACTOR.end)
    return np.where(border, 1, 1 / rival), np.where(border, 0, odds)


def _generated(
    odds: np.ndarray, arrivals: np.ndarray, gates: np.ndarray, exits: np.ndarray, entrance: int
) -> tuple[Visits, float]:
    size = len(exits)
    openings = odds.reshape(4, -1)[:, entrance]
    entries = np.zeros((4, _PHASES), np.float32)
    if border_of(size).flat[entrance]:
        rival = DISTRACTOR.end + openings.sum()
        entries[:, STRETCH - FIRST_STRETCH] = openings * leads_inward(size, entrance) / rival
    model = WalkModel(_generator_turns(), entries, arrivals, gates, exits, exits, _NEGLIGIBLE)
    return visits(model, entrance, int(_LONGEST * size), _LEAST_CHANCE)


def _any_corridor(odds: np.ndarray, entrance: int) -> Visits:
    """Its rival is itself, so the walk is a Markov chain that follows whatever looks open, and no loop can gain."""
    size = odds.shape[-1]
    end = np.where(border_of(size), _ANY_ENDS_ON_BORDER, ANY_CORRIDOR.end).astype(np.float32)
    rival = _likelihood(odds, ANY_CORRIDOR, end)
    entries = odds.reshape(4, -1)[:, [entrance]].copy()
    model = WalkModel(_any_turns(), entries, 1 / rival, odds, end, end, _NEGLIGIBLE)
    found, _ = visits(model, entrance, _LONGEST_ANY * size, _LEAST_CHANCE)
    return found


def _any_open_way(odds: np.ndarray, entrance: int) -> Visits:
    """A walk's weight is the chance that all its passages are open."""
    size = odds.shape[-1]
    border = border_of(size)
    is_open = _chance_of_open(odds)
    exits = np.where(border, 1, _DEAD_END_IS_THE_EXIT * (1 - is_open).max(0)).astype(np.float32)
    exits.flat[entrance] = 0
    entries = is_open.reshape(4, -1)[:, [entrance]].copy()
    never_back = (_any_turns() > 0).astype(np.float32)
    model = WalkModel(never_back, entries, np.ones_like(odds), is_open, exits, exits, _NEGLIGIBLE)
    found, _ = visits(model, entrance, _LONGEST_ANY * size, _LEAST_CHANCE)
    return found


def _likelihood(odds: np.ndarray, corridor: Corridor, end: float | np.ndarray) -> np.ndarray:
    """(..., 4, size, size): of each cell's other three sides, if such a corridor comes in by each heading."""
    to_the_sides = odds.take([1, 2, 3, 0], axis=-3) + odds.take([3, 0, 1, 2], axis=-3)
    return end + corridor.straight * odds + corridor.turn * to_the_sides


@cache
def _generator_turns() -> np.ndarray:
    """Phase p has made p + 1 steps in its direction, and only the last phase may turn."""
    turns = torch.zeros(4, _PHASES, _PHASES)
    turns[0, 1, 0] = turns[0, 2, 1] = 1
    turns[0, 2, 2] = 1 - TURN_PROBABILITY
    turns[[1, 3], 0, 2] = TURN_PROBABILITY / 2
    return turn_matrix(turns).numpy()


@cache
def _any_turns() -> np.ndarray:
    """It has a single phase."""
    turns = torch.zeros(4, 1, 1)
    turns[0] = ANY_CORRIDOR.straight
    turns[[1, 3]] = ANY_CORRIDOR.turn
    return turn_matrix(turns).numpy()


@lru_cache(maxsize=1024)
def _exit_weights(size: int, entrance: int) -> np.ndarray:
    """Raw walks end near their entrance, but exits are drawn uniformly: weigh each by its rarity."""
    allowed = border_of(size).astype(np.float32)
    (unseen,) = _odds_of_passages(np.zeros((1, side_of(size), side_of(size)), np.float32))
    blind, _ = _generated(unseen, *_generated_weights(unseen), allowed, entrance)
    raw_chance = on_each_cell(blind.cell, blind.ending, size**2).reshape(size, size)
    allowed.flat[entrance] = 0  # a walker that loops and runs its own corridor backward has not found an exit
    return (allowed / (4 * size * raw_chance + _RAREST_EXIT)).astype(np.float32)
