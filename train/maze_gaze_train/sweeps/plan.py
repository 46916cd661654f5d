"""A sweep file, checked and expanded into runs."""

import hashlib
import itertools
import json
import math
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from maze_gaze_agents.registry import BUILT_IN, card_of, foveas_of
from maze_gaze_env.checks import check_choice, check_integer, check_number
from maze_gaze_env.datasets import load_humans
from maze_gaze_train.benchmarking import check_options
from maze_gaze_train.recipes import RECIPES, Fit, Recipe, recipe_for
from maze_gaze_train.toml_settings import read_toml, updated

MAX_RUNS = 10_000
_SETTINGS = sorted({"recipe", *(field.name for recipe in RECIPES.values() for field in fields(recipe))} - {"name"})
_WITHOUT_TRAINING = ("fovea", "tau", "noise", "size", "seed")  # all that matters to an agent with nothing to learn


@dataclass(frozen=True)
class Scoring:
    """The `[benchmark]` table."""

    humans: str | None = None
    runs: int | None = None
    test_only: bool = False
    saccades: int | None = None
    metrics: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_options(self.runs, self.saccades, self.metrics)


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

    def __post_init__(self) -> None:
        for name, least in {"minutes": 1, "gpus": 0, "cpus": 1, "at_once": 1}.items():
            check_integer(f"[slurm] {name}", getattr(self, name), least)
        check_number("[slurm] memory_gb", self.memory_gb or 0, 0)


@dataclass(frozen=True)
class Run:
    point: dict[str, Any]  # where it is on the grid
    recipe: Recipe
    scoring: Scoring
    folder: Path
    results: Path  # named for how it was scored and against whom, so that scoring otherwise needs no new training

    @property
    def trains(self) -> bool:
        return self.recipe.name in RECIPES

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
    tables = read_toml(path)
    for name, table in tables.items():
        check_choice("table", name, ["grid", "train", "benchmark", "slurm"])
        if not isinstance(table, dict):
            raise ValueError(f"{name} must be a table, as in [{name}]")
    grid, shared = ({k.replace("-", "_"): v for k, v in tables.get(name, {}).items()} for name in ("grid", "train"))
    if "agent" not in grid:
        raise ValueError(f'{path} needs a [grid] with agents, as in agent = ["sim"]')
    for key in (*grid, *shared):
        check_choice("setting", key, ["agent", *_SETTINGS])

    points = _points(grid, shared)
    scoring = updated(Scoring(), tables.get("benchmark", {}), "[benchmark] key")
    if any(isinstance(recipe, Fit) for recipe in points):
        scoring = replace(scoring, test_only=True)  # so that fitted and unfitted agents share their mazes
    scored = {name: value for name, value in vars(scoring).items() if name != "saccades" or value}
    results = f"scores-{_fingerprint(scored | _people(scoring, list(points)))}.json"
    # One recipe stands for all that read the same data.
    inputs = {source: r.inputs() for source, r in {getattr(r, "humans", None): r for r in points}.items()}
    runs = []
    for recipe, point in points.items():
        home = folder.resolve() / _name(recipe, inputs[getattr(recipe, "humans", None)])
        runs.append(Run(point, recipe, scoring, home, home / results))
    runs = list({run.folder: run for run in runs}.values())
    return Plan(runs, folder, updated(Slurm(), tables.get("slurm", {}), "[slurm] key"))


def _points(grid: dict[str, Any], shared: dict[str, Any]) -> dict[Recipe, dict[str, Any]]:
    """Each distinct run, and its place on the grid: None along a setting that makes no difference to it."""
    axes = [values if isinstance(values, list) else [values] for values in grid.values()]
    check_integer("the number of runs", math.prod(map(len, axes)), 1, MAX_RUNS)
    points: dict[Recipe, dict[str, Any]] = {}
    for values in itertools.product(*axes):
        point = dict(zip(grid, values, strict=True))
        settings = shared | point
        name = settings.pop("agent")
        check_choice("agent", name, [*RECIPES, *BUILT_IN])
        if name in RECIPES:
            recipe = recipe_for(name, **settings)
            if start := getattr(recipe, "init", None):
                card_of(start)
        else:
            recipe = _untrained(name, {key: settings[key] for key in _WITHOUT_TRAINING if key in settings})
            point = {key: point[key] if key in ("agent", *_WITHOUT_TRAINING) else None for key in point}
        points.setdefault(recipe, point)
    return points


def _untrained(name: str, settings: dict[str, Any]) -> Recipe:
    recipe, suited = Recipe(name).updated(settings), foveas_of(name)
    if suited and recipe.eye not in suited and not {"fovea", "tau", "noise"} & set(settings):
        raise ValueError(f'{name} was trained for the {suited[0]} fovea: say which to use, as in fovea = "{suited[0]}"')
    return recipe


def _people(scoring: Scoring, recipes: list[Recipe]) -> dict[str, str]:
    """The digest of the human data, so that scores are taken again when those change."""
    if not scoring.humans:
        return {}
    humans = load_humans(scoring.humans)
    size = humans.mazes[0].size
    for recipe in recipes:
        fits_any_size = isinstance(recipe, Fit) or getattr(recipe, "network", None) == "tracer"
        if recipe.size not in (size, Recipe.size) and not fits_any_size:
            raise ValueError(f"people saw mazes of {size} cells a side, so size = {recipe.size} cannot be scored")
    return {"people": humans.digest}


def _name(recipe: Recipe, inputs: dict[str, str]) -> str:
    """It depends on the settings alone, so a grid can grow, and a changed setting never reuses an old run."""
    plain = type(recipe)(recipe.name).to_json()  # left out, so that a setting added later renames nothing
    settings = {k: v for k, v in recipe.to_json().items() if v != plain[k] and k not in recipe.INCIDENTAL}
    return f"{recipe.name}-seed{recipe.seed}-{_fingerprint(settings | inputs)}"


def _fingerprint(settings: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]
