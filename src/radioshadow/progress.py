"""How long work reports on itself without knowing who is watching."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with (what is being done, steps done, steps in all)."""


def silent(task: str, done: int, total: int) -> None:
    """The default `Progress`: tell nobody."""
