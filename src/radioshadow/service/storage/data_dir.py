"""The folder that holds all that a service needs in order to carry on where it stopped."""

import fcntl
import hashlib
import logging
from pathlib import Path

import numpy as np

from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.io.atomic import replacing
from radioshadow.io.model_file import load_model, save_model
from radioshadow.io.site_file import read_site, write_site
from radioshadow.model.trained import Model
from radioshadow.service.storage.store import Store

log = logging.getLogger(__name__)


def same_mesh(one: Site, other: Site) -> bool:
    """Whether a model of one site serves the other. Zones, MACs and addresses may differ."""
    return (one.ids, one.units) == (other.ids, other.units) and np.allclose(
        one.positions, other.positions
    )


class DataDir:
    """Locked for as long as it is open: one process serves one site."""

    def __init__(self, path: Path) -> None:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = path
        self.site_file = path / "site.toml"
        self.model_file = path / "current.model"
        self.previous_model_file = path / "previous.model"
        self._lock = (path / "lock").open("w")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._lock.close()
            raise InputError(f"{path}: another service is using this folder") from None
        self.store = Store(path / "service.sqlite", expected=(path / "recording").exists())

    def close(self) -> None:
        self.store.close()
        self._lock.close()

    def claim_for(self, simulated: bool) -> None:
        """A simulated room must not wear away a real one's trust and background."""
        held = self.store.get("simulated", simulated)
        if held != simulated:
            kind = "a simulation's" if held else "a real site's"
            raise InputError(f"{self.path}: holds {kind} data; use another folder for this source")
        self.store.set("simulated", simulated)

    def adopt(self, model_file: Path | None, site_file: Path | None) -> None:
        """Take in the files named on the command line, unless they were taken in before.

        So a changed file wins, while an unchanged one does not undo a later set-up in the browser.
        """
        model = load_model(model_file) if model_file else None
        site = read_site(site_file) if site_file else None
        if model and site and not same_mesh(site, model.site):
            raise InputError(f"{site_file}: its nodes are not those that {model_file} was made for")
        given = {
            name: hashlib.sha256(file.read_bytes()).hexdigest()
            for name, file in (("model", model_file), ("site", site_file))
            if file
        }
        known = self.store.get("adopted", {})
        new_model = given.get("model") != known.get("model") or not self.model_file.exists()
        new_site = given.get("site") != known.get("site") or not self.site_file.exists()
        if model and new_model:
            if self.model_file.exists():
                with replacing(self.previous_model_file) as file:
                    file.write(self.model_file.read_bytes())
            save_model(model, self.model_file)
        elif model:
            log.info("%s has not changed, so carrying on with %s", model_file, self.model_file)
        if site and (new_site or (model and new_model)):
            if site_file and site_file.resolve() != self.site_file.resolve():
                write_site(site, self.site_file)
        elif model and new_model:
            write_site(model.site, self.site_file)
        self.store.set("adopted", known | given)

    def load(self) -> tuple[Site | None, Model | None]:
        model = load_model(self.model_file) if self.model_file.exists() else None
        site = read_site(self.site_file) if self.site_file.exists() else None
        if model and site and not same_mesh(site, model.site):
            log.warning(
                "%s has other nodes than %s, whose own are used until the site is calibrated again",
                self.site_file,
                self.model_file,
            )
            site = None
        return site or (model.site if model else None), model
