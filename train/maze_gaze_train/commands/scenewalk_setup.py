"""The flags that the `scenewalk` commands share, and the corpus and models that they describe."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from tyro.conf import DisallowNone, OmitArgPrefixes, Positional

from maze_gaze_agents.scenewalk import EXTENDED, Corpus, Grid, Parameters, SceneWalk, Switches
from maze_gaze_agents.scenewalk.storage import load_fits
from maze_gaze_env.scanpaths import Scanpaths, Trial, read_scanpaths
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.validation import check_number
from maze_gaze_env.support.words import counted
from maze_gaze_env.trackers.geometry import Geometry
from maze_gaze_train.support.console import console

Flag = DisallowNone[bool | None]

SCENE_NOTE = "scene_deg"  # where `simulate` records the scene's least and greatest x and y


class Loaded(NamedTuple):
    corpus: Corpus
    models: dict[str, SceneWalk]  # by subject
    origin: str  # of the positions, now that they are in degrees

    @property
    def y_up(self) -> bool:
        return self.origin in ("bottom_left", "center")


@dataclass(frozen=True)
class SwitchFlags:
    """One that is left out is as --model or --extended has it, or else as in the original model."""

    inhibition: DisallowNone[Literal["subtractive", "divisive"] | None] = None
    center_bias: Flag = None
    """Attention starts on the centre of the scene."""
    pre_shift: Flag = None
    """Attention moves before the eye does."""
    post_shift: Flag = None
    """Attention overshoots after a saccade."""
    shift_scales: Flag = None
    """The overshoot is in proportion to the saccade."""
    facilitation_of_return: Flag = None
    """Attention fades slowly where the eye has just been."""
    oculomotor: DisallowNone[Literal["off", "add", "mult"] | None] = None
    """A preference for horizontal and vertical saccades."""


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
    switches: OmitArgPrefixes[SwitchFlags] = field(default_factory=SwitchFlags)
    set: Mapping[str, float] = field(default_factory=dict)
    """Parameter values, as in `sigma_attention 4 lambda 1`."""

    def load(self) -> Loaded:
        if self.saliency and self.own_fixations:
            raise UserError("--own-fixations is for the density that --saliency replaces: leave out one of them")
        scanpaths = read_scanpaths(self.table, columns=self.columns, time_unit=self.time_unit)
        degrees = self._to_degrees(scanpaths)
        grid = self._grid(scanpaths, degrees)
        if scanpaths.fixations["duration_s"].has_nulls():
            raise UserError(f"SceneWalk needs a duration for every fixation, and {self.table} lacks some")
        trials = [trial._replace(xy=degrees(trial.xy)) for trial in scanpaths]
        corpus = Corpus.of(trials, grid, _maps(self.saliency, trials) if self.saliency else None, self.own_fixations)
        if corpus.skipped:
            reason = "one fixation, or too few others on the scene to make a density"
            console.print(f"Left out {counted(corpus.skipped, 'scanpath')} with {reason}.")
        # A screen's geometry measures from its centre with y down, which is none of the named origins.
        only_scaled = self.pixels_per_degree is not None or scanpaths.units in ("deg", "maze_px")
        return Loaded(corpus, self._models(grid, scanpaths.subjects), scanpaths.origin if only_scaled else "unknown")

    def _to_degrees(self, scanpaths: Scanpaths) -> Callable[[np.ndarray], np.ndarray]:
        scale = self.pixels_per_degree
        geometry = Geometry(scanpaths.units, scanpaths.origin, scanpaths.screen, scanpaths.maze_px_per_degree)
        if scale is None:
            if not geometry.knows_degrees:
                raise UserError(
                    f"{self.table} does not say how large a degree is: give --pixels-per-degree (1 for degrees)"
                )
            return geometry.to_degrees
        check_number("pixels_per_degree", scale, 1e-6)
        if scanpaths.units == "deg" and scale != 1:
            raise UserError(f"{self.table} is in degrees already: leave out --pixels-per-degree, and --extent too")
        return lambda xy: xy / scale

    def _grid(self, scanpaths: Scanpaths, degrees: Callable[[np.ndarray], np.ndarray]) -> Grid:
        screen = scanpaths.screen
        whole = {"screen_fraction": (1, 1), "screen_px": screen and (screen.width_px, screen.height_px)}
        if extent := self.extent or whole.get(scanpaths.units):
            corners = np.array([(0, 0), extent], float) - np.array(extent) / 2 * (scanpaths.origin == "center")
            x, y = np.sort(degrees(corners), axis=0).T.tolist()
        elif SCENE_NOTE in scanpaths.notes:
            x, y = scanpaths.notes[SCENE_NOTE]
        else:
            raise UserError(f"{self.table} does not say how large the scene is: give --extent WIDTH HEIGHT")
        return Grid(tuple(x), tuple(y), self.grid)

    def _models(self, grid: Grid, subjects: list[str]) -> dict[str, SceneWalk]:
        """Flags win over the file."""
        switches, parameters = Switches(), dict.fromkeys(subjects, Parameters())
        if self.model:
            switches, parameters = load_fits(self.model, subjects)
        if self.extended:
            switches = replace(EXTENDED, inhibition=switches.inhibition)
        switches = replace(switches, **{name: on for name, on in asdict(self.switches).items() if on is not None})
        if self.switches.shift_scales and not switches.post_shift:
            raise UserError("--shift-scales has no effect without --post-shift")
        Parameters.from_json(self.set)  # names a misspelt one
        for name in self.set:
            if name.rstrip("_") not in [used.rstrip("_") for used in switches.in_use]:
                raise UserError(f"{name} has no effect under these switches: turn its switch on, or leave it out")
        return {
            subject: SceneWalk(grid, Parameters.from_json({**own.to_json(), **self.set}), switches)
            for subject, own in parameters.items()
        }


def _maps(folder: Path, trials: list[Trial]) -> dict[str, np.ndarray]:
    files = {file.stem: file for file in folder.iterdir() if file.suffix == ".npy"}
    found = {t.stimulus: file for t in trials if (file := files.get(t.stimulus, files.get(Path(t.stimulus).stem)))}
    return {stimulus: np.load(file, allow_pickle=False) for stimulus, file in found.items()}
