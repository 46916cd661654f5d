"""The data, weights, mazes and code that a recipe only names. When their content changes, it describes another run."""

import hashlib
from pathlib import Path

from maze_gaze_agents.core.own_code import code_named
from maze_gaze_agents.core.storage import WEIGHTS
from maze_gaze_agents.registry import agent_names
from maze_gaze_env import generate_mazes
from maze_gaze_env.datasets import load_humans
from maze_gaze_train.training.code_digest import code_digest
from maze_gaze_train.training.recipe import Recipe


class Inputs:
    """Reads each source once, however many recipes name it."""

    def __init__(self) -> None:
        self._people: dict[str, str] = {}
        self._mazes: dict[int, str] = {}
        self._code: dict[tuple[str, str], str] = {}

    def of(self, recipe: Recipe) -> dict[str, str]:
        """A digest for each, as `run.json` holds them."""
        digests = {}
        for setting, source in recipe.people_read().items():
            if source not in self._people:
                self._people[source] = load_humans(source).digest
            digests[setting] = self._people[source]

        for setting, name in recipe.agents_read().items():
            weights = Path(name, WEIGHTS)
            if name not in agent_names() and weights.exists():  # bundled weights change only with a release
                digests[setting] = hashlib.sha256(weights.read_bytes()).hexdigest()[:16]

        for setting, name in recipe.code_read().items():
            if (setting, name) not in self._code:
                self._code[setting, name] = code_digest(code_named(name, setting))
            digests[setting] = self._code[setting, name]

        given = recipe.given_mazes()
        if given is not None:
            digests["mazes"] = given.digest
        elif recipe.size > Recipe.size and not recipe.FITS_PEOPLE:  # only the paper's mazes are fixed for good
            if recipe.size not in self._mazes:
                self._mazes[recipe.size] = generate_mazes(1, seed=0, size=recipe.size)[0].digest
            digests["size"] = self._mazes[recipe.size]
        return {f"{setting}_digest": digest for setting, digest in digests.items()}
