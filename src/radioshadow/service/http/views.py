"""A frame, packed small enough to send to a phone ten times a second."""

import base64
import json
import time
from typing import Any

import numpy as np
from fastapi.sse import ServerSentEvent

from radioshadow.arrays import Floats
from radioshadow.averages import mean_of_present
from radioshadow.step import Step

MISSING = -128
SILENT_SHARE = 0.05


def view_of(step: Step, channel: int | None = None) -> dict[str, Any]:
    """The Fix and its working. Links are one channel's, or with None the mean of them all.

    Pictures are bytes in base64: `heat` from the top row down, 0..255 by its square root so that
    runners-up show; the rest `[rx, tx]`, with `rss` in dBm and `change` in half decibels.
    """
    chosen = slice(None) if channel is None else slice(channel, channel + 1)
    heard = np.isfinite(step.change[chosen])
    ignored = (heard & ~step.believed[chosen]).sum(axis=0)
    return {
        "fix": step.fix.to_dict(),
        "silent": bool(np.isfinite(step.rss).mean() < SILENT_SHARE),
        "trust": step.trust.astype(float).round(2).tolist(),
        "heat": as_text(np.rint(255 * np.sqrt(step.heat[::-1])).astype(np.uint8)),
        "rss": _mean_as_bytes(step.rss[chosen]),
        "change": _mean_as_bytes(2 * step.change[chosen]),
        "ignored": as_text((2 * ignored > heard.sum(axis=0)).astype(np.uint8)),
    }


def server_sent(message: dict[str, Any]) -> ServerSentEvent:
    """An event that bears the time, so that a browser can tell when it has fallen behind."""
    stamped = message | {"sent": round(time.monotonic(), 2)}
    return ServerSentEvent(raw_data=json.dumps(stamped, separators=(",", ":")))


def _mean_as_bytes(planes: Floats) -> str:
    mean = np.rint(mean_of_present(planes, axis=0)).clip(-127, 127)
    return as_text(np.nan_to_num(mean, nan=MISSING).astype(np.int8))


def as_text(array: np.ndarray) -> str:
    return base64.b64encode(array.tobytes()).decode()
