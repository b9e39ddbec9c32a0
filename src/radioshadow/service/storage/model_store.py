"""The model in use and the one before it, on disk and in the monitor."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.io.atomic import replacing
from radioshadow.io.model_file import load_model, save_model
from radioshadow.model.trained import Model
from radioshadow.service.monitor import Monitor
from radioshadow.service.storage.site_merge import same_mesh

Card = dict[str, Any]
"""What the page shows of a model."""


class ModelStore:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._current_file = monitor.folder.model_file
        self._previous_file = monitor.folder.previous_model_file
        # Cards go by the file's content, since `serve --model` also puts models here.
        cards = monitor.store.get("model cards", {})
        self.current: Card | None = None
        if monitor.model:
            self.current = cards.get(_digest(self._current_file)) or _card(monitor.model)
        self.previous: Card | None = None
        if self._previous_file.exists():
            self.previous = cards.get(_digest(self._previous_file), {"notes": []})

    def use_site(self, site: Site) -> None:
        """A model of other nodes cannot go on; it becomes the one to return to."""
        monitor = self._monitor
        monitor.check_name(site)
        if monitor.model and not same_mesh(site, monitor.model.site):
            self._retire()
            self._current_file.unlink(missing_ok=True)
            self._keep_cards(None)
        monitor.folder.keep_site(site)
        monitor.use_site(site)

    def install(self, file: Path, details: Card) -> None:
        content, model = file.read_bytes(), load_model(file)
        self._monitor.check_name(model.site)
        model = replace(model, site=self._monitor.folder.site_for(model, self._monitor.site))
        self._retire()
        with replacing(self._current_file) as current:
            current.write(content)
        self._monitor.folder.keep_site(model.site)
        self._monitor.swap(model)
        self._keep_cards(details | _card(model, details["notes"]))

    def roll_back(self) -> None:
        """Exchange the two, so that doing it again undoes it."""
        if self.previous is None:
            raise InputError("there is no earlier model to return to")
        nothing_to_keep = self._monitor.model is None
        self.install(self._previous_file, self.previous)
        if nothing_to_keep:
            self._previous_file.unlink()
            self.previous = None

    def _retire(self) -> None:
        if model := self._monitor.model:
            save_model(model, self._previous_file)
            self.previous = self.current

    def _keep_cards(self, current: Card | None) -> None:
        self.current = current
        shelved = (self._current_file, current), (self._previous_file, self.previous)
        self._monitor.store.set("model cards", {_digest(file): it for file, it in shelved if it})


def _card(model: Model, notes: Sequence[str] = ()) -> Card:
    return {"method": model.method, "surveyed": model.surveyed, "notes": list(notes or model.notes)}


def _digest(file: Path) -> str | None:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.exists() else None
