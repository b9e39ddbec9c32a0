from pathlib import Path
from typing import Annotated

import typer

from radioshadow.cli import options


def locate(
    model: options.ModelArgument,
    recording: options.RecordingArgument,
    json: Annotated[bool, typer.Option("--json", help="Print one JSON object a frame.")] = False,
    track: options.TrackOption = True,
    guard: options.GuardOption = True,
    format: options.FormatOption = None,
    skip_unknown: options.SkipUnknownOption = False,
    plot: Annotated[
        Path | None,
        typer.Option(help="Also draw the result: a picture (.png, .svg, .pdf) or a .gif."),
    ] = None,
) -> None:
    """Say where people are in each frame of a recording, and which nodes are dead or lying."""
    from collections import Counter

    from radioshadow.cli.fix_output import FixTable, JsonLines, printed
    from radioshadow.io.model_file import load_model
    from radioshadow.io.recordings import stream_frames
    from radioshadow.pipeline import Pipeline

    if plot:
        options.check_output(plot, inputs=[model, recording])
    trained = load_model(model)
    strangers = Counter[str]() if skip_unknown else None
    frames = stream_frames(recording, trained.site, format, trained.channels, strangers)
    steps = printed(
        map(Pipeline(trained, track=track, guard=guard).step, frames),
        JsonLines() if json else FixTable(trained.site),
        promptly=str(recording) == "-" or not recording.is_file(),
    )
    if plot:
        from radioshadow.evaluation.plots.run import save_plot

        save_plot(trained, steps, plot)
    for _ in steps:
        pass
