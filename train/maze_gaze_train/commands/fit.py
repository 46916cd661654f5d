"""`maze-gaze fit`"""

from pathlib import Path
from typing import Literal

from maze_gaze_agents.core.own_code import without_module
from maze_gaze_train.commands.shared import output_folder, parse


def run(
    model: str,
    /,
    humans: str = "li2022",
    fovea: Literal["paper", "released", "none"] = "paper",
    per_subject: bool = False,
    folds: int = 5,
    leave_out: tuple[str, ...] = (),
    out: Path | None = None,
    seed: int = 0,
) -> None:
    """Fit a model's parameters to people by likelihood, outside the test mazes. Writes a run for the benchmark.

    Args:
        model: Your own class, as my_module:MyModel, or simulation.
        humans: li2022, a scanpath file, or a folder of them.
        fovea: Through which the model sees what they looked at.
        per_subject: Also fit each subject on her own.
        folds: Of mazes, and of subjects, to leave out in turn and score on. 0 for none.
        leave_out: Subjects not to fit to.
        out: A new folder. By default runs/MODEL, then runs/MODEL-2 and so on.
        seed: For the fovea's noise, and the folds.
    """
    from maze_gaze_agents.models.model import model_class
    from maze_gaze_train.modelling.fitting import fit
    from maze_gaze_train.support.console import console

    model_class(model)  # a slip in its name must not make a folder
    with output_folder(out, f"runs/{without_module(model)}") as folder:
        fitted = fit(
            model,
            humans,
            fovea=fovea,
            per_subject=per_subject,
            folds=folds,
            leave_out=leave_out,
            seed=seed,
            progress=True,
        )
        fitted.save(folder)
    console.print(fitted.table(), soft_wrap=False)
    own_class = f" --model {model}" if ":" in model else ""
    print(f"Fitted. Next: maze-gaze benchmark --agents {folder}{own_class} --humans {humans}")


def main(argv: list[str]) -> None:
    parse("fit", run, argv)
