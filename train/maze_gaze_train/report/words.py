"""What the table and the page say round their numbers."""

from dataclasses import MISSING, fields
from typing import NamedTuple

from maze_gaze_env.levels import LEVELS
from maze_gaze_env.support.words import counted
from maze_gaze_env.task.field import MAX_SACCADES
from maze_gaze_env.task.fovea import as_fovea
from maze_gaze_train.scoring.results import Conditions, Results, Row
from maze_gaze_train.scoring.scores import SCORES


class Mark(NamedTuple):
    symbol: str
    meaning: str


MARKS = {
    "privileged": Mark("*", "is told more than the observations"),
    "fitted": Mark("†", "was fitted to people, on other mazes"),
    "kernel": Mark("‡", "has no priority map: its bits use a kernel fitted round its next gaze"),
    "other_fovea": Mark("§", "was trained for another fovea"),
    "other_task": Mark("‖", "was trained for other settings of the task"),
    "trained_on": Mark("¶", "was trained on some or all of these mazes"),
}


def symbols(row: Row) -> str:
    return "".join(MARKS[mark].symbol for mark in row.marks)


def summary(results: Results) -> str:
    """As in "50 test mazes × 20 runs, released fovea, 10 subjects (li2022)"."""
    conditions = results.conditions
    mazes = counted(results.maze_data.mazes, "test maze" if results.maze_data.test_only else "maze")
    parts = [f"{mazes} × {conditions.runs} runs", *_task(conditions)]
    if results.people_data is not None:
        parts.append(f"{counted(len(results.people_data.subjects), 'subject')} ({results.people_data.source})")
    return ", ".join(parts)


def _task(conditions: Conditions) -> list[str]:
    """A level's name, or the fovea and whatever else is not the paper's."""
    if conditions.env is not None and LEVELS[conditions.env]:
        return [conditions.env]
    parts = [f"{as_fovea(conditions.fovea)} fovea"]
    if conditions.saccades != MAX_SACCADES:
        parts.append(counted(conditions.saccades, "saccade"))
    for setting in fields(conditions):
        value = getattr(conditions, setting.name)
        if setting.default is not MISSING and value != setting.default and setting.name != "env":
            parts.append(f"{setting.name.replace('_', ' ')} {value:g}")
    return parts


def footnotes(results: Results) -> list[str]:
    """The marks in use, and why any score against people is missing."""
    in_use = {mark for _, row in results.rows for mark in row.marks}
    notes = [f"{mark.symbol} {mark.meaning}" for name, mark in MARKS.items() if name in in_use]
    if results.people is None or not any(row.scores for row in results.agents.values()):
        return notes
    missing = [score for name, score in SCORES.items() if name not in results.score_names]
    return notes + [score.needs for score in missing if score.needs is not None]
