"""One look for every figure, and how figures are saved."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from radioshadow.errors import InputError
from radioshadow.io.atomic import replacing

INK, MUTED, FAINT, PAPER = "#1c2733", "#66727f", "#dfe4ea", "#f6f8fa"
# Told apart with the common kinds of colour blindness too.
BLUE, RED, GREEN, AMBER, PURPLE, SKY = (
    "#0b6bcb",
    "#d1402b",
    "#12876f",
    "#e69f00",
    "#9a5fb4",
    "#56b4e9",
)
COLOURS = (BLUE, RED, GREEN, AMBER, PURPLE, SKY, MUTED)
EVIDENCE = LinearSegmentedColormap.from_list("evidence", [PAPER, "#ffe7a8", "#f7b23b"])
PICTURE_SUFFIXES = (".png", ".svg", ".pdf")

_SETTINGS: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": FAINT,
    "axes.grid": True,
    "axes.labelcolor": MUTED,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.w_pad": 0.08,
    "figure.titleweight": "bold",
    "font.size": 9.5,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 2,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "savefig.dpi": 140,
    "svg.hashsalt": "radioshadow",
    "text.color": INK,
    "text.parse_math": False,  # Users' names stay text, dollar signs and all.
    "xtick.color": FAINT,
    "xtick.labelcolor": MUTED,
    "ytick.color": FAINT,
    "ytick.labelcolor": MUTED,
}


@contextmanager
def styled_figure(width: float, height: float) -> Iterator[Figure]:
    """A figure of so many inches. Draw and save it inside the block, where the style holds."""
    with matplotlib.rc_context(_SETTINGS):
        yield Figure(figsize=(width, height))


def check_destination(path: Path, suffixes: tuple[str, ...] = PICTURE_SUFFIXES) -> None:
    """Refuse a name of the wrong kind, before any long work is spent on its content."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name must end in {' or '.join(suffixes)}")


def save_figure(figure: Figure, path: Path) -> None:
    check_destination(path)
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower())


def data_url(figure: Figure) -> str:
    """The figure as the `src` of an image in a self-contained page."""
    drawing = BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(drawing.getvalue()).decode()
