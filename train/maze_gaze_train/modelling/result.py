"""What `fit` returns."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from maze_gaze_agents.core.cards import ModelCard
from maze_gaze_agents.core.storage import save_agent
from maze_gaze_agents.models.agent import ModelAgent, agent_of
from maze_gaze_agents.models.model import Model
from maze_gaze_env.scanpaths.table_files import write_table
from maze_gaze_env.support.files import PathLike, atomic
from maze_gaze_env.support.words import counted

_STOPPED_SHORT = "The search stopped short of a peak, so these are not the likeliest. Does the model jump, or give NaN?"
_AT_A_BOUND = 0.01  # of the range


@dataclass(frozen=True)
class Fitted:
    model: type[Model]
    card: ModelCard
    estimates: pl.DataFrame
    """`subject` (null for all of them), `parameter`, `estimate`, its standard `error`, and the declaration."""
    scores: pl.DataFrame
    """`bits`, and any `duration_bits`, for each `subject` in each `fold` of what was `left_out`."""
    has_converged: bool

    @cached_property
    def agent(self) -> ModelAgent:
        """For `benchmark`."""
        return agent_of(self.card, self.model)

    def save(self, folder: PathLike) -> Path:
        """A new run folder, with `agent.json`, `estimates.csv` and `scores.csv`."""
        with atomic(folder) as draft:
            write_table(self.estimates, draft / "estimates.csv")
            if len(self.scores):
                write_table(self.scores, draft / "scores.csv")
            save_agent(draft, self.card, weights={})
        return Path(folder)

    def table(self) -> Group:
        """For `rich.print`."""
        table = Table("", "estimate", "error", "unit", box=box.SIMPLE_HEAD)
        if self.card.by_subject:
            table.add_column("over subjects")
        notes = [] if self.has_converged else [_STOPPED_SHORT]
        for row in self.estimates.filter(pl.col("subject").is_null()).iter_rows(named=True):
            name = row["parameter"]
            error = "" if row["error"] is None else f"± {row['error']:.2g}"
            cells = [name, f"{row['estimate']:.3g}", error, row["unit"]]
            own = [values[name] for values in self.card.by_subject.values()]
            if own:
                cells.append(f"{min(own):.3g} to {max(own):.3g}")
            table.add_row(*map(Text, cells))

            margin = min(row["estimate"] - row["low"], row["high"] - row["estimate"])
            if row["error"] is None:
                notes.append(f"{name} was not fitted: a small change in it does nothing. Is it unused, or rounded?")
            elif margin < _AT_A_BOUND * (row["high"] - row["low"]):
                notes.append(f"{name} is at a bound.")
        return Group(table, *map(Text, notes + self._left_out_in_words()))

    def _left_out_in_words(self) -> list[str]:
        if self.scores.is_empty():
            return []
        lines = []
        for (left_out,), rows in self.scores.group_by("left_out", maintain_order=True):
            scores = [score for score in ("bits", "duration_bits") if score in rows]
            listing = ", ".join(f"{score} {_mean_over_fixations(rows, score):.3f}" for score in scores)
            lines.append(f"On left-out {left_out}, in {counted(rows['fold'].n_unique(), 'fold')}: {listing}")
        return lines


def _mean_over_fixations(rows: pl.DataFrame, score: str) -> float:
    known = rows.drop_nulls(score)
    return float(np.average(known[score], weights=known["fixations"]))
