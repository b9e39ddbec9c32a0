from pathlib import Path
from typing import Annotated

import typer

TASKS = ("train", "locate", "audit", "serve")


def benchmark(
    task: Annotated[
        list[str] | None,
        typer.Option(help=f"Time only this; may be repeated. One of {', '.join(TASKS)}."),
    ] = None,
    nodes: Annotated[
        list[int] | None,
        typer.Option(min=6, max=128, help="Mesh size; may be repeated. 10, 28 and 64 otherwise."),
    ] = None,
    channels: Annotated[int, typer.Option(min=1, max=16, help="Channels in each mesh.")] = 1,
    frames: Annotated[
        int, typer.Option(min=100, help="Frames in the short recording; the long has ten times it.")
    ] = 500,
    captures: Annotated[
        Path | None,
        typer.Option(help="Time the pipeline on the public captures in this folder instead."),
    ] = None,
    soak: Annotated[
        int | None,
        typer.Option(min=1000, help="Instead, watch serve's memory over so many replayed frames."),
    ] = None,
) -> None:
    """Time train, locate, audit and serve, as commands and through the Python API."""
    from radioshadow.errors import InputError
    from radioshadow.evaluation.benchmark import suite

    if unknown := set(task or ()) - set(TASKS):
        raise InputError(f"there is no task {unknown.pop()!r}; choose from {', '.join(TASKS)}")
    if captures:
        lines = suite.on_captures(captures)
    elif soak:
        lines = suite.soak(nodes[0] if nodes else 28, channels, soak)
    else:
        lines = suite.run(task or TASKS, nodes or (10, 28, 64), channels, frames)
    for line in lines:
        print(line, flush=True)
