"""The flags that the `scenewalk` commands share, and the corpus and models that they describe."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
from tyro.conf import OmitArgPrefixes, Positional

from maze_gaze_agents.scenewalk import EXTENDED, Corpus, Grid, Parameters, SceneWalk, Switches
from maze_gaze_env.checks import check_number
from maze_gaze_env.files import read_document, reading
from maze_gaze_env.scanpaths import Scanpaths, Trial, read_scanpaths
from maze_gaze_env.trackers.geometry import Geometry
from maze_gaze_train.console import console

VERSION = 1


@dataclass(frozen=True)
class Setup:
    """The data and the model."""

    table: Positional[Path]
    """A fixation table, with durations."""
    extent: tuple[float, float] | None = None
    """The scene's width and height, in the table's units, from (0, 0). By default, the screen's."""
    pixels_per_degree: float | None = None
    """The table's units in a degree: 1 if it is in degrees. By default, from the table's .json."""
    time_unit: Literal["s", "ms", "us"] | None = None
    """Of durations, if their header states none."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The header for a role, as in `x PosX stimulus Picture`."""
    grid: int = 128
    """Cells along each side."""
    saliency: Path | None = None
    """A folder of STIMULUS.npy maps, grid × grid. By default, the density of other subjects' fixations."""
    own_fixations: bool = False
    """Let a scanpath's own fixations into its density. This flatters the model."""
    model: Path | None = None
    """Switches and parameters from `scenewalk fit`."""
    extended: bool = False
    """Turn on all the extensions of Schwetlick et al. (2020)."""
    switches: OmitArgPrefixes[Switches] = field(default_factory=Switches)
    set: Mapping[str, float] = field(default_factory=dict)
    """Parameter values, as in `sigma_attention 4 lambda 1`."""

    def load(self) -> tuple[Corpus, dict[str, SceneWalk], bool]:
        """The corpus, each subject's model, and whether y runs up."""
        scanpaths = read_scanpaths(self.table, columns=self.columns, time_unit=self.time_unit)
        trials, grid = self._in_degrees(scanpaths)
        if scanpaths.fixations["duration_s"].has_nulls():
            raise ValueError(f"SceneWalk needs a duration for every fixation, and {self.table} lacks some")
        corpus = Corpus.of(trials, grid, _maps(self.saliency, trials) if self.saliency else None, self.own_fixations)
        as_given = self.pixels_per_degree is not None or scanpaths.units == "deg"  # a screen's geometry turns y down
        y_up = as_given and scanpaths.origin in ("bottom_left", "center")
        if corpus.skipped:
            console.print(f"Left out {corpus.skipped} scanpath(s) with one fixation, or with no others on their scene.")
        return (
            corpus,
            {subject: self._model(grid, subject) for subject in scanpaths.subjects},
            y_up,
        )

    def _in_degrees(self, scanpaths: Scanpaths) -> tuple[list[Trial], Grid]:
        geometry, screen = Geometry(scanpaths.units, scanpaths.origin, scanpaths.screen), scanpaths.screen
        whole = {"screen_fraction": (1, 1), "screen_px": screen and (screen.width_px, screen.height_px)}
        if not (extent := self.extent or whole.get(scanpaths.units)):
            raise ValueError(f"{self.table} does not say how large the scene is: give --extent WIDTH HEIGHT")
        if self.pixels_per_degree is None and not geometry.knows_degrees:
            raise ValueError(f"{self.table} does not say its units: give --pixels-per-degree (1 for degrees)")
        if self.pixels_per_degree is not None:
            check_number("pixels_per_degree", self.pixels_per_degree, 1e-6)

        def degrees(xy: np.ndarray) -> np.ndarray:
            return xy / self.pixels_per_degree if self.pixels_per_degree else geometry.to_degrees(xy)

        corners = np.array([(0, 0), extent], float) - np.array(extent) / 2 * (scanpaths.origin == "center")
        x, y = np.sort(degrees(corners), axis=0).T.tolist()
        return [trial._replace(xy=degrees(trial.xy)) for trial in scanpaths], Grid(tuple(x), tuple(y), self.grid)

    def _model(self, grid: Grid, subject: str) -> SceneWalk:
        switches, values = EXTENDED if self.extended else Switches(), {}
        if self.model:
            document = read_document(self.model, "scenewalk", VERSION)
            with reading(self.model):
                switches, fits = Switches(**document["switches"]), document["fits"]
                values = fits[subject if document["per_subject"] else "pooled"]["parameters"]
        asked = {name: value for name, value in asdict(self.switches).items() if value != getattr(Switches, name)}
        return SceneWalk(grid, Parameters.from_json({**values, **self.set}), replace(switches, **asked))


def _maps(folder: Path, trials: list[Trial]) -> dict[str, np.ndarray]:
    files = {file.stem: file for file in folder.iterdir() if file.suffix == ".npy"}
    found = {t.stimulus: file for t in trials if (file := files.get(t.stimulus, files.get(Path(t.stimulus).stem)))}
    return {stimulus: np.load(file, allow_pickle=False) for stimulus, file in found.items()}
