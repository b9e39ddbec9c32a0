"""Secrets come from the environment or a file, never from a command line that others can read."""

import os
from pathlib import Path


def secret(name: str) -> str | None:
    """The variable `RADIOSHADOW_<name>`, or what is in the file that `..._FILE` names."""
    if file := os.environ.get(f"RADIOSHADOW_{name}_FILE"):
        return Path(file).read_text("utf-8-sig", errors="replace").strip() or None
    return os.environ.get(f"RADIOSHADOW_{name}") or None
