"""Offline HTML pages. Users' text is escaped, and figures are images, so nothing in them can run."""

import base64
import io
import warnings
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from maze_gaze_env.support import palette


def svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "maze-gaze"}  # with a fixed salt, a figure's bytes repeat
    with matplotlib.rc_context(style), warnings.catch_warnings(action="ignore"):
        figure.savefig(buffer, format="svg", metadata={"Date": None})  # a glyph that we lack, the browser has
    return buffer.getvalue()


def render_page(template: Path, **values: Any) -> str:
    """Fill a Jinja template, which may extend `page.html` and show an SVG with the filter `embedded`."""
    loader = jinja2.FileSystemLoader([template.parent, Path(__file__).parent])
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    pages.filters["embedded"] = _as_data_url
    return pages.get_template(template.name).render(palette=palette, **values)


def _as_data_url(svg_image: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg_image).decode()
