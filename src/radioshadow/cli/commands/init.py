from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from radioshadow import limits
from radioshadow.cli.live import finite
from radioshadow.errors import InputError


class Units(StrEnum):
    m = "m"
    ft = "ft"


def init(
    path: Annotated[Path, typer.Argument(help="The site file to write.")] = Path("site.toml"),
    name: Annotated[str, typer.Option(help="The site's name.")] = "home",
    nodes: Annotated[
        int, typer.Option(min=limits.MIN_NODES, max=limits.MAX_NODES, help="How many nodes.")
    ] = 12,
    width: Annotated[
        float, typer.Option(min=0.5, max=330, callback=finite, help="The area's size along x.")
    ] = 5.0,
    depth: Annotated[
        float, typer.Option(min=0.5, max=330, callback=finite, help="The area's size along y.")
    ] = 4.0,
    units: Annotated[Units, typer.Option(help="The unit of all lengths.")] = Units.m,
) -> None:
    """Write a commented site file, with the nodes spaced evenly round a rectangle."""
    from radioshadow.io.site_file import parse_site
    from radioshadow.service.setup.provisioning import site_template
    from radioshadow.simulation.layouts import ring

    if path.exists():
        raise InputError(f"{path}: exists already; choose another name or remove it")
    scale = max(width, depth) / 50  # Drawn at a size that is within a site's limits in any unit.
    places = (ring(nodes, width / scale, depth / scale).positions * scale).round(2).tolist()
    listed = [{"id": str(number), "x": x, "y": y} for number, (x, y) in enumerate(places, 1)]
    site = parse_site({"name": name, "units": units.value, "nodes": listed})
    path.write_text(site_template(site), encoding="utf-8")
    print(f"Wrote {path}. Put the nodes' real positions in it.")
