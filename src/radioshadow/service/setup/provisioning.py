"""The files that take a box of ESP32 boards and a broker to a mesh."""

import base64
import hashlib
import json
import logging
import os
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import tomli_w
import yaml

from radioshadow.data.site import Site, mac_digits
from radioshadow.errors import InputError
from radioshadow.io.atomic import replacing
from radioshadow.service.ingest.rounds import DEFAULT_PERIOD
from radioshadow.service.mqtt.broker import address_of
from radioshadow.service.mqtt.topics import HOME_ASSISTANT_STATUS, Topics
from radioshadow.service.url import Url

log = logging.getLogger(__name__)

FIRMWARE = resources.files(__package__) / "templates" / "radioshadow.h"
GENERATED = "radioshadow"
"""The folder, beside the owner's configs, of what is written afresh each time."""
SECRET_BYTES = {"mqtt": 11, "ota": 11, "client": 11, "beacon": 16}
OLD_SECTIONS = {
    "esphome", "esp32", "logger", "wifi", "ota", "mqtt", "globals", "espnow", "interval",
}  # fmt: skip
HOME_ASSISTANT_USER = "homeassistant"
WIFI = {"wifi_ssid": "your network", "wifi_password": "your password"}
HASH_ROUNDS = 101
"""Mosquitto's own default. The passwords are random, so there is nothing to guess."""


@dataclass(frozen=True)
class Board:
    site: Site
    node: str

    @property
    def name(self) -> str:
        """Its host name and the name of its config."""
        return _slug(self.site.name, self.node)

    @property
    def user(self) -> str:
        return f"{quote(self.node, safe='')}@{quote(self.site.name, safe='')}"

    def secret(self, kind: str) -> str:
        return f"{self.name}_{kind}".replace("-", "_")


def service_user(site: Site) -> str:
    return f"radioshadow-{quote(site.name, safe='')}"


def password_file(site: Site, folder: Path) -> Path:
    return folder / f"{_slug(site.name)}.password"


def service_login(site: Site, folder: Path) -> str:
    """As it stands before the @ of a broker's address."""
    login = service_user(site), _password(password_file(site, folder))
    return ":".join(quote(part, safe="") for part in login)


def keys_file(site: Site, folder: Path) -> Path:
    return folder / f"{_slug(site.name)}.keys"


def site_template(site: Site) -> str:
    """A site file with comments that say how to fill it in."""
    return _render("site.toml", site=site)


def provision(
    sites: Sequence[Site],
    broker: Url,
    board: str,
    folder: Path,
    access_point: str | None = None,
    renew: Sequence[str] = (),
) -> list[Board]:
    """Write ESPHome's and Mosquitto's files. Secrets and settings already in the folder are kept,
    but for the secrets of the boards named in `renew`."""
    if len({site.name for site in sites}) < len(sites):
        raise InputError("two of the sites have the same name")
    if not re.fullmatch(r"[\w.-]+", board):
        raise InputError(f"{board!r} is not a board's name, such as esp32dev or esp32-c3-devkitm-1")
    if access_point and not mac_digits(access_point):
        raise InputError(
            f"{access_point!r} is not an access point's MAC, such as a4:cf:12:0b:33:7e"
        )
    boards = [Board(site, node) for site in sites for node in site.ids]
    if unknown := sorted(set(renew) - {it.name for it in boards}):
        raise InputError(f"no board is named {unknown[0]!r}; the first is {boards[0].name}")
    host, port = address_of(broker)
    authority = broker.options("ca").get("ca")
    if (broker.scheme == "mqtts") != (authority is not None):
        raise InputError("for TLS, boards need the broker's authority: mqtts://host?ca=ca.pem")
    certificate = Path(authority).read_text(errors="replace") if authority else None

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / GENERATED).mkdir(mode=0o700, exist_ok=True)
    known = _secrets(folder / "secrets.yaml", boards, renew)
    _write(folder / GENERATED / "radioshadow.h", FIRMWARE.read_text("utf-8"))
    for it in boards:
        config = _render(
            "node.yaml",
            it=it,
            board=board,
            host=host,
            port=port,
            certificate=certificate,
            access_point=bytes.fromhex(mac_digits(access_point or "") or "").hex(":"),
            topics=Topics(it.site.name),
            milliseconds=round(1000 * (it.site.frame_period or DEFAULT_PERIOD)),
        )
        _write(folder / GENERATED / f"{it.name}.yaml", config)
        _write_owners_config(it, folder / f"{it.name}.yaml")
    for site in sites:
        keys = {it.node: known[it.secret("beacon")] for it in boards if it.site is site}
        _write(keys_file(site, folder), f"{json.dumps(keys)}\n")
    _write(folder / "radioshadow.conf", _render("mosquitto.conf", port=port, tls=bool(authority)))
    _write_logins(sites, boards, known, folder)
    return boards


def _write_logins(
    sites: Sequence[Site], boards: list[Board], known: dict[str, str], folder: Path
) -> None:
    acl = _render(
        "mosquitto.acl",
        sites=[(site, Topics(site.name), service_user(site)) for site in sites],
        boards=boards,
        home_assistant=HOME_ASSISTANT_USER,
        status=HOME_ASSISTANT_STATUS,
    )
    _write(folder / "radioshadow.acl", acl)
    passwords = {it.user: known[it.secret("mqtt")] for it in boards}
    passwords |= {service_user(site): _password(password_file(site, folder)) for site in sites}
    passwords[HOME_ASSISTANT_USER] = _password(folder / f"{HOME_ASSISTANT_USER}.login")
    hashes = (f"{user}:{_hashed(password)}\n" for user, password in passwords.items())
    _write(folder / "radioshadow.passwd", "".join(hashes))


def _write_owners_config(board: Board, path: Path) -> None:
    """Written once. A whole config of release 0.1 is set aside, and sections added to it kept."""
    text = _render("board.yaml", it=board)
    if path.exists():
        old = path.read_text("utf-8-sig", errors="replace")
        if "static const char *const beacons[]" not in old:
            return
        path.replace(path.with_suffix(".yaml.old"))
        log.warning("%s is now %s.old; copy any changes to its own sections over", path, path.name)
        _, *parts = re.split(r"^(\w+):", old, flags=re.MULTILINE)
        sections = dict(zip(parts[::2], parts[1::2], strict=True))
        text = text.rstrip() + sections.pop("packages", "\n")
        text += "".join(f"{key}:{it}" for key, it in sections.items() if key not in OLD_SECTIONS)
    _write(path, text)


def _secrets(path: Path, boards: list[Board], renew: Sequence[str]) -> dict[str, str]:
    """ESPHome's secrets file, with what it lacks added at its end."""
    text = path.read_text("utf-8-sig", errors="replace") if path.exists() else ""
    for name in (it.secret(kind) for it in boards if it.name in renew for kind in SECRET_BYTES):
        text = re.sub(rf"^{name}\s*:.*\n?", "", text, flags=re.MULTILINE)
    try:
        known = dict(yaml.load(text, yaml.BaseLoader) or {})
    except (yaml.YAMLError, ValueError):
        raise InputError(f"{path}: this is not a YAML file of names and secrets") from None
    wanted = WIFI | {
        it.secret(kind): secrets.token_hex(size)
        for it in boards
        for kind, size in SECRET_BYTES.items()
    }
    if missing := {name: value for name, value in wanted.items() if name not in known}:
        _write(path, f"{text.rstrip()}\n{yaml.safe_dump(missing, sort_keys=False)}".lstrip("\n"))
    return missing | known


def _password(path: Path) -> str:
    if not path.exists():
        _write(path, f"{secrets.token_hex(16)}\n")
    return path.read_text().strip()


def _hashed(password: str) -> str:
    salt = secrets.token_bytes(12)
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, HASH_ROUNDS)
    return f"$7${HASH_ROUNDS}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}"


def _slug(*names: str) -> str:
    """A host name that ESPHome accepts. If anything is lost, a hash keeps it distinct."""
    joined = "-".join(names)
    if len(joined) <= 24 and all(re.fullmatch(r"[a-z0-9]+", name) for name in names):
        return joined
    words = "-".join(re.findall(r"[a-z0-9]+", joined.lower()))[-17:].strip("-")
    return f"{words or 'node'}-{hashlib.sha256('/'.join(names).encode()).hexdigest():.6}"


def _c_string(text: str) -> str:
    """A C++ literal in which nothing can mean anything to C++, YAML or ESPHome's substitutions."""
    escaped = re.sub(rb"[^\w/.-]", lambda found: b"\\%03o" % found[0][0], text.encode())
    return f'"{escaped.decode()}"'


def _render(template: str, **values: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["c"] = _c_string
    templates.filters["toml"] = lambda text: tomli_w.dumps({"v": text}).removeprefix("v = ").strip()
    return templates.get_template(template).render(values, generated=GENERATED)


def _write(path: Path, text: str) -> None:
    with replacing(path) as file:
        os.fchmod(file.fileno(), 0o600)
        file.write(text.encode())
