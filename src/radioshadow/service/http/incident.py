"""The frames around an event, judged again for the replay player."""

import json
from collections.abc import Iterator
from itertools import chain

from radioshadow.errors import InputError
from radioshadow.service.http.views import view_of
from radioshadow.service.monitor import Monitor

BEFORE, AFTER = 15.0, 45.0
SHORTEST_GAP = 0.18


def replay_around(monitor: Monitor, moment: float) -> Iterator[str]:
    """A line of JSON a frame, made as it is read: a large mesh's minute takes a while to judge."""
    lines = _lines(monitor, moment)
    if (first := next(lines, None)) is None:
        raise InputError("the recording no longer holds that time")
    return chain([first], lines)


def _lines(monitor: Monitor, moment: float) -> Iterator[str]:
    last = float("-inf")
    for step in monitor.replay(moment - BEFORE, moment + AFTER):
        if step.fix.time - last >= SHORTEST_GAP:
            last = step.fix.time
            yield json.dumps(view_of(step)) + "\n"
