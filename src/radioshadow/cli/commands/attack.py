from pathlib import Path
from typing import Annotated

import typer

from radioshadow.cli import options

ATTACK_HELP = (
    "NAME:K for K nodes, or NAME@ID,ID for those nodes; repeat to combine. The names are dead, "
    "outage, random-reports, random-links, gain, stuck, delay, replay-reports, exaggerate, "
    "replay-links, cloak, cloak-reports, flip, frame-up, power, replay-broadcast, "
    "cloak-broadcast, replay-walk, few-links, intermittent, ramp, creep, noise (K is dB), and "
    "those of installed plug-ins."
)


def attack(
    recording: options.RecordingArgument,
    site: options.SiteOption,
    output: options.OutputOption,
    attacks: Annotated[list[str], typer.Option("--attack", "-a", help=ATTACK_HELP)],
    same_nodes: Annotated[
        bool, typer.Option("--same-nodes", help="Draw the nodes once, not for each frame.")
    ] = False,
    labels: Annotated[
        Path | None, typer.Option(help="Where the person was; replays then use these frames.")
    ] = None,
    elsewhere: Annotated[
        Path | None, typer.Option(help="A recording of a person somewhere else, to replay.")
    ] = None,
    empty: Annotated[
        Path | None, typer.Option(help="A recording of the empty area, to cloak with.")
    ] = None,
    delay: Annotated[float, typer.Option(min=0, help="Seconds by which `delay` lags.")] = 95.0,
    liars: Annotated[
        Path | None, typer.Option(help="Also write who lied, one JSON object a frame.")
    ] = None,
    seed: options.SeedOption = 0,
    format: options.FormatOption = None,
) -> None:
    """Write a copy of a recording in which some nodes die or lie."""
    import json

    import numpy as np

    from radioshadow.errors import InputError
    from radioshadow.io.atomic import replacing
    from radioshadow.io.formats.native import write_recording
    from radioshadow.io.labels_file import read_labels
    from radioshadow.io.recordings import read_recording
    from radioshadow.io.site_file import read_site
    from radioshadow.simulation import campaign
    from radioshadow.simulation.attacks import attack_recording, find_attack

    inputs = [path for path in (recording, site, labels, elsewhere, empty) if path]
    for path in filter(None, (output, liars)):
        options.check_output(path, inputs)
    if liars and liars.resolve() == output.resolve():
        raise InputError(f"{output} cannot hold both the recording and the liars")
    mesh = read_site(site)
    orders = [order for text in attacks for order in campaign.parse_orders(text, mesh)]
    if len(orders) > len(attacks):
        raise InputError("each --attack takes one K here; `compare` tries several in turn")
    original = read_recording(recording, mesh, format)
    seconds = float(np.ptp(original.times))
    if seconds < delay and any(find_attack(order.attack).name == "delay" for order in orders):
        raise InputError(f"{recording} lasts {seconds:.0f} s, too short for --delay {delay:g}")
    others = (
        read_recording(path, mesh, format, original.channels) if path else None
        for path in (elsewhere, empty)
    )
    spans = read_labels(labels, mesh) if labels else None
    knowledge, truth = campaign.gather(mesh, original, spans, *others)
    attackers = campaign.recruit(orders, knowledge, same_nodes, delay, seed)
    attacked, taken = attack_recording(original, attackers, truth)

    write_recording(attacked, mesh, output)
    if liars:
        with replacing(liars) as file:
            for time, row in zip(attacked.times.tolist(), taken, strict=True):
                line = {"time": time, "liars": np.compress(row, mesh.ids).tolist()}
                file.write(json.dumps(line).encode() + b"\n")
    print(f"Wrote {len(attacked):,} frames to {output}. {campaign.describe(taken, mesh)}")
