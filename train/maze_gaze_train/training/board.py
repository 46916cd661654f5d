"""A run's curves, for TensorBoard. Its own writer works in a thread, where a full disk gives only a traceback."""

import io
import time
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from maze_gaze_env.support.files import writing


class Board:
    def __init__(self, folder: Path, first_iteration: int) -> None:
        """Points from `first_iteration` on, which a run that was killed may have left, are withdrawn."""
        self.file = folder / f"events.out.tfevents.{time.time_ns()}"
        folder.mkdir(exist_ok=True)
        self._write(first_iteration, file_version="brain.Event:2")
        self._write(first_iteration, session_log=SessionLog(status=SessionLog.START))

    def add_scalars(self, values: dict[str, float], iteration: int) -> None:
        entries = [Summary.Value(tag=name, simple_value=value) for name, value in values.items()]
        self._write(iteration, summary=Summary(value=entries))

    def add_figure(self, name: str, figure: Figure, iteration: int) -> None:
        png = io.BytesIO()
        figure.savefig(png, format="png")
        width, height = figure.canvas.get_width_height()
        image = Summary.Image(height=height, width=width, colorspace=4, encoded_image_string=png.getvalue())
        self._write(iteration, summary=Summary(value=[Summary.Value(tag=name, image=image)]))

    def _write(self, iteration: int, **content: Any) -> None:
        event = Event(wall_time=time.time(), step=iteration, **content)
        with writing(self.file), self.file.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())
