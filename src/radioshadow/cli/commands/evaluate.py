from pathlib import Path
from typing import Annotated

import typer

from radioshadow.cli import options


def evaluate(
    model: options.ModelArgument,
    recordings: options.RecordingsArgument,
    labels: Annotated[list[Path], typer.Option(help="Where a person was (CSV); once a person.")],
    as_json: options.JsonOption = False,
    track: options.TrackOption = True,
    guard: options.GuardOption = True,
    format: options.FormatOption = None,
) -> None:
    """Score a model against labels: position, presence, zones, head count and accusations."""
    import json

    from radioshadow.cli.terminal import progress_bars
    from radioshadow.evaluation import scoring, tables
    from radioshadow.io.labels_file import read_labels
    from radioshadow.io.model_file import load_model
    from radioshadow.io.recordings import stream_frames

    trained = load_model(model)
    everyone = [read_labels(path, trained.site) for path in labels]
    runs = (stream_frames(path, trained.site, format, trained.channels) for path in recordings)
    with progress_bars() as progress:
        result = scoring.evaluate(trained, runs, everyone, track, guard, progress)
    if as_json:
        print(json.dumps(result.to_dict()))
    else:
        tables.print_evaluation(result)
