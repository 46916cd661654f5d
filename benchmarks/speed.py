"""Time what users wait for, beside its best peer in the same run, and rewrite docs/speed.md.

With names, as in `speed.py environment`, it times only those sections and leaves the page alone. `commands` and
`functions` are not on the page: they time everything else, at the usual size and at ten times that.
"""

import importlib
import os
import platform
import sys
import tempfile
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

SECTIONS = ["environment", "agents", "training", "scenewalk", "importing"]
FOOT = "`python benchmarks/speed.py commands functions` times every command and public function, at two sizes."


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

    from maze_gaze_agents.differentiable.devices import has_bfloat16

    bfloat16 = "native" if has_bfloat16(torch.device("cpu")) else "no native"
    return (
        f"{os.cpu_count()} cores ({platform.machine()}, {torch.backends.cpu.get_cpu_capability()}, {bfloat16} bfloat16)"
    )


if __name__ == "__main__":
    sections = [section(name) for name in sys.argv[1:] or SECTIONS]
    if not sys.argv[1:]:
        libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "torch", "minigrid", "pymovements"))
        head = f"`make bench` writes this page. These figures are from {processor()} and no GPU,\nwith Python "
        head += f"{platform.python_version()}, {libraries}."
        page = "\n\n".join(["# Speed", head, *sections, FOOT]) + "\n"
        (Path(__file__).parents[1] / "docs/speed.md").write_text(page, encoding="utf-8")
