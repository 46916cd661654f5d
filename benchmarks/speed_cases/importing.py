"""Importing

An hour of simulated binocular ASC at 1000 Hz in one recording block, each in a fresh process. We also detect its
fixations and write them with a quality report; pymovements only reads the file.
"""

from pathlib import Path

import numpy as np
import polars as pl

from speed_cases import in_fresh_process


def write_asc(path, minutes):
    rng, n = np.random.default_rng(0), 60_000 * minutes
    xy = rng.uniform(200, 900, (n // 300, 2)).repeat(300, 0)
    eyes = [np.column_stack([xy + rng.normal(0, 0.3, xy.shape), np.full(n, 1900.0)]) for _ in range(2)]
    samples = pl.DataFrame(np.hstack(eyes)).insert_column(0, pl.Series("t", np.arange(n) + 1_000_000))
    with Path(path).open("wb") as file:
        file.write(
            b"** EYELINK II CL v6.14\nMSG\t999998 RECCFG CR 1000 2 1 LR\nMSG\t999999 GAZE_COORDS 0 0 1919 1079\n"
        )
        file.write(b"START\t1000000 \tLEFT\tRIGHT\tSAMPLES\tEVENTS\n")
        file.write(b"SAMPLES\tGAZE\tLEFT\tRIGHT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2\n")
        text = samples.with_columns(flags=pl.lit(".....")).write_csv(
            separator="\t", include_header=False, float_precision=1
        )
        file.write(text.replace("\t", "\t  ").replace("  .....", ".....").encode())
        file.write(f"END\t{1_000_000 + n} \tSAMPLES\tEVENTS\tRES\t 38.0\t 38.0\n".encode())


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
