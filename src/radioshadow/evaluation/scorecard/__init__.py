"""Every accuracy figure that the project claims, measured on the public captures."""

from collections.abc import Callable, Iterator

from radioshadow.evaluation.scorecard import attacked, rooms
from radioshadow.evaluation.scorecard.captures import Captures
from radioshadow.evaluation.scorecard.figure import Figure

SECTIONS: dict[str, Callable[[Captures], Iterator[Figure]]] = {
    "SPAN, single frames under attack": attacked.table,
    "SPAN, single frames past what can be survived": attacked.limits,
    "SPAN, naming the liars": attacked.naming,
    "SPAN, beyond the survey": rooms.beyond_the_survey,
    "Basement": rooms.basement,
    "Xandem log": rooms.xandem,
    "SPAN frames with simulated drift": rooms.drift,
}

__all__ = ["SECTIONS", "Captures", "Figure"]
