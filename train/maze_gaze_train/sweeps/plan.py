"""A sweep file, checked and expanded into runs."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from maze_gaze_agents.core.storage import is_finished
from maze_gaze_agents.registry import card_of
from maze_gaze_env import MazeSet
from maze_gaze_env.datasets import Humans, load_humans
from maze_gaze_env.datasets.named import named_mazes
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_choice
from maze_gaze_train.rollout import Motion
from maze_gaze_train.support.toml_settings import read_toml, updated
from maze_gaze_train.sweeps.grid import Point, expand
from maze_gaze_train.sweeps.names import folders_by_run_name, run_name, scores_name
from maze_gaze_train.sweeps.settings import Scoring, Slurm
from maze_gaze_train.training.inputs import Inputs
from maze_gaze_train.training.recipe import GENERATOR_SETTINGS, Recipe
from maze_gaze_train.training.registry import RECIPES

_TABLES = ("grid", "train", "benchmark", "slurm")


@dataclass(frozen=True)
class Run:
    point: Point
    recipe: Recipe
    scoring: Scoring
    folder: Path
    results: Path

    @property
    def trains(self) -> bool:
        return self.recipe.name in RECIPES

    @property
    def done(self) -> bool:
        if self.trains and not is_finished(self.folder):
            return False
        return self.results.exists()

    @property
    def log(self) -> Path:
        return self.folder.parent / "logs" / f"{self.folder.name}.log"


@dataclass(frozen=True)
class Plan:
    runs: list[Run]
    folder: Path
    slurm: Slurm


def read_plan(path: Path, folder: Path) -> Plan:
    """Every key and value is checked here, before anything starts."""
    tables = _read_tables(path)
    slurm = updated(Slurm(), tables["slurm"], "[slurm] key")
    scoring = updated(Scoring(), tables["benchmark"], "[benchmark] key")
    people = None if scoring.humans is None else load_humans(scoring.humans)
    mazes = None if scoring.mazes is None else named_mazes(scoring.mazes)
    given_size = _size_of(people, mazes)
    points = expand(tables["grid"], tables["train"], scored_on_given_mazes=given_size is not None)
    if people is not None and any(recipe.FITS_PEOPLE for recipe in points):
        scoring = replace(scoring, test_only=True)  # so that fitted and unfitted agents share their mazes

    inputs = Inputs()
    held = folders_by_run_name(folder.resolve())
    runs = {}
    for recipe, point in points.items():
        for agent in recipe.agents_read().values():
            card_of(agent)  # refuses one that is not there
        name = run_name(recipe, inputs.of(recipe))
        home = held.get(name, folder.resolve() / name)
        own_scoring = _scoring_of(recipe, scoring, given_size)
        runs[home] = Run(point, recipe, own_scoring, home, results=home / scores_name(own_scoring, people, mazes))
    return Plan(list(runs.values()), folder, slurm)


def _read_tables(path: Path) -> dict[str, dict[str, Any]]:
    tables: dict[str, dict[str, Any]] = {name: {} for name in _TABLES}
    for name, table in read_toml(path).items():
        check_choice("table", name, _TABLES)
        if not isinstance(table, dict):
            raise UserError(f"{name} must be a table, as in [{name}]")
        tables[name] = {key.replace("-", "_"): value for key, value in table.items()}
    if "agent" not in tables["grid"]:
        raise UserError(f'{path} needs a [grid] with agents, as in agent = ["sim"]')
    return tables


def _size_of(people: Humans | None, mazes: MazeSet | None) -> int | None:
    """Of the mazes to score on, if they are not to be generated."""
    if people is not None:
        return people.mazes[0].size
    if mazes is not None:
        return mazes.size
    return None


def _scoring_of(recipe: Recipe, scoring: Scoring, given_size: int | None) -> Scoring:
    """What `[benchmark]` leaves unsaid is as the run was trained."""
    as_trained = list(Motion._fields)
    if given_size is None:
        as_trained += ["size", *GENERATOR_SETTINGS]
    scoring = replace(scoring, **{name: getattr(recipe, name) for name in as_trained if getattr(scoring, name) is None})

    size = scoring.size if given_size is None else given_size
    assert size is not None
    if not recipe.suits_size(size):
        raise UserError(f"it is scored on mazes of {size} cells a side, and {recipe.name} would fit only {recipe.size}")
    if scoring.saccades is None:
        return replace(scoring, saccades=replace(recipe, size=size).saccades)
    return scoring
