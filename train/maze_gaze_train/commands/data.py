"""`maze-gaze data add`"""

from typing import TYPE_CHECKING, Annotated, Literal

import tyro

from maze_gaze_env.datasets.progress import Progress
from maze_gaze_env.support.errors import AlreadyExists
from maze_gaze_env.support.words import counted
from maze_gaze_train.commands.shared import parse

if TYPE_CHECKING:
    import rich.progress

_MB = 10**6


def run(
    action: Literal["add"],
    name: Literal["li2022"],
    /,
    source: Annotated[str | None, tyro.conf.arg(name="from", metavar="FOLDER|ARCHIVE|URL")] = None,
    replace: bool = False,
) -> None:
    """Add the stimuli, eye traces and networks of Li et al. (2022). They are kept under MAZE_GAZE_HOME.

    Args:
        action: What to do.
        name: The data set.
        source: A copy of the authors' repository. By default it is downloaded from GitHub.
        replace: Add it again, if it has been added before.
    """
    from maze_gaze_env.datasets import li2022
    from maze_gaze_train.support.console import console, progress_bar

    if li2022.is_added() and not replace:
        if source is not None:
            raise AlreadyExists(f"{name} is already in {li2022.home()}. To take it from {source}, add --replace")
        li2022.load()  # says so if the copy is damaged
        console.print(f"{name} is already in {li2022.home()}. To add it again, use --replace.")
        return

    if source is None:
        console.print(f"Downloading {li2022.SOURCE.url}, about {li2022.SOURCE.unpacked_mb} MB before compression.")
    with progress_bar() as bars:
        added = li2022.add(source, overwrite=replace, progress=_Bars(bars))

    console.print(f"Added {len(added):,} trials by {len(added.subjects)} subjects to {li2022.home()}.")
    differences = li2022.unpublished_parts()
    if differences:
        console.print(f"This copy differs from what Li et al. published, in {', '.join(differences)}.")
    console.print(f"Data: {li2022.CREDIT}.\nNext: maze-gaze benchmark --humans li2022")


class _Bars(Progress):
    """One for the download and one for reading, each shown once it has begun."""

    def __init__(self, bars: rich.progress.Progress) -> None:
        self.bars = bars
        self.downloading = bars.add_task("downloading", total=None, visible=False)
        self.reading = bars.add_task("reading", total=None, visible=False)

    def downloaded(self, count: int, total: int | None) -> None:
        if total is None:
            note = f"{count / _MB:.1f} MB"
        else:
            note = f"{count / _MB:.1f} of {total / _MB:.1f} MB"
        self.bars.update(self.downloading, completed=count, total=total, note=note, visible=True)

    def read(self, files: int) -> None:
        self.bars.update(self.reading, note=counted(files, "file"), visible=True)


def main(argv: list[str]) -> None:
    parse("data", run, argv)
