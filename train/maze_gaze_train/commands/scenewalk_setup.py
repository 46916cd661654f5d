"""The flags that the `scenewalk` commands share, and the corpus and models that they describe."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from more_itertools import first
from tyro.conf import OmitArgPrefixes, Positional, Suppress

from maze_gaze_agents.scenewalk import EXTENDED, Corpus, Grid, Parameters, SceneWalk, Switches
from maze_gaze_agents.scenewalk.grid import GridSize
from maze_gaze_agents.scenewalk.parameters import field_name
from maze_gaze_agents.scenewalk.saliency_files import read_saliency_maps
from maze_gaze_agents.scenewalk.storage import load_fits
from maze_gaze_env.scanpaths import Scanpaths, read_scanpaths
from maze_gaze_env.scanpaths.columns import TimeUnit
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import reading
from maze_gaze_env.support.validation import Validated, between
from maze_gaze_env.support.words import counted
from maze_gaze_env.trackers.geometry import Geometry
from maze_gaze_train.support.console import console

Positive = Annotated[float, between(1e-6)]
ToDegrees = Callable[[np.ndarray], np.ndarray]

SCENE_NOTE = "scene_deg"  # where `simulate` records the scene's least and greatest x and y


class Loaded(NamedTuple):
    corpus: Corpus
    models: dict[str, SceneWalk]  # by subject
    origin: str  # of the positions, now that they are in degrees

    @property
    def y_up(self) -> bool:
        return self.origin in ("bottom_left", "center")

    @property
    def switches(self) -> Switches:
        """All the subjects' models have the same."""
        return first(self.models.values()).switches


@dataclass(frozen=True)
class Setup(Validated):
    """The data and the model."""

    table: Positional[Path]
    """A fixation table, with durations."""
    extent: tuple[Positive, Positive] | None = None
    """The scene's width and height, in the table's units, from (0, 0). By default, the screen's."""
    pixels_per_degree: Positive | None = None
    """The table's units in a degree: 1 if it is in degrees. By default, from the table's .json."""
    time_unit: TimeUnit | None = None
    """Of times, if their headers state none."""
    onset_unit: TimeUnit | None = None
    """Of onsets, if it differs from the durations'."""
    duration_unit: TimeUnit | None = None
    """Of durations, if it differs from the onsets'."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The header for a role, as in `x PosX stimulus Picture`."""
    grid: GridSize = 128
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
    """One that is left out is as --extended or --model has it, or else as in the original model."""
    switches_given: Suppress[tuple[str, ...]] = ()
    """Those that were asked for by name, and so count even at their defaults."""
    set: Mapping[str, float] = field(default_factory=dict)
    """Parameter values, as in `sigma_attention 4 lambda 1`."""

    def load(self) -> Loaded:
        if self.saliency is not None and self.own_fixations:
            raise UserError("--own-fixations is for the density that --saliency replaces: leave out one of them")
        scanpaths = read_scanpaths(
            self.table,
            columns=self.columns,
            time_unit=self.time_unit,
            onset_unit=self.onset_unit,
            duration_unit=self.duration_unit,
        )
        corpus = self._corpus(scanpaths)
        if corpus.skipped:
            reason = "one fixation, or too few others on the scene to make a density"
            console.print(f"Left out {counted(corpus.skipped, 'scanpath')} with {reason}.")
        return Loaded(corpus, self._models(corpus.grid, scanpaths.subjects), self._origin(scanpaths))

    # The data

    def _corpus(self, scanpaths: Scanpaths) -> Corpus:
        to_degrees = self._to_degrees(scanpaths)
        grid = self._grid(scanpaths, to_degrees)
        if scanpaths.fixations["duration_s"].has_nulls():
            raise UserError(f"SceneWalk needs a duration for every fixation, and {self.table} lacks some")
        trials = [trial._replace(xy=to_degrees(trial.xy)) for trial in scanpaths]
        if self.saliency is None:
            return Corpus.of(trials, grid, own_fixations=self.own_fixations)
        stimuli = {trial.stimulus for trial in trials}
        return Corpus.of(trials, grid, read_saliency_maps(self.saliency, stimuli, grid))

    def _to_degrees(self, scanpaths: Scanpaths) -> ToDegrees:
        scale = self.pixels_per_degree
        if scale is not None:
            if scanpaths.units == "deg" and scale != 1:
                raise UserError(f"{self.table} is in degrees already: leave out --pixels-per-degree, and --extent too")
            return lambda xy: xy / scale

        geometry = Geometry(scanpaths.units, scanpaths.origin, scanpaths.screen, scanpaths.maze_px_per_degree)
        if not geometry.knows_degrees:
            raise UserError(
                f"{self.table} does not say how large a degree is: give --pixels-per-degree (1 for degrees)"
            )
        return geometry.to_degrees

    def _grid(self, scanpaths: Scanpaths, to_degrees: ToDegrees) -> Grid:
        extent = self._extent(scanpaths)
        if extent is not None:
            corners = np.array([(0, 0), extent], float)
            if scanpaths.origin == "center":
                corners -= np.array(extent) / 2
            x, y = np.sort(to_degrees(corners), axis=0).T.tolist()
            return Grid(x, y, self.grid)

        if SCENE_NOTE not in scanpaths.notes:
            raise UserError(f"{self.table} does not say how large the scene is: give --extent WIDTH HEIGHT")
        with reading(f"the note {SCENE_NOTE!r} of {self.table}"):
            x, y = scanpaths.notes[SCENE_NOTE]
            return Grid(x, y, self.grid)

    def _extent(self, scanpaths: Scanpaths) -> tuple[float, float] | None:
        """In the table's units."""
        if self.extent is not None:
            return self.extent
        if scanpaths.units == "screen_fraction":
            return 1, 1
        if scanpaths.units == "screen_px" and scanpaths.screen is not None:
            return scanpaths.screen.width_px, scanpaths.screen.height_px
        return None

    def _origin(self, scanpaths: Scanpaths) -> str:
        is_only_scaled = self.pixels_per_degree is not None or scanpaths.units in ("deg", "maze_px")
        if is_only_scaled:
            return scanpaths.origin
        return "unknown"  # a screen's geometry measures from its centre with y down, which no origin names

    # The model

    def _models(self, grid: Grid, subjects: list[str]) -> dict[str, SceneWalk]:
        if self.model is None:
            stored_switches = Switches()
            parameters = dict.fromkeys(subjects, Parameters())
        else:
            stored_switches, parameters = load_fits(self.model, subjects)

        switches = self._switches_over(stored_switches)
        for name in self.set:
            if field_name(name) not in switches.in_use:
                raise UserError(f"{name} has no effect under these switches: turn its switch on, or leave it out")
        return {subject: SceneWalk(grid, own.updated(self.set), switches) for subject, own in parameters.items()}

    def _switches_over(self, stored: Switches) -> Switches:
        """A switch's own flag overrides --extended, which overrides --model."""
        switches = stored
        if self.extended:
            switches = replace(EXTENDED, inhibition=stored.inhibition)
        for switch in fields(Switches):
            asked = getattr(self.switches, switch.name)
            if switch.name in self.switches_given or asked != switch.default:
                switches = replace(switches, **{switch.name: asked})
        if self.switches.shift_scales and not switches.post_shift:
            raise UserError("--shift-scales has no effect without --post-shift")
        return switches


def switches_named_in(argv: list[str]) -> tuple[str, ...]:
    """Parsed flags cannot tell `--no-center-bias` from no flag at all."""
    flags = [word.partition("=")[0].replace("_", "-") for word in argv if word.startswith("--")]
    names = [flag.removeprefix("--").removeprefix("no-").replace("-", "_") for flag in flags]
    return tuple(switch.name for switch in fields(Switches) if switch.name in names)
