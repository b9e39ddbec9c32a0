"""Threads that stand or fall together."""

import threading
from collections.abc import Callable

JOIN_SECONDS = 5.0


class Workers:
    """If one fails, all stop and `wait` raises its error: a half-working alarm is worse than a
    restart, which the broker's last will and the service manager both notice."""

    def __init__(self) -> None:
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []
        self._failure: Exception | None = None

    def start(
        self, name: str, work: Callable[[threading.Event], object], wait: bool = True
    ) -> None:
        """With `wait` off, stopping does not wait for this one: it may be blocked on its input."""

        def run() -> None:
            try:
                work(self._stop)
            except Exception as error:
                self._failure = self._failure or error
                self._stop.set()

        thread = threading.Thread(target=run, name=name, daemon=True)
        thread.start()
        if wait:
            self._threads.append(thread)

    def wait(self, timeout: float | None = None) -> None:
        self._stop.wait(timeout)
        if self._failure:
            raise self._failure

    def stop(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join(JOIN_SECONDS)
