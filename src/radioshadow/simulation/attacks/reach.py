"""How far an attacker's hand reaches into a frame, and the check that it went no further."""

from typing import Literal, NamedTuple

import numpy as np

from radioshadow.arrays import Floats, Mask

Reach = Literal["nothing", "reports", "broadcast", "links"]
"""`reports` are what the taken nodes say they heard. `broadcast` adds each one's transmit power in
every frame, which moves what all honest nodes hear of it by one amount. `links` is every reading
to or from them. An attack that reaches `nothing` takes no node, and may change any reading."""

WEAKEST_DBM, STRONGEST_DBM = -120, -1
MOST_POWER_DB = 20
"""How far a radio can move its transmit power, either way."""


class Forgery(NamedTuple):
    rss: Floats
    liars: Mask
    """The nodes that the attacker used on this frame, `[node]`."""


def within_reach(rss: Floats, wanted: Floats, taken: Mask, reach: Reach) -> Floats:
    """The frame nearest to `wanted` that the taken nodes can make of `rss`."""
    if reach == "broadcast":
        wishes = (wanted - rss)[:, ~taken]
        heard = np.maximum(np.isfinite(wishes).sum(axis=(0, 1)), 1)
        power = np.rint(np.nansum(wishes, axis=(0, 1)) / heard).clip(-MOST_POWER_DB, MOST_POWER_DB)
        rss = np.where(taken, _clipped(rss + power), rss)
    return np.where(held_links(taken, reach), whole_dbm(wanted), rss)


def held_links(taken: Mask, reach: Reach) -> Mask:
    """The readings `[rx, tx]` that an attack may set as it likes."""
    links = ~np.eye(len(taken), dtype=bool)
    if reach == "nothing":
        return links
    return np.asarray(links & (taken[:, None] | (taken & (reach == "links"))))


def whole_dbm(rss: Floats) -> Floats:
    """Readings as a radio could have reported them."""
    return _clipped(np.rint(rss))


def assert_budget(before: Floats, after: Floats, taken: Mask, reach: Reach, budget: int) -> None:
    """Fail unless at most `budget` nodes are taken and nothing else differs between the frames."""
    changed = (before != after) & ~(np.isnan(before) & np.isnan(after))
    if reach == "broadcast":
        changed &= ~(taken & _moved_as_one(before[:, ~taken], after[:, ~taken]))
    if taken.sum() > budget or (changed & ~held_links(taken, reach)).any():
        raise AssertionError(f"the attack changed more than the {reach} of {budget} nodes")


def _moved_as_one(before: Floats, after: Floats) -> Mask:
    """The transmitters whose readings all moved by one amount, or to the end of the scale."""
    shift, free = after - before, (after > WEAKEST_DBM) & (after < STRONGEST_DBM)
    most = shift.max(axis=(0, 1), where=free, initial=-np.inf)
    least = shift.min(axis=(0, 1), where=free, initial=np.inf)
    return np.asarray(
        (most - least < 1e-3) & (np.isnan(before) == np.isnan(after)).all(axis=(0, 1))
    )


def _clipped(rss: Floats) -> Floats:
    return np.asarray(np.clip(rss, WEAKEST_DBM, STRONGEST_DBM), np.float32)
