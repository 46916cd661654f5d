"""The messages that begin and end trials."""

import re
from collections.abc import Collection
from pathlib import Path

from maze_gaze_env.support.errors import UserError
from maze_gaze_env.trackers.settings import MESSAGE_FLAGS, ImportSettings, flag


def check_patterns_match(path: Path, messages: Collection[str], settings: ImportSettings) -> None:
    for name in settings.given(*MESSAGE_FLAGS):
        pattern = getattr(settings, name)
        if not any(re.search(pattern, message) for message in messages):
            raise UserError(f"{flag(name)} {pattern!r} matches no message in {path}")


def trial_name(start: re.Pattern[str], message: str) -> str | None:
    """What the pattern's group catches, if it has one."""
    match = start.search(message)
    if match and match.groups() and match[1]:
        return match[1]
    return None
