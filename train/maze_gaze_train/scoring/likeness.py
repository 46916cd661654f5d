"""How near whole scanpaths are to people's."""

from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np
from more_itertools import map_reduce

from maze_gaze_env.datasets import Humans
from maze_gaze_env.field import EXIT_RADIUS, Field
from maze_gaze_env.scanpaths.metrics import METRICS, rms_distances
from maze_gaze_train.scoring.bootstrap import Bootstrap, Estimate, Tally

Runs = Sequence[Sequence[np.ndarray]]  # cleaned scanpaths [maze][run]
Scores = dict[str, Estimate]

_PAIRS = 6000  # of a trial and a run: enough that more would not move a mean
_PARTNERS = 20  # the most other trials that one trial is compared with


class Likeness:
    """People's trials, ready to be compared with any model's runs on `humans.mazes`."""

    def __init__(self, humans: Humans, metrics: Sequence[str], seed: int) -> None:
        self.humans, self.metrics = humans, metrics
        self.field = Field(humans.mazes[0].size)
        self.bootstrap = Bootstrap(len(humans.mazes), len(humans.subjects), seed)
        self.xy = [showing.trial.xy for showing in humans.showings]
        self.subject, self.maze = humans.places
        self.on_maze = [np.flatnonzero(self.maze == m) for m in range(len(humans.mazes))]

    def of_model(self, runs: Runs) -> tuple[Scores, dict[str, list[float]]]:
        """Scores, and each pairwise metric by subject."""
        each = min(len(runs[0]), -(-_PAIRS // len(self.xy)))
        pairs = [
            (trial, own[(turn * each + k) % len(own)])
            for own, trials in zip(runs, self.on_maze, strict=True)
            for turn, trial in enumerate(trials)
            for k in range(each)
        ]
        trials, scores, by_subject = np.array([trial for trial, _ in pairs]), {}, {}
        for name in self.metrics:
            values = METRICS[name]([self.xy[i] for i in trials], [run for _, run in pairs], self.field)
            tally = self._tally(values, trials)
            scores[name], by_subject[name] = self.bootstrap.over_groups(tally), tally.means.tolist()
        return scores | self.energy_distance(runs), by_subject

    def energy_distance(self, runs: Runs) -> Scores:
        """2·E d(model, human) − E d(model, model′) − E d(human, human′). It needs two people on a maze."""
        across, within = np.zeros(len(self.xy)), np.zeros(len(runs))
        for m, (own, trials) in enumerate(zip(runs, self.on_maze, strict=True)):
            across[trials] = self._rms(own, [self.xy[i] for i in trials]).mean(0)
            within[m] = self._rms(own, own).sum() / (len(own) * (len(own) - 1))
        return self._energy(across, within)

    def other_people(self) -> tuple[Scores, dict[str, list[list[float]]]]:
        """Each subject against the others: scores, and each pairwise metric as a matrix of subjects."""
        a, b = self._pairs(self.maze.tolist(), same_subject=False)
        scores, matrices = self._task_scores(), {}
        for name in self.metrics if len(a) else []:
            tally = self._tally(self._measure(name, a, b), a, b)
            (first, second), matrix = tally.members, np.full((len(self.humans.subjects),) * 2, np.nan)
            matrix[first, second] = matrix[second, first] = tally.means
            scores[name], matrices[name] = self.bootstrap.over_groups(tally), matrix.tolist()
        return scores | self._energy_of_the_rest(), matrices

    def own_repeat(self) -> Scores:
        """Each subject against their own other showings of a maze."""
        a, b = self._pairs(list(zip(self.maze, self.subject, strict=True)), same_subject=True)
        metrics = self.metrics if len(a) else []
        return {name: self.bootstrap.over_groups(self._tally(self._measure(name, a, b), a)) for name in metrics}

    def _energy_of_the_rest(self) -> Scores:
        """Leave one subject out: the rest are the model. Sampling aside, this is 0 by construction."""
        across, within = np.zeros(len(self.xy)), np.full(len(self.on_maze), np.nan)
        for m, (trials, (d, differ)) in enumerate(zip(self.on_maze, self._distances, strict=True)):
            if len(set(self.subject[trials])) > 2:
                to_others = np.array([(d * differ).sum(1), differ.sum(1)])  # each trial's total d, and its pairs
                across[trials] = to_others[0] / to_others[1]
                # A subject's pairs are in the grand total twice, once from each end.
                total, pairs = to_others.sum(1, keepdims=True) - 2 * to_others @ ~differ
                within[m] = np.mean(total / pairs)
        return self._energy(across, within)

    def _task_scores(self) -> Scores:
        showings = self.humans.showings
        outcomes = {
            "success": [s.ended_on_exit for s in showings],
            "reached": [np.linalg.norm(s.trial.xy[-1] - s.maze.exit) <= EXIT_RADIUS for s in showings],
        }
        return {name: self.bootstrap.over_groups(self._tally(np.array(values))) for name, values in outcomes.items()}

    def _energy(self, across: np.ndarray, within: np.ndarray) -> Scores:
        to_people = self.bootstrap.per_maze(self._tally(across))
        energy = self.bootstrap.over_mazes(2 * to_people - within - self._between_people)
        return {"energy_distance": energy} if np.isfinite(energy.mean) else {}

    @cached_property
    def _distances(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each maze, d between its trials, and which of those pairs are different people."""
        by_maze = [([self.xy[i] for i in trials], self.subject[trials]) for trials in self.on_maze]
        return [(self._rms(xy, xy), subjects[:, None] != subjects) for xy, subjects in by_maze]

    @cached_property
    def _between_people(self) -> np.ndarray:
        pairs = []
        for trials, (distances, differ) in zip(self.on_maze, self._distances, strict=True):
            i, j = np.nonzero(np.triu(differ))
            pairs.append((trials[i], trials[j], distances[i, j]))
        a, b, d = map(np.concatenate, zip(*pairs, strict=True))
        return self.bootstrap.per_maze(self._tally(d, a, b))

    def _pairs(self, keys: Sequence[Hashable], same_subject: bool) -> np.ndarray:
        """(2, pairs): trials that share a key. No trial is paired with itself."""
        rng, pairs = np.random.default_rng(0), [np.empty((0, 2), int)]
        for trials in map_reduce(range(len(keys)), keys.__getitem__).values():
            found = np.array(trials)[np.column_stack(np.triu_indices(len(trials), 1))]
            found = found[same_subject | (self.subject[found[:, 0]] != self.subject[found[:, 1]])]
            pairs.append(found[rng.permutation(len(found))[: _PARTNERS * len(trials) // 2]])
        return np.concatenate(pairs).T

    def _tally(self, values: np.ndarray, *trials: np.ndarray) -> Tally:
        """Of one value for every trial, for each of some `trials`, or for each pair of them."""
        trials = trials or (np.arange(len(self.xy)),)
        return self.bootstrap.tally([self.subject[side] for side in trials], self.maze[trials[0]], values)

    def _measure(self, name: str, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return METRICS[name]([self.xy[i] for i in a], [self.xy[i] for i in b], self.field)

    def _rms(self, a: Sequence[np.ndarray], b: Sequence[np.ndarray]) -> np.ndarray:
        return rms_distances(a, b, fixations=self.field.saccades + 1)
