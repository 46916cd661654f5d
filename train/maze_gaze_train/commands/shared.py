"""What several commands do alike."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import tyro

from maze_gaze_agents.core.adapter import Adapter
from maze_gaze_agents.registry import check_needed, class_names, load_nearest
from maze_gaze_env import MazeSet, generate_mazes
from maze_gaze_env.datasets.named import named_mazes
from maze_gaze_env.mazes import MazeGenerator
from maze_gaze_env.support.files import InUse, check_output, claim
from maze_gaze_env.support.validation import check_integer
from maze_gaze_env.task.fovea import as_fovea
from maze_gaze_env.task.settings import Settings, fovea_at

OwnClass = Annotated[str | None, tyro.conf.arg(aliases=["--model"])]

_GENERATED = 20  # mazes, unless a count is given


def parse(name: str, function: Callable[..., Any], argv: list[str], **options: Any) -> Any:
    """Call `function` with `argv` as its arguments."""
    return tyro.cli(function, prog=f"maze-gaze {name}", args=argv, **options)


def unchecked(settings: type) -> type:
    """A twin of a dataclass that refuses nothing, for tyro, which would show a refusal in a box of its own."""
    return type(settings.__name__, (settings,), {"__post_init__": lambda self: None})


def flags_given(name: str, default: Any, argv: list[str], description: str) -> dict[str, Any]:
    """Those fields of the dataclass `default` that `argv` sets, not yet validated."""
    settings = unchecked(type(default))
    parsed = parse(name, settings, argv, default=settings(**vars(default)), description=description)
    typed = [word.partition("=")[0].removeprefix("--").replace("-", "_") for word in argv if word.startswith("--")]
    return {key: value for key, value in vars(parsed).items() if key in typed or value != getattr(default, key)}


@contextmanager
def output_folder(asked: Path | None, default: str) -> Iterator[Path]:
    """Claim the folder asked for, which must be new or empty; or else the first free of `default`, `default-2`, ..."""
    with ExitStack() as claims:
        if asked is None:
            folder = _claim_first_free(default, claims)
        else:
            folder = asked
            claims.enter_context(claim(folder))
        check_output(folder)
        yield folder


def _claim_first_free(default: str, claims: ExitStack) -> Path:
    number = 1
    while True:
        folder = Path(default if number == 1 else f"{default}-{number}")
        with suppress(InUse), ExitStack() as attempt:
            if not folder.exists():
                attempt.enter_context(claim(folder))
            if not folder.exists():  # still, now that nobody else can make it
                claims.push(attempt.pop_all())
                return folder
        number += 1


def chosen_mazes(source: str | None, count: int | None, seed: int, task: Settings | None = None) -> MazeSet:
    """For a --mazes flag: "li2022", "benchmark", a file or a folder, or None to generate them as `task` would."""
    check_integer("seed", seed, 0)
    if source is None:
        generator = MazeGenerator() if task is None else MazeGenerator.of(vars(task))
        return generate_mazes(_GENERATED if count is None else count, seed, **asdict(generator))
    mazes = named_mazes(source)
    if count is not None:
        check_integer("count", count, 1, len(mazes))
    return mazes[:count]


def agent_and_task(name: str, network: str | None, level: str | None, fovea: str | None) -> tuple[Adapter, Settings]:
    """The task is the level, or else the one that the agent was trained for. It says if their foveas differ."""
    networks = class_names(network)
    check_needed(networks, [name])
    asked = fovea if level is None else fovea_at(level, fovea)
    agent = Adapter(load_nearest(name, asked, networks))

    task = Settings(**agent.task) if level is None else Settings.of_level(level)
    if asked is not None:
        task = replace(task, fovea=as_fovea(asked))
    elif agent.fovea is not None:
        task = replace(task, fovea=agent.fovea)
    if not agent.suits(task.fovea):
        print(f"{name} was trained for the {agent.fovea} fovea, and looks through {task.fovea} as you asked.")
    return agent.through(task.fovea), task
