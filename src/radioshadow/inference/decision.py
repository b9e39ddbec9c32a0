"""The state of the area and of each zone, from the filter's probabilities.

This is the only place that decides them.
"""

import math
from typing import NamedTuple

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.compiled import compiled
from radioshadow.data.fix import Doubt, State
from radioshadow.inference.search import Outcome
from radioshadow.inference.sight import View
from radioshadow.inference.track import Track, weigh
from radioshadow.model.links import LinkModel

SMALLEST_RADIUS = 0.4  # metres: a body's width, and how well a survey is ever labelled
HYSTERESIS = 3.0  # how much more doubt it takes to end `empty` than to begin it
INSIDE = 0.7  # the probability of being within the outline that a report needs


class Estimate(NamedTuple):
    """In metres."""

    x: float
    y: float
    radius: float
    track: Track


class Decision(NamedTuple):
    state: State
    reason: Doubt | None
    people: list[Estimate]
    zones: list[State]
    anyone: Floats
    """The probability that somebody is in each cell."""


def decide(
    links: LinkModel,
    tracks: list[Track],
    outcome: Outcome | None,
    view: View,
    anywhere: Floats,
    before: State,
    coast: float,
) -> Decision:
    """`outcome` is None for a frame with next to no readings, and `anywhere` is the prior of
    someone whom no track accounts for. People are reported for `coast` seconds unseen."""
    parameters, site = links.parameters, links.site
    people, anyone = [], np.zeros(len(links.places))
    for track in tracks:
        if track.confirmed or track.cell is not None:
            anyone += track.probability * track.belief
            if person := _place(links, track, coast):
                people.append(person)
    if outcome is not None:
        belief, evidence, _ = weigh(anywhere, outcome.spare, 1.0)
        odds = parameters.another_person if people else 1.0
        anyone += belief / (1 + math.exp(min(-evidence, 50)) / odds)

    reason: Doubt | None = None
    if people:
        reason = None
    elif outcome is not None and outcome.stale:
        reason = "stale_background"
    elif outcome is None or view.blind:
        reason = "blind"
    elif outcome.disturbed:
        reason = "unclear"
    elif anyone @ links.on_floor > (1 - parameters.sure) * (HYSTERESIS if before == "empty" else 1):
        reason = "out_of_sight"
    state: State = "occupied" if people else "unknown" if reason else "empty"

    zones: list[State] = ["unknown"] * len(site.zones)
    if zones and outcome is not None and reason in (None, "out_of_sight"):
        doubt = parameters.zone_doubt * (HYSTERESIS if state == "empty" else 1)
        clear = view.zones & (links.zone_cells @ anyone < doubt)
        zones = ["empty" if it else "unknown" for it in clear.tolist()]
    for number, zone in enumerate(site.zones):
        if any(
            zone.contains(it.x / site.metres_per_unit, it.y / site.metres_per_unit) for it in people
        ):
            zones[number] = "occupied"
    return Decision(state, reason, people, zones, anyone)


def _place(links: LinkModel, track: Track, coast: float) -> Estimate | None:
    """Where someone is, if they are surely there, on the floor, and lately seen."""
    parameters = links.parameters
    coast = min(coast, 0.6 * track.seen_seconds)
    if (
        not track.confirmed
        or track.unseen_seconds > coast
        or track.probability < 1 - parameters.sure
    ):
        return None
    flatter = bool(links.certainty[track.peak] < 0.2)
    x, y, spread, near = _summarise(
        links.places, track.belief, track.peak, parameters.same_place, flatter
    )
    # No other frame will correct a lone one, so it has to be sure of the place as well.
    if track.seen_frames == 1 and near < parameters.sure_of_place:
        return None
    if links.site.outline and track.belief @ links.on_floor < INSIDE:
        return None
    radius = math.hypot(spread, SMALLEST_RADIUS) + parameters.pace / 2 * track.unseen_seconds
    return Estimate(x, y, radius, track)


@compiled
def _summarise(
    places: Floats, belief: Floats, peak: int, same_place: float, flatter: bool
) -> tuple[float, float, float, float]:
    """The mean round the peak, the spread about the peak, and the share in the same place."""
    x = y = total = spread = near = 0.0
    for cell in range(len(places)):
        squared = (places[cell, 0] - places[peak, 0]) ** 2 + (
            places[cell, 1] - places[peak, 1]
        ) ** 2
        weight = belief[cell] * (squared <= (3 * same_place) ** 2)
        # A body is wider than a cell, so the middle of the prior's summit beats its top.
        if flatter and squared < same_place**2:
            weight = belief[peak] * (weight / belief[peak]) ** 0.35
        total += weight
        x += weight * places[cell, 0]
        y += weight * places[cell, 1]
        spread += belief[cell] * squared
        near += belief[cell] * (squared <= same_place**2)
    return x / total, y / total, (1.3 * spread) ** 0.5, near
