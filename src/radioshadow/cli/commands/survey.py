from pathlib import Path
from typing import Annotated

import typer

from radioshadow.cli import options
from radioshadow.cli.live import SourceOption, running_until_stopped
from radioshadow.errors import InputError
from radioshadow.localizers import DEFAULT_METHOD


def survey(
    source: SourceOption,
    site: options.SiteOption,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A new folder for the recording and the model.")
    ],
    spacing: Annotated[
        float | None,
        typer.Option(min=0.1, help="Between spots, in the site's units; 1 m or 3 ft unless given."),
    ] = None,
    seconds: Annotated[float, typer.Option(min=0.5, max=300, help="To stand on each spot.")] = 8,
    empty_seconds: Annotated[
        float, typer.Option(min=2, max=300, help="To record the empty room.")
    ] = 45,
    lead_in: Annotated[
        float, typer.Option(min=0, max=300, help="Seconds to get in place before each recording.")
    ] = 10,
    walks: Annotated[bool, typer.Option(help="Also walk across the room.")] = True,
    empty_only: Annotated[
        bool, typer.Option("--empty-only", help="Record the empty room alone: survey-free.")
    ] = False,
    ask: Annotated[bool, typer.Option(help="Wait for Enter before each step.")] = True,
    method: options.MethodOption = DEFAULT_METHOD,
) -> None:
    """Be guided round a live mesh ("stand here", "walk to here"), then train on the survey."""
    from radioshadow.cli.terminal import progress_bars
    from radioshadow.io.site_file import read_site
    from radioshadow.service.ingest.sources import open_source
    from radioshadow.service.setup import guide, held_out, terminal_survey

    if ask and source.startswith(("-", "stdin:")):
        raise InputError("the readings take up standard input, so add --no-ask")
    mesh_site, opened = read_site(site), open_source(source)
    guide.check_unused(output)
    spots = [] if empty_only else guide.plan_spots(mesh_site, spacing)
    folder, complete = None, False
    with running_until_stopped():
        print("Listening to the nodes." + " They are simulated." * opened.simulated, flush=True)
        try:
            with terminal_survey.listening(opened, mesh_site) as mesh:
                folder = guide.SurveyFolder(output, mesh_site, mesh.layout.channels)
                tasks = [guide.leave_empty(mesh.period, empty_seconds)]
                tasks += guide.plan_visits(mesh_site, spots, mesh.period, walks, seconds)
                terminal_survey.walk_through(mesh, folder, tasks, lead_in, ask)
        finally:
            if folder and folder.spans:
                print(f"\nThe survey is in {output}. To train on it at any time:")
                print(f"  {folder.train_command(method)}", flush=True)
        complete = True
    if not (complete and folder and folder.spans):
        raise InputError("the survey was stopped, so no model was trained")
    with progress_bars() as progress:
        result = held_out.train_and_check(folder, method, progress)
    for note in result.notes:
        print(f"Note: {note}")
    print(f"{result.places.text}\n{result.check.summary()}\nWrote {folder.model_file}")
