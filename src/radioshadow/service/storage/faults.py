"""What is wrong with the disk. It is reported; it never stops the watch."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

log = logging.getLogger(__name__)


class Faults:
    """The writes that are failing now. Any of them raises a `storage` alert and fails `/health`."""

    def __init__(self) -> None:
        self._failing: dict[str, str] = {}

    @property
    def messages(self) -> list[str]:
        return list(self._failing.copy().values())

    def failed(self, what: str, cause: object) -> None:
        if what not in self._failing:
            log.error("cannot write the %s: %s", what, cause)
        self._failing[what] = f"cannot write the {what}: {cause}"

    def mended(self, what: str) -> None:
        self._failing.pop(what, None)

    @contextmanager
    def tolerating(self, what: str, mends: bool = True) -> Iterator[None]:
        """An error in the block is a fault of `what`. With `mends`, success ends that fault."""
        try:
            yield
        except Exception as error:  # Whatever it is, the writer's thread must go on.
            self.failed(what, error)
        else:
            if mends:
                self.mended(what)


def set_aside(path: Path, why: str = "damaged") -> str:
    """Rename a file, which needs no free space, and return its new name."""
    aside = path.with_name(f"{path.name}.{why}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}")
    with suppress(OSError):
        return path.rename(aside).name
    return path.name
