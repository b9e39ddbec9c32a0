"""Following the background as it slowly changes, where neither a person nor a liar is at work."""

import numpy as np

from radioshadow.arrays import Arrays, Floats, Mask
from radioshadow.averages import mean_of_present, median_of_present
from radioshadow.model.links import LinkModel

SAMPLE_SECONDS = 1.5  # drift is slow, so a frame now and then is enough
UPDATE_SECONDS = 6.0
LARGEST_PULL_DB = 3.0


class Drift:
    def __init__(self, links: LinkModel) -> None:
        self._pairs, self._parameters, shape = links.pairs, links.parameters, links.usable.shape
        self.offset: Floats = np.zeros(shape, np.float32)
        """How far each link `[channel, rx, tx]` has moved since calibration, in dB."""
        self.gains: Floats = np.zeros((2, shape[-1]), np.float32)
        """The part of that which is each node's, as receiver and as sender."""
        self.unrest: Floats = np.zeros(shape, np.float32)
        """The variance that a fan, or a step not yet followed, adds to each link."""
        self.pair_unrest = self._pairs.average(self.unrest)
        self._felt: Floats = np.zeros_like(self.pair_unrest)
        self._samples: list[Floats] = []
        self._unsampled = self._sampled = 0.0

    def due(self, seconds: float) -> bool:
        """Whether a frame that lasted `seconds` should be given to `learn`."""
        self._unsampled += seconds
        return self._unsampled >= SAMPLE_SECONDS

    def learn(self, residual: Floats, gains: Floats, felt: Floats, nodes: Mask) -> None:
        """Learn from a frame's `residual[channel, rx, tx]`, of which `gains` are part.

        `felt[channel, pair]` is the disturbance that people are expected to cause, and is infinite
        for a pair in doubt. Only those `nodes` teach their gain.
        """
        parameters = self._parameters
        seconds, self._unsampled = min(self._unsampled, UPDATE_SECONDS), 0.0
        self._move_gains(gains * nodes * (seconds / parameters.node_seconds))
        self._samples.append(residual - gains[0][:, None] - gains[1])
        self._felt = np.maximum(self._felt, felt)
        self._sampled += seconds
        if self._sampled >= UPDATE_SECONDS:
            self._update(np.array(self._samples), nodes)
            self._samples, self._sampled, self._felt = [], 0.0, np.zeros_like(felt)

    def _update(self, samples: Floats, nodes: Mask) -> None:
        parameters, pairs = self._parameters, self._pairs
        felt = pairs.both_ways(self._felt) / parameters.undisturbed_db**2
        residual = mean_of_present(samples, axis=0)
        # A node's gain is a median over its links, so each of them may be disturbed more.
        shares = _node_shares(np.where(felt < pairs.nodes / 2, residual, np.nan))
        pull = np.clip(shares, -LARGEST_PULL_DB, LARGEST_PULL_DB)
        self._move_gains(pull * nodes * (self._sampled / parameters.node_seconds))
        own = np.where(felt < 1, samples - shares[0][:, None] - shares[1], np.nan)
        # Radio is reciprocal, so a link's own drift is too: no slow lie in one direction is learnt.
        pull = np.nan_to_num(pairs.average(mean_of_present(own, axis=0)))
        pull = pairs.both_ways(np.clip(pull, -LARGEST_PULL_DB, LARGEST_PULL_DB))
        self.offset = self.offset + pull * np.float32(self._sampled / parameters.link_seconds)
        shared = mean_of_present(own * own.swapaxes(-1, -2), axis=0)
        self.unrest += np.nan_to_num(0.3 * (np.clip(shared - 2, 0, 64) - self.unrest))
        self.pair_unrest = pairs.average(self.unrest)

    def _move_gains(self, step: Floats) -> None:
        if step.any():
            gains, leash = self.gains + step, self._parameters.largest_shift_db
            usual = np.median(gains, axis=1, keepdims=True)
            step = (np.clip(gains, usual - leash, usual + leash) - self.gains).astype(np.float32)
            self.gains = self.gains + step
            self.offset = self.offset + step[0][:, None] + step[1]

    def accept(self, node: int, level: Floats) -> None:
        """Move a node's links to its `level`, and measure its drift from there."""
        step = level - (self.gains[:, node] - np.median(self.gains, axis=1))
        self.offset[:, node] += step[0]
        self.offset[:, :, node] += step[1]
        self.gains[:, node] = np.median(self.gains, axis=1)

    def memory(self) -> Arrays:
        return {"drift": self.offset, "gains": self.gains, "unrest": self.unrest}

    def restore(self, memory: Arrays) -> None:
        self.offset, self.gains, self.unrest = memory["drift"], memory["gains"], memory["unrest"]
        self.pair_unrest = self._pairs.average(self.unrest)


def _node_shares(links: Floats) -> Floats:
    """The part of `[channel, rx, tx]` that each receiver and sender has on most of its links.

    Medians, so that a minority of lying peers cannot move an honest node's share.
    """
    nodes = links.shape[-1]
    shares: Floats = np.zeros((2, nodes), np.float32)
    for side in (0, 1):
        own = (links - shares[0][:, None]).swapaxes(0, side + 1).reshape(nodes, -1)
        enough = 3 * np.isfinite(own).sum(axis=1) >= own.shape[1]
        shares[side] = np.where(enough, median_of_present(own, axis=1), 0)
    return shares
