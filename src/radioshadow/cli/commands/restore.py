from pathlib import Path
from typing import Annotated

import typer


def restore(
    backup: Annotated[Path, typer.Argument(metavar="BACKUP", help="A file written by backup.")],
    data_dir: Annotated[Path, typer.Option(help="A new folder, or a stopped service's.")],
) -> None:
    """Put a backup into a data folder. What the folder held is kept beside it."""
    from radioshadow.service.storage import backup as backups

    armed, displaced = backups.restore(backup, data_dir)
    print(f"Restored {data_dir}. The site is {'armed' if armed else 'disarmed'}, as it was then.")
    if displaced:
        print(f"What the folder held is in {displaced}; delete that once all is well.")
