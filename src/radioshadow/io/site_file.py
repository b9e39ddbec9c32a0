"""The site as a TOML file."""

import difflib
import logging
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import tomli_w
from pydantic import BaseModel, ValidationError

from radioshadow.data.site import Exit, Node, Site, Wall, Zone
from radioshadow.errors import InputError
from radioshadow.io.atomic import replacing
from radioshadow.io.source import read_small_file
from radioshadow.io.table import quoted

log = logging.getLogger(__name__)

Parsed = TypeVar("Parsed", bound=BaseModel)
TABLES: dict[str, type[BaseModel]] = {"nodes": Node, "zones": Zone, "walls": Wall, "exits": Exit}


def read_site(path: Path | str) -> Site:
    with site_table(path, Site) as table:
        return parse_site(table)


@contextmanager
def site_table(path: Path | str, keys: type[Site]) -> Iterator[dict[str, Any]]:
    """A file's data, less the keys that are no field of `keys`. Errors within get its name."""
    text = read_small_file(path)
    ignored: set[str] = set()
    try:
        table = _known_keys(_parse_toml(text), keys, ignored)
        yield table
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if ignored:
        log.warning(f"{path}: ignoring {', '.join(map(quoted, sorted(ignored)[:10]))}")
    if "units" not in table:
        log.warning(f'{path}: taking the coordinates for metres; say so with units = "m" or "ft"')


def parse_site(data: Any) -> Site:
    return parse_as(Site, data)


def parse_as(model: type[Parsed], data: Any) -> Parsed:
    """An object from plain data, or an `InputError` that names the first thing wrong with it."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
    place, kind = list(problem["loc"]), problem["type"]
    if kind == "missing" and isinstance(place[-1], str):
        cause = f"{place.pop()} is missing"
    elif kind == "value_error":
        cause = problem["msg"].removeprefix("Value error, ")
    else:
        cause = problem["msg"].replace("Input should", "should").replace("tuple", "list")
        cause += f", not {quoted(str(problem['input']))}"
    where = " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in place)
    raise InputError(f"{where}: {cause}" if where else cause)


def write_site(site: Site, path: Path | str) -> None:
    data = site.model_dump(include={"name", "units"}) | site.model_dump(exclude_defaults=True)
    tables = [(kind, table) for kind in TABLES for table in data.pop(kind, ())]
    text = tomli_w.dumps(data) + "".join(
        f"\n[[{kind}]]\n{tomli_w.dumps(table)}" for kind, table in tables
    )
    with replacing(Path(path)) as file:
        file.write(text.encode())


def _parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause = f"not valid TOML: {error}"
    if place := re.search(r"at line (\d+)", cause):
        line = text.split("\n")[int(place[1]) - 1].strip()
        advice = "; write a decimal point, not a comma" if re.search(r"= *-?\d+,\d", line) else ""
        cause += f": {quoted(line)}{advice}"
    raise InputError(cause)


def _known_keys(table: Any, model: type[BaseModel], ignored: set[str]) -> Any:
    """The table with its keys in lower case, less those that mean nothing here, such as `z`.

    A key that looks like a mistake for one that matters is refused.
    """
    if not isinstance(table, dict):
        return table
    lowered = {key.lower(): value for key, value in table.items()}
    if len(lowered) < len(table):
        raise InputError("a key is given twice, in different letter case")
    known = {field.serialization_alias or name for name, field in model.model_fields.items()}
    absent = known - lowered.keys()
    for key in sorted(lowered.keys() - known):
        if key in ("units", "frame_period", "outline", "pets"):
            raise InputError(f"{key} belongs at the top of the file, above the first [[nodes]]")
        if close := difflib.get_close_matches(key, absent, n=1, cutoff=0.7):
            raise InputError(f"unknown key {quoted(key)}; did you mean {close[0]}?")
        ignored.add(key)
        del lowered[key]
    for key in TABLES.keys() & lowered.keys():
        if isinstance(lowered[key], list):
            lowered[key] = [_known_keys(item, TABLES[key], ignored) for item in lowered[key]]
    return lowered
