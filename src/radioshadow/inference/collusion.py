"""Nodes that agree on a false scene.

They fit it as well as honest nodes fit the true one. Once either side may be called a copy of the
other, what decides is how many nodes each scene has to blame.
"""

import numpy as np

from radioshadow.arrays import Floats, Ints
from radioshadow.compiled import compiled
from radioshadow.inference import peeling
from radioshadow.inference.likelihood import Explanation, FrameLikelihood, Scene
from radioshadow.inference.track import weigh

SURVEYED_MISFIT = 0.7  # penalties' worth of misfit that is looked into
UNSURVEYED_MISFIT = 2.1  # the same where no scene fits closely


def misfits(frame: FrameLikelihood, leader: Explanation) -> Floats | None:
    """1 for each pair that a forgery would explain better, if there are enough to matter."""
    links, model = frame.links, frame.model
    odd, total = _misfits(frame.lies, leader.fits, leader.states, links.pairs.ends)
    # Without fingerprints no scene fits closely, and under heavy noise none can be told apart.
    enough = model.lie_penalty * (SURVEYED_MISFIT if links.surveyed else UNSURVEYED_MISFIT)
    return odd if model.guarded and model.whites[leader.white] < 4 and total > enough else None


@compiled
def _misfits(lies: Floats, fits: Floats, states: Ints, ends: Ints) -> tuple[Floats, float]:
    odd, total = np.zeros(ends.shape[1], np.float32), 0.0
    for p in range(len(odd)):
        excess = lies[peeling.PLAUSIBLE, p] - fits[peeling.BOTH, p] - 1
        if excess > 0:
            one, other = states[ends[0, p]], states[ends[1, p]]
            if not (0 < one <= peeling.JUNK or 0 < other <= peeling.JUNK):
                odd[p] = 1
                total += excess
    return odd, total


def rivals(
    frame: FrameLikelihood, leader: Explanation, found: Explanation, odd: Floats
) -> list[Explanation]:
    """The person who was `found` and the one whom the `odd` pairs show, with copying allowed."""
    links = frame.links
    scene = found.scene._replace(size=1.0, baseline=len(links.baselines) - 1)
    view = frame.view(leader, np.array([odd, odd]), min(leader.level, 1))
    gains = frame.scan(view, scene.of(()), scene.space, scene.size)
    gains[links.near(scene.cells[0], links.parameters.same_place)] = gains.min()
    other = scene.of((weigh(links.preference, gains, 1.0)[2],))
    people = list(dict.fromkeys([found.scene, scene, other]))
    empties = [Scene(baseline=number) for number in range(len(links.baselines))]
    frame.allow_copies_of([frame.explain(it) for it in people + empties])
    return [frame.explain(it) for it in people]
