"""What the page's maze browser shows, as plain data."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from maze_gaze_env import Field
from maze_gaze_env.mazes.storage import maze_to_json
from maze_gaze_train.report.tidy import maze_names
from maze_gaze_train.scoring.results import Results, Row
from maze_gaze_train.scoring.tables import Fixations

MAZES = 200
_TRIALS = 2  # of each subject or agent on a maze
_SHADES = 16
_FAINTEST_BITS = -8  # below a map's peak

Json = dict[str, Any]


def browser_data(results: Results) -> Json:
    names = maze_names(results)
    mazes = [
        maze_to_json(maze) | {"name": names[number], "turns": maze.turns}
        for number, maze in enumerate(results.mazes[:MAZES])
    ]
    return {
        "mazes": mazes,
        "grid": Field(results.mazes.size).grid[[0, -1]].tolist(),
        "agents": [_agent(name, row) for name, row in results.agents.items() if row.fixations is not None],
        "subjects": _subjects(results),
        "predicted": _predicted_trials(results),
    }


def _agent(name: str, row: Row) -> Json:
    assert row.fixations is not None
    scores = {}
    for score, values in row.values.items():
        by_maze = values.by("maze")
        if by_maze is not None:
            scores[score] = {maze: round(value, 6) for maze, value in by_maze.iter_rows() if maze < MAZES}

    predictions = {}
    if row.predictions is not None:
        for trial, maps in row.predictions.maps.items():
            bits = row.predictions.table.filter(trial=trial)["bits"].round(1).to_list()
            predictions[trial] = {"maps": _strip(np.array(maps)), "bits": bits[1 : len(maps) + 1]}
    scanpaths = _first_few(row.fixations, row.fixations.trials_by_maze)
    return {"name": name, "scanpaths": scanpaths, "scores": scores, "predictions": predictions}


def _subjects(results: Results) -> list[Json]:
    people = results.people
    if people is None or results.humans is None:
        return []
    found = []
    for number, subject in enumerate(results.humans.subjects):
        own = [trials[people.subject[trials] == number] for trials in people.trials_by_maze]
        found.append({"name": subject, "scanpaths": _first_few(people, own)})
    return found


def _predicted_trials(results: Results) -> dict[int, Json]:
    """By maze, the trial for which the agents' maps were kept."""
    people = results.people
    trials = {trial for row in results.agents.values() if row.predictions is not None for trial in row.predictions.maps}
    if people is None or results.humans is None:
        return {}
    return {
        int(people.maze[trial]): {
            "trial": trial,
            "subject": results.humans.subjects[people.subject[trial]],
            "scanpath": people.scanpaths[trial].round(1).tolist(),
        }
        for trial in sorted(trials)
    }


def _first_few(fixations: Fixations, trials_by_maze: list[np.ndarray]) -> list[list[Any]]:
    """[maze][trial][fixation]"""
    return [[xy.round(1).tolist() for xy in fixations.scanpaths_of(own[:_TRIALS])] for own in trials_by_maze[:MAZES]]


def _strip(maps: np.ndarray) -> str:
    """Maps of chances, one under another, as a white PNG that is clear where they are slight."""
    below_the_peak = np.log2(maps / (maps.max((1, 2), keepdims=True) + 1e-30) + 1e-30)
    shades = (_SHADES - 1) * (1 - below_the_peak / _FAINTEST_BITS).clip(0, 1)
    image = Image.fromarray(np.vstack(shades.round()).astype(np.uint8))
    image.putpalette([255] * 3 * _SHADES)
    opacities = bytes(np.linspace(0, 255, _SHADES).astype(np.uint8))
    content = io.BytesIO()
    image.save(content, "png", bits=4, transparency=opacities)
    return "data:image/png;base64," + base64.b64encode(content.getvalue()).decode()
