"""Arguments and options that several commands share."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from radioshadow.errors import InputError
from radioshadow.io.atomic import check_replaceable
from radioshadow.localizers import METHODS


class Format(StrEnum):
    native = "native"
    wide = "wide"
    arrays = "arrays"
    span = "span"
    listenx = "listenx"
    xandem = "xandem"


class Preset(StrEnum):
    default = "default"
    paper = "paper"
    quick = "quick"


def method_name(text: str) -> str:
    """One of our methods, in any case, or an installed one."""
    if text.lower() in METHODS:
        return text.lower()
    from radioshadow.localizers.registry import name_of

    try:
        return name_of(text)
    except InputError as error:
        raise typer.BadParameter(str(error)) from None


ModelArgument = Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by train.")]
RecordingArgument = Annotated[
    Path, typer.Argument(metavar="RECORDING", help="A recording, or - for standard input.")
]
RecordingsArgument = Annotated[
    list[Path], typer.Argument(metavar="RECORDING...", help="Recordings on the labels' clock.")
]
SiteOption = Annotated[Path, typer.Option("--site", help="Where the nodes are (TOML).")]
LabelsOption = Annotated[Path, typer.Option("--labels", help="Where the person was (CSV).")]
OutputOption = Annotated[Path, typer.Option("--output", "-o", help="Where to write the result.")]
FormatOption = Annotated[
    Format | None,
    typer.Option(
        "--format", case_sensitive=False, help="The recording's format, if not recognised."
    ),
]
MethodOption = Annotated[
    str,
    typer.Option(
        "--method",
        parser=method_name,
        metavar="NAME",
        help=f"How to localize: {', '.join(METHODS)}, or an installed plug-in.",
    ),
]
PresetOption = Annotated[
    Preset, typer.Option("--preset", help="Training settings: ours, the paper's, or a quick try.")
]
EpochsOption = Annotated[
    int | None,
    typer.Option(min=1, help="A network's passes over the survey in each stage of training."),
]
JobsOption = Annotated[int | None, typer.Option(min=1, max=256, help="Processes to work in.")]
SeedOption = Annotated[
    int, typer.Option("--seed", min=0, max=2**31 - 1, help="Seed for everything random.")
]
SkipUnknownOption = Annotated[
    bool, typer.Option("--skip-unknown", help="Leave out readings of ids that the site lacks.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
TrackOption = Annotated[
    bool, typer.Option("--track/--no-track", help="Follow people over time, or judge frames alone.")
]
GuardOption = Annotated[
    bool, typer.Option("--guard/--no-guard", help="Find and set aside lying nodes.")
]


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any long work, a path that cannot be written or would replace an input."""
    check_replaceable(path)
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise InputError(f"{path} is one of the inputs; write the result to another file")
