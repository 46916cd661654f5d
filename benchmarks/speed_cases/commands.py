"""Commands

Seconds, once each, on simulated data, in a fresh process. That includes starting Python and any libraries: torch
alone takes a second or two.
"""

import os
import shlex
from pathlib import Path

from maze_gaze_env import generate_mazes, save_mazes
from maze_gaze_env.scanpaths import write_scanpaths
from speed_cases import growth, in_fresh_process, simulated


def command(line):
    code = f"from maze_gaze_train.cli import main\ntry: assert main({shlex.split(line)}) == 0\nexcept SystemExit: pass"
    return in_fresh_process(code)[0]


def timings(k):
    os.environ["MAZE_GAZE_HOME"] = f"home{k}"
    save_mazes(generate_mazes(200 * k, seed=0), f"mazes{k}.json")
    write_scanpaths(simulated.people(3 * k), f"{k}.csv")
    simulated.write_asc(f"{k}.asc", 5 * k)
    simulated.write_samples(f"samples{k}.csv", 5 * k)
    simulated.write_repository(f"repository{k}", 2 * k)
    Path(f"plan{k}.toml").write_text(f'[grid]\nagent = ["sim"]\nseed = {list(range(24 * k))}')
    Path(f"sweep{k}.toml").write_text(f'[grid]\nagent = ["random"]\nseed = {list(range(2 * k))}')
    scenes, screen = f"{k}.csv --extent 39 39", "--screen-px 1920 1080 --width-cm 53 --distance-cm 60"
    lines = {
        "`benchmark` of `sim`, 200 mazes": f"benchmark --agents sim --runs 2 --mazes mazes{k}.json",
        "`benchmark` of `sim`, 300 trials of people": f"benchmark --agents sim --runs 2 --humans {k}.csv",
        "`data add`, 200 trials": f"data add li2022 --from repository{k}",
        "`import`, 5 minutes of ASC": f"import {k}.asc --out asc{k}.csv",
        "`import`, 5 minutes in a table": f"import samples{k}.csv --out table{k}.csv",
        "`import`, 300 trials of fixations": f"import {k}.csv --out fixations{k}.csv",
        "`stimuli`, 20 images": f"stimuli {screen} --count {20 * k}",
        "`watch`, a GIF of 5 mazes": f"watch path-follower --count {5 * k} --out {k}.gif",
        "`watch`, an MP4 of 5 mazes": f"watch path-follower --count {5 * k} --out {k}.mp4",
        "`train sim`, 20 updates": f"train sim --iterations {20 * k} --no-compile --out sim{k}",
        "`train ppo`, 5 updates": f"train ppo --iterations {5 * k} --out ppo{k}",
        "`train humanlike`, 300 trials": f"train humanlike --humans {k}.csv --iterations 100 --out humanlike{k}",
        "`scenewalk score`, 300 trials": f"scenewalk score {scenes}",
        "`scenewalk simulate`, 300 trials": f"scenewalk simulate {scenes} --out simulated{k}.csv",
        "`scenewalk fit --grid 32`, 300 trials": f"scenewalk fit {scenes} --grid 32 --out fit{k}.json",
        "`sweep --dry-run`, 24 runs": f"sweep plan{k}.toml --dry-run",
        "`sweep` of `random`, 2 runs": f"sweep sweep{k}.toml",
    }
    for name, line in lines.items():
        yield name, command(line)


def rows():
    yield from growth(timings, digits=1)
    yield "`--help`", f"{command('--help'):.2f}", "", ""
