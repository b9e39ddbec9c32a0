"""`consensus`: the place best explained by the fewest lying nodes.

The guard has to find that place to know whom to believe, so this reads it off the verdict.
"""

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.inference.verdict import Verdict
from radioshadow.localizers.evidence import Evidence

# Links err together, the two directions of one above all, so raw scores are far too sure.
SURVEYED_TEMPERATURE, PHYSICAL_TEMPERATURE = 2.0, 5.0
SWAMPING_NOISE_DB = 3.0  # independent noise above this outweighs those shared errors
SUMMIT_SHARE, SUMMIT_DROP = 0.5, 3.0


class Consensus:
    def weigh(self, change: Floats, verdict: Verdict) -> Evidence:
        outcome = verdict.outcome
        maps = []
        for gains, place in zip(outcome.gains, outcome.occupied.scene.places, strict=True):
            scores = gains - gains[place]
            if len(outcome.gains) == 1:
                # A rival place gets to blame its own choice of nodes.
                for rival in outcome.singles:
                    other = rival.scene.places[0]
                    scores[other] = max(scores[other], rival.score - outcome.occupied.score)
            surveyed = place < verdict.links.spot_count
            maps.append(_surveyed(scores, verdict) if surveyed else _physical(scores, gains[place]))
        return Evidence(verdict.presence, tuple(maps))


def _surveyed(scores: Floats, verdict: Verdict) -> Floats:
    shared = 1 / (1 + (verdict.noise_db / SWAMPING_NOISE_DB) ** 2)
    temperature = 1 + (SURVEYED_TEMPERATURE - 1) * shared
    prices = verdict.links.entry_prices
    return (scores + prices) / temperature - prices


def _physical(scores: Floats, peak: float) -> Floats:
    """A body is wider than a cell, so flatten the summit: its middle beats its top cell."""
    summit = max(SUMMIT_SHARE * peak, SUMMIT_DROP * PHYSICAL_TEMPERATURE)
    slopes = (scores + summit) / PHYSICAL_TEMPERATURE - SUMMIT_DROP
    flattened: Floats = np.minimum(scores * (SUMMIT_DROP / summit), slopes)
    return flattened
