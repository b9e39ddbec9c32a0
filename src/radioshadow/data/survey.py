"""Labelled frames, in the form that every method learns from."""

from dataclasses import dataclass

from radioshadow.arrays import Floats, Ints


@dataclass(frozen=True)
class Survey:
    change: Floats
    """Background-eliminated readings `[frame, channel, rx, tx]` in dB, NaN where missing."""
    background: Floats
    """The empty area's readings `[channel, rx, tx]` in dBm, NaN for a link never heard."""
    spots: Floats
    """The surveyed places `[spot, 2]` in metres: standing spots and steps along walked legs."""
    classes: Ints
    """Each frame's index into `spots`; `len(spots)` is the empty area."""
