"""Importing

An hour of simulated gaze at 1000 Hz, each row in a fresh process: binocular ASC in one recording block, and a table of
four columns. We also detect the fixations and write them with a quality report; pymovements only reads the file.
"""

from pathlib import Path

from speed_cases import in_fresh_process
from speed_cases.simulated import write_asc, write_samples

MINUTES = 60
MEASURES = "--width-cm 53 --distance-cm 60"
TABLE_GEOMETRY = "--units screen_px --origin top_left --screen-px 1920 1080"


def imported(file, flags):
    command = f"import {file} --out {file}.out.csv {flags}".split()
    return in_fresh_process(f"from maze_gaze_train.cli import main; assert main({command}) == 0")


def row(name, file, time, megabytes):
    size = Path(file).stat().st_size / 2**20
    return name, f"{time:.1f}", f"{megabytes:,.0f} MB", f"{megabytes / size:.1f}×"


def rows():
    write_asc("hour.asc", MINUTES)
    write_samples("hour.csv", MINUTES)
    our_time, our_memory = imported("hour.asc", MEASURES)
    peer_time, peer_memory = in_fresh_process(
        "import pymovements; assert len(pymovements.gaze.from_asc('hour.asc').samples) == 3_600_000"
    )
    yield "", "Seconds", "Peak memory", "Over the file's size", "Against the peer"
    yield *row("pymovements `from_asc`", "hour.asc", peer_time, peer_memory), "1.0×"
    yield *row("`maze-gaze import`, ASC", "hour.asc", our_time, our_memory), f"{peer_time / our_time:.1f}×"
    yield *row("`maze-gaze import`, a table", "hour.csv", *imported("hour.csv", f"{MEASURES} {TABLE_GEOMETRY}")), ""
