"""Each module is a section of `speed.py`'s output: its docstring is the text, and `rows()` the table."""

import subprocess
import sys
import time


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def best_of(rounds, *functions):
    """Each function's least time. They take turns, so that a busy spell slows all alike."""
    return [min(times) for times in zip(*([seconds(f) for f in functions] for _ in range(rounds)), strict=True)]


def in_fresh_process(code):
    """Seconds from start to exit, and peak megabytes (Linux)."""
    peak = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    start = time.perf_counter()
    out = subprocess.run([sys.executable, "-c", code + peak], check=True, capture_output=True, text=True).stdout
    return time.perf_counter() - start, int(out.split()[-1]) / 1024


def growth(timings, digits):
    """Rows for `timings(k)`, which yields each case's name and time at k times the usual size."""
    yield "The usual size", "Usual", "Ten times", "Growth"
    for (name, usual), (_, large) in zip(list(timings(1)), list(timings(10)), strict=True):
        yield name, f"{usual:,.{digits}f}", f"{large:,.{digits}f}", f"{large / usual:.1f}×"
