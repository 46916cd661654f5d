"""A sweep file, checked and expanded into runs."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from maze_gaze_agents.core.storage import is_finished
from maze_gaze_agents.registry import card_of
from maze_gaze_env import Field
from maze_gaze_env.datasets import Humans, load_humans
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_choice
from maze_gaze_train.support.toml_settings import read_toml, updated
from maze_gaze_train.sweeps.grid import Point, expand
from maze_gaze_train.sweeps.names import folders_by_run_name, run_name, scores_name
from maze_gaze_train.sweeps.settings import Scoring, Slurm
from maze_gaze_train.training.inputs import Inputs
from maze_gaze_train.training.recipe import Recipe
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
    points = expand(tables["grid"], tables["train"], with_people=people is not None)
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
        own_scoring = _scoring_of(recipe, scoring, people)
        runs[home] = Run(point, recipe, own_scoring, home, results=home / scores_name(own_scoring, people))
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


def _scoring_of(recipe: Recipe, scoring: Scoring, people: Humans | None) -> Scoring:
    size = recipe.size if people is None else people.mazes[0].size
    if not recipe.suits_size(size):
        raise UserError(f"people saw mazes of {size} cells a side, and {recipe.name} would fit only {recipe.size}")
    if scoring.saccades is None:
        return replace(scoring, saccades=Field(size).saccades)
    return scoring
