"""What the owner made earlier and may want back: every model, and the last versions of the site."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.io.atomic import replacing
from radioshadow.io.model_file import save_model
from radioshadow.service.monitor import Monitor
from radioshadow.service.setup.guide import MODEL_FILE
from radioshadow.service.storage.model_store import Card, ModelStore
from radioshadow.service.storage.site_merge import same_mesh

CARD_FILE = "card.json"
SITES_KEPT = 20


class Archive:
    """A model stays in the folder of the run that made it, until the owner deletes that."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self.store = ModelStore(monitor)
        self.path = monitor.folder.path.resolve() / "setup"
        self._cards = {file.parent.name: _card(file) for file in self.path.glob(f"*/{MODEL_FILE}")}

    def new_path(self, kind: str) -> Path:
        moment = f"{datetime.fromtimestamp(self._monitor.now(), UTC):%Y%m%d-%H%M%S.%f}"[:-3]
        return self.path / f"{moment}-{kind}"

    def cards(self) -> list[Card]:
        """Newest first, and those trained elsewhere last."""
        cards = [card for name, card in list(self._cards.items()) if self._holds(name)]
        return sorted(cards, key=lambda card: -(card["made"] or 0))

    def sites(self) -> list[dict[str, Any]]:
        """Each with the time at which it was replaced, newest first."""
        return list(self._monitor.store.get("earlier sites", []))

    def use_site(self, site: Site) -> None:
        with self._keeping_site():
            if (model := self._monitor.model) and not same_mesh(site, model.site):
                self._keep_models()
            self.store.use_site(site)

    def use_model(self, name: str | None) -> None:
        """The model in the folder of this name, or with None the one before the present one."""
        if name is not None and name not in [card["folder"] for card in self.cards()]:
            raise InputError("that model is no longer in the data folder")
        with self._keeping_site():
            self._keep_models()
            if name is None:
                self.store.roll_back()
                return
            card: Card = self._cards[name] | {"held_back": []}
            self.store.install(self.path / name / MODEL_FILE, card)
            self.add(card)

    def add(self, card: Card) -> None:
        with replacing(self.path / card["folder"] / CARD_FILE) as file:
            file.write(json.dumps(card).encode())
        self._cards[card["folder"]] = card

    def _holds(self, name: str) -> bool:
        return (self.path / name / MODEL_FILE).exists()

    def _keep_models(self) -> None:
        store, previous_file = self.store, self._monitor.folder.previous_model_file
        if store.previous is not None and previous_file.exists():
            self._keep_model(store.previous, partial(shutil.copyfile, previous_file))
        if store.current is not None and (model := self._monitor.model):
            self._keep_model(store.current, partial(save_model, model))

    def _keep_model(self, card: Card, write: Callable[[Path], object]) -> None:
        """Models that were trained elsewhere get a folder here before they are replaced."""
        if "folder" in card and self._holds(card["folder"]):
            return
        self.path.mkdir(mode=0o700, exist_ok=True)
        folder = Path(mkdtemp(prefix=self.new_path("kept-").name, dir=self.path))
        write(folder / MODEL_FILE)
        card["folder"] = folder.name
        self.add({"made": None} | card)

    @contextmanager
    def _keeping_site(self) -> Iterator[None]:
        monitor, site = self._monitor, self._monitor.site
        yield
        if site and site != monitor.site:
            version = {"until": monitor.now(), "site": site.model_dump(exclude_none=True)}
            monitor.store.set("earlier sites", [version, *self.sites()][:SITES_KEPT])


def _card(model_file: Path) -> Card:
    card: Card = {"made": model_file.stat().st_mtime, "notes": []}
    with suppress(OSError, ValueError):
        card |= json.loads(model_file.with_name(CARD_FILE).read_bytes())
    return card | {"folder": model_file.parent.name}
