"""Frames to a GIF or an MP4."""

import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import imageio_ffmpeg
import numpy as np
from PIL import Image

from maze_gaze_env.support.errors import UserError
from maze_gaze_env.support.files import PathLike, atomic


def check_video_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in _WRITERS:
        raise UserError(f"{path} should end in {' or '.join(_WRITERS)}")


def write_video(frames: Iterable[np.ndarray], path: PathLike, fps: float) -> None:
    check_video_name(path)
    write = _WRITERS[Path(path).suffix.lower()]
    with atomic(path) as draft:
        write(iter(frames), draft, fps)


def _write_gif(frames: Iterator[np.ndarray], path: Path, fps: float) -> None:
    """All frames share the first one's colours. Choosing each frame's own would take ten times as long."""
    first = Image.fromarray(next(frames))
    colours = first.quantize(method=Image.Quantize.MAXCOVERAGE)

    def indexed(image: Image.Image) -> Image.Image:
        return image.quantize(palette=colours, dither=Image.Dither.NONE)

    rest = (indexed(Image.fromarray(frame)) for frame in frames)
    frame_ms = 1000 / fps
    indexed(first).save(path, save_all=True, append_images=rest, duration=frame_ms, loop=0, optimize=False)


def _write_mp4(frames: Iterator[np.ndarray], path: Path, fps: float) -> None:
    """Not through imageio, which ignores ffmpeg's exit status, and so takes a file that is cut short for whole."""
    first = next(frames)
    height, width, _ = first.shape
    source = f"-f rawvideo -pixel_format rgb24 -video_size {width}x{height} -framerate {fps} -i -"
    encoding = "-codec:v libx264 -pix_fmt yuv420p -crf 10 -preset veryfast"
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-loglevel", "error", *source.split(), *encoding.split(), path]
    with (
        suppress(BrokenPipeError),
        subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as ffmpeg,
    ):
        assert ffmpeg.stdin is not None
        for frame in chain([first], frames):
            ffmpeg.stdin.write(frame.tobytes())
    if ffmpeg.wait() != 0:
        raise OSError(f"ffmpeg could not write {path.name}: is the disk full?")


_WRITERS = {".gif": _write_gif, ".mp4": _write_mp4}
