"""Handing the newest value to readers who can never hold up the writer."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Generic, TypeVar

T = TypeVar("T")


class Feed(Generic[T]):
    """The latest of a series of values. A slow reader skips the ones that it missed."""

    def __init__(self, first: T) -> None:
        self.latest = first
        self._changed = threading.Condition()
        self._closed = False
        self._taps: tuple[Callable[[T], object], ...] = ()

    def publish(self, value: T) -> None:
        with self._changed:
            self.latest = value
            self._changed.notify_all()
        for tap in self._taps:
            tap(value)

    def close(self) -> None:
        """End the streams."""
        self._closed = True

    def after(self, seen: T | None, timeout: float) -> T:
        """The latest value, as soon as it is not `seen` or the time is up."""
        with self._changed:
            self._changed.wait_for(lambda: self.latest is not seen, timeout)
            return self.latest

    def tap(self, take: Callable[[T], object]) -> Callable[[], None]:
        """Call `take` with every value until the returned function is called.

        It runs on the writer's thread, so it must only put the value somewhere.
        """

        def untap() -> None:
            with self._changed:
                self._taps = tuple(tap for tap in self._taps if tap is not take)

        with self._changed:
            self._taps += (take,)
        return untap

    async def stream(self, heartbeat: float = 1.0) -> AsyncIterator[T]:
        """The latest value now, whenever it changes, and at least every `heartbeat` seconds."""
        loop, changed = asyncio.get_running_loop(), asyncio.Event()

        def wake(_: T) -> None:
            if not changed.is_set():
                with suppress(RuntimeError):  # The loop has closed.
                    loop.call_soon_threadsafe(changed.set)

        untap = self.tap(wake)
        try:
            while not self._closed:
                changed.clear()
                yield self.latest
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), heartbeat)
        finally:
            untap()
