"""An account of an import: how each file was read, and everything that was left out."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from maze_gaze_env.support.words import counted
from maze_gaze_env.trackers.fixations import Quality
from maze_gaze_env.trackers.recording import Finding

_TRIALS_NAMED = 12  # in a line of the summary


@dataclass(frozen=True)
class FileAccount:
    name: str
    format: str  # its title
    findings: list[Finding]


@dataclass
class Account:
    files: list[FileAccount] = field(default_factory=list)
    quality: defaultdict[str, Quality] = field(default_factory=lambda: defaultdict(Quality))  # by subject

    @property
    def findings(self) -> list[Finding]:
        return [finding for file in self.files for finding in file.findings]

    def summary(self) -> list[str]:
        formats = Counter(file.format for file in self.files)
        lines = [f"Read {counted(count, 'file')} as {title}." for title, count in formats.items()]
        samples = sum(quality.samples for quality in self.quality.values())
        lost = sum(quality.lost_samples for quality in self.quality.values())
        if lost > 0:
            lines.append(f"Lost by the tracker: {counted(lost, 'sample')} of {samples:,} ({lost / samples:.1%}).")
        alike = defaultdict(list)
        for finding in self.findings:
            alike[finding.left_out, finding.noun, finding.what].append(finding)
        return lines + [_line(findings) for findings in alike.values()]


def _line(findings: list[Finding]) -> str:
    """Of findings that differ only in where they were made."""
    first = findings[0]
    verb = "Left out" if first.left_out else "Kept"
    line = f"{verb}: {counted(sum(finding.count for finding in findings), first.noun)} {first.what}"
    if first.noun != "trial":
        return f"{line}."
    trials = defaultdict(list)
    for finding in findings[:_TRIALS_NAMED]:
        trials[finding.subject].append(finding.trial)
    names = "; ".join(f"{subject}: {', '.join(own)}" for subject, own in trials.items())
    more = ", and more" if len(findings) > _TRIALS_NAMED else ""
    return f"{line} ({names}{more})."


def describe_detector(detector: Mapping[str, Any] | None) -> str:
    """As in "velocity, 50 degrees a second, smoothed by 4 ms"."""
    match detector:
        case {"name": "mixed", "each": [*each]}:
            return "; ".join(dict.fromkeys(map(describe_detector, each)))
        case {"name": name, "threshold": float() | int() as threshold, "smoothing_ms": float() | int() as smoothing}:
            return f"{name}, {threshold:g} degrees a second, smoothed by {smoothing:g} ms"
        case {"name": name}:
            return str(name)
    return "unknown"
