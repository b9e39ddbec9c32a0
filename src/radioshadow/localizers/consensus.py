"""`consensus`: the place best explained by the fewest lying nodes.

The guard has to find that place to know whom to believe, so this reads it off the verdict.
"""

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.guard.verdict import Verdict
from radioshadow.localizers.evidence import Evidence

# Links err together, the two directions of one above all, so raw scores are far too sure.
TEMPERATURE = 2.0
PHYSICAL_TEMPERATURE = 5.0


class Consensus:
    def weigh(self, change: Floats, verdict: Verdict) -> Evidence:
        outcome = verdict.outcome
        people = outcome.occupied.scene.places
        maps = [gains - gains[place] for gains, place in zip(outcome.gains, people, strict=True)]
        if len(people) == 1:
            # A rival place gets to blame its own choice of nodes.
            for rival in outcome.singles:
                place = rival.scene.places[0]
                maps[0][place] = max(maps[0][place], rival.score - outcome.occupied.score)
        surveyed = np.less(people, verdict.links.spot_count)
        temperatures = np.where(surveyed, TEMPERATURE, PHYSICAL_TEMPERATURE).tolist()
        return Evidence(
            verdict.presence, tuple(m / t for m, t in zip(maps, temperatures, strict=True))
        )
