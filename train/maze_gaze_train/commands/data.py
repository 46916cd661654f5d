"""`maze-gaze data add`"""

from typing import Annotated, Literal

import tyro

from maze_gaze_env.support.errors import AlreadyExists
from maze_gaze_train.commands.shared import parse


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
        if source:
            raise AlreadyExists(f"{name} is already in {li2022.home()}. To take it from {source}, add --replace")
        li2022.load()  # says so if the copy is damaged
        console.print(f"{name} is already in {li2022.home()}. To add it again, use --replace.")
        return
    with progress_bar() as bar:
        task = bar.add_task(f"reading {source}" if source else "downloading", total=None)
        added = li2022.add(
            source or li2022.URL, overwrite=replace, progress=lambda n: bar.update(task, note=f"{n} files")
        )
    console.print(f"Added {len(added):,} trials by {len(added.subjects)} subjects to {li2022.home()}.")
    console.print(f"Data: {li2022.CREDIT}.\nNext: maze-gaze benchmark --humans li2022")


def main(argv: list[str]) -> None:
    parse("data", run, argv)
