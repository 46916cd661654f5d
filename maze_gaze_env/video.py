"""Frames to a GIF or an MP4."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import imageio.v2 as imageio
import numpy as np
from PIL import Image

from maze_gaze_env.files import PathLike, atomic


def check_video_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in _WRITERS:
        raise ValueError(f"{path} should end in {' or '.join(_WRITERS)}")


def write_video(frames: Iterable[np.ndarray], path: PathLike, fps: float) -> None:
    check_video_name(path)
    with atomic(path) as draft:
        _WRITERS[Path(path).suffix.lower()](iter(frames), draft, fps)


def _write_gif(frames: Iterator[np.ndarray], path: Path, fps: float) -> None:
    """All frames share the first one's colours. Choosing each frame's own would take ten times as long."""
    first = Image.fromarray(next(frames))
    colours = first.quantize(method=Image.Quantize.MAXCOVERAGE)

    def indexed(image: Image.Image) -> Image.Image:
        return image.quantize(palette=colours, dither=Image.Dither.NONE)

    rest = (indexed(Image.fromarray(frame)) for frame in frames)
    indexed(first).save(path, save_all=True, append_images=rest, duration=1000 / fps, loop=0, optimize=False)


def _write_mp4(frames: Iterator[np.ndarray], path: Path, fps: float) -> None:
    with imageio.get_writer(path, fps=fps, quality=8, output_params=["-preset", "veryfast"]) as video:
        for frame in frames:
            video.append_data(frame)


_WRITERS = {".gif": _write_gif, ".mp4": _write_mp4}
