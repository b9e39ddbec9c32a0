"""Letting another method place the person, in front of the same filter."""

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.inference.search import Outcome
from radioshadow.inference.track import Track
from radioshadow.localizers.evidence import Localizer

DECISIVE = np.float32(20)


def behind_the_guard(localizer: Localizer, believed: Floats, tracks: list[Track]) -> None:
    """The likelihood says who is there. The method places one person within its reach."""
    seen = [track for track in tracks if track.cell is not None]
    if len(seen) == 1 and localizer.reaches(seen[0].peak):
        cells, _ = localizer.weigh(believed)
        seen[0].observe(cells + max(seen[0].look.max(), DECISIVE * seen[0].confirmed))


def on_its_own(
    localizer: Localizer, change: Floats, tracks: list[Track], outcome: Outcome, leads: Floats
) -> Outcome:
    """The method gets every reading, and says itself whether anyone is there if it can.

    `leads` is what the working nodes could say against a person in each cell.
    """
    cells, someone = localizer.weigh(change)
    if someone is None:
        someone = bool(outcome.people.cells)
    del tracks[1:]
    tracks[0].observe(cells + DECISIVE if someone else -leads)
    tracks[0].cell, tracks[0].against = tracks[0].peak if someone else None, None
    return outcome._replace(disturbed=False, stale=False, spare=-leads)
