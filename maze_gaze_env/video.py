"""Frames to a GIF or an MP4."""

from collections.abc import Iterable
from pathlib import Path

import imageio.v2 as imageio
import numpy as np

from maze_gaze_env.files import PathLike, atomic


def write_video(frames: Iterable[np.ndarray], path: PathLike, fps: float) -> None:
    options = {".gif": {"duration": 1000 / fps, "loop": 0}, ".mp4": {"fps": fps, "quality": 8}}.get(
        Path(path).suffix.lower()
    )
    if options is None:
        raise ValueError(f"{path} should end in .gif or .mp4")
    with atomic(path) as draft, imageio.get_writer(draft, **options) as video:  # type: ignore[arg-type]
        for frame in frames:
            video.append_data(frame)
