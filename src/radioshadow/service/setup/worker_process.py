"""Heavy work in a process of its own, where it cannot hold the pipeline's interpreter lock."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar, cast

from radioshadow.errors import InputError
from radioshadow.progress import Progress, silent

T = TypeVar("T")

NICENESS = 10
POLL_SECONDS = 0.1


class Cancelled(Exception):
    """The work was called off."""


def run_in_process(
    work: Callable[[Progress], T],
    progress: Progress = silent,
    cancel: threading.Event | None = None,
) -> T:
    """Wait for `work`, a module's function or a `partial` of one, run at low priority."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_serve, args=(work, theirs), daemon=True)
    with ours:
        with theirs:
            process.start()
        assert process.pid is not None
        os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + NICENESS)
        try:
            return cast(T, _follow(ours, progress, cancel or threading.Event()))
        finally:
            process.kill()
            process.join()


def _follow(pipe: Connection, progress: Progress, cancel: threading.Event) -> Any:
    while not cancel.is_set():
        if not pipe.poll(POLL_SECONDS):
            continue
        try:
            kind, content = pipe.recv()
        except EOFError:
            raise InputError("the work stopped short; the log may say why") from None
        if kind == "result":
            return content
        if kind == "error":
            raise InputError(content)
        progress(*content)
    raise Cancelled


def _serve(work: Callable[[Progress], object], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends this.
    try:
        pipe.send(("result", work(lambda *report: pipe.send(("progress", report)))))
    except (InputError, OSError) as error:
        pipe.send(("error", str(error)))
