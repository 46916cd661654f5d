"""Download an archive, with a checksum and a count of its bytes."""

from collections.abc import Callable
from pathlib import Path

import pooch
import requests

from maze_gaze_env.support.errors import UserError

_TIMEOUT_S = 60
_BY_HAND = "fetch it by hand and pass it with --from"


def download(url: str, sha256: str | None, folder: Path, progress: Callable[[int, int | None], object]) -> Path:
    """`progress` is told the bytes so far, and the total if the server states one."""
    pooch.get_logger().setLevel("WARNING")  # it would advise the user on how to call pooch
    downloader = pooch.HTTPDownloader(progressbar=_ByteCounter(progress), timeout=_TIMEOUT_S)
    try:
        return Path(pooch.retrieve(url, sha256, fname="archive", path=folder, downloader=downloader))
    except requests.exceptions.ChunkedEncodingError:
        raise OSError(f"the download of {url} was truncated: try again, or {_BY_HAND}") from None
    except OSError as error:
        raise OSError(f"could not download {url}: {error}. You can {_BY_HAND}") from None
    except ValueError as error:  # as for a wrong checksum
        raise UserError(f"could not download {url}: {error}") from None


class _ByteCounter:
    """What pooch takes for a progress bar."""

    def __init__(self, progress: Callable[[int, int | None], object]) -> None:
        self.progress = progress
        self.total = 0  # pooch sets it, to 0 if the server does not say
        self.received = 0

    def update(self, count: int) -> None:
        self.received += count
        if self.total == 0:
            self.progress(self.received, None)
        else:
            self.progress(min(self.received, self.total), self.total)  # pooch counts every chunk as a full one

    def reset(self) -> None:
        """pooch calls this at the end, and then counts the total again."""

    def close(self) -> None:
        pass
