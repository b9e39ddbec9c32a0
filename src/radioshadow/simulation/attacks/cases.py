"""The standard attacks on the SPAN captures."""

from typing import NamedTuple


class Case(NamedTuple):
    attack: str
    k: int
    target: float
    """The percentage of single frames on the SPAN split that should name the true cell."""


CASES = (
    Case("clean", 0, 99.5),
    Case("noise", 2, 99.5),
    Case("noise", 6, 99),
    Case("noise", 10, 97),
    Case("dead", 14, 99),
    Case("dead", 20, 95),
    Case("random-reports", 14, 99),
    Case("random-links", 8, 99),
    Case("random-links", 14, 98),
    Case("gain", 14, 99),
    Case("replay-reports", 7, 99),
    Case("replay-reports", 10, 95),
    Case("exaggerate", 10, 99),
    Case("replay-links", 4, 99),
    Case("replay-links", 7, 85),
    Case("cloak", 7, 98),
)
