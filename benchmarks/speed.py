"""Time everything, beside its best peer in the same run, and rewrite docs/speed.md.

With names, as in `speed.py environment`, it times only those sections and leaves the page alone.
"""

import importlib
import os
import platform
import sys
import tempfile
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

SECTIONS = ["environment", "training", "scenewalk", "importing", "commands", "functions"]


def section(name):
    module = importlib.import_module(f"speed_cases.{name}")
    title, method = module.__doc__.split("\n\n", 1)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        header, *rows = module.rows()
    table = ["| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows]]
    text = "\n".join([f"## {title}\n", method, *table])
    print(text, end="\n\n", flush=True)
    return text


def processor():
    import torch

    return f"{os.cpu_count()} cores ({platform.machine()}, {torch.backends.cpu.get_cpu_capability()})"


if __name__ == "__main__":
    sections = [section(name) for name in sys.argv[1:] or SECTIONS]
    if not sys.argv[1:]:
        libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "torch", "minigrid", "pymovements"))
        head = f"`make bench` writes this page. These figures are from {processor()} and no GPU, with Python "
        head += f"{platform.python_version()},\n{libraries}."
        page = "\n\n".join(["# Speed", head, *sections]) + "\n"
        (Path(__file__).parents[1] / "docs/speed.md").write_text(page, encoding="utf-8")
