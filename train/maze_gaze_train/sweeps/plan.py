"""A sweep file, checked and expanded into runs."""

import itertools
import math
import re
from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any

from maze_gaze_agents.registry import BUILT_IN, Bundled, card_of, foveas_of
from maze_gaze_agents.storage import is_finished
from maze_gaze_env.checks import check_choice, check_integer, check_number
from maze_gaze_env.datasets import load_humans
from maze_gaze_env.field import Field
from maze_gaze_train.benchmarking import check_options
from maze_gaze_train.inputs import digest_of, inputs_of
from maze_gaze_train.recipes import RECIPES, Backprop, Fit, Recipe, asks_for_something, preset
from maze_gaze_train.sweeps.names import folders_by_run_name, run_name, scores_name
from maze_gaze_train.toml_settings import read_toml, updated

MAX_RUNS = 10_000
_SETTINGS = sorted({"recipe", *(field.name for recipe in RECIPES.values() for field in fields(recipe))} - {"name"})


@dataclass(frozen=True)
class Scoring:
    """The `[benchmark]` table."""

    humans: str | None = None
    runs: int | None = None
    test_only: bool = False
    saccades: int | None = None
    metrics: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_options(self.runs, self.saccades, self.metrics, with_people=bool(self.humans))


@dataclass(frozen=True)
class Slurm:
    """The `[slurm]` table."""

    partition: str | None = None
    account: str | None = None
    qos: str | None = None
    constraint: str | None = None
    gres: str | None = None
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
        for name in ("partition", "account", "qos", "constraint", "gres"):
            if re.search(r"\s", getattr(self, name) or ""):  # a line break would end its line of the job's script
                raise ValueError(f"[slurm] {name} cannot hold a space or a line break")
        if self.gpus and "gpu" in (self.gres or ""):
            raise ValueError("[slurm] asks for GPUs twice: give gpus or gres")


@dataclass(frozen=True)
class Run:
    point: dict[str, Any]  # where it is on the grid
    recipe: Recipe
    scoring: Scoring
    folder: Path
    results: Path

    @property
    def trains(self) -> bool:
        return self.recipe.name in RECIPES

    @property
    def done(self) -> bool:
        return self.results.exists() and (not self.trains or is_finished(self.folder))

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
    for key, values in grid.items():
        if key in shared:
            raise ValueError(f"{key} is under both [grid] and [train]: keep one")
        if key in Recipe.INCIDENTAL and isinstance(values, list) and len(values) > 1:
            raise ValueError(f"runs that differ only in {key} are one run: give it one value, under [train]")

    scoring = updated(Scoring(), tables.get("benchmark", {}), "[benchmark] key")
    people = load_humans(scoring.humans) if scoring.humans else None
    # All that matters to an agent with nothing to learn. People bring their own mazes.
    points = _points(grid, shared, untrained=["fovea", "tau", "noise", "seed", *([] if people else ["size"])])
    if people and any(isinstance(recipe, Fit) for recipe in points):
        scoring = replace(scoring, test_only=True)  # so that fitted and unfitted agents share their mazes

    runs, digest = {}, cache(digest_of)
    held = folders_by_run_name(folder.resolve())
    for recipe, point in points.items():
        size = people.mazes[0].size if people else recipe.size
        if isinstance(recipe, Backprop) and recipe.network == "paper" and recipe.size != size:
            raise ValueError(f"people saw mazes of {size} cells a side, and {recipe.name} would fit only {recipe.size}")
        own = replace(scoring, saccades=scoring.saccades or Field(size).saccades)
        name = run_name(recipe, inputs_of(recipe, digest))
        home = held.get(name, folder.resolve() / name)
        results = home / scores_name(vars(own), people.digest if people else None)
        runs[home] = Run(point, recipe, own, home, results)
    return Plan(list(runs.values()), folder, updated(Slurm(), tables.get("slurm", {}), "[slurm] key"))


def _points(grid: dict[str, Any], shared: dict[str, Any], untrained: list[str]) -> dict[Recipe, dict[str, Any]]:
    """Each distinct run, and its place on the grid: None along a setting that makes no difference to it."""
    axes = [values if isinstance(values, list) else [values] for values in grid.values()]
    check_integer("the number of runs", math.prod(map(len, axes)), 1, MAX_RUNS)
    points: dict[Recipe, dict[str, Any]] = {}
    used: set[str] = set()
    wasted: dict[str, str] = {}  # settings that were asked of some run in vain, and why
    for values in itertools.product(*axes):
        point = dict(zip(grid, values, strict=True))
        settings = shared | point
        name = settings.pop("agent")
        check_choice("agent", name, [*RECIPES, *BUILT_IN])
        if name in RECIPES:
            default = preset(name, settings.pop("recipe", "fast"))
            recipe = default.updated(settings)
            idle = {key: reason for key, reason in recipe.idle_settings().items() if key in settings}
            wasted |= {
                key: reason for key, reason in idle.items() if key in grid or asks_for_something(key, recipe, default)
            }
            used |= settings.keys() - idle.keys()
            recipe = _without(idle, recipe, default)
            point = {key: None if key in idle else value for key, value in point.items()}
            if start := getattr(recipe, "init", None):
                card_of(start)
        else:
            recipe = _untrained(name, {key: settings[key] for key in untrained if key in settings})
            point = {key: point[key] if key in ("agent", *untrained) else None for key in point}
        points.setdefault(recipe, point)
    for key, reason in wasted.items():
        if key not in used:
            raise ValueError(f"{key} would have no effect on any run, since {reason}: leave it out")
    return points


def _without(idle: Collection[str], recipe: Recipe, default: Recipe) -> Recipe:
    """The one recipe that stands for all that differ only in `idle` settings."""
    plain = replace(recipe, **{key: getattr(default, key) for key in idle})
    woken = [key for key in idle if key not in plain.idle_settings()]  # idle for their value, and not at the default
    return plain.updated(dict.fromkeys(woken))


def _untrained(name: str, settings: dict[str, Any]) -> Recipe:
    recipe, suited = Recipe(name).updated(settings), foveas_of(Bundled(name))
    if suited and recipe.eye not in suited and not {"fovea", "tau", "noise"} & set(settings):
        raise ValueError(f'{name} was trained for the {suited[0]} fovea: say which to use, as in fovea = "{suited[0]}"')
    return recipe
