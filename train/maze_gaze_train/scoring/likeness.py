"""How near whole scanpaths are to people's."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from maze_gaze_env.datasets import Humans
from maze_gaze_env.field import EXIT_RADIUS
from maze_gaze_env.scanpaths.metrics import METRICS, rms_distances
from maze_gaze_train.scoring.bootstrap import Bootstrap, Estimate

Runs = Sequence[Sequence[np.ndarray]]  # cleaned scanpaths [maze][run]
Scores = dict[str, Estimate]

_PAIRS = 6000  # of a trial and a run: enough that more would not move a mean
_PARTNERS = 20  # the most other trials that one trial is compared with


class Likeness:
    """People's trials, ready to be compared with any model's runs on `humans.mazes`."""

    def __init__(self, humans: Humans, metrics: Sequence[str], seed: int) -> None:
        self.humans, self.metrics = humans, metrics
        self.bootstrap = Bootstrap(len(humans.mazes), len(humans.subjects), seed)
        numbers = {item: i for items in (humans.mazes, humans.subjects) for i, item in enumerate(items)}
        self.xy = [showing.trial.xy for showing in humans.showings]
        self.maze = np.array([numbers[showing.maze] for showing in humans.showings])
        self.subject = np.array([numbers[showing.trial.subject] for showing in humans.showings])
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
            values = METRICS[name]([self.xy[i] for i in trials], [run for _, run in pairs])
            table = self.bootstrap.table((self.subject[trials], self.maze[trials]), values)
            scores[name], by_subject[name] = (self.bootstrap.over_subjects(table), np.divide(*table.sum(2)).tolist())
        return scores | self.energy_distance(runs), by_subject

    def energy_distance(self, runs: Runs) -> Scores:
        """2·E d(model, human) − E d(model, model′) − E d(human, human′). It needs two people on a maze."""
        across, within = np.zeros(len(self.xy)), np.zeros(len(runs))
        for m, (own, trials) in enumerate(zip(runs, self.on_maze, strict=True)):
            across[trials] = rms_distances(own, [self.xy[i] for i in trials]).mean(0)
            within[m] = rms_distances(own, own).sum() / (len(own) * (len(own) - 1))
        return self._energy(across, within)

    def other_people(self) -> tuple[Scores, dict[str, list[list[float]]]]:
        """Each subject against the others: scores, and each pairwise metric as a matrix of subjects."""
        a, b = self._pairs([s.trial.stimulus for s in self.humans.showings], same_subject=False)
        scores, matrices = self._task_scores(), {}
        for name in self.metrics if len(a) else []:
            first, second = np.sort([self.subject[a], self.subject[b]], axis=0)
            table = self.bootstrap.table((first, second, self.maze[a]), self._measure(name, a, b))
            scores[name] = self.bootstrap.over_pairs(table)
            total, count = table.sum(3) + table.sum(3).transpose(0, 2, 1)
            matrices[name] = np.where(count > 0, total / count.clip(1), np.nan).tolist()

        # Leave one subject out: the rest are the model. Sampling aside, this is 0 by construction.
        across, within = np.full(len(self.xy), np.nan), np.full(len(self.on_maze), np.nan)
        for m, (trials, (d, differ)) in enumerate(zip(self.on_maze, self._distances, strict=True)):
            if len(set(self.subject[trials])) > 2:
                own, own_count = (d * differ).sum(1), differ.sum(1)
                across[trials] = own / own_count
                within[m] = np.mean((own.sum() - 2 * ~differ @ own) / (own_count.sum() - 2 * ~differ @ own_count))
        return scores | self._energy(np.nan_to_num(across), within), matrices

    def own_repeat(self) -> Scores:
        """Each subject against their own other showings of a maze."""
        a, b = self._pairs(list(zip(self.maze, self.subject, strict=True)), same_subject=True)
        places = (self.subject[a], self.maze[a])
        return {
            name: self.bootstrap.over_subjects(self.bootstrap.table(places, self._measure(name, a, b)))
            for name in (self.metrics if len(a) else [])
        }

    def _task_scores(self) -> Scores:
        showings = self.humans.showings
        outcomes = {
            "success": [s.ended_on_exit for s in showings],
            "reached": [np.linalg.norm(s.trial.xy[-1] - s.maze.exit) <= EXIT_RADIUS for s in showings],
        }
        return {
            name: self.bootstrap.over_subjects(self.bootstrap.table((self.subject, self.maze), np.array(values)))
            for name, values in outcomes.items()
        }

    def _energy(self, across: np.ndarray, within: np.ndarray) -> Scores:
        to_people = self.bootstrap.per_maze(self.bootstrap.table((self.subject, self.maze), across))
        energy = self.bootstrap.over_mazes(2 * to_people - within - self._between_people)
        return {"energy_distance": energy} if np.isfinite(energy.mean) else {}

    @cached_property
    def _distances(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each maze, d between its trials, and which of those pairs are different people."""
        return [
            (rms_distances(xy, xy), self.subject[trials, None] != self.subject[trials])
            for trials in self.on_maze
            for xy in [[self.xy[i] for i in trials]]
        ]

    @cached_property
    def _between_people(self) -> np.ndarray:
        pairs = [
            (trials[i], trials[j], d[i, j])
            for trials, (d, differ) in zip(self.on_maze, self._distances, strict=True)
            for i, j in [np.nonzero(differ)]
        ]
        a, b, d = map(np.concatenate, zip(*pairs, strict=True))
        return self.bootstrap.per_maze(self.bootstrap.table((self.subject[a], self.subject[b], self.maze[a]), d))

    def _pairs(self, keys: Sequence[object], same_subject: bool) -> np.ndarray:
        """(2, pairs): trials that share a key. No trial is paired with itself."""
        groups, rng = defaultdict(list), np.random.default_rng(0)
        for trial, key in enumerate(keys):
            groups[key].append(trial)
        pairs = []
        for trials in groups.values():
            found = [
                (a, b)
                for a, b in itertools.combinations(trials, 2)
                if same_subject or self.subject[a] != self.subject[b]
            ]
            pairs += [found[i] for i in rng.permutation(len(found))[: _PARTNERS * len(trials) // 2]]
        return np.array(pairs, int).reshape(-1, 2).T

    def _measure(self, name: str, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return METRICS[name]([self.xy[i] for i in a], [self.xy[i] for i in b])
