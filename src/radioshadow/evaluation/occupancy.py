"""Scores for several people at once, and for each zone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.data.fix import Fix
from radioshadow.data.floor import inside
from radioshadow.data.site import Site, Zone
from radioshadow.evaluation.metrics import NO_POSITION_ERROR, mean

FOUND_WITHIN = 1.0
"""Metres."""


@dataclass(frozen=True)
class PeopleScores:
    """Of the frames in which so many people were there. Shares run from 0 to 1."""

    people: int
    frames: int
    read_empty: float | None
    counted_right: float | None
    counted_too_many: float | None
    all_found: float | None
    """Each person had a position of their own within 1 m."""
    mean_error_m: float | None
    """With people and positions paired one to one. A person left without one counts 4 m."""
    accusing: float | None


@dataclass(frozen=True)
class ZoneScores:
    occupied_frames: int
    detected: float | None
    """Of frames with someone in the zone: `occupied`."""
    read_empty: float | None
    """Of frames with someone in the zone: `empty`."""
    cleared: float | None
    """Of frames with nobody in the zone: `empty`."""
    false_alarms: float | None
    """Of frames with nobody in the zone: `occupied`."""


@dataclass(frozen=True)
class Occupancy:
    """The truth and the answer side by side, one row a frame."""

    errors: Floats
    """`[frame, person]` in metres, NaN for one who was not there."""
    named: Ints
    empty: Mask
    accusing: Mask
    in_zone: Mask
    """`[frame, zone]`, as are the next two, for the zones that are not ignored."""
    zone_occupied: Mask
    zone_empty: Mask

    @classmethod
    def of(cls, fixes: Sequence[Fix], truth: Floats, site: Site) -> "Occupancy":
        """`truth` is `[frame, person, 2]` in metres, NaN for one who is not there."""
        zones, scale = _scored_zones(site), site.metres_per_unit
        within = [inside(np.multiply(zone.polygon, scale), truth).any(1) for zone in zones]
        states = np.array([[fix.zones.get(zone.name, "") for zone in zones] for fix in fixes], str)
        return cls(
            np.array([paired_errors(*pair, scale) for pair in zip(fixes, truth, strict=True)]),
            np.array([len(fix.people) for fix in fixes]),
            np.array([fix.state == "empty" for fix in fixes]),
            np.array([bool(fix.suspect) for fix in fixes]),
            np.reshape(within, (len(zones), len(fixes))).T.astype(bool),
            states == "occupied",
            states == "empty",
        )

    def by_head_count(self) -> tuple[PeopleScores, ...]:
        present = np.isfinite(self.errors).sum(1)
        return tuple(self._people(count, present == count) for count in np.unique(present).tolist())

    def by_zone(self, site: Site) -> dict[str, ZoneScores]:
        columns = self.in_zone.T, self.zone_occupied.T, self.zone_empty.T
        return {
            zone.name: ZoneScores(
                occupied_frames=int(someone.sum()),
                detected=mean(occupied[someone]),
                read_empty=mean(empty[someone]),
                cleared=mean(empty[~someone]),
                false_alarms=mean(occupied[~someone]),
            )
            for zone, someone, occupied, empty in zip(_scored_zones(site), *columns, strict=True)
        }

    def _people(self, count: int, frames: Mask) -> PeopleScores:
        errors, named, empty = self.errors[frames], self.named[frames], self.empty[frames]
        return PeopleScores(
            people=count,
            frames=int(frames.sum()),
            read_empty=mean(empty),
            counted_right=mean(named == count if count else empty),
            counted_too_many=mean(named > count),
            all_found=mean(np.asarray(~(errors > FOUND_WITHIN).any(1))) if count else None,
            mean_error_m=mean(errors[np.isfinite(errors)]),
            accusing=mean(self.accusing[frames]),
        )


def paired_errors(fix: Fix, truth: Floats, metres_per_unit: float) -> Floats:
    """Each of `truth[person, 2]`'s distance to the position that is paired with it, in metres."""
    present = np.flatnonzero(~np.isnan(truth[:, 0]))
    errors = np.where(np.isnan(truth[:, 0]), np.nan, NO_POSITION_ERROR)
    if fix.people and len(present):
        distances = cdist(
            truth[present], [(p.x * metres_per_unit, p.y * metres_per_unit) for p in fix.people]
        )
        # Someone who was found keeps their position, however far off the others are.
        people, places = linear_sum_assignment(distances + 1e3 * (distances > FOUND_WITHIN))
        errors[present[people]] = distances[people, places]
    return errors


def _scored_zones(site: Site) -> list[Zone]:
    return [zone for zone in site.zones if not zone.ignore]
