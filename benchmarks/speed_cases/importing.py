"""Importing

An hour of simulated binocular ASC at 1000 Hz in one recording block, each in a fresh process. We also detect its
fixations and write them with a quality report; pymovements only reads the file.
"""

from speed_cases import in_fresh_process
from speed_cases.simulated import write_asc


def rows():
    write_asc("hour.asc", 60)
    command = ["import", "hour.asc", "--out", "hour.csv", "--width-cm", "53", "--distance-cm", "60"]
    ours = in_fresh_process(f"from maze_gaze_train.cli import main; assert main({command}) == 0")
    peer = in_fresh_process(
        "import pymovements; assert len(pymovements.gaze.from_asc('hour.asc').samples) == 3_600_000"
    )
    yield "", "Seconds", "Peak memory", "Against the peer"
    for name, (time, memory) in {"pymovements `from_asc`": peer, "`maze-gaze import`": ours}.items():
        yield name, f"{time:.1f}", f"{memory:,.0f} MB", f"{peer[0] / time:.1f}×"
