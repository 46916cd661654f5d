"""The benchmark: agents solve mazes in the real environment, and are scored on the task and against people."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from maze_gaze_agents.core.adapter import Adapter
from maze_gaze_agents.core.blame import FAULTS
from maze_gaze_agents.interface import AgentLike
from maze_gaze_agents.registry import class_names
from maze_gaze_env import Maze, MazeSet, Scanpaths
from maze_gaze_env.datasets import Humans, is_test_maze, load_humans
from maze_gaze_env.mazes import MazeGenerator
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import PathLike
from maze_gaze_env.support.validation import check_integer
from maze_gaze_env.task.fovea import FOVEAS, FoveaLike
from maze_gaze_env.task.settings import fovea_at
from maze_gaze_train.report.report import Report
from maze_gaze_train.scoring.bootstrap import RESAMPLES
from maze_gaze_train.scoring.conditions import Conditions
from maze_gaze_train.scoring.entrants import Entrants, failed_row, load_agents
from maze_gaze_train.scoring.held_out import held_out_trials, task_mazes
from maze_gaze_train.scoring.options import Options
from maze_gaze_train.scoring.predicting import Predicting
from maze_gaze_train.scoring.results import (
    INTER_SUBJECT,
    MAZE_BLIND,
    OTHER_PEOPLE,
    OWN_REPEAT,
    RESAMPLED,
    MazeData,
    PeopleData,
    Results,
    Row,
    ranked,
)
from maze_gaze_train.scoring.scorer import Scorer, ScorerWithPeople, bundled_blind_model
from maze_gaze_train.scoring.scores import RANKED_BY
from maze_gaze_train.scoring.seeds import rows_over_seeds
from maze_gaze_train.scoring.task import shared_generator, shared_motion, shared_saccades
from maze_gaze_train.support.console import progress_bar
from maze_gaze_train.training.identity import FILE as IDENTITY
from maze_gaze_train.training.identity import read_identity
from maze_gaze_train.training.registry import RECIPES

_EPISODES = 1000  # for each agent, unless `runs` says otherwise
_FEWEST_RUNS = 2
_MOST_RUNS = 20


def benchmark(
    agents: Mapping[str, AgentLike | PathLike] | Sequence[PathLike],
    *,
    humans: Scanpaths | Humans | PathLike | None = None,
    env: str | None = None,
    fovea: FoveaLike = None,
    network: type | str | Sequence[type | str] | None = None,
    model: type | str | Sequence[type | str] | None = None,
    mazes: Sequence[Maze] | None = None,
    size: int | None = None,
    layers: int | None = None,
    turn_probability: float | None = None,
    alleys: int | None = None,
    test_only: bool = False,
    runs: int | None = None,
    saccades: int | None = None,
    ball_speed: float | None = None,
    turn_cost: float | None = None,
    motor_noise: float | None = None,
    metrics: Sequence[str] = (),
    references: bool = True,
    seed: int = 0,
    progress: bool = False,
) -> Report:
    """Score agents, given as objects by name, or as names that `load_agent` takes.

    - `humans`: "li2022", a scanpath file or folder, or `Scanpaths`. Without people, only the task is scored.
    - `env`: a level, which sets the whole task, and without people the mazes.
    - `fovea`: by default the one that all the agents were trained for.
    - `network`, `model`: the class, or the classes, of runs that trained or fitted your own.
    - `mazes`: by default people's, or else the benchmark set.
    - `size`, `layers`, `turn_probability`, `alleys`: generate 200 mazes so. By default, as the agents were trained.
    - `test_only`: keep to the test mazes, as happens anyway if an agent was fitted to people.
    - `runs`: episodes on each maze.
    - `saccades`: in an episode. Unless agents were trained for another budget, 11, and more in large mazes.
    - `ball_speed`, `turn_cost`, `motor_noise`: as in `gym.make`. By default, what the agents were trained for.
    - `metrics`: more columns against people: dtw, frechet, multimatch or quadrilateral_area.
    - `references`: add rows for people and baselines.
    """
    check_integer("seed", seed, 0)
    options = Options(
        runs=runs,
        test_only=test_only,
        saccades=saccades,
        metrics=tuple(metrics),
        ball_speed=ball_speed,
        turn_cost=turn_cost,
        motor_noise=motor_noise,
        size=size,
        layers=layers,
        turn_probability=turn_probability,
        alleys=alleys,
    )
    given = _by_name(agents)
    if humans is None:
        options.check_without_people()
    if humans is not None or mazes is not None:
        options.check_with_given_mazes()
    if env is not None:
        if mazes is not None:
            raise UserError(f"{env} has held-out mazes of its own: leave out one of them")
        options = options.at_level(env, with_its_mazes=humans is None)
        fovea = fovea_at(env, fovea)
    entrants = load_agents(given, fovea, class_names(network) + class_names(model))
    if env is not None and fovea is None and entrants.fovea not in FOVEAS.values():
        raise UserError(f"the agents were trained for {entrants.fovea}, which is not {env}'s: choose one with --fovea")
    motion = shared_motion(options, entrants.agents)
    generator = MazeGenerator()  # given mazes are recorded by their digests

    if humans is None:
        everyone = people = None
        if mazes is None:
            generator = shared_generator(options, entrants.agents if env is None else {})
            mazes = generator.held_out()
        mazes = task_mazes(mazes, test_only)
    else:
        everyone = load_humans(humans)
        people = held_out_trials(everyone, entrants.agents.values(), mazes, test_only)
        mazes = MazeSet.of(people.mazes)

    conditions = Conditions(
        fovea=entrants.fovea.to_json(),
        seed=int(seed),
        runs=_usual_runs(mazes) if options.runs is None else options.runs,
        saccades=shared_saccades(options, entrants.agents, mazes.size),
        resamples=RESAMPLES,
        size=mazes.size,
        layers=generator.layers,
        turn_probability=generator.turn_probability,
        alleys=generator.alleys,
        env=env,
        **motion._asdict(),
    )
    if everyone is None or people is None:
        scorer = Scorer(mazes, conditions, options.metrics)
    else:
        scorer = _scorer_with_people(
            partial(ScorerWithPeople, everyone, people, conditions, options.metrics), entrants, mazes
        )
    with progress_bar(quiet=not progress) as bar:
        task = bar.add_task("benchmark", total=len(given) + 1)
        rows = {}
        for name in given:
            bar.update(task, note=name)
            is_ours = isinstance(given[name], str) and given[name] == name
            rows[name] = replace(_agent_row(name, entrants, scorer), is_ours=is_ours)
            bar.advance(task)
        bar.update(task, note="references")
        reference_rows = scorer.reference_rows(given) if references else {}
        bar.update(task, advance=1, note="")

    reference_rows = rows_over_seeds(rows, _settings_of_runs(given, entrants), seed) | reference_rows

    results = Results(
        version=version("maze-gaze"),
        conditions=conditions,
        mazes=mazes,
        maze_data=MazeData(len(mazes), [maze.digest for maze in mazes], all(map(is_test_maze, mazes))),
        people_data=_people_data(scorer.predicting) if isinstance(scorer, ScorerWithPeople) else None,
        humans=people,
        agents=ranked(rows, RANKED_BY),
        references=reference_rows,
    )
    return Report(results)


def _by_name(agents: Mapping[str, AgentLike | PathLike] | Sequence[PathLike]) -> dict[str, AgentLike | PathLike]:
    if not agents:
        raise UserError("name at least one agent")
    if isinstance(agents, Mapping):
        return dict(agents)
    if isinstance(agents, str):
        return {agents: agents}
    return {str(name): name for name in agents}


def _scorer_with_people(
    with_blind: Callable[[Adapter | None], ScorerWithPeople], entrants: Entrants, mazes: MazeSet
) -> ScorerWithPeople:
    """An agent named as the blind model takes its place. If it fails, its own row will say why."""
    for name in (OTHER_PEOPLE, OWN_REPEAT, INTER_SUBJECT, RESAMPLED):
        if name in entrants.agents:
            raise UserError(f"{name!r} is the name of a reference row: give your agent another")
    own = entrants.agents.get(MAZE_BLIND)
    if own is not None:
        if not own.has_priority:
            raise UserError(f"an agent named {MAZE_BLIND} is the baseline for the others, so it needs a priority()")
        with suppress(*FAULTS):
            scorer = with_blind(own)
            scorer.predicting.run_blind_model()
            return scorer
    return with_blind(bundled_blind_model(mazes.size))


def _settings_of_runs(given: Mapping[str, AgentLike | PathLike], entrants: Entrants) -> dict[str, dict[str, Any]]:
    """Those that decide a run's weights, for each agent that is a run folder."""
    found = {}
    for name, entry in given.items():
        if isinstance(entry, str | os.PathLike) and Path(entry, IDENTITY).exists() and name in entrants.agents:
            identity = read_identity(Path(entry))
            incidental = RECIPES[identity.settings["name"]].INCIDENTAL
            settings = identity.settings | identity.inputs
            found[name] = {key: value for key, value in settings.items() if key not in incidental}
    return found


def _usual_runs(mazes: MazeSet) -> int:
    return min(max(round(_EPISODES / len(mazes)), _FEWEST_RUNS), _MOST_RUNS)


def _agent_row(name: str, entrants: Entrants, scorer: Scorer) -> Row:
    """One agent's fault must cost no other row."""
    if name in entrants.failures:
        return entrants.failures[name]
    adapter = entrants.agents[name]
    try:
        return scorer.agent_row(adapter)
    except FAULTS as error:
        return failed_row(error, adapter.agent)


def _people_data(predicting: Predicting) -> PeopleData:
    people = predicting.people
    counts = {"scored": predicting.fixations_inside, "outside_field": predicting.fixations_outside}
    return PeopleData(**people.about, subjects=people.subjects, trials=len(people), bits_fixations=counts)
