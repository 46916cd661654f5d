"""`maze-gaze stimuli`"""

from pathlib import Path

from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.words import counted
from maze_gaze_train.commands.shared import chosen_mazes, output_folder, parse


def run(
    screen_px: tuple[int, int],
    width_cm: float,
    distance_cm: float,
    out: Path | None = None,
    mazes: str | None = None,
    count: int | None = None,
    repeats: int = 1,
    subjects: tuple[str, ...] = (),
    degrees: float = 14.0,
    seed: int = 0,
) -> None:
    """Export mazes as full-screen images, with a trial list and the manifest that `import` reads back.

    Args:
        screen_px: The screen's width and height.
        width_cm: The width of the screen's picture.
        distance_cm: From the eye to the screen.
        out: A new folder. By default stimuli, then stimuli-2 and so on.
        mazes: li2022 for the real stimuli, benchmark, a maze file, or drawings. By default, generated from the seed.
        count: How many mazes. By default 20, or all of --mazes.
        repeats: Showings of each maze.
        subjects: Ids. Each gets a folder, with an order of her own.
        degrees: The maze's width. Li et al. used 14.
        seed: For the mazes and their order.
    """
    from maze_gaze_env.mazes.order import trial_order
    from maze_gaze_env.scanpaths import Screen
    from maze_gaze_env.trackers import export_stimuli

    if not all(subjects) or len({subject.casefold() for subject in subjects}) < len(subjects):
        raise UserError("the subjects' ids must differ, in more than their case, and none may be empty")
    chosen = chosen_mazes(mazes, count, seed)
    order = trial_order(chosen, repeats, seed)
    orders = {subject: trial_order(chosen, repeats, seed, subject) for subject in subjects}
    with output_folder(out, "stimuli") as folder:
        manifest = export_stimuli(order, Screen(*screen_px, width_cm, distance_cm), folder, degrees, orders)

    own_folder = folder / "SUBJECT" if subjects else folder
    print(f"Wrote {counted(len(manifest.mazes), 'image')} for {counted(len(order), 'trial')} to {folder}.")
    print(f"A maze is {manifest.width_px} px or {manifest.degrees:.1f} degrees wide.")
    print(f"{own_folder / 'trials.csv'} gives their order.")
    print(f"Afterwards: maze-gaze import FILE... --manifest {own_folder} --out fixations.csv")


def main(argv: list[str]) -> None:
    parse("stimuli", run, argv)
