from typing import Annotated

import typer

from radioshadow.cli import options


def check(
    recording: options.RecordingArgument,
    site: options.SiteOption,
    json: options.JsonOption = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on a problem.")] = False,
    format: options.FormatOption = None,
) -> None:
    """Look a recording over before training: rate, loss, silent, unknown and misplaced nodes."""
    from collections import Counter
    from dataclasses import asdict
    from json import dumps

    from radioshadow.evaluation.checkup import describe, examine
    from radioshadow.io.recordings import read_recording
    from radioshadow.io.site_file import read_site

    mesh, strangers = read_site(site), Counter[str]()
    checkup = examine(read_recording(recording, mesh, format, strangers=strangers), mesh, strangers)
    print(dumps(asdict(checkup)) if json else describe(checkup, mesh))
    if strict and checkup.problems:
        raise typer.Exit(1)
