import sys
from typing import Annotated

import typer

from radioshadow.cli import options
from radioshadow.errors import InputError


def refit(
    model: options.ModelArgument,
    recording: options.RecordingArgument,
    site: options.SiteOption,
    output: options.OutputOption,
    replaced: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="A node whose board is new but has the old one's id."),
    ] = None,
    format: options.FormatOption = None,
    skip_unknown: options.SkipUnknownOption = False,
) -> None:
    """Carry a model and its survey over to a site with boards replaced, added, moved or dropped.

    The recording is a minute or more of the mesh as it is now. People may be at home.
    """
    from collections import Counter

    from radioshadow import training
    from radioshadow.io.model_file import load_model, save_model
    from radioshadow.io.recordings import read_recording
    from radioshadow.io.site_file import read_site

    options.check_output(output, inputs=[model, recording, site])
    old, mesh = load_model(model), read_site(site)
    if unknown := [name for name in replaced or () if name not in mesh.ids]:
        raise InputError(f"{site} has no node {unknown[0]!r}; it has: {', '.join(mesh.ids)}")
    strangers = Counter[str]() if skip_unknown else None
    frames = read_recording(recording, mesh, format, channels=old.channels, strangers=strangers)
    new = training.refit(old, mesh, frames, replaced or ())
    save_model(new, output)
    for note in new.notes:
        print(f"note: {note}", file=sys.stderr)
    print(f"Wrote {output}: {new.method}, {'survey kept' if new.surveyed else 'survey-free'}")
    print(f"  site  {mesh.summary}")
