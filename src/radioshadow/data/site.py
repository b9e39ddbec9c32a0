"""Where the nodes, walls, exits and zones are."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
import shapely
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from radioshadow import limits
from radioshadow.arrays import Floats, Mask
from radioshadow.data.floor import Floor

NESTED_SHARE = 0.9  # of a zone must lie in a larger one for it to count as part of that
METRES_PER_UNIT = {"m": 1.0, "ft": 0.3048}
UNIT_NAMES = dict.fromkeys(["m", "metre", "metres", "meter", "meters"], "m") | dict.fromkeys(
    ["ft", "foot", "feet"], "ft"
)


def mac_digits(text: str) -> str | None:
    """The twelve lower-case hex digits of a MAC in any spelling; None if `text` is not one."""
    digits = re.sub(r"[\s:._-]", "", text).lower()
    return digits if re.fullmatch(r"[0-9a-f]{12}", digits) else None


def _match_key(name: str) -> str:
    """What is left of a node's name once its spelling is set aside."""
    name = unicodedata.normalize("NFC", name)
    return mac_digits(name) or re.sub(r"^(\d+)[.,]0+$", r"\1", name.strip()).casefold()


def _name(text: str) -> str:
    text = text.strip()
    if not 0 < len(text) <= limits.MAX_NAME:
        raise ValueError(f"must be 1 to {limits.MAX_NAME} characters long")
    if not re.sub(r"[\u00a0\u200d\u3000]", "", text).isprintable():
        raise ValueError(f"{text!r} holds a control character")
    return text


def _topic_level(text: str) -> str:
    if set(text) & set("/+#"):
        raise ValueError(f"{text!r} is used in MQTT topics, so it cannot hold / + or #")
    return text


def _not_a_formula(text: str) -> str:
    if text[0] in "=@-":
        raise ValueError(f"{text!r} cannot start with {text[0]}: spreadsheets would run it")
    return text


def _mac(text: str) -> str:
    if mac_digits(text) is None:
        raise ValueError(f"{text!r} is not a MAC such as a4:cf:12:0b:33:7e")
    return text.strip()


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


Name = Annotated[str, AfterValidator(_name)]
TopicLevel = Annotated[Name, AfterValidator(_topic_level)]
Number = Annotated[float, BeforeValidator(_not_boolean)]
Units = Annotated[
    Literal["m", "ft"], BeforeValidator(lambda u: UNIT_NAMES.get(str(u).strip().lower(), u))
]


Point = tuple[Number, Number]


def _encloses_something(corners: tuple[Point, ...]) -> tuple[Point, ...]:
    if not 3 <= len(corners) <= limits.MAX_CORNERS:
        raise ValueError(f"a polygon needs 3 to {limits.MAX_CORNERS} corners")
    if not shapely.MultiPoint(corners).convex_hull.area:
        raise ValueError("the polygon's corners lie on one line")
    return corners


Polygon = Annotated[tuple[Point, ...], AfterValidator(_encloses_something)]


class _Strict(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        validate_by_name=True,
        serialize_by_alias=True,
    )


class Node(_Strict):
    id: Annotated[TopicLevel, AfterValidator(_not_a_formula)]
    x: Number
    y: Number
    mac: Annotated[str, AfterValidator(_mac)] | None = None
    address: Annotated[str, AfterValidator(str.strip)] | None = None
    enabled: bool = True
    """A node that is switched off is neither listened to nor missed."""


class Wall(_Strict):
    start: Point = Field(validation_alias="from", serialization_alias="from")
    end: Point = Field(validation_alias="to", serialization_alias="to")

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if self.start == self.end:
            raise ValueError("a wall's two ends are the same point")
        return self


class Exit(_Strict):
    """A door by which people come and go."""

    x: Number
    y: Number


class Zone(_Strict):
    name: Name
    polygon: Polygon
    ignore: bool = False
    """What starts to move here is no person: a fan, a printer."""

    def contains(self, x: float, y: float) -> bool:
        inside = False
        for (ax, ay), (bx, by) in zip(
            self.polygon, self.polygon[1:] + self.polygon[:1], strict=True
        ):
            if (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay):
                inside = not inside
        return inside


class Site(_Strict):
    """A mesh as its owner describes it. Fields are in `units`; `positions` is in metres."""

    name: TopicLevel
    units: Units = "m"
    nodes: tuple[Node, ...]
    zones: tuple[Zone, ...] = ()
    frame_period: Number | None = None
    outline: Polygon | None = None
    """The floor, if it is not the nodes' rectangle."""
    walls: tuple[Wall, ...] = Field(default=(), max_length=limits.MAX_WALLS)
    exits: tuple[Exit, ...] = Field(default=(), max_length=limits.MAX_EXITS)
    pets: bool = False
    """Whether something small that moves about alone is taken for an animal."""

    @property
    def metres_per_unit(self) -> float:
        return METRES_PER_UNIT[self.units]

    @cached_property
    def ids(self) -> tuple[str, ...]:
        return tuple(node.id for node in self.nodes)

    @property
    def positions(self) -> Floats:
        """Node coordinates `[node, 2]` in metres."""
        places: Floats = np.array([(node.x, node.y) for node in self.nodes])
        return places * self.metres_per_unit

    @property
    def enabled(self) -> Mask:
        return np.array([node.enabled for node in self.nodes])

    @property
    def floor(self) -> Floor:
        (left, bottom), (right, top) = self.positions.min(0), self.positions.max(0)
        rectangle = np.array([(left, bottom), (right, bottom), (right, top), (left, top)])
        scale = self.metres_per_unit
        return Floor(
            np.multiply(self.outline, scale) if self.outline else rectangle,
            np.reshape([(wall.start, wall.end) for wall in self.walls], (-1, 2, 2)) * scale,
            np.reshape([(door.x, door.y) for door in self.exits], (-1, 2)) * scale,
        )

    @property
    def reach(self) -> tuple[Floats, Floats]:
        """Opposite corners, in metres, of the floor with a margin that links still sense."""
        points = np.vstack([self.positions, self.floor.outline])
        low, high = points.min(0), points.max(0)
        margin = max(1.0, 0.15 * float((high - low).max()))
        return low - margin, high + margin

    @property
    def summary(self) -> str:
        """One line, which gives the size so that wrong units are seen."""
        width, depth = np.ptp(self.positions, axis=0) / self.metres_per_unit
        return f"{self.name}: {len(self.nodes)} nodes over {width:.1f} × {depth:.1f} {self.units}"

    def index_of(self, name: str) -> int | None:
        """The node that an id or a MAC names, if any. Letter case and MAC separators are free."""
        index = self._indices.get(name)
        return self._indices.get(_match_key(name)) if index is None else index

    def numbered_from(self, first: int) -> list[int]:
        """The nodes that a format numbers from `first`: by id if those are the ids, or in order."""
        found = [self.index_of(str(first + n)) for n in range(len(self.nodes))]
        by_id = [index for index in found if index is not None]
        return by_id if len(by_id) == len(found) else list(range(len(found)))

    def zone_at(self, x: float, y: float) -> str | None:
        """The zone of a point in the site's units: the innermost, and of those the first."""
        around = [zone for zone in self.zones if zone.contains(x, y)]
        innermost = (
            zone for zone in around if not any(it in around for it in self.nested[zone.name])
        )
        return next((zone.name for zone in innermost), None)

    @cached_property
    def nested(self) -> dict[str, set[Zone]]:
        """The zones that lie inside each zone, as a bed does in its bedroom."""
        shapes = {zone: shapely.make_valid(shapely.Polygon(zone.polygon)) for zone in self.zones}
        return {
            zone.name: {
                other
                for other, inner in shapes.items()
                if inner.area < outer.area and (inner & outer).area >= NESTED_SHARE * inner.area
            }
            for zone, outer in shapes.items()
        }

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A changed copy, validated afresh so that no cached look-up goes stale."""
        return self.model_validate(self.model_dump() | dict(update or {}))

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {
            spelling: index
            for index, node in enumerate(self.nodes)
            for name in filter(None, (node.id, node.mac))
            for spelling in (name, _match_key(name))
        }

    @model_validator(mode="after")
    def _check_nodes(self) -> Self:
        if not limits.MIN_NODES <= len(self.nodes) <= limits.MAX_NODES:
            raise ValueError(
                f"a site needs {limits.MIN_NODES} to {limits.MAX_NODES} nodes, "
                f"and this one has {len(self.nodes)}"
            )
        for index, node in enumerate(self.nodes):
            for name in filter(None, (node.id, node.mac)):
                if self.index_of(_match_key(name)) != index:
                    raise ValueError(f"two nodes share the id or MAC {name!r}")
        if place := _repeated((node.x, node.y) for node in self.nodes):
            first, second, *_ = (node.id for node in self.nodes if (node.x, node.y) == place)
            raise ValueError(
                f"nodes {first!r} and {second!r} are both at {place}; "
                "if one is above the other, shift it a little"
            )
        xs, ys = [node.x for node in self.nodes], [node.y for node in self.nodes]
        side = max(max(xs) - min(xs), max(ys) - min(ys)) * self.metres_per_unit
        if not limits.MIN_SIDE <= side <= limits.MAX_SIDE:
            raise ValueError(
                f"the nodes span {side:.4g} m, and the limits are {limits.MIN_SIDE:g} to "
                f"{limits.MAX_SIDE:g} m a side; are the coordinates really in {self.units}?"
            )
        return self

    @model_validator(mode="after")
    def _check_floor(self) -> Self:
        if (working := int(self.enabled.sum())) < limits.MIN_NODES:
            raise ValueError(f"only {working} nodes are enabled; a mesh needs {limits.MIN_NODES}")
        floor = self.floor
        if self.outline:
            if not shapely.LinearRing(self.outline).is_simple:
                raise ValueError("the outline crosses itself; list its corners in order round it")
            if (side := np.ptp(floor.outline, axis=0).max()) > limits.MAX_SIDE:
                raise ValueError(
                    f"the outline spans {side:.4g} m, and the limit is {limits.MAX_SIDE:g} m a "
                    f"side; is it in {self.units}?"
                )
            for node, near in zip(self.nodes, floor.contains(self.positions, 1.0), strict=True):
                if not near:
                    raise ValueError(f"node {node.id!r} is over 1 m outside the outline")
        low, high = self.reach
        for kind, points in (("wall", floor.walls), ("exit", floor.exits)):
            for number, point in enumerate(points, 1):
                if (point < low).any() or (point > high).any():
                    raise ValueError(f"{kind} #{number} lies off the floor; is it in {self.units}?")
        return self

    @model_validator(mode="after")
    def _check_zones(self) -> Self:
        if len(self.zones) > limits.MAX_ZONES:
            raise ValueError(f"{len(self.zones)} zones are over the limit of {limits.MAX_ZONES}")
        if name := _repeated(zone.name for zone in self.zones):
            raise ValueError(f"two zones are named {name!r}")
        low, high = self.reach
        for zone in self.zones:
            corners = np.array(zone.polygon) * self.metres_per_unit
            if (corners.min(0) > high).any() or (corners.max(0) < low).any():
                raise ValueError(
                    f"zone {zone.name!r} lies outside the nodes' area; is it in {self.units}?"
                )
        return self

    @model_validator(mode="after")
    def _check_period(self) -> Self:
        period = self.frame_period
        if period is not None and not limits.MIN_PERIOD <= period <= limits.MAX_PERIOD:
            raise ValueError(
                f"frame_period is {period:g}, but must be {limits.MIN_PERIOD:g} to "
                f"{limits.MAX_PERIOD:g} seconds (not milliseconds)"
            )
        return self


def _repeated(items: Iterable[Any]) -> Any:
    """The first item that comes twice, or None."""
    seen = set()
    for item in items:
        if item in seen:
            return item
        seen.add(item)
    return None
