"""`maze-gaze import`"""

from collections import Counter
from pathlib import Path

from tyro.conf import OmitArgPrefixes

from maze_gaze_env.scanpaths.storage import check_scanpaths_output, write_scanpaths
from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import claim
from maze_gaze_env.support.words import counted
from maze_gaze_env.trackers import ImportSettings
from maze_gaze_env.trackers.importing import import_with_quality
from maze_gaze_train.commands.shared import parse


def run(
    files: list[Path],
    /,
    out: Path,
    settings: OmitArgPrefixes[ImportSettings],
    manifest: Path | None = None,
    report: bool = True,
) -> None:
    """Turn EyeLink ASC files, tables of samples or tables of fixations into scanpaths.

    Args:
        files: The recordings.
        out: A new .csv. A .json of units and geometry, and a quality report, go beside it.
        manifest: From `maze-gaze stimuli`. With it the result is in maze pixels, for `benchmark --humans`.
        report: Write the quality report.
    """
    page = out.with_suffix(".quality.html")
    check_scanpaths_output(out)
    scanpaths, quality = import_with_quality([path for file in files for path in _matches(file)], manifest, settings)
    reasons = Counter(row["reason"] for row in scanpaths.notes["excluded"])
    if scanpaths.fixations.is_empty():
        trials = counted(reasons.total(), "trial")
        raise UserError(f"no fixation was found in {trials}: is the gaze missing, or in other units?")
    with claim(out):  # the table comes last, so an import that is killed can simply be run again
        check_scanpaths_output(out)
        if report:
            from maze_gaze_env.trackers.quality import write_quality_report

            write_quality_report(scanpaths, quality, page)
        write_scanpaths(scanpaths, out)
    detector = (scanpaths.detector or {}).get("name", "unknown")
    print(f"Wrote {scanpaths.amount} to {out}. Units: {scanpaths.units}. Detector: {detector}.")
    for reason, count in reasons.items():
        print(f"Left out, in {counted(count, 'trial')}: {reason}.")
    if report:
        print(f"Quality report: {page}")


def _matches(file: Path) -> list[Path]:
    """Windows shells leave a pattern such as *.asc to the program."""
    return [file] if file.exists() else sorted(file.parent.glob(file.name)) or [file]


def main(argv: list[str]) -> None:
    parse("import", run, argv)
