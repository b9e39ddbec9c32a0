"""Getting the original files, checked against their SHA-256 sums."""

import logging
import os
from importlib import resources
from pathlib import Path
from urllib.parse import quote

from radioshadow.errors import InputError
from radioshadow.progress import Progress, silent

_GITHUB = "https://raw.githubusercontent.com"
_PATWARI = f"{_GITHUB}/npatwari/rti/5eeb28b51bf24a338df9de0997fb4ed058ffedf2"
ORIGINS = {
    "span": f"{_GITHUB}/fuzzie/radio-tomography/894c959c91aca8a891a643fa42b69564047bed64/data",
    "basement": f"{_PATWARI}/basement",
    "xandem": _PATWARI,
    "cwi": f"{_GITHUB}/timvandermeij/radio-tomography/10e4aed2cc1b4ae6de231f32487e8107ce7144c3/"
    + quote("Old measurements (inaccurate)/March 13, 2014 (CWI, Folkert)"),
}


def checksums(name: str) -> dict[str, str]:
    """The SHA-256 sum of each of a set's files."""
    rows = map(
        str.split, resources.files(__package__).joinpath("sha256.txt").read_text().splitlines()
    )
    return {Path(path).name: digest for path, digest in rows if path.startswith(f"{name}/")}


def fetch(name: str, progress: Progress = silent) -> Path:
    """The folder whose subfolder `name` holds that set's original files.

    That is RADIOSHADOW_DATA if set, which is only read; otherwise the user's cache, where
    whatever is missing or damaged is downloaded.
    """
    import pooch

    local = os.environ.get("RADIOSHADOW_DATA")
    folder = Path(local or pooch.os_cache("radioshadow"))
    sums = checksums(name)
    pooch.get_logger().setLevel(logging.WARNING)
    for done, (file, digest) in enumerate(sums.items()):
        progress(f"Fetching {name}", done, len(sums))
        path, url = folder / name / file, f"{ORIGINS[name]}/{file}"
        if local:
            if not path.is_file():
                raise InputError(f"{path} is missing from RADIOSHADOW_DATA; unset that to download")
            if pooch.file_hash(str(path)) != digest:
                raise InputError(f"{path} is not the published file: its SHA-256 sum differs")
            continue
        try:
            pooch.retrieve(url, f"sha256:{digest}", file, path.parent)
        except OSError as error:
            raise InputError(
                f"could not download {url} ({error.strerror or type(error).__name__}); "
                "RADIOSHADOW_DATA can name a folder that already holds the files"
            ) from None
        except ValueError:
            raise InputError(f"{url} is not the published file: its SHA-256 sum differs") from None
    progress(f"Fetching {name}", len(sums), len(sums))
    return folder
