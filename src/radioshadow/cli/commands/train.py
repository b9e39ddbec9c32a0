import logging
from typing import Annotated

import typer

from radioshadow.cli import options
from radioshadow.errors import InputError
from radioshadow.localizers import DEFAULT_METHOD, METHODS, NETWORKS

log = logging.getLogger(__name__)


def train(
    recordings: options.RecordingsArgument,
    site: options.SiteOption,
    labels: options.LabelsOption,
    output: options.OutputOption,
    method: options.MethodOption = DEFAULT_METHOD,
    preset: options.PresetOption = options.Preset.default,
    epochs: options.EpochsOption = None,
    self_survey: Annotated[
        bool, typer.Option("--self-survey", help="Also learn from walking that no label covers.")
    ] = False,
    seed: options.SeedOption = 0,
    format: options.FormatOption = None,
    skip_unknown: options.SkipUnknownOption = False,
) -> None:
    """Learn a site from labelled recordings. Labels of only the empty area need no survey."""
    import sys
    from collections import Counter
    from itertools import pairwise

    import numpy as np

    from radioshadow import training
    from radioshadow.cli.terminal import progress_bars
    from radioshadow.evaluation.diagnostics.checkup import misplacements
    from radioshadow.io.labels_file import read_labels
    from radioshadow.io.model_file import save_model
    from radioshadow.io.recordings import read_recording
    from radioshadow.io.site_file import read_site
    from radioshadow.localizers.classifier import Settings
    from radioshadow.localizers.registry import check_storable

    check_storable(method)
    if epochs and method in METHODS and method not in NETWORKS:
        raise InputError(f"{method} has no epochs; --epochs is for {', '.join(NETWORKS)}")
    options.check_output(output, inputs=[*recordings, site, labels])
    if len({path.resolve() for path in recordings}) < len(recordings):
        raise InputError("the same recording is given twice")
    mesh = read_site(site)
    truth = read_labels(labels, mesh)
    strangers = Counter[str]() if skip_unknown else None
    with progress_bars() as progress:
        captures = []
        for path in recordings:
            captures.append(read_recording(path, mesh, format, strangers=strangers))
            progress("Reading", len(captures), len(recordings))
        extents = sorted((capture.times[0], capture.times[-1]) for capture in captures)
        if any(start < end for (_, end), (start, _) in pairwise(extents)):
            log.warning("the recordings overlap in time, so one label can apply to several of them")
        for remark in misplacements(max(captures, key=len), mesh):
            log.warning(remark.text)
        settings = Settings(seed=seed, preset=preset.value, epochs=epochs)
        model = training.train(mesh, captures, truth, method, settings, progress, self_survey)
    save_model(model, output)

    for note in model.notes:
        print(f"note: {note}", file=sys.stderr)
    labelled, positions = truth.at(np.concatenate([capture.times for capture in captures]))
    occupied = int(np.isfinite(positions[:, 0]).sum())
    kind = (
        f"surveyed at {len(model.fingerprints.spots)} places" if model.surveyed else "survey-free"
    )
    print(f"Wrote {output}: {model.method}, {kind}")
    channels = len(model.channels)
    print(f"  site    {mesh.summary}, {channels} channel{'s' * (channels > 1)}")
    print(f"  floor   {model.watched_share:.0%} is watched")
    print(
        f"  frames  {occupied} occupied, {labelled.sum() - occupied} empty and "
        f"{(~labelled).sum()} unlabelled, one every {model.period:.2g} s"
    )
