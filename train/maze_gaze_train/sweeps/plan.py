"""A sweep file, checked and expanded into runs."""

import hashlib
import itertools
import json
import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from maze_gaze_agents.registry import BUILT_IN
from maze_gaze_env.checks import check_choice, check_integer
from maze_gaze_env.datasets import load_humans
from maze_gaze_train.recipes import RECIPES, Recipe, recipe_for
from maze_gaze_train.toml_settings import read_toml, updated

MAX_RUNS = 10_000


@dataclass(frozen=True)
class Scoring:
    """The `[benchmark]` table."""

    humans: str | None = None
    runs: int | None = None
    test_only: bool = False
    metrics: tuple[Literal["dtw", "frechet", "multimatch", "quadrilateral_area"], ...] = ()


@dataclass(frozen=True)
class Slurm:
    """The `[slurm]` table."""

    partition: str | None = None
    account: str | None = None
    minutes: int = 60
    """For each job. One that runs out is requeued, and goes on from its checkpoint."""
    gpus: int = 0
    cpus: int = 1
    memory_gb: float | None = None
    at_once: int = 64


@dataclass(frozen=True)
class Run:
    point: dict[str, Any]  # where it is on the grid
    recipe: Recipe
    scoring: Scoring
    folder: Path

    @property
    def trains(self) -> bool:
        return self.recipe.name in RECIPES

    @property
    def results(self) -> Path:
        """Named for how it was scored, so that scoring otherwise needs no new training."""
        return self.folder / f"scores-{_fingerprint(vars(self.scoring))}.json"

    @property
    def log(self) -> Path:
        return self.folder.parent / "logs" / f"{self.folder.name}.log"


@dataclass(frozen=True)
class Plan:
    runs: list[Run]
    folder: Path
    slurm: Slurm = field(default_factory=Slurm)


def read_plan(path: Path, folder: Path) -> Plan:
    """Every key and value is checked here, before anything starts."""
    tables = read_toml(path)
    for name, table in tables.items():
        check_choice("table", name, ["grid", "train", "benchmark", "slurm"])
        if not isinstance(table, dict):
            raise ValueError(f"{name} must be a table, as in [{name}]")
    grid = {key.replace("-", "_"): v if isinstance(v, list) else [v] for key, v in tables.get("grid", {}).items()}
    if "agent" not in grid:
        raise ValueError(f'{path} needs a [grid] with agents, as in agent = ["sim"]')
    check_integer("the number of runs", math.prod(map(len, grid.values())), 1, MAX_RUNS)
    scoring = updated(Scoring(), tables.get("benchmark", {}), "[benchmark] key")
    if scoring.humans:
        load_humans(scoring.humans)
    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    recipes = [_recipe(tables.get("train", {}) | point) for point in points]
    if any(hasattr(recipe, "humans") for recipe in recipes):
        scoring = replace(scoring, test_only=True)  # so that fitted and unfitted agents share their mazes
    runs = {
        (name := _name(recipe)): Run(point, recipe, scoring, folder.resolve() / name)
        for point, recipe in zip(points, recipes, strict=True)
    }
    return Plan(list(runs.values()), folder, updated(Slurm(), tables.get("slurm", {}), "[slurm] key"))


def _recipe(settings: dict[str, Any]) -> Recipe:
    name = settings.pop("agent")
    check_choice("agent", name, [*RECIPES, *BUILT_IN])
    if name in RECIPES:
        return recipe_for(name, **settings)
    # Nothing is trained, so only the fovea and the seed matter.
    return Recipe(name).updated({key: settings[key] for key in ("fovea", "tau", "noise", "seed") if key in settings})


def _name(recipe: Recipe) -> str:
    """It depends on the settings alone, so a grid can grow, and a changed setting never reuses an old run."""
    plain = type(recipe)(recipe.name).to_json()  # left out, so that a setting added later renames nothing
    settings = {k: v for k, v in recipe.to_json().items() if v != plain[k] and k not in recipe.INCIDENTAL}
    return f"{recipe.name}-seed{recipe.seed}-{_fingerprint(settings)}"


def _fingerprint(settings: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]
