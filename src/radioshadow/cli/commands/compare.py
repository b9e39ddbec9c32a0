from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from radioshadow.cli import options
from radioshadow.errors import InputError
from radioshadow.localizers import METHODS

if TYPE_CHECKING:
    from radioshadow.evaluation.comparison.dataset import Dataset

RESULTS = ("table.csv", "table.md", "table.tex", "figure.pdf")


class Guard(StrEnum):
    both = "both"
    on = "on"
    off = "off"


def compare(
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="span, basement, or a recording to train on.")
    ],
    methods: Annotated[
        list[str],
        typer.Option(
            "--method",
            "-m",
            parser=options.method_name,
            metavar="NAME",
            help=f"{', '.join(METHODS)}, or an installed plug-in; repeat for each.",
        ),
    ],
    attacks: Annotated[
        list[str] | None,
        typer.Option("--attack", "-a", help="As for `attack`, or NAME:K,K,K; repeat for each."),
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the tables and the figure.")
    ] = Path("comparison"),
    site: Annotated[Path | None, typer.Option(help="Where the recording's nodes are.")] = None,
    labels: Annotated[Path | None, typer.Option(help="Where the person was in it.")] = None,
    test: Annotated[Path | None, typer.Option(help="Another recording, to test on.")] = None,
    test_labels: Annotated[
        Path | None,
        typer.Option(help="The labels to test on. Else the last 30% of each place's frames test."),
    ] = None,
    measure: Annotated[
        str, typer.Option(help="What the tables and figure show: accuracy, rmse_m, wrong...")
    ] = "accuracy",
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="Trainings of each method.")] = 3,
    guard: Annotated[
        Guard, typer.Option(help="Whether methods run behind the guard.")
    ] = Guard.both,
    track: options.TrackOption = False,
    preset: options.PresetOption = options.Preset.default,
    epochs: options.EpochsOption = None,
    jobs: options.JobsOption = 1,
    format: options.FormatOption = None,
) -> None:
    """Compare methods under attacks, over several seeds, as tables and a figure."""
    from radioshadow.cli.terminal import progress_bars
    from radioshadow.evaluation.comparison import results, running
    from radioshadow.evaluation.comparison.output import as_text
    from radioshadow.localizers.classifier import Settings

    results.measure_named(measure)
    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file; name a folder for the results")
    dataset = _read(data, site, labels, test, test_labels, format)
    output.mkdir(parents=True, exist_ok=True)
    for name in RESULTS:
        options.check_output(output / name, filter(None, (Path(data), labels, test, test_labels)))
    with progress_bars() as progress:
        comparison = running.compare(
            methods,
            dataset,
            attacks or (),
            seeds=seeds,
            guard="both" if guard is Guard.both else guard is Guard.on,
            track=track,
            settings=Settings(preset=preset.value, epochs=epochs),
            jobs=jobs or 1,
            progress=progress,
        )
    for name in RESULTS:
        comparison.save(output / name, measure)
    print(f"{as_text(comparison, measure)}\n\nWrote {', '.join(RESULTS)} in {output}")


def _read(
    data: str,
    site: Path | None,
    labels: Path | None,
    test: Path | None,
    test_labels: Path | None,
    format: options.Format | None,
) -> "Dataset":
    from radioshadow.evaluation.comparison.dataset import PUBLIC, Dataset
    from radioshadow.io.labels_file import read_labels
    from radioshadow.io.recordings import read_recording
    from radioshadow.io.site_file import read_site

    if data.lower() in PUBLIC and not (site or labels or test or test_labels):
        return Dataset.public(data.lower())
    if not (site and labels):
        raise InputError(
            f"give a recording with its --site and --labels, or just {' or '.join(PUBLIC)}"
        )
    mesh = read_site(site)
    recording, truth = read_recording(Path(data), mesh, format), read_labels(labels, mesh)
    if not (test or test_labels):
        return Dataset.split(mesh, recording, truth)
    if not test_labels:
        raise InputError("--test needs --test-labels")
    later = read_recording(test, mesh, format, recording.channels) if test else recording
    return Dataset(mesh, recording, truth, later, read_labels(test_labels, mesh))
