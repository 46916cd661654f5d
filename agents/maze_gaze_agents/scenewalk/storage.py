"""Fitted parameters as a file."""

from collections.abc import Collection, Mapping
from dataclasses import asdict
from pathlib import Path

from maze_gaze_agents.scenewalk.fitting import Fitted
from maze_gaze_agents.scenewalk.parameters import Parameters, Switches
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import read_document, reading, write_document

VERSION = 1
POOLED = "pooled"


def save_fits(path: Path, fits: Mapping[str, Fitted], per_subject: bool, held_out: Collection[str]) -> None:
    """`fits` is by subject, or has the one key `POOLED`. `held_out` are the scenes that no fit has seen."""
    records = {
        who: {
            "parameters": fitted.model.parameters.to_json(),
            "standard_errors": {name.rstrip("_"): error for name, error in fitted.standard_errors.items()},
            "log2_likelihood": fitted.log2_likelihood,
            "converged": fitted.converged,
        }
        for who, fitted in fits.items()
    }
    switches = asdict(next(iter(fits.values())).model.switches)
    content = {"switches": switches, "per_subject": per_subject, "held_out": sorted(held_out), "fits": records}
    write_document(path, "scenewalk", VERSION, content)


def load_fits(path: Path, subjects: Collection[str]) -> tuple[Switches, dict[str, Parameters]]:
    """The switches, and each subject's parameters."""
    document = read_document(path, "scenewalk", VERSION)
    with reading(path):
        switches, per_subject = Switches(**document["switches"]), document["per_subject"]
        fits = {who: Parameters.from_json(record["parameters"]) for who, record in document["fits"].items()}
    keys = {subject: subject if per_subject else POOLED for subject in subjects}
    if lacking := set(keys.values()) - set(fits):
        raise UserError(f"{path} has no fit for the subject {min(lacking)!r}")
    return switches, {subject: fits[key] for subject, key in keys.items()}
