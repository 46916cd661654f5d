"""`maze-gaze benchmark`"""

import sys
from pathlib import Path
from typing import Literal

from maze_gaze_agents.registry import Bundled, agent_names
from maze_gaze_env.datasets.named import named_mazes
from maze_gaze_train.commands.shared import output_folder, parse

_DEFAULT_AGENTS = tuple(map(Bundled, ["tracer", "sim", "hybrid", "exit", "random"]))
_CONTROLS = tuple(map(Bundled, ["ideal-observer", "fixed-scan", "blind-guess"]))  # they suit every level


def run(
    agents: tuple[str, ...] = _DEFAULT_AGENTS,
    network: tuple[str, ...] = (),
    model: tuple[str, ...] = (),
    env: str | None = None,
    fovea: Literal["paper", "released", "none"] | None = None,
    humans: str | None = None,
    out: Path | None = None,
    mazes: str | None = None,
    size: int | None = None,
    layers: int | None = None,
    turn_probability: float | None = None,
    alleys: int | None = None,
    test_only: bool = False,
    runs: int | None = None,
    saccades: int | None = None,
    ball_speed: float | None = None,
    turn_cost: float | None = None,
    motor_noise: float | None = None,
    metrics: tuple[str, ...] = (),
    seed: int = 0,
) -> int:
    """Score agents on the task and against people. Prints a table, and writes report.html and results.json.

    Args:
        agents: Bundled names, run folders or my_module:make_agent. "all" is every bundled agent.
        network: As my_module:MyNetwork, the class of each run that trained your own.
        model: As my_module:MyModel, the class of each run that fitted your own.
        env: A level, such as MazeGaze-Narrow-v0. It sets the task, the mazes and the default agents.
        fovea: By default, the one that all the agents were trained for.
        humans: li2022, a scanpath file, or a folder of them. Without it, only the task is scored.
        out: A new folder. By default results, then results-2 and so on.
        mazes: li2022 for the real stimuli, a maze file, or drawings. By default people's, or held-out ones.
        size: Generate 200 mazes of this many cells a side. By default, the one size that the agents fit.
        layers: Generate them with this many walks in each.
        turn_probability: Generate them with this chance of a turn.
        alleys: Generate them with this many blind alleys.
        test_only: Keep to the test mazes, as happens anyway if an agent was fitted to people.
        runs: Episodes on each maze. By default, about 1,000 in all.
        saccades: In an episode. Unless agents were trained for another budget, 11, and more in large mazes.
        ball_speed: Pixels of path a step. By default, what the agents were trained for.
        turn_cost: Cells of path that a turn costs the ball. By default, likewise.
        motor_noise: A saccade's error, as a share of its length. By default, likewise.
        metrics: More columns against --humans: dtw, frechet, multimatch, quadrilateral_area.
        seed: For the noise, the agents and the bootstrap.
    """
    from maze_gaze_env.datasets import li2022
    from maze_gaze_train.benchmarking import benchmark
    from maze_gaze_train.support.console import console

    if env is not None and agents == _DEFAULT_AGENTS and isinstance(agents[0], Bundled):
        agents = _CONTROLS
    with output_folder(out, "results") as folder:
        report = benchmark(
            _with_all_spelt_out(agents, with_authors=li2022.is_added() and fovea != "paper"),
            humans=humans,
            network=network,
            model=model,
            env=env,
            fovea=fovea,
            mazes=None if mazes is None else named_mazes(mazes),
            size=size,
            layers=layers,
            turn_probability=turn_probability,
            alleys=alleys,
            test_only=test_only,
            runs=runs,
            saccades=saccades,
            ball_speed=ball_speed,
            turn_cost=turn_cost,
            motor_noise=motor_noise,
            metrics=metrics,
            seed=seed,
            progress=True,
        )
        report.save(folder)
        rows = report.results.agents.values()
        for row in rows:
            if row.traceback is not None:
                print(row.traceback, file=sys.stderr)
        console.print(report.table(), soft_wrap=False)
        print(f"Report: {folder / 'report.html'}")

    if humans is None:
        first = "" if li2022.is_added() else "run `maze-gaze data add li2022`, then "
        print(f"To compare with people, {first}add `--humans li2022`.")
    all_failed = all(row.error is not None for row in rows)
    return 1 if all_failed else 0


def _with_all_spelt_out(agents: tuple[str, ...], with_authors: bool) -> list[str]:
    names: list[str] = []
    for asked in agents:
        if asked == "all":
            names += [Bundled(name) for name in agent_names() if with_authors or not name.startswith("li2022-")]
        else:
            names.append(asked)
    return names


def main(argv: list[str]) -> int:
    return int(parse("benchmark", run, argv))
