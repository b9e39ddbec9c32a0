"""The best places for so many boards, or the fewest boards that meet a goal."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cache

from radioshadow import limits
from radioshadow.errors import InputError
from radioshadow.planning.forecast import Forecast
from radioshadow.planning.places import Choices
from radioshadow.planning.search import Search
from radioshadow.progress import Progress, silent

MOST_BOARDS = 40
"""The most that a search for the fewest tries."""


@dataclass(frozen=True)
class Goal:
    """The least that each of a `Forecast`'s figures may be."""

    watched: float = 0.0
    right_room: float = 0.0
    liars: int = 0

    def met_by(self, found: Forecast) -> bool:
        return all(getattr(found, name) >= least for name, least in vars(self).items() if least)


def plan_for(choices: Choices, boards: int, seed: int = 0) -> Forecast:
    """The best places for so many boards, the kept ones included."""
    if boards > (places := len(choices.site.nodes)):
        raise InputError(f"there are only {places} places for {boards} boards")
    if boards < choices.kept:
        raise InputError(f"{choices.kept} boards are to be kept, which is more than {boards}")
    return Forecast(choices.site_of(Search(choices, seed).best(boards)), seed)


def plan_fewest(
    choices: Choices, goal: Goal, seed: int = 0, progress: Progress = silent
) -> Forecast:
    """The smallest mesh that meets the goal; if none does, the largest that was tried."""
    if goal.watched:  # That is a share of the whole floor.
        choices = replace(choices, margin=0.0)
    search, fewest = Search(choices, seed), max(choices.kept, limits.MIN_NODES)
    counts = range(fewest, max(min(len(choices.site.nodes), MOST_BOARDS), fewest) + 1)
    tries = len(counts).bit_length()

    @cache
    def attempt(boards: int) -> Forecast:
        progress("Planning", attempt.cache_info().currsize, tries)
        return Forecast(choices.site_of(search.best(boards)), seed)

    first = bisect_left(counts[:-1], True, key=lambda boards: goal.met_by(attempt(boards)))
    return attempt(counts[first])
