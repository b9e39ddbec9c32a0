from radioshadow.cli import options


def evaluate(
    model: options.ModelArgument,
    recordings: options.RecordingsArgument,
    labels: options.LabelsOption,
    as_json: options.JsonOption = False,
    track: options.TrackOption = True,
    guard: options.GuardOption = True,
    format: options.FormatOption = None,
) -> None:
    """Score a model against labels: accuracy, error in metres, presence and accusations."""
    import json
    from itertools import chain

    from radioshadow.cli.terminal import progress_bars
    from radioshadow.evaluation import metrics, tables
    from radioshadow.io.labels_file import read_labels
    from radioshadow.io.model_file import load_model
    from radioshadow.io.recordings import stream_frames
    from radioshadow.pipeline import locate

    trained = load_model(model)
    site = trained.site
    truth = read_labels(labels, site)
    fixes = chain.from_iterable(
        locate(trained, stream_frames(path, site, format, trained.channels), track, guard)
        for path in recordings
    )
    with progress_bars() as progress:
        outcomes = metrics.compare_with_labels(fixes, truth, site, progress)
    scores, accused = metrics.score(outcomes), metrics.accused(outcomes, site)
    if as_json:
        print(json.dumps(scores.to_dict() | {"accused": accused}))
    else:
        tables.print_scores(scores, accused)
