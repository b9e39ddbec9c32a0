"""The site as a TOML file."""

import difflib
import logging
import tomllib
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from radioshadow.errors import InputError
from radioshadow.io.atomic import replacing
from radioshadow.io.source import read_small_file
from radioshadow.io.table import quoted
from radioshadow.site import Node, Site, Zone

log = logging.getLogger(__name__)

KEYS = [*Site.model_fields, *Node.model_fields, *Zone.model_fields]


def read_site(path: Path | str) -> Site:
    text = read_small_file(path)
    if "\ufffd" in text:
        raise InputError(f"{path}: this is not UTF-8 text; save it as UTF-8")
    try:
        site = parse_site(_lower_keys(tomllib.loads(text)))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    if "units" not in site.model_fields_set:
        log.warning(f'{path}: taking the coordinates for metres; say so with units = "m" or "ft"')
    return site


def parse_site(data: Any) -> Site:
    """A site from plain data, or an `InputError` that names the first thing wrong with it."""
    try:
        return Site.model_validate(data)
    except ValidationError as error:
        # A misspelt key also shows as a missing one; the spelling is the more useful to hear of.
        problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    place, kind = list(problem["loc"]), problem["type"]
    if kind == "extra_forbidden":
        cause = _unknown_key(str(place.pop()))
    elif kind == "missing" and isinstance(place[-1], str):
        cause = f"{place.pop()} is missing"
    elif kind == "value_error":
        cause = problem["msg"].removeprefix("Value error, ")
    else:
        cause = problem["msg"].replace("Input should", "should").replace("tuple", "list")
        cause += f", not {quoted(str(problem['input']))}"
    where = " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in place)
    raise InputError(f"{where}: {cause}" if where else cause)


def write_site(site: Site, path: Path | str) -> None:
    data = site.model_dump(exclude_none=True)
    tables = [(kind, table) for kind in ("nodes", "zones") for table in data.pop(kind)]
    text = tomli_w.dumps(data) + "".join(
        f"\n[[{kind}]]\n{tomli_w.dumps(table)}" for kind, table in tables
    )
    with replacing(Path(path)) as file:
        file.write(text.encode())


def _unknown_key(key: str) -> str:
    if key in Site.model_fields and key not in Zone.model_fields:
        return f"{key} belongs at the top of the file, above the first [[nodes]]"
    close = difflib.get_close_matches(key, [known for known in KEYS if known != key], n=1)
    return f"unknown key {quoted(key)}" + (f"; did you mean {close[0]}?" if close else "")


def _lower_keys(data: Any) -> Any:
    if isinstance(data, list):
        return [_lower_keys(item) for item in data]
    if not isinstance(data, dict):
        return data
    lowered = {key.lower(): _lower_keys(value) for key, value in data.items()}
    if len(lowered) < len(data):
        raise InputError("a key is given twice, in different letter case")
    return lowered
