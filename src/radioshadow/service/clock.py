"""The server's clock, on which frames and events are timed."""

import time

STEP = 2.0
"""Seconds by which the system clock must be ahead before it is taken to have been set."""


class Clock:
    """Unix time that never runs backwards.

    It follows the system clock forwards, because a board without a battery boots in the past.
    Nothing waits on it: every delay is measured on the monotonic clock.
    """

    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()

    def now(self) -> float:
        if (wall := time.time()) - time.monotonic() > self._offset + STEP:
            self.advance_to(wall)
        return time.monotonic() + self._offset

    def advance_to(self, moment: float) -> None:
        self._offset = max(self._offset, moment - time.monotonic())
