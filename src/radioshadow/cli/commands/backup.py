from pathlib import Path
from typing import Annotated

import typer

from radioshadow.cli import options


def backup(
    data_dir: Annotated[Path, typer.Option(help="The service's data folder.")],
    output: options.OutputOption,
) -> None:
    """Save a service's whole data folder as one zip file. The service may be running."""
    from radioshadow.service.storage.backup import back_up

    files = back_up(data_dir, output)
    print(f"Saved {files} files to {output} ({output.stat().st_size / 1e6:.1f} MB).")
    print("Keep it private: it holds the token, and where people were.")
