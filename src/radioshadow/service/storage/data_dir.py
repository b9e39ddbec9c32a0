"""The folder that holds all that a service needs in order to carry on where it stopped."""

import fcntl
import hashlib
import logging
import os
import secrets
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.io.atomic import replacing
from radioshadow.io.model_file import load_model, save_model
from radioshadow.io.site_file import read_site, write_site
from radioshadow.limits import MIN_TOKEN
from radioshadow.model.trained import Model
from radioshadow.service.alerts.events import Event
from radioshadow.service.storage.faults import set_aside
from radioshadow.service.storage.site_merge import merged, same_mesh, with_drawing
from radioshadow.service.storage.store import Store

log = logging.getLogger(__name__)

T = TypeVar("T")
LOCK, DATABASE = "lock", "service.sqlite"


def lock(folder: Path, advice: str = "") -> int:
    """Take the folder for this process alone, until the descriptor is closed."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(folder / LOCK, os.O_RDONLY | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise InputError(f"{folder}: another service is using this folder{advice}") from None
    return descriptor


class DataDir:
    """Locked for as long as it is open: one process serves one site.

    A damaged file is set aside and reported, and a full disk is put up with: neither stops a start.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.site_file = path / "site.toml"
        self.model_file = path / "current.model"
        self.previous_model_file = path / "previous.model"
        self.token_file = path / "token"
        self._lock = os.fdopen(lock(path))
        self.store = Store(path / DATABASE, expected=(path / "recording").exists())

    def close(self) -> None:
        self.store.close()
        self._lock.close()

    def claim_for(self, simulated: bool) -> None:
        """A simulated room must not wear away a real one's trust and background."""
        held = self.store.load("simulated", bool, simulated)
        if held != simulated:
            kind = "a simulation's" if held else "a real site's"
            raise InputError(f"{self.path}: holds {kind} data; use another folder for this source")
        self.store.set("simulated", simulated)

    def token(self) -> str:
        """The folder's own token, which is made on first use."""
        if token := self._read(self.token_file, _read_token):
            return token
        token = secrets.token_hex(24)
        with self.store.faults.tolerating("token"), replacing(self.token_file) as file:
            os.fchmod(file.fileno(), 0o600)
            file.write(f"{token}\n".encode())
        return token

    def keep_site(self, site: Site) -> None:
        write_site(site, self.site_file)
        self.store.set("site", site.model_dump())

    def site_for(self, model: Model, drawn: Site | None) -> Site:
        """The model's nodes, with what the owner drew."""
        return self._checked(*with_drawing(model.site, drawn), drawn) if drawn else model.site

    def load(
        self, model_file: Path | None = None, site_file: Path | None = None
    ) -> tuple[Site | None, Model | None]:
        """The site and the model to use. Files named here are taken in if their content is new.

        So a changed file wins, while an unchanged one does not undo a later set-up in the browser.
        """
        given_model = load_model(model_file) if model_file else None
        given_site = read_site(site_file) if site_file else None
        if given_model and given_site and not same_mesh(given_site, given_model.site):
            raise InputError(f"{site_file}: its nodes are not those that {model_file} was made for")
        kept_site, kept_model = self._read_site(), self._read_model(fall_back=not given_model)
        digests = {
            role: hashlib.sha256(file.read_bytes()).hexdigest()
            for role, file in (("model", model_file), ("site", site_file))
            if file
        }
        known = self.store.load("adopted", dict[str, str], {})
        changed = {role for role, digest in digests.items() if digest != known.get(role)}

        model = given_model if "model" in changed else kept_model or given_model
        if given_model and model is not given_model:
            log.info("%s has not changed, so carrying on with %s", model_file, self.model_file)
        # A site comes with a model too. What is new in it is told from the last one given.
        role = "site" if given_site else "model"
        given = given_site or (given_model.site if given_model else None)
        site = kept_site or (kept_model.site if kept_model else given)
        if given and site and (changed or model is not kept_model):
            base = self.store.load(f"given {role}", Site | None, None if role in changed else given)
            site = self._checked(*merged(given, site, base, given_wins=role == "site"), site)

        with self.store.faults.tolerating("model and the site"):
            if model and model is not kept_model:
                self._keep_model(model)
            if site and (site != kept_site or not self.site_file.exists()):
                self.keep_site(site)
            self.store.set("adopted", known | digests)
            if given:
                self.store.set(f"given {role}", given.model_dump())

        if model and site and not same_mesh(site, model.site):
            log.warning(
                "%s has other nodes than %s, whose own are used until the site is calibrated again",
                self.site_file,
                self.model_file,
            )
            site, _ = with_drawing(model.site, site)
        return site, model

    def _keep_model(self, model: Model) -> None:
        if self.model_file.exists():
            with replacing(self.previous_model_file) as file:
                file.write(self.model_file.read_bytes())
        save_model(model, self.model_file)

    def _read_site(self) -> Site | None:
        """The database holds a copy, for when the file is damaged."""
        existed = self.site_file.exists()
        if site := self._read(self.site_file, read_site):
            self.store.set("site", site.model_dump())
            return site
        return self.store.load("site", Site | None, None) if existed else None

    def _read_model(self, fall_back: bool) -> Model | None:
        existed = self.model_file.exists()
        model = self._read(self.model_file, load_model)
        if existed and fall_back and not model:
            if model := self._read(self.previous_model_file, load_model):
                self.store.report_damage("Watching with the model from before the damaged one.")
                with self.store.faults.tolerating("model and the site"):
                    self.previous_model_file.rename(self.model_file)
            else:
                self.store.report_damage("Nothing is watched until the site is calibrated again.")
        return model

    def _read(self, path: Path, read: Callable[[Path], T]) -> T | None:
        try:
            return read(path) if path.exists() else None
        except PermissionError:
            raise
        except (InputError, OSError) as error:
            cause = str(error).removeprefix(f"{path}: ")
            aside = set_aside(path)
            self.store.report_damage(f"{path.name} cannot be used: {cause}. It is kept as {aside}.")
            return None

    def _checked(self, site: Site, all_fitted: bool, drawn: Site) -> Site:
        if not all_fitted:
            copy = self.path / f"site-until-{time.strftime('%Y%m%d-%H%M%S')}.toml"
            with self.store.faults.tolerating("model and the site"):
                write_site(drawn, copy)
            message = f"Some of what was drawn does not fit the new nodes; {copy.name} has it all."
            log.warning("%s", message)
            self.store.add([Event(round(time.time(), 3), "model", message, alert=True)])
        return site


def _read_token(path: Path) -> str:
    token = path.read_text("utf-8-sig", errors="replace").strip()
    if len(token) < MIN_TOKEN or not (token.isascii() and token.isprintable()):
        raise InputError(f"it holds no token of {MIN_TOKEN} characters or more")
    return token
