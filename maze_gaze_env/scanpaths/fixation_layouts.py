"""The headers of tables with a row for each fixation."""

from dataclasses import dataclass

from maze_gaze_env.scanpaths.columns import LABELS
from maze_gaze_env.scanpaths.headers import Names, plain

FIXATION_ROLES = (*LABELS, "index", "x", "y", "onset", "duration")
_ALWAYS_MS = {"fixdur", "currentfixstart", "currentfixduration", "reltimestamp"}


@dataclass(frozen=True)
class FixationLayout:
    names: Names
    units: str = "unknown"
    origin: str = "unknown"
    device: str = "unknown"
    counts_from_trial_start: bool = False  # onsets and indices do, so where they start again a trial begins


ANY_TABLE = FixationLayout(
    {
        **LABELS,
        "index": ["index"],
        "x": ["x", "fix x"],
        "y": ["y", "fix y"],
        "onset": ["onset"],
        "duration": ["duration", "fixdur"],
    }
)

DATA_VIEWER = FixationLayout(
    {
        "subject": ["RECORDING_SESSION_LABEL", *LABELS["subject"]],
        "trial": ["TRIAL_INDEX", "TRIAL_LABEL", *LABELS["trial"]],
        "stimulus": LABELS["stimulus"],
        "index": ["CURRENT_FIX_INDEX"],
        "x": ["CURRENT_FIX_X"],
        "y": ["CURRENT_FIX_Y"],
        "onset": ["CURRENT_FIX_START"],
        "duration": ["CURRENT_FIX_DURATION"],
    },
    units="screen_px",
    origin="top_left",
    device="EyeLink",
    counts_from_trial_start=True,
)


def usual_time_unit(header: str) -> str | None:
    """For the programs that always write one unit."""
    if plain(header) in _ALWAYS_MS:
        return "ms"
    return None
