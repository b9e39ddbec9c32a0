"""The `radioshadow` command."""

import atexit
import gc
import io
import logging
import sys
from typing import Annotated

import typer

from radioshadow.cli.commands.add_on import add_on
from radioshadow.cli.commands.attack import attack
from radioshadow.cli.commands.audit import audit
from radioshadow.cli.commands.backup import backup
from radioshadow.cli.commands.benchmark import benchmark
from radioshadow.cli.commands.check import check
from radioshadow.cli.commands.compare import compare
from radioshadow.cli.commands.datasets import datasets
from radioshadow.cli.commands.demo import demo
from radioshadow.cli.commands.evaluate import evaluate
from radioshadow.cli.commands.init import init
from radioshadow.cli.commands.locate import locate
from radioshadow.cli.commands.plan import plan
from radioshadow.cli.commands.provision import provision
from radioshadow.cli.commands.record import record
from radioshadow.cli.commands.refit import refit
from radioshadow.cli.commands.reproduce import reproduce
from radioshadow.cli.commands.restore import restore
from radioshadow.cli.commands.scorecard import scorecard
from radioshadow.cli.commands.serve import serve
from radioshadow.cli.commands.simulate import simulate
from radioshadow.cli.commands.survey import survey
from radioshadow.cli.commands.train import train
from radioshadow.errors import InputError

app = typer.Typer(
    help="Locate a person who carries nothing, even while radio nodes die or lie.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for panel, commands in {
    "Locate": (demo, check, train, locate),
    "Run a live mesh": (plan, init, provision, record, survey, refit, serve, backup, restore),
    "Measure": (evaluate, compare, audit, simulate, attack, reproduce, scorecard, benchmark),
}.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.command(hidden=True)(add_on)
app.add_typer(datasets, name="datasets", rich_help_panel="Measure")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("radioshadow", version("radioshadow"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Options of `radioshadow` itself, which act through their callbacks."""


def main() -> None:
    # Sweeping the libraries' lasting objects as they load, and again at exit, slows a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    logging.addLevelName(logging.WARNING, "warning")
    logging.basicConfig(format="%(levelname)s: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app()
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
