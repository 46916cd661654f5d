"""What the table and the page say round their numbers."""

from dataclasses import MISSING, fields
from typing import NamedTuple

from maze_gaze_env.levels import LEVELS
from maze_gaze_env.support.words import counted
from maze_gaze_env.task.field import EXIT_RADIUS, MAX_SACCADES
from maze_gaze_env.task.fovea import as_fovea
from maze_gaze_train.scoring.conditions import Conditions
from maze_gaze_train.scoring.read_out import PARAMETERS
from maze_gaze_train.scoring.results import INTER_SUBJECT, MAZE_BLIND, OTHER_PEOPLE, OWN_REPEAT, RESAMPLED, Results, Row
from maze_gaze_train.scoring.scores import SCORES
from maze_gaze_train.scoring.signatures import LOST, trial_measures


class Mark(NamedTuple):
    symbol: str
    meaning: str
    matters_for_the_task: bool = True


MARKS = {
    "privileged": Mark("*", "is told more than the observations"),
    "fitted": Mark("†", "was fitted to people, on other mazes"),
    "per_subject": Mark("#", "has parameters for each subject, and is told who is looking"),
    "read_out": Mark("‡", f"has no priority map: its bits use a read-out with {PARAMETERS} parameters", False),
    "timed": Mark("°", "has durations, which the judge also uses", False),
    "other_fovea": Mark("§", "was trained for another fovea"),
    "other_task": Mark("‖", "was trained for other settings of the task"),
    "trained_on": Mark("¶", "was trained on some or all of these mazes"),
}

_PAPERS_NETWORK = "Li et al.'s recurrent network"
_REINFORCED = "learnt the task from reward alone"
_ROWS = {
    "simulation": "A hidden ball runs the path that the model believes in, and its eyes follow the ball.",
    "humanlike": "A recurrent network fitted to people, which corrects the simulation of a hidden ball.",
    MAZE_BLIND: "A model of people that knows their earlier fixations, and never sees the maze.",
    "scenewalk": "SceneWalk, a model of attention and inhibition, on the corridor that it sees ahead.",
    "exit": f"{_PAPERS_NETWORK}, trained to look at the exit.",
    "sim": f"{_PAPERS_NETWORK}, trained to guess where the ball is.",
    "hybrid": f"{_PAPERS_NETWORK}, trained both to guess where the ball is and to look at the exit.",
    "li2022-exit": f"{_PAPERS_NETWORK} with its authors' weights, trained to look at the exit.",
    "li2022-sim": f"{_PAPERS_NETWORK} with its authors' weights, trained to guess where the ball is.",
    "li2022-hybrid": f"{_PAPERS_NETWORK} with its authors' weights, trained for both the ball and the exit.",
    "tracer": "A network that traces every likely path, trained to guess where the ball is.",
    "ppo": f"A PPO policy that {_REINFORCED}.",
    "recurrent-ppo": f"A PPO policy with a memory that {_REINFORCED}.",
    "sac": f"A soft actor-critic that {_REINFORCED}.",
    "ideal-observer": "Weighs the evidence by Bayes' rule, and looks where it expects to learn most.",
    "fixed-scan": "Weighs the evidence by Bayes' rule, and looks along a fixed grid.",
    "path-follower": "Is told the solution, and looks at the ball.",
    "blind-guess": "Looks where exits usually are for its entrance.",
    "center": "Stares at the middle.",
    "random": "Looks anywhere.",
    OTHER_PEOPLE: "Each subject against the rest. For the judge, a random half of their trials against the other half.",
    OWN_REPEAT: "Each subject against their own second showing of a maze.",
    INTER_SUBJECT: "Expects a saccade to end where other subjects' did from nearby on that maze. It is no ceiling.",
    RESAMPLED: "People's saccades, strung together at random until they end near the exit.",
}


def about(name: str, row: Row) -> str:
    if row.is_ours and name in _ROWS:
        return _ROWS[name]
    if name.endswith("IQM"):
        return "The interquartile mean of runs that differ only in their seed."
    return "Supplied by whoever ran this benchmark."


def plain_name(name: str) -> str:
    """Where they are compared with nobody, other people are just people."""
    return "people" if name == OTHER_PEOPLE else name


def symbols(row: Row, board: str) -> str:
    return "".join(MARKS[mark].symbol for mark in row.marks if _belongs(MARKS[mark], board))


def fitted_parameters(row: Row) -> str:
    has_none_to_count = row.runs is None and row.fitted_parameters == 0  # people, or an agent that failed
    if has_none_to_count:
        return ""
    return "?" if row.fitted_parameters is None else f"{row.fitted_parameters:,}"


def _belongs(mark: Mark, board: str | None) -> bool:
    return board != "task" or mark.matters_for_the_task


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


def footnotes(results: Results, board: str | None = None) -> list[str]:
    """The marks in use, why any score against people is missing, and why people have no success."""
    in_use = {mark for _, row in results.rows for mark in row.marks}
    marks = [mark for name, mark in MARKS.items() if name in in_use and _belongs(mark, board)]
    notes = [f"{mark.symbol} {mark.meaning}" for mark in marks]
    if results.people is None or not any(row.scores for row in results.agents.values()):
        return notes
    if board != "task":
        missing = [score for name, score in SCORES.items() if name not in results.score_names]
        notes += [score.needs for score in missing if score.needs is not None]
        blind = results.agents.get(MAZE_BLIND, Row())
        if blind.scores and not blind.is_ours:
            notes.append("Gains and read-outs rest on the maze-blind that was supplied, and not on the bundled one")
    if board != "likeness":
        misses = trial_measures(results.people, results.mazes)["exit_distance"].to_numpy()
        notes.append(
            f"People have no success, since recorded gaze is too coarse for its {EXIT_RADIUS:g} px: their cleaned "
            f"scanpaths end that near the exit in {(misses <= EXIT_RADIUS).mean():.0%} of trials, and within "
            f"{LOST:g} px in {(misses <= LOST).mean():.0%}"
        )
    return notes
