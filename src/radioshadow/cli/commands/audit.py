from pathlib import Path
from typing import Annotated

import typer

from radioshadow.cli import options


def audit(
    model: options.ModelArgument,
    recording: options.RecordingArgument,
    labels: options.LabelsOption,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The report; its JSON goes beside it.")
    ] = Path("audit.html"),
    frames: Annotated[
        int | None,
        typer.Option(
            min=1, help="Frames for each attack and strength: 120, fewer on a large mesh."
        ),
    ] = None,
    attacks: Annotated[
        list[str] | None,
        typer.Option("--attack", "-a", help="An installed plug-in to run too; repeat for each."),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=256, help="Processes; by default one a core.")
    ] = None,
    guard: options.GuardOption = True,
    seed: options.SeedOption = 0,
    format: options.FormatOption = None,
) -> None:
    """Find out how many lying nodes your site stands up to, under every attack."""
    from radioshadow.cli.terminal import progress_bars
    from radioshadow.evaluation.audit import report, summary, sweep
    from radioshadow.evaluation.plots import style
    from radioshadow.io.labels_file import read_labels
    from radioshadow.io.model_file import load_model
    from radioshadow.io.recordings import stream_frames

    style.check_destination(output, (".html",))
    for path in (output, output.with_suffix(".json")):
        options.check_output(path, [model, recording, labels])
    trained = load_model(model)
    truth = read_labels(labels, trained.site)
    readings = stream_frames(recording, trained.site, format, trained.channels)
    with progress_bars() as progress:
        findings = sweep.audit(
            trained, readings, truth, frames, seed, jobs or -1, progress, guard, attacks or ()
        )
    report.write_report(findings, trained.site, output)
    summary.print_audit(findings)
    print(f"Wrote {output} and {output.with_suffix('.json')}")
