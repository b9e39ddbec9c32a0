"""Which floor no link watches, for the page to shade."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from radioshadow.arrays import Mask
from radioshadow.data.grid import Grid
from radioshadow.data.site import Site
from radioshadow.limits import MIN_NODES
from radioshadow.model.trained import Model
from radioshadow.service.http.views import as_text


def coverage_without(model: Model, lost: Collection[str] = ()) -> dict[str, Any]:
    """What the model's mesh watches while some of its nodes are out of use."""
    site, watched = model.site, model.watched
    if lost:
        nodes = [
            it.model_copy(update={"enabled": False}) if it.id in lost else it for it in site.nodes
        ]
        if sum(node.enabled for node in nodes) < MIN_NODES:
            watched = np.zeros_like(watched)
        else:
            watched = replace(model, site=site.model_copy(update={"nodes": nodes})).watched
    return describe_coverage(site, model.grid, model.on_floor, watched)


def describe_coverage(site: Site, grid: Grid, on_floor: Mask, watched: Mask) -> dict[str, Any]:
    """`unwatched` is a byte for each cell, from the top row down, in base64."""
    return {
        "columns": len(grid.xs),
        "rows": len(grid.ys),
        "extent": np.divide(grid.extent, site.metres_per_unit).tolist(),
        "unwatched": as_text((on_floor & ~watched)[::-1].astype(np.uint8)),
        "share": float((watched & on_floor).sum() / max(on_floor.sum(), 1)),
    }
