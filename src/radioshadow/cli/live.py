"""What the commands that listen to a live mesh share."""

import logging
import math
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

import typer

SourceOption = Annotated[
    str,
    typer.Option(
        "--source",
        envvar="RADIOSHADOW_SOURCE",
        help="mqtt://HOST:1883, mqtts://HOST, serial:///dev/PORT, wisp://, - (a Xandem log on "
        "standard input), replay://FILE or sim://",
    ),
]


def finite(value: float | None) -> float | None:
    """An option's callback: `nan` passes any range."""
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter("must be a number")
    return value


@contextmanager
def running_until_stopped() -> Iterator[None]:
    """Log to standard error, keep new files private, and end cleanly on Ctrl-C or SIGTERM."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S", force=True)
    logging.getLogger("radioshadow").setLevel(logging.INFO)
    umask = os.umask(0o077)
    # A shell starts a background job with SIGINT ignored, so that is set too.
    stops = signal.SIGINT, signal.SIGTERM
    handlers = {stop: signal.signal(stop, signal.default_int_handler) for stop in stops}
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
        os.umask(umask)
