"""Progress bars for the commands."""

from collections.abc import Iterator
from contextlib import contextmanager

from radioshadow.progress import Progress


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A `Progress` that draws one bar a task on standard error, if that is a terminal."""
    from rich import console, progress

    errors = console.Console(stderr=True)
    with progress.Progress(console=errors, transient=True, disable=not errors.is_terminal) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def report(task: str, done: int, total: int) -> None:
            if task not in tasks:
                tasks[task] = bars.add_task(task)
            bars.update(tasks[task], completed=done, total=total, visible=done < total)

        yield report
