"""Which floor no link watches, for the page to shade."""

from typing import Any

import numpy as np

from radioshadow.arrays import Mask
from radioshadow.data.grid import Grid
from radioshadow.data.site import Site
from radioshadow.service.http.views import as_text


def describe_coverage(site: Site, grid: Grid, on_floor: Mask, watched: Mask) -> dict[str, Any]:
    """`unwatched` is a byte for each cell, from the top row down, in base64."""
    return {
        "columns": len(grid.xs),
        "rows": len(grid.ys),
        "extent": np.divide(grid.extent, site.metres_per_unit).tolist(),
        "unwatched": as_text((on_floor & ~watched)[::-1].astype(np.uint8)),
        "share": float((watched & on_floor).sum() / max(on_floor.sum(), 1)),
    }
