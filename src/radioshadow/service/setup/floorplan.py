"""The optional picture under the floor."""

import io
from pathlib import Path
from typing import Any
from uuid import uuid4

from PIL import Image, ImageOps
from pydantic import BaseModel, Field

from radioshadow.errors import InputError
from radioshadow.io.atomic import replacing
from radioshadow.service.storage.store import Store

FORMATS = "PNG", "JPEG", "WEBP"
MOST_BYTES = 8_000_000
MOST_PIXELS = 25_000_000
KEPT_SIDE = 2000
TOO_LARGE = "a floor plan may be up to 8 MB and 25 megapixels"


class Placement(BaseModel):
    """The picture's bottom left corner and width, in metres."""

    x: float = Field(ge=-1e7, le=1e7)
    y: float = Field(ge=-1e7, le=1e7)
    width: float = Field(ge=0.1, le=1000)


class FloorPlan:
    def __init__(self, folder: Path, store: Store) -> None:
        self.path = folder / "floorplan.webp"
        self._store = store
        self._plan: dict[str, Any] | None = store.get("floorplan", None)
        if not self.path.exists():
            self._plan = None

    def describe(self) -> dict[str, Any] | None:
        return self._plan

    def replace(self, upload: bytes, placement: Placement) -> None:
        """Keep only the pixels, so that a photograph's location and anything else in it is gone."""
        picture = _decode(upload)
        with replacing(self.path) as file:
            picture.save(file, "WEBP", quality=85, exif=b"", xmp=b"", icc_profile=None)
        url = f"dashboard/floorplan?{uuid4().hex}"
        self._place(url, placement, picture.height / picture.width)

    def move(self, placement: Placement) -> None:
        if not (plan := self._plan):
            raise InputError("there is no floor plan to move")
        self._place(plan["url"], placement, plan["height"] / plan["width"])

    def remove(self) -> None:
        self._keep(None)
        self.path.unlink(missing_ok=True)

    def _place(self, url: str, placement: Placement, shape: float) -> None:
        self._keep({"url": url, **placement.model_dump(), "height": placement.width * shape})

    def _keep(self, plan: dict[str, Any] | None) -> None:
        self._store.set("floorplan", plan)
        self._plan = plan


def _decode(upload: bytes) -> Image.Image:
    try:
        with Image.open(io.BytesIO(upload), formats=FORMATS) as picture:
            if picture.width * picture.height <= MOST_PIXELS:
                picture.thumbnail((KEPT_SIDE, KEPT_SIDE))
                return ImageOps.exif_transpose(picture).convert("RGBA")
    except Image.DecompressionBombError:
        pass
    except (OSError, ValueError, SyntaxError):
        raise InputError("a floor plan must be a whole PNG, JPEG or WebP picture") from None
    raise InputError(TOO_LARGE)
