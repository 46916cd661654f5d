"""Fills the benchmark's rows, for agents and for the references."""

from importlib.util import find_spec
from typing import Any

import numpy as np
from more_itertools import chunked

from maze_gaze_agents.registry import BUNDLE, load_agent
from maze_gaze_env import Fovea, MazeSet
from maze_gaze_env.datasets import Humans
from maze_gaze_env.fovea import as_fovea
from maze_gaze_env.scanpaths.cleaning import clean
from maze_gaze_train.results import Row
from maze_gaze_train.rollout import rollout
from maze_gaze_train.scoring.behaviour import describe
from maze_gaze_train.scoring.bits import Bits
from maze_gaze_train.scoring.bootstrap import Bootstrap
from maze_gaze_train.scoring.likeness import Likeness
from maze_gaze_train.scoring.resampled import resampled_saccades


class Scorer:
    """`people` are the trials to score against. What a reference must fit, it fits on the rest of `everyone`."""

    def __init__(
        self,
        mazes: MazeSet,
        everyone: Humans | None,
        people: Humans | None,
        fovea: Fovea,
        runs: int,
        saccades: int,
        metrics: list[str],
        seed: int,
    ) -> None:
        self.mazes, self.fovea, self.runs, self.saccades, self.seed = mazes, fovea, runs, saccades, seed
        self.each = mazes[np.arange(len(mazes)).repeat(runs)]
        self.likeness = Likeness(people, list(dict.fromkeys(metrics)), seed) if people else None
        self.bits = Bits(everyone, people, fovea, seed) if everyone and people else None
        self.bootstrap = self.likeness.bootstrap if self.likeness else Bootstrap(len(mazes), 0, seed)

    def agent_row(self, agent: Any) -> Row:
        episodes = rollout(agent, self.each, self.fovea, self.seed, self.saccades)
        task = episodes.task_scores()
        cleaned = [clean(xy.astype(float), end) for xy, end in zip(episodes.gaze, episodes.exit, strict=True)]
        runs = list(chunked(cleaned, self.runs))
        scores, by_subject = self.likeness.of_model(runs) if self.likeness else ({}, {})
        behaviour = describe(self.each, cleaned, task["success"].astype(bool).tolist())
        row = Row(scores, by_subject=by_subject, behaviour=behaviour, runs=runs)
        row.scores |= {name: self.bootstrap.over_mazes(v.reshape(-1, self.runs).mean(1)) for name, v in task.items()}
        if self.bits and (bits := self.bits.of_agent(agent)):
            row.scores["bits"] = bits
        row.marks = {
            "privileged": bool(getattr(agent, "privileged", False)),
            "fitted": bool(getattr(agent, "fitted_on", ())),
            "kernel": "bits" in row.scores and not hasattr(agent, "priority"),
            "other_fovea": as_fovea(getattr(agent, "fovea", None) or self.fovea) != self.fovea,
        }
        return row

    def reference_rows(self, named: set[str]) -> dict[str, Row]:
        assert self.likeness and self.bits
        showings = self.likeness.humans.showings
        scores, matrices = self.likeness.other_people()
        if bits := self.bits.of_other_people():
            scores["bits"] = bits
        behaviour = describe([s.maze for s in showings], self.likeness.xy, [s.ended_on_exit for s in showings])
        rows = {"other people": Row(scores, by_subject=matrices, behaviour=behaviour)}
        if repeat := self.likeness.own_repeat():
            rows["own repeat"] = Row(repeat)
        if self.bits.others:
            runs = resampled_saccades(self.bits.others, list(self.mazes), self.runs, self.seed)
            rows["resampled saccades"] = Row(self.likeness.of_model(runs)[0], marks={"privileged": True})
        if "maze-blind" not in named and self.mazes.size == 20 and (blind := self._maze_blind()):
            rows["maze-blind"] = blind
        return rows

    def _maze_blind(self) -> Row | None:
        """The baseline for information gain. Its other scores would be on mazes that it was fitted on."""
        if not (self.bits and find_spec("torch")):
            return None
        bits = self.bits.of_agent(load_agent(BUNDLE / "maze-blind" / "any"))  # a run folder here may share its name
        return Row({"bits": bits}, marks={"fitted": True}) if bits else None
