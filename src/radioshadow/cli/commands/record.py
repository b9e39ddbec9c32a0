from typing import Annotated

import typer

from radioshadow.cli.live import SourceOption, finite, running_until_stopped
from radioshadow.cli.options import OutputOption, SiteOption
from radioshadow.errors import InputError


def record(
    source: SourceOption,
    site: SiteOption,
    output: OutputOption,
    seconds: Annotated[
        float | None,
        typer.Option(min=0, callback=finite, help="Stop after this long, rather than at Ctrl-C."),
    ] = None,
) -> None:
    """Save a live source as a recording, to train on or to replay."""
    from radioshadow.cli.terminal import progress_bars
    from radioshadow.io.site_file import read_site
    from radioshadow.service.ingest.recorder import Recorder, listen
    from radioshadow.service.ingest.sources import open_source

    recorder, began = Recorder(output), None
    with running_until_stopped(), progress_bars() as progress:
        for frame, layout in listen(open_source(source), read_site(site)):
            recorder.add(frame, layout)
            began = began or frame.time
            if seconds is not None:
                progress("Recording", int(frame.time - began), int(seconds))
                if frame.time - began >= seconds:
                    break
    if not recorder.frames:
        raise InputError(f"heard nothing from the nodes of {site}, so wrote no recording")
    print(
        f"Wrote {recorder.frames} frames to {output}, from time {recorder.first} to {recorder.last}"
    )
