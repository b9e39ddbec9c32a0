from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from radioshadow import limits
from radioshadow.cli import options
from radioshadow.errors import InputError
from radioshadow.simulation.bodies import Nuisance
from radioshadow.simulation.environments import ENVIRONMENTS

Place = StrEnum("Place", {name: name for name in ENVIRONMENTS})  # type: ignore[misc]
Nodes = typer.Option(
    min=limits.MIN_NODES, max=limits.MAX_NODES, help="Nodes in the square or flat."
)


def simulate(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to write the files.")],
    environment: Annotated[
        Place | None,
        typer.Option(
            case_sensitive=False,
            help="The physics, and the usual mesh there.",
            show_default="home with --flat or a site with walls, else outdoor",
        ),
    ] = None,
    flat: Annotated[
        bool, typer.Option("--flat", help="An L-shaped flat of three rooms, in place of a square.")
    ] = False,
    site: Annotated[Path | None, typer.Option(help="Your own site, in place of a square.")] = None,
    nodes: Annotated[int | None, Nodes] = None,
    side: Annotated[
        float | None, typer.Option(min=1, max=limits.MAX_SIDE, help="The square's side in metres.")
    ] = None,
    channels: Annotated[int | None, typer.Option(min=1, max=limits.MAX_CHANNELS)] = None,
    frames_per_spot: Annotated[
        int, typer.Option(min=0, max=1000, help="The survey's length; 0 trains survey-free.")
    ] = 12,
    frames: Annotated[
        int, typer.Option(min=3, max=limits.MAX_FRAMES, help="The test recording's length.")
    ] = 200,
    people: Annotated[int, typer.Option(min=0, max=3, help="People in the test recording.")] = 1,
    standing: Annotated[
        bool, typer.Option("--standing", help="They stand on the survey's spots, and do not walk.")
    ] = False,
    crawling: Annotated[bool, typer.Option("--crawling", help="They are on all fours.")] = False,
    nuisances: Annotated[
        list[Nuisance] | None,
        typer.Option(
            "--with", case_sensitive=False, help="What else moves in the test; repeatable."
        ),
    ] = None,
    drift: Annotated[
        bool, typer.Option("--drift", help="Levels wander: 2 dB a node and 1 dB a link an hour.")
    ] = False,
    door: Annotated[
        bool, typer.Option("--door", help="A tenth of the links step for good as the people leave.")
    ] = False,
    seed: options.SeedOption = 0,
    force: Annotated[bool, typer.Option("--force", help="Replace files that are there.")] = False,
) -> None:
    """Simulate a room: a site, a survey to train on, and a later recording to test on."""
    from radioshadow.cli.terminal import progress_bars
    from radioshadow.io.simulated import write_scenario
    from radioshadow.io.site_file import read_site
    from radioshadow.simulation import layouts
    from radioshadow.simulation.radio import Room
    from radioshadow.simulation.scenario import plan

    if site and (nodes or side or flat):
        raise InputError("--site places the nodes itself, so leave out --nodes, --side and --flat")
    if flat and side:
        raise InputError("--side is for the square; a flat is always 70 m²")
    own = read_site(site) if site else None
    physics = ENVIRONMENTS[environment or ("home" if flat or (own and own.walls) else "outdoor")]
    if flat:
        mesh = layouts.flat(nodes or ENVIRONMENTS["home"].nodes, seed)
    else:
        mesh = own or layouts.ring(nodes or physics.nodes, side or physics.side)
    room = Room(mesh, physics, channels, seed)
    others = nuisances or ()
    scenario = plan(room, frames_per_spot, frames, people, standing, drift, door, crawling, others)
    with progress_bars() as progress:
        names = write_scenario(scenario, folder, force, progress)
    print(f"Wrote {', '.join(names)} to {folder}. In that folder, try:")
    print("  radioshadow train train.csv --site site.toml --labels train-labels.csv -o room.model")
    print("  radioshadow evaluate room.model test.csv --labels test-labels.csv")
