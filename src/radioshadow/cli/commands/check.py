from pathlib import Path
from typing import Annotated

import typer

from radioshadow.cli import options


def check(
    recording: options.RecordingArgument,
    site: options.SiteOption,
    labels: Annotated[
        Path | None, typer.Option(help="Also check that these labels fit the recording.")
    ] = None,
    json: options.JsonOption = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on a problem.")] = False,
    format: options.FormatOption = None,
) -> None:
    """Look a recording over before training: rate, loss, silent, unknown and misplaced nodes."""
    from collections import Counter
    from dataclasses import asdict
    from json import dumps

    from radioshadow.evaluation.diagnostics.checkup import describe, examine
    from radioshadow.io.labels_file import read_labels
    from radioshadow.io.recordings import read_recording
    from radioshadow.io.site_file import read_site
    from radioshadow.model.label_fit import check_labels

    mesh, strangers = read_site(site), Counter[str]()
    capture = read_recording(recording, mesh, format, strangers=strangers, realign=False)
    checkup = examine(capture, mesh, strangers)
    if labels:
        check_labels(mesh, capture, read_labels(labels, mesh))
    print(dumps(asdict(checkup)) if json else describe(checkup, mesh))
    if strict and checkup.problems:
        raise typer.Exit(1)
