"""The evidence that one end of a link is lying, from the disagreement of its two directions.

Whoever stands wherever, a − b is noise plus the two radios' gains. Each frame adds

    log(1 − ρ + ρ · p(a − b | forged) / p(a − b | honest))

to a pair's cumulative sum (Page, 1954), where ρ is the share of frames in which a lie shows.
"""

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.averages import median_of_present
from radioshadow.compiled import compiled
from radioshadow.inference import kernels, peeling
from radioshadow.inference.kernels import ONE, ZERO, F, fast_log
from radioshadow.inference.likelihood import Explanation, FrameLikelihood
from radioshadow.model.links import LinkModel

LEVELS = 128
SHOWS = F(0.1)
FORGED_DB = F(6)
PAUSES = 0.3  # a link that disagrees in a smaller share of frames may only be seeing someone
MOST_IN_A_FRAME = F(3)
DISPUTE, TILT, SIZE, SHARE = range(4)
"""The rows of `against`: the evidence that one end lies; from −1 to 1, how surely that is the
first end; the usual size of the lie in dB; and the share of recent frames that show it."""
ACTIVITY_DECAY = 0.8  # a frame
MOST_SKEW = 2.0
TIMING_MARGIN = 3.0  # times what the best third of pairs show
RECEIVER_MARGIN = 1.5  # times the receivers' variance, as their errors last


class Reciprocity:
    """Frames that stand `alone` get their allowance, and add no evidence."""

    def __init__(self, links: LinkModel, background: Floats, alone: bool) -> None:
        self._links, self._alone, shape = links, alone, links.quiet.shape
        self.against = np.zeros((4, shape[1]), F)
        self._levels = kernels.split(background, links.pairs.ends)[:2]
        self._nonlinearity = _nonlinearity(background)
        self._surveyed = np.maximum(links.asymmetry - 1, 0)
        self._last, self._activity = np.zeros((2, 2, *shape), F)
        self._skew = np.zeros((2, shape[1]), F)
        self._out_of_step, self._frames = F(1), 0
        self._timing = self._receivers = np.zeros(shape, F)
        self._unmoved: Mask = np.zeros(len(links.nodes), bool)
        """The nodes that never report the movements that their peers agree on."""
        self._pending: tuple[Floats, Floats, Floats] | None = None

    def allowance(self, readings: Floats) -> Floats:
        """The variance of a − b `[channel, pair]` that honest nodes' timing and receivers add."""
        self._receivers = _level_variance(
            readings, self._levels, self._nonlinearity, self._surveyed
        )
        if self._alone:
            return self._receivers
        if self._frames % 16 == 0 and (informed := self._skew[1] > 60).sum() >= 6:
            # Three liars in ten hold over half of the pairs, so the best third set the standard.
            ratios = np.sort(self._skew[0, informed] / self._skew[1, informed])
            self._out_of_step = F(min(TIMING_MARGIN * ratios[len(ratios) // 3], MOST_SKEW))
            moved = np.minimum(self._skew[1], 100).take(self._links.pairs.index)
            moved = moved.sum(axis=1) - moved.diagonal()
            self._unmoved = moved < np.sort(moved)[2 * len(moved) // 3] / 4
        activity = _follow_activity(
            readings, self._last, self._activity, self._skew, F(ACTIVITY_DECAY)
        )
        self._timing = activity * (self._out_of_step if self._frames else ZERO)
        self._frames += 1
        # In full, timing would pass for the noise that all receivers may have.
        return self._timing / 6 + self._receivers

    def update(self, frame: FrameLikelihood, best: Explanation) -> None:
        """One end may read a movement a frame before the other, so a frame waits for the next."""
        if self._alone:
            return
        pairs, parameters = self._links.pairs, self._links.parameters
        if self._pending is not None:
            readings, variance, fits = self._pending
            found = _disagreements(readings, variance + self._timing, pairs.ends, pairs.index)
            _add_disputes(self.against, found, fits, self._unmoved, pairs.ends, parameters.memory)
        noise = F(parameters.disagreement_db**2 + 2 * frame.model.whites[best.white])
        variance = 4 * frame.model.quiet[1] + F(RECEIVER_MARGIN) * self._receivers + noise
        self._pending = frame.readings, variance, best.fits


@compiled
def _add_disputes(
    against: Floats, found: Floats, fits: Floats, unmoved: Mask, ends: Ints, most: float
) -> None:
    for p in range(against.shape[1]):
        evidence = found[0, p]
        against[SHARE, p] += (F(evidence > 0) - against[SHARE, p]) / 30
        if evidence > 0:
            tilt = np.tanh(fits[peeling.WHICH, p] / 2)
            mover = 1 if found[2, p] > 0 else -1
            if unmoved[ends[int(mover > 0), p]]:
                tilt = -mover
            elif tilt * mover > 0:
                # A body that the scene misses moves a link too, though seldom without a pause.
                tilt *= min(max((against[SHARE, p] - PAUSES) / 0.15, 0), 1)
            share = evidence / (min(against[DISPUTE, p], 30) + evidence + 2)
            against[TILT, p] += share * (tilt - against[TILT, p])
            against[SIZE, p] += share * (found[1, p] - against[SIZE, p])
        against[DISPUTE, p] = min(max(against[DISPUTE, p] + evidence, 0), most)


@compiled
def _disagreements(readings: Floats, variance: Floats, ends: Ints, index: Ints) -> Floats:
    """`[3, pair]`: that evidence, the mean size of a − b beyond the radios' gains, and by how
    much a has moved more than b."""
    _, channels, pairs = readings.shape
    nodes = len(index)
    mean, heard = np.zeros(pairs, F), np.zeros(pairs, F)
    for c in range(channels):
        for p in range(pairs):
            both = readings[2, c, p] * readings[3, c, p]
            mean[p] += both * (readings[0, c, p] - readings[1, c, p])
            heard[p] += both
    for p in range(pairs):
        mean[p] /= heard[p] + F(1e-6)
    offset = np.zeros(nodes, F)
    for tolerance in (F(100), F(10), F(3), F(1.5)):
        for node in range(nodes):
            pull, heed = ZERO, F(0.02)
            for peer in range(nodes):
                p = index[node, peer]
                left = (mean[p] if node < peer else -mean[p]) - offset[node] + offset[peer]
                weight = min(heard[p], F(node != peer)) / (ONE + left * left / tolerance)
                pull += weight * left
                heed += weight
            offset[node] += pull / heed
    found, weight = np.zeros((3, pairs), F), F(channels**-0.5)
    for p in range(pairs):
        mean[p] = offset[ends[0, p]] - offset[ends[1, p]]
    for c in range(channels):
        for p in range(pairs):
            both = readings[2, c, p] * readings[3, c, p]
            left, spread = readings[0, c, p] - readings[1, c, p] - mean[p], variance[c, p]
            # Nearly exp(z²/2), but it leaves an honest link a little tail.
            half = F(0.5) * left * left / spread
            ratio = np.sqrt(spread / (spread + FORGED_DB**2)) * (ONE + half / F(8)) ** 8
            term = fast_log(ONE - SHOWS + SHOWS * min(ratio, F(200)))
            found[0, p] += weight * both * term
            found[1, p] += both * abs(left) / max(heard[p], ONE)
            found[2, p] += both * (abs(readings[0, c, p]) - abs(readings[1, c, p]))
    for p in range(pairs):
        found[0, p] = min(found[0, p], MOST_IN_A_FRAME)
    return found


@compiled
def _follow_activity(
    readings: Floats, last: Floats, activity: Floats, skew: Floats, decay: F
) -> Floats:
    """How fast both directions of each link have lately been changing `[channel, pair]`, in dB².

    Nodes that read a moving person at different moments disagree by up to that much. `skew`
    sums the disagreements and the activity, so that their ratio says how far out of step a pair is.
    """
    _, channels, pairs = readings.shape
    mutual = np.zeros((channels, pairs), F)
    for c in range(channels):
        for side in range(2):
            for p in range(pairs):
                present = readings[2 + side, c, p]
                step = present * (readings[side, c, p] - last[side, c, p])
                last[side, c, p] += step
                activity[side, c, p] = max(step * step, decay * activity[side, c, p])
        for p in range(pairs):
            mutual[c, p] = max(min(activity[0, c, p], activity[1, c, p]) - F(4), ZERO)
            busy = F(mutual[c, p] > 0) * readings[2, c, p] * readings[3, c, p]
            squared = min((readings[0, c, p] - readings[1, c, p]) ** 2, F(2) * mutual[c, p] + F(8))
            skew[0, p] += busy * (squared - F(0.02) * skew[0, p])
            skew[1, p] += busy * (mutual[c, p] + F(4) - F(0.02) * skew[1, p])
    return mutual


def _nonlinearity(background: Floats) -> Floats:
    """The variance of a − b that receivers add at each level, from 0 dBm down, in dB².

    Some radios misread a band of levels by several dB, where they switch gain. The calibration
    shows it: links at those levels differ between directions by more than their nodes' gains.
    """
    difference = background - background.swapaxes(1, 2)
    table = np.zeros(LEVELS, F)
    if not (heard := np.isfinite(difference)).any():
        return table
    for _ in range(3):
        own = np.nan_to_num(median_of_present(np.hstack(list(difference)), axis=1)) / 2
        difference = difference - own[:, None] + own
    squares = difference[heard] ** 2
    excess, levels = squares - 4 * np.median(squares), background[heard]
    for level in range(LEVELS):
        nearness = np.exp(-0.5 * np.minimum(((level + levels) / 1.5) ** 2, 60))
        table[level] = max(nearness @ excess / (nearness.sum() + 4), 0)
    return table


@compiled
def _level_variance(readings: Floats, levels: Floats, table: Floats, least: Floats) -> Floats:
    """`nonlinearity` for each pair `[channel, pair]`: at its readings, and at its background
    `levels[2, channel, pair]`."""
    _, channels, pairs = readings.shape
    variance = np.zeros((channels, pairs), F)
    for c in range(channels):
        for p in range(pairs):
            then = now = ZERO
            for side in range(2):
                level = levels[side, c, p]
                then = max(then, table[min(max(int(-level), 0), LEVELS - 1)])
                now = max(now, table[min(max(int(-level - readings[side, c, p]), 0), LEVELS - 1)])
            variance[c, p] = max(then + now, least[c, p])
    return variance
