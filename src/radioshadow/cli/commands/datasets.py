from pathlib import Path
from typing import Annotated

import typer

from radioshadow.errors import InputError

datasets = typer.Typer(help="Public captures of real meshes.", no_args_is_help=True)


@datasets.command("list")
def list_sets() -> None:
    """Describe the sets, with their credits and terms."""
    from radioshadow.io.datasets import EXPORTS

    for export in EXPORTS.values():
        print(f"{export.name}: {export.summary}\n  By {export.credit}; {export.terms}.")


@datasets.command()
def fetch(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="span, basement, xandem or cwi; all by default."),
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder that gets a subfolder for each set.")
    ] = Path("data"),
) -> None:
    """Download the sets and write each one's site, labels and recordings, ready for train.

    RADIOSHADOW_DATA may name a folder of the original files, to be used in place of a download.
    """
    import shlex

    from radioshadow.cli.terminal import progress_bars
    from radioshadow.io.datasets import EXPORTS, fetch

    if unknown := [name for name in names or () if name not in EXPORTS]:
        raise InputError(f"there is no set named {unknown[0]!r}; choose from {', '.join(EXPORTS)}")
    for name in names or EXPORTS:
        export, folder = EXPORTS[name], output / name
        with progress_bars() as progress:
            export.write(fetch(name, progress), folder)
        recording, labels, site = (
            shlex.quote(str(folder / file)) for file in (*export.training, "site.toml")
        )
        print(f"{folder}: {export.summary}\n  By {export.credit}; {export.terms}.")
        print(f"  radioshadow train {recording} --site {site} --labels {labels} -o {name}.model")
