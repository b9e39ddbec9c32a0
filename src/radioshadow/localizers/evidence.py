"""What every localizer hands to the tracker."""

from dataclasses import dataclass
from typing import Protocol

from radioshadow.arrays import Floats
from radioshadow.inference.verdict import Verdict


@dataclass(frozen=True)
class Evidence:
    presence: float
    """Above zero, somebody is more likely there than not; about 10 is beyond doubt."""
    maps: tuple[Floats, ...]
    """For each person, the log-likelihood of each of the link model's places."""


class Localizer(Protocol):
    def weigh(self, change: Floats, verdict: Verdict) -> Evidence:
        """`change[channel, rx, tx]` is NaN wherever a reading is missing or not believed."""
