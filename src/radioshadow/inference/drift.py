"""Following the background as it slowly changes, from what neither a person nor a liar explains."""

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.averages import median_of_present
from radioshadow.inference.estimate import Estimate
from radioshadow.inference.likeness import Sighting
from radioshadow.inference.stage import Report

SAMPLE_SECONDS = 1.5  # drift is slow, so a frame now and then is enough
UPDATE_SECONDS = 10.0
NODE_SECONDS = 40.0  # time constant of a radio's gain, which many links vouch for
LINK_SECONDS = 180.0  # time constant of one link's own change
LARGEST_PULL_DB = 3.0  # a larger residual pulls no harder, so a link moves at most 1 dB a minute
NODE_LEASH_DB = 5.0  # how far one node may drift from the rest before it stops being followed
LINK_LEASH_DB = 15.0
UNDISTURBED_VARIANCE = 0.7  # dB²; links that a person disturbs more are left alone
UNREST_SECONDS = 20.0  # time constant of a restless link's variance
LEAST_UNREST = 0.3  # dB²


class Drift:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self.offset: Floats = np.zeros(shape, np.float32)
        """How far each link has moved since calibration, in dB."""
        self.unrest: Floats = np.zeros(shape, np.float32)
        """The variance that a fan, or a step not yet followed, adds to each link."""
        self._residual = np.zeros(shape, np.float32)
        self._seen_seconds = np.zeros(shape, np.float32)
        self._unsampled = self._sampled = 0.0

    def follow(
        self, report: Report, sighting: Sighting, people: list[Estimate], seconds: float
    ) -> None:
        """Learn from a frame that lasted `seconds`."""
        self._unsampled += seconds
        if self._unsampled < SAMPLE_SECONDS and sighting is not Sighting.FURNITURE:
            return
        seconds, self._unsampled = min(self._unsampled, UPDATE_SECONDS), 0.0
        residual, usable = _unexplained(report, sighting, people)
        if sighting is Sighting.FURNITURE:
            self._discount(residual, usable, report.verdict.scorer.quiet.reshape(usable.shape))
        elif self.unrest.any():
            rate = np.float32(min(seconds / UNREST_SECONDS, 0.2)) * usable * (self.unrest > 0)
            self.unrest += rate * (residual**2 - self.unrest)
            self.unrest *= self.unrest > LEAST_UNREST

        if (shared := report.verdict.scorer.shifts.shared) is not None:
            residual = residual + shared.reshape(usable.shape[1:])
        weight = usable * np.float32(seconds)
        self._residual += residual * weight
        self._seen_seconds += weight
        self._sampled += seconds
        if self._sampled >= UPDATE_SECONDS:
            self._update()
            self._residual[:] = self._seen_seconds[:] = self._sampled = 0

    def _discount(self, residual: Floats, usable: Mask, quiet: Floats) -> None:
        """Stop heeding the links that something other than a person has disturbed."""
        squares = residual**2
        self.unrest = np.maximum(self.unrest, squares * (usable & (squares > 9 * quiet)))

    def _update(self) -> None:
        residual = self._residual / np.where(self._seen_seconds > 0, self._seen_seconds, np.nan)
        residual = np.clip(residual, -LARGEST_PULL_DB, LARGEST_PULL_DB)
        # A node's share also reaches the links that a person is standing in.
        step = _node_shares(residual) * (self._sampled / NODE_SECONDS)
        step = step + np.nan_to_num(residual) * self._seen_seconds / LINK_SECONDS
        offset = np.clip(self.offset + step, -LINK_LEASH_DB, LINK_LEASH_DB)
        if np.abs(offset).max() > NODE_LEASH_DB:
            offset -= _node_shares(offset - np.median(offset), beyond=NODE_LEASH_DB)
        self.offset = offset.astype(np.float32)


def _unexplained(report: Report, sighting: Sighting, people: list[Estimate]) -> tuple[Floats, Mask]:
    """Each link's residual, and the trusted links that nobody may be standing in.

    Leaving the rest alone is why a still person never fades.
    """
    verdict, trusted = report.verdict, ~report.doubted
    usable = np.isfinite(verdict.residual) & ~verdict.falsified & trusted & trusted[:, None]
    scene, places = verdict.best.scene, {person.place for person in people}
    if people and sighting in (Sighting.PERSON, Sighting.TELLING):
        places.update(scene.places)
    else:
        scene = scene.with_people()
    for place in places:
        _, variance = verdict.links.body_effect(place, verdict.outcome.occupied.scene.space)
        usable &= (variance < UNDISTURBED_VARIANCE).reshape(usable.shape)
    return verdict.scorer.expect(scene)[0].reshape(usable.shape), usable


def _node_shares(links: Floats, beyond: float = 0.0) -> Floats:
    """The part of `[channel, rx, tx]` that each receiver and sender has on most of its links.

    Medians, so that a minority of lying peers cannot move an honest node's share.
    """
    nodes = links.shape[-1]
    shares: Floats = np.zeros((nodes, nodes), np.float32)
    for axis in (1, 2):
        own = (links - shares).swapaxes(0, axis).reshape(nodes, -1)
        enough = 3 * np.isfinite(own).sum(axis=1) >= own.shape[1]
        share = np.where(enough, median_of_present(own, axis=1), 0)
        shares = shares + np.expand_dims(share - share.clip(-beyond, beyond), 2 - axis)
    return shares
