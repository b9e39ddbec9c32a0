"""Running as a Home Assistant add-on: its options, and a broker that only the nodes use.

Home Assistant's own broker enforces no access list, so a node with a login there could read where
people are and disarm the site. The nodes never get one: only the service talks to both.
"""

import json
import logging
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from signal import SIGTERM
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

from pydantic import BaseModel, Field, ValidationError

from radioshadow import limits
from radioshadow.data.site import Site, TopicLevel
from radioshadow.errors import InputError

log = logging.getLogger(__name__)

SUPERVISOR_TRIES, SUPERVISOR_SECONDS = 4, 3.0


class Options(BaseModel):
    """What the owner sets in Home Assistant. `config.yaml` has the defaults."""

    name: TopicLevel
    nodes: int = Field(ge=limits.MIN_NODES, le=limits.MAX_NODES)
    broker: str = Field(pattern="^mqtt://")
    board: str
    access_point: str | None = None
    notify: list[str]
    alert_zones: list[str]
    publish_to: str | None = None

    @property
    def unplaced_site(self) -> Site:
        """Enough to write the boards' configs; the dashboard asks where they are."""
        nodes = [{"id": str(it), "x": it / 2, "y": it % 2} for it in range(1, self.nodes + 1)]
        return Site.model_validate({"name": self.name, "nodes": nodes})


def read_options(path: Path) -> Options:
    try:
        return Options.model_validate_json(path.read_bytes())
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(": ".join(map(str, [path, *first["loc"], first["msg"]]))) from None


def home_assistants_broker(supervisor: str) -> str | None:
    """Its address with a login, from the Supervisor. At boot it may take a moment to appear."""
    token = os.environ.get("SUPERVISOR_TOKEN", "")
    request = Request(f"{supervisor}/services/mqtt", headers={"Authorization": f"Bearer {token}"})
    for attempt in range(SUPERVISOR_TRIES):
        time.sleep(SUPERVISOR_SECONDS if attempt else 0)
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=SUPERVISOR_SECONDS) as reply:
                found = json.load(reply)["data"]
        except OSError as error:
            cause = str(error)
        else:
            login = ":".join(quote(found.get(it, ""), safe="") for it in ("username", "password"))
            return f"mqtt{'s' * bool(found.get('ssl'))}://{login}@{found['host']}:{found['port']}"
    log.warning(
        "Home Assistant will show no entities, as it names no broker (%s). "
        "Start its Mosquitto add-on or set publish_to, then restart this one",
        cause,
    )
    return None


@contextmanager
def nodes_broker(mesh: Path, host: str, port: int) -> Iterator[None]:
    """Mosquitto with the logins in `mesh`. If it ends, so does this process, to be restarted."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for kind in "passwd", "acl":
            shutil.copy(mesh / f"radioshadow.{kind}", folder)
        settings = (mesh / "radioshadow.conf").read_text().replace("/etc/mosquitto", name)
        lines = [it for it in settings.splitlines() if not it.startswith("listener")]
        (folder / "mosquitto.conf").write_text("\n".join([f"listener {port} {host}", *lines, ""]))
        if os.geteuid() == 0:  # Mosquitto gives up root before it reads the logins.
            for path in folder, *folder.iterdir():
                shutil.chown(path, "mosquitto")
        process = subprocess.Popen(["mosquitto", "-c", folder / "mosquitto.conf"])
        stopping, failed = threading.Event(), threading.Event()

        def watch() -> None:
            process.wait()
            if not stopping.is_set():
                failed.set()
                os.kill(os.getpid(), SIGTERM)

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            stopping.set()
            process.terminate()
            process.wait()
            if failed.is_set():
                raise InputError(f"the nodes' broker ended with status {process.returncode}")
