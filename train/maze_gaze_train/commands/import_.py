"""`maze-gaze import`"""

from dataclasses import dataclass
from pathlib import Path

from tyro.conf import OmitArgPrefixes

from maze_gaze_env.scanpaths.storage import check_scanpaths_output, write_scanpaths
from maze_gaze_env.support.files import claim
from maze_gaze_env.trackers import ImportSettings
from maze_gaze_env.trackers.account import describe_detector
from maze_gaze_env.trackers.importing import import_with_account
from maze_gaze_train.commands.shared import parse


@dataclass(frozen=True)
class Flags(ImportSettings):
    """All are optional, where the file states them itself."""

    def __post_init__(self) -> None:
        """Refuses nothing, since tyro would show a refusal in a box of its own."""


def run(
    files: list[Path],
    /,
    out: Path,
    settings: OmitArgPrefixes[Flags],
    manifest: Path | None = None,
    report: bool = True,
) -> None:
    """Turn recordings into scanpaths: EyeLink, Data Viewer, Tobii, Gazepoint, SMI, BIDS or any table.

    Args:
        files: The recordings.
        out: A new .csv. A .json of units and geometry, and a quality report, go beside it.
        manifest: From `maze-gaze stimuli`. With it the result is in maze pixels, for `benchmark --humans`.
        report: Write the quality report.
    """
    check_scanpaths_output(out)
    page = out.with_suffix(".quality.html")
    paths = [path for file in files for path in _matches(file)]
    scanpaths, account = import_with_account(paths, manifest, ImportSettings(**vars(settings)))
    with claim(out):  # the table comes last, so an import that is killed can simply be run again
        check_scanpaths_output(out)
        if report:
            from maze_gaze_env.trackers.quality import write_quality_report

            write_quality_report(scanpaths, account, page)
        write_scanpaths(scanpaths, out)
    detector = describe_detector(scanpaths.detector)
    print(f"Wrote {scanpaths.amount} to {out}. Units: {scanpaths.units}. Detector: {detector}.")
    for line in account.summary():
        print(line)
    if report:
        print(f"Quality report: {page}")


def _matches(file: Path) -> list[Path]:
    """Windows shells leave a pattern such as *.asc to the program."""
    if file.exists():
        return [file]
    matches = sorted(path for path in file.parent.glob("*") if path.match(file.name))
    return matches if matches else [file]


def main(argv: list[str]) -> None:
    parse("import", run, argv)
