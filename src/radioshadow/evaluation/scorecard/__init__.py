"""Every accuracy figure that the project claims, measured on the public captures."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from radioshadow.evaluation.scorecard import (
    attacked,
    homes,
    liars,
    people,
    places,
    planned,
    presence,
    speed,
)
from radioshadow.evaluation.scorecard.captures import Captures
from radioshadow.evaluation.scorecard.figure import Figure


class Section(NamedTuple):
    title: str
    measure: Callable[[Captures], Iterator[Figure]]


SECTIONS = {
    "attacks": Section("SPAN, single frames under attack", attacked.table),
    "limits": Section("SPAN, single frames past what can be survived", attacked.limits),
    "tracked": Section("SPAN, tracked under attack", attacked.tracked),
    "unsurveyed": Section("SPAN, beyond the survey", places.beyond_the_survey),
    "basement": Section("Basement, eight channels", places.eight_channels),
    "one-channel": Section("Basement, each channel alone", places.one_channel),
    "half-survey": Section("Basement, half the floor surveyed", places.half_surveyed),
    "self-survey": Section("Basement, learning from unlabelled walking", places.self_surveyed),
    "zones": Section("Basement in two zones, each channel alone, no survey", places.zones),
    "pairs": Section("Two people", people.pairs),
    "cwi": Section("CWI, no survey", people.cwi),
    "still": Section("People who are hard to see", presence.hard_to_see),
    "xandem": Section("Xandem log", presence.xandem),
    "drift": Section("SPAN frames with simulated drift", presence.drift),
    "liars": Section("Basement, 1 to 3 nodes reporting a walk or the empty room", liars.plain),
    "forgeries": Section("Basement, 1 to 3 nodes with other forgeries", liars.subtle),
    "certificate": Section("The certificate", liars.certificate),
    "plan": Section("SPAN cut to 12 nodes by `plan`, no survey", planned.twelve_of_span),
    "homes": Section("Simulated flats of 16 nodes on one channel, no survey", homes.flats),
    "speed": Section("Processor time a frame", speed.frame_times),
}

__all__ = ["SECTIONS", "Captures", "Figure"]
