from radioshadow.cli import options
from radioshadow.errors import InputError
from radioshadow.localizers import DEFAULT_METHOD


def train(
    recordings: options.RecordingsArgument,
    site: options.SiteOption,
    labels: options.LabelsOption,
    output: options.OutputOption,
    method: options.MethodOption = options.Method[DEFAULT_METHOD],
    preset: options.PresetOption = options.Preset.default,
    seed: options.SeedOption = 0,
    format: options.FormatOption = None,
) -> None:
    """Learn a site from labelled recordings. Labels of only the empty area need no survey."""
    import sys

    import numpy as np

    from radioshadow import training
    from radioshadow.cli.terminal import progress_bars
    from radioshadow.io.labels_file import read_labels
    from radioshadow.io.model_file import save_model
    from radioshadow.io.recordings import read_recording
    from radioshadow.io.site_file import read_site
    from radioshadow.localizers.classifier import Settings

    options.check_output(output, inputs=[*recordings, site, labels])
    if len({path.resolve() for path in recordings}) < len(recordings):
        raise InputError("the same recording is given twice")
    mesh = read_site(site)
    truth = read_labels(labels, mesh)
    with progress_bars() as progress:
        captures = []
        for path in recordings:
            captures.append(read_recording(path, mesh, format))
            progress("Reading", len(captures), len(recordings))
        times = np.concatenate([capture.times for capture in captures])
        truth.check_against(times)
        settings = Settings(seed=seed, preset=preset.value)
        model = training.train(mesh, captures, truth, method.value, settings, progress)
    save_model(model, output)

    for note in model.notes:
        print(f"note: {note}", file=sys.stderr)
    labelled, positions = truth.at(times)
    occupied = int(np.isfinite(positions[:, 0]).sum())
    width, depth = np.ptp(mesh.positions, axis=0) / mesh.metres_per_unit
    kind = f"surveyed at {len(model.spots)} places" if model.surveyed else "survey-free"
    print(f"Wrote {output}: {model.method}, {kind}")
    print(
        f"  site    {mesh.name}: {len(mesh.nodes)} nodes over {width:.1f} × {depth:.1f} "
        f"{mesh.units}, {len(model.channels)} channel{'s' * (len(model.channels) > 1)}"
    )
    print(
        f"  frames  {occupied} occupied, {labelled.sum() - occupied} empty and "
        f"{len(times) - labelled.sum()} unlabelled, one every {model.period:.2g} s"
    )
