from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from radioshadow import limits
from radioshadow.cli import options
from radioshadow.cli.live import finite
from radioshadow.errors import InputError

if TYPE_CHECKING:
    from radioshadow.planning.forecast import Forecast

DEFAULT_WATCHED = 95.0


def _percent(help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        min=1, max=100, callback=finite, metavar="PERCENT", help=help
    )
    return option


def plan(
    floor: Annotated[
        Path,
        typer.Argument(
            metavar="FLOOR", help="A site file; it needs no nodes, and may list sockets."
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The site file to write.")],
    boards: Annotated[
        int | None,
        typer.Option(
            "--boards",
            "--nodes",
            min=limits.MIN_NODES,
            max=limits.MAX_NODES,
            help="Place so many; otherwise the fewest that meet the goal.",
        ),
    ] = None,
    watched: Annotated[float | None, _percent("Goal: floor watched. With no goal, 95.")] = None,
    right_room: Annotated[float | None, _percent("Goal: frames in the right room.")] = None,
    liars: Annotated[int | None, typer.Option(min=0, help="Goal: lying boards tolerated.")] = None,
    keep: Annotated[
        bool, typer.Option("--keep", help="Keep the file's nodes, and add to them.")
    ] = False,
    anywhere: Annotated[
        bool, typer.Option("--anywhere", help="Use any wall, whatever sockets or nodes it lists.")
    ] = False,
    plot: Annotated[
        Path | None, typer.Option(help="The picture.", show_default="the output's name, as .png")
    ] = None,
    as_json: options.JsonOption = False,
    seed: options.SeedOption = 0,
    force: Annotated[bool, typer.Option("--force", help="Replace files that are there.")] = False,
) -> None:
    """Choose where to put the boards on a floor, and forecast what they will watch."""
    import json

    from radioshadow.cli.terminal import progress_bars
    from radioshadow.evaluation.plots.plan import save_plan
    from radioshadow.evaluation.plots.style import check_destination
    from radioshadow.io.floor_file import read_floor
    from radioshadow.io.site_file import write_site
    from radioshadow.planning.places import Choices
    from radioshadow.planning.planner import Goal, plan_fewest, plan_for

    plot = plot or output.with_suffix(".png")
    check_destination(plot)
    if plot == output:
        raise InputError(f"{output}: the site is written as TOML; name the picture with --plot")
    for path in output, plot:
        options.check_output(path, [floor])
        if path.exists() and not force:
            raise InputError(f"{path} exists; choose another name, or add --force")
    site, has_nodes, sockets = read_floor(floor)
    if keep and not has_nodes:
        raise InputError(f"{floor} has no nodes to keep")
    if has_nodes and sockets is None and not (keep or anywhere):
        choices = Choices.among_nodes(site)
    else:
        choices = Choices.on_floor(site, None if anywhere else sockets, keep)
    if not (boards or watched or right_room) and liars is None:
        watched = DEFAULT_WATCHED
    goal = Goal((watched or 0) / 100, (right_room or 0) / 100, liars or 0)
    with progress_bars() as progress:
        found = (
            plan_for(choices, boards, seed)
            if boards
            else plan_fewest(choices, goal, seed, progress)
        )
    write_site(found.site, output)
    save_plan(found, plot)
    if as_json:
        figures = {
            name: getattr(found, name) for name in (*vars(goal), "essential", "lost_without")
        }
        print(
            json.dumps({"boards": len(found.site.nodes), **figures, "goal_met": goal.met_by(found)})
        )
    else:
        print(f"{_summary(found)}\nWrote {output} and {plot}.")
    if not goal.met_by(found):
        raise InputError(f"the goal is not met with {len(found.site.nodes)} boards in these places")


def _summary(found: "Forecast") -> str:
    worst = max(found.lost_without, key=found.lost_without.__getitem__)
    rows = {
        "boards": str(len(found.site.nodes)),
        "watched floor": f"{found.watched:.0%}",
        found.right_means: f"{found.right_room:.0%} of a walker's frames, with no survey",
        "liars tolerated": f"{found.liars} on half of the floor",
        "cannot do without": ", ".join(found.essential) or "none",
        "worst failure": f"board {worst}: {found.lost_without[worst]:.0%} goes unwatched",
    }
    lines = [f"{name:<19}{value}" for name, value in rows.items()]
    return "\n".join(
        [*lines, "This is a forecast for one channel; `train` says what is really watched."]
    )
