"""What a method other than `consensus` hands to the filter."""

from typing import Protocol

from radioshadow.arrays import Floats


class Localizer(Protocol):
    def reaches(self, cell: int) -> bool:
        """Whether it can place someone in that cell of the link model's grid."""

    def weigh(self, change: Floats) -> tuple[Floats, bool | None]:
        """The log-likelihood of each cell, and whether anyone is there, if it has a view on that.

        `change[channel, rx, tx]` is NaN wherever a reading is missing or not believed.
        """
