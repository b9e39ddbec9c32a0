"""The `radioshadow` command."""

import importlib
import pkgutil
import sys

import typer

from radioshadow.cli import commands
from radioshadow.errors import InputError

app = typer.Typer(
    help="Locate a person who carries nothing, even while radio nodes die or lie.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for found in pkgutil.iter_modules(commands.__path__):
    command = getattr(importlib.import_module(f"{commands.__name__}.{found.name}"), found.name)
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=found.name)
    else:
        app.command()(command)


def main() -> None:
    try:
        app()
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
