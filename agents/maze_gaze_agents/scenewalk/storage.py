"""Fitted parameters as a file."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

import msgspec
from more_itertools import first

from maze_gaze_agents.scenewalk.fitting import Fitted
from maze_gaze_agents.scenewalk.parameters import Parameters, Switches, public_name
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import read_document, reading, write_document

VERSION = 1
POOLED = "pooled"


@dataclass(frozen=True)
class StoredFit:
    """Parameters go by their public names. A file written by hand needs nothing else."""

    parameters: dict[str, float]
    standard_errors: dict[str, float | None] = field(default_factory=dict)
    log2_likelihood: float | None = None
    converged: bool | None = None

    @classmethod
    def of(cls, fitted: Fitted) -> StoredFit:
        return cls(
            parameters=fitted.model.parameters.to_json(),
            standard_errors={public_name(name): error for name, error in fitted.standard_errors.items()},
            log2_likelihood=fitted.log2_likelihood,
            converged=fitted.converged,
        )


@dataclass(frozen=True, kw_only=True)
class FitFile:
    switches: Switches
    per_subject: bool
    held_out: list[str] = field(default_factory=list)
    """The scenes that no fit has seen."""
    fits: dict[str, StoredFit]
    """By subject, or under the one key `POOLED`."""


def save_fits(path: Path, fits: Mapping[str, Fitted], per_subject: bool, held_out: Collection[str]) -> None:
    content = FitFile(
        switches=first(fits.values()).model.switches,
        per_subject=per_subject,
        held_out=sorted(held_out),
        fits={who: StoredFit.of(fitted) for who, fitted in fits.items()},
    )
    write_document(path, "scenewalk", VERSION, asdict(content))


def load_fits(path: Path, subjects: Collection[str]) -> tuple[Switches, dict[str, Parameters]]:
    """The switches, and each subject's parameters."""
    document = read_document(path, "scenewalk", VERSION)
    with reading(path):
        switches = Switches(**document["switches"])  # msgspec would pass over a misspelt one
        content = msgspec.convert(document, FitFile)
        stored = {who: Parameters.from_json(fit.parameters) for who, fit in content.fits.items()}

    by_subject = {}
    for subject in subjects:
        who = subject if content.per_subject else POOLED
        if who not in stored:
            raise UserError(f"{path} has no fit for the subject {who!r}")
        by_subject[subject] = stored[who]
    return switches, by_subject
