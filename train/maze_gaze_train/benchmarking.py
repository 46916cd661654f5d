"""The benchmark: agents solve mazes in the real environment, and are scored on the task and against people."""

import itertools
import os
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

import numpy as np

from maze_gaze_agents.allocator import keep_freed_memory
from maze_gaze_agents.registry import foveas_of, load_agent
from maze_gaze_env import Fovea, Maze, MazeSet, Scanpaths, benchmark_mazes
from maze_gaze_env.checks import check_choice, check_integer
from maze_gaze_env.datasets import Humans, is_test_maze, load_humans
from maze_gaze_env.files import PathLike
from maze_gaze_env.fovea import FOVEAS, FoveaLike, as_fovea
from maze_gaze_env.scanpaths.cleaning import clean
from maze_gaze_env.scanpaths.metrics import METRICS
from maze_gaze_train.console import progress_bar
from maze_gaze_train.results import Results, Row
from maze_gaze_train.rollout import rollout
from maze_gaze_train.scoring.behaviour import describe
from maze_gaze_train.scoring.bits import Bits
from maze_gaze_train.scoring.bootstrap import RESAMPLES, Bootstrap
from maze_gaze_train.scoring.likeness import Likeness
from maze_gaze_train.scoring.resampled import resampled_saccades

EPISODES = 1000  # for each agent, unless `runs` says otherwise
MAX_SUBJECTS = 300


def benchmark(
    agents: Mapping[str, Any] | Sequence[str],
    *,
    humans: Scanpaths | Humans | PathLike | None = None,
    fovea: FoveaLike = None,
    mazes: Sequence[Maze] | None = None,
    test_only: bool = False,
    runs: int | None = None,
    metrics: Sequence[str] = (),
    references: bool = True,
    seed: int = 0,
    progress: bool = False,
) -> Results:
    """Score agents, given as objects by name, or as names that `load_agent` takes.

    - `humans`: "li2022", a scanpath file or folder, or `Scanpaths`. Without people, only the task is scored.
    - `fovea`: by default the one that all the agents were trained for.
    - `mazes`: by default people's, or else the benchmark set.
    - `test_only`: keep to the test mazes, as happens anyway if an agent was fitted to people.
    - `runs`: episodes on each maze.
    - `metrics`: more columns, from `maze_gaze_env.scanpaths.metrics.METRICS`.
    - `references`: add rows for people and baselines.
    """
    given = (
        dict(agents)
        if isinstance(agents, Mapping)
        else {str(a): a for a in ([agents] if isinstance(agents, str) else agents)}
    )
    if not given:
        raise ValueError("name at least one agent")
    check_integer("seed", seed, 0)
    for name in metrics:
        check_choice("metric", name, METRICS)
    if runs is not None:
        check_integer("runs", runs, 2, 1000)
    keep_freed_memory()
    eye, loaded, failures = _load(given, fovea)
    everyone = None if humans is None else load_humans(humans)
    people = everyone and _fair_share(everyone, list(loaded.values()), mazes, test_only)
    chosen = MazeSet.of(people.mazes if people else benchmark_mazes() if mazes is None else mazes)
    runs = runs or int(np.clip(round(EPISODES / len(chosen)), 2, 20))
    scorer = _Scorer(chosen, everyone, people, eye, runs, ["nearest_neighbor", "area", *metrics], seed)

    rows = {}
    with progress_bar(not progress) as bar:
        task = bar.add_task("benchmark", total=len(given) + bool(people))
        for name in given:
            bar.update(task, note=name)
            try:
                rows[name] = failures.get(name) or scorer.agent_row(loaded[name])
            except Exception as error:  # one agent's fault must cost no other row
                rows[name] = _failed(error)
            bar.advance(task)
        bar.update(task, note="people" if people else "")
        reference_rows = scorer.reference_rows(set(given)) if people and references else {}
        bar.update(task, advance=1, note="")

    settings = {"fovea": eye.to_json(), "seed": seed, "runs": runs, "resamples": RESAMPLES}
    data: dict[str, Any] = {"mazes": len(chosen), "maze_digests": [maze.digest for maze in chosen]}
    if people and scorer.bits:
        data |= people.about | {"subjects": people.subjects, "trials": len(people)}
        data |= {"test_only": all(map(is_test_maze, people.mazes)), "bits_fixations": scorer.bits.counts}
    about = {"maze_gaze": version("maze-gaze"), "settings": settings, "data": data}
    return Results(about, rows, reference_rows, chosen, people)


def _load(given: dict[str, Any], asked: FoveaLike) -> tuple[Fovea, dict[str, Any], dict[str, Row]]:
    """The fovea to use, the agents, and the rows of those that could not be made."""
    names = {key: agent for key, agent in given.items() if isinstance(agent, str | os.PathLike)}
    trained_for = {key: foveas_of(name) for key, name in names.items()}  # refuses unknown names
    loaded, failures = {key: agent for key, agent in given.items() if key not in names}, {}

    def load(keys: list[str], fovea: Fovea | None) -> None:
        for key in keys:
            try:
                loaded[key] = load_agent(names[key], fovea)
            except Exception as error:
                if ":" not in str(names[key]) or str(error).startswith("cannot load the agent"):
                    raise
                failures[key] = _failed(error)

    load([key for key, name in names.items() if ":" in str(name)], None)  # users' own say their fovea once made
    trained_for |= {k: [as_fovea(a.fovea)] for k, a in loaded.items() if getattr(a, "fovea", None) is not None}
    choices = {key: foveas for key, foveas in trained_for.items() if foveas}
    shared = [f for f in itertools.chain(FOVEAS.values(), *choices.values()) if all(f in c for c in choices.values())]
    if asked is None and not shared:
        listing = "; ".join(f"{key}: {' or '.join(map(str, foveas))}" for key, foveas in choices.items())
        raise ValueError(f"the agents were trained for different foveas ({listing}): choose one with --fovea")
    eye = shared[0] if asked is None else as_fovea(asked)
    load([key for key in names if key not in loaded and key not in failures], eye)
    return eye, loaded, failures


def _fair_share(humans: Humans, agents: list[Any], mazes: Sequence[Maze] | None, test_only: bool) -> Humans:
    """The trials on which all the agents can be compared: none on a maze that one was fitted on."""
    if len(humans.subjects) > MAX_SUBJECTS:
        raise ValueError(f"the data have {len(humans.subjects)} subjects, and the limit is {MAX_SUBJECTS}")
    fitted = {digest for agent in agents for digest in getattr(agent, "fitted_on", ())}
    wanted = set(humans.mazes if mazes is None else mazes)
    unseen = {maze for maze in humans.mazes if maze in wanted and maze.digest not in fitted}
    if test_only or any(maze.digest in fitted for maze in wanted):
        unseen = set(filter(is_test_maze, unseen))
    if not unseen:
        raise ValueError("no maze is left to score on: people saw no test maze that the agents were not fitted on")
    return humans.where(lambda showing: showing.maze in unseen)


def _failed(error: Exception) -> Row:
    return Row(error=f"{type(error).__name__}: {error}")


class _Scorer:
    def __init__(
        self,
        mazes: MazeSet,
        everyone: Humans | None,
        people: Humans | None,
        fovea: Fovea,
        runs: int,
        metrics: list[str],
        seed: int,
    ) -> None:
        self.mazes, self.fovea, self.runs, self.seed = mazes, fovea, runs, seed
        self.each = [maze for maze in mazes for _ in range(runs)]
        self.likeness = Likeness(people, list(dict.fromkeys(metrics)), seed) if people else None
        self.bits = Bits(everyone, people, fovea, seed) if everyone and people else None
        self.bootstrap = self.likeness.bootstrap if self.likeness else Bootstrap(len(mazes), 0, seed)

    def agent_row(self, agent: Any) -> Row:
        episodes = rollout(agent, self.mazes[np.arange(len(self.mazes)).repeat(self.runs)], self.fovea, self.seed)
        task = episodes.task_scores()
        cleaned = [clean(xy.astype(float), end) for xy, end in zip(episodes.gaze, episodes.exit, strict=True)]
        row = self._row([cleaned[i : i + self.runs] for i in range(0, len(cleaned), self.runs)], task["success"])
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
        bits = self.bits.of_agent(load_agent("maze-blind")) if self.bits and find_spec("torch") else None
        return Row({"bits": bits}, marks={"fitted": True}) if bits else None

    def _row(self, runs: list[list[np.ndarray]], succeeded: np.ndarray) -> Row:
        scores, by_subject = self.likeness.of_model(runs) if self.likeness else ({}, {})
        behaviour = describe(self.each, [xy for own in runs for xy in own], succeeded.astype(bool).tolist())
        return Row(scores, by_subject=by_subject, behaviour=behaviour, runs=runs)
