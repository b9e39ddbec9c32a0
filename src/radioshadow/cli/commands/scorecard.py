from typing import Annotated

import typer

from radioshadow.cli import options
from radioshadow.errors import InputError


def scorecard(
    sections: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SECTION]...", help="Only these; --list names them."),
    ] = None,
    only_list: Annotated[bool, typer.Option("--list", help="Name the sections, and stop.")] = False,
    seed: options.SeedOption = 0,
) -> None:
    """Measure the default method against each of its targets, on the public captures."""
    from radioshadow.cli.terminal import progress_bars
    from radioshadow.evaluation.scorecard import SECTIONS, Captures
    from radioshadow.io import datasets

    if unknown := [name for name in sections or () if name not in SECTIONS]:
        raise InputError(f"there is no section {unknown[0]!r}; choose from {', '.join(SECTIONS)}")
    if only_list:
        print("\n".join(f"{name:<13}{section.title}" for name, section in SECTIONS.items()))
        return
    with progress_bars() as progress:
        folder, *_ = [datasets.fetch(name, progress) for name in datasets.EXPORTS]
    captures = Captures(folder, seed)
    for name in sections or SECTIONS:
        print(f"\n{SECTIONS[name].title} ({name})")
        for figure in SECTIONS[name].measure(captures):
            print(f"  {figure}", flush=True)
