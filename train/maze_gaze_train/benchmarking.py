"""The benchmark: agents solve mazes in the real environment, and are scored on the task and against people."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from maze_gaze_agents.allocator import keep_freed_memory
from maze_gaze_agents.blame import FAULTS, describe
from maze_gaze_env import Field, Maze, MazeSet, Scanpaths, benchmark_mazes
from maze_gaze_env.checks import check_choice, check_integer
from maze_gaze_env.datasets import Humans, is_test_maze, load_humans
from maze_gaze_env.files import PathLike
from maze_gaze_env.fovea import FoveaLike
from maze_gaze_env.scanpaths.metrics import METRICS
from maze_gaze_train.console import progress_bar
from maze_gaze_train.results import Results, Row
from maze_gaze_train.scoring.bootstrap import RESAMPLES
from maze_gaze_train.scoring.columns import PAPER_METRICS
from maze_gaze_train.scoring.lineup import line_up
from maze_gaze_train.scoring.scorer import Scorer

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
    saccades: int | None = None,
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
    - `saccades`: in an episode. By default 11, and more in mazes of over 20 cells a side.
    - `metrics`: more columns against people, from `maze_gaze_env.scanpaths.metrics.METRICS`.
    - `references`: add rows for people and baselines.
    """
    names = [agents] if isinstance(agents, str) else agents
    given = dict(agents) if isinstance(agents, Mapping) else {str(name): name for name in names}
    if not given:
        raise ValueError("name at least one agent")
    check_integer("seed", seed, 0)
    check_options(runs, saccades, metrics, with_people=humans is not None)
    keep_freed_memory()
    eye, loaded, failures = line_up(given, fovea)
    everyone = None if humans is None else load_humans(humans)
    people = everyone and _fair_share(everyone, list(loaded.values()), mazes, test_only)
    chosen = MazeSet.of(people.mazes if people else benchmark_mazes() if mazes is None else mazes)
    if test_only and not people:
        chosen = _test_mazes(chosen)
    runs = runs or int(np.clip(round(EPISODES / len(chosen)), 2, 20))
    saccades = saccades or Field(chosen.size).saccades
    scorer = Scorer(chosen, everyone, people, eye, runs, saccades, [*PAPER_METRICS, *metrics], seed)

    rows = {}
    with progress_bar(not progress) as bar:
        task = bar.add_task("benchmark", total=len(given) + bool(people))
        for name in given:
            bar.update(task, note=name)
            try:
                rows[name] = Row(error=failures[name]) if name in failures else scorer.agent_row(loaded[name])
            except FAULTS as error:  # one agent's fault must cost no other row
                rows[name] = Row(error=describe(error, loaded[name]))
            bar.advance(task)
        bar.update(task, note="people" if people else "")
        reference_rows = scorer.reference_rows(set(given)) if people and references else {}
        bar.update(task, advance=1, note="")

    settings = {"fovea": eye.to_json(), "seed": seed, "runs": runs, "saccades": saccades, "resamples": RESAMPLES}
    data: dict[str, Any] = {"mazes": len(chosen), "maze_digests": [maze.digest for maze in chosen]}
    data["test_only"] = all(map(is_test_maze, chosen))
    if people and scorer.bits:
        data |= people.about | {"subjects": people.subjects, "trials": len(people)}
        data["bits_fixations"] = scorer.bits.counts
    about = {"maze_gaze": version("maze-gaze"), "settings": settings, "data": data}
    return Results(about, rows, reference_rows, chosen, people)


def check_options(runs: int | None, saccades: int | None, metrics: Sequence[str], with_people: bool) -> None:
    if runs is not None:
        check_integer("runs", runs, 2, 1000)
    if saccades is not None:
        check_integer("saccades", saccades, 1, 1000)
    for name in metrics:
        check_choice("metric", name, METRICS)
    if metrics and not with_people:
        raise ValueError("metrics compare agents with people: give humans too, or leave out metrics")


def _test_mazes(mazes: MazeSet) -> MazeSet:
    if not (kept := list(filter(is_test_maze, mazes))):
        raise ValueError("none of the mazes is a test maze")
    return MazeSet.of(kept)


def _fair_share(humans: Humans, agents: list[Any], mazes: Sequence[Maze] | None, test_only: bool) -> Humans:
    """The trials on which all the agents can be compared: none on a maze that one was fitted on."""
    if len(humans.subjects) > MAX_SUBJECTS:
        raise ValueError(f"the data have {len(humans.subjects)} subjects, and the limit is {MAX_SUBJECTS}")
    fitted = {digest for agent in agents for digest in getattr(agent, "fitted_on", ())}
    wanted = set(humans.mazes if mazes is None else mazes)
    unseen = {maze for maze in humans.mazes if maze in wanted and maze.digest not in fitted}
    if test_only or any(maze.digest in fitted for maze in wanted):
        unseen = set(filter(is_test_maze, unseen))
    if not wanted & set(humans.mazes):
        raise ValueError("people saw none of the mazes given: leave them out to score on those that people saw")
    if not unseen:
        raise ValueError("no maze is left to score on: people saw no test maze that the agents were not fitted on")
    return humans.where(lambda showing: showing.maze in unseen)
