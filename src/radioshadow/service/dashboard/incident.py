"""The frames around an event, judged again for the replay player."""

import json

from radioshadow.errors import InputError
from radioshadow.service.dashboard.views import view_of
from radioshadow.service.monitor import Monitor

BEFORE, AFTER = 20.0, 40.0
SHORTEST_GAP = 0.18


def replay_around(monitor: Monitor, moment: float) -> bytes:
    views = []
    last = float("-inf")
    for step in monitor.replay(moment - BEFORE, moment + AFTER):
        if step.fix.time - last >= SHORTEST_GAP:
            last = step.fix.time
            views.append(view_of(step))
    if not views:
        raise InputError("The recording no longer holds that time.")
    return json.dumps(views).encode()
