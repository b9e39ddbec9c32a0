from pathlib import Path
from typing import Annotated

import typer

from radioshadow.cli import options


def demo(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The picture: .png, .svg or .pdf.")
    ] = Path("radioshadow-demo.png"),
    seed: options.SeedOption = 0,
    live: Annotated[bool, typer.Option("--live", help="Attack it yourself, in a browser.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port for --live.")] = 8080,
) -> None:
    """Simulate a room, attack it, and compare an undefended CNN with the defended pipeline."""
    if live:
        from radioshadow.cli.live import running_until_stopped
        from radioshadow.service import demo as live_demo

        with running_until_stopped():
            live_demo.run(port)
        return

    from radioshadow.cli.terminal import progress_bars
    from radioshadow.evaluation import demo, tables
    from radioshadow.evaluation.plots import demo_figure, style

    style.check_destination(output)
    options.check_output(output)
    print("Simulating 28 radios round a 6.4 m room, training briefly, and attacking.", flush=True)
    with progress_bars() as progress:
        result = demo.run(seed, progress)
    tables.print_demo(result)
    demo_figure.save(result, output)
    print(f"Saved {output}. To attack the room yourself: radioshadow demo --live")
