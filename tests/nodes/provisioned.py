"""Reading what `provision` wrote."""

import yaml

from radioshadow.evaluation.benchmark.rig import LOOPBACK, Peer
from radioshadow.service.setup.provisioning import Board
from radioshadow.service.url import Url

BROKER = Url(f"mqtt://{LOOPBACK}")


def loaded(path):
    return yaml.load(path.read_text(), yaml.BaseLoader)


def config_of(mesh, site, node):
    return loaded(mesh / "radioshadow" / f"{Board(site, node).name}.yaml")


def settings_from(mesh):
    """The generated broker settings, pointed at the test's own files."""
    lines = (mesh / "radioshadow.conf").read_text().replace("/etc/mosquitto", str(mesh))
    return "\n".join(line for line in lines.splitlines() if not line.startswith("listener"))


def signed_in(broker, user, password, *filters):
    peer = Peer(broker, *filters)
    peer.client.username_pw_set(user, password.strip())
    return peer


def as_board(broker, mesh, site, node, *filters):
    mqtt = config_of(mesh, site, node)["mqtt"]
    password = loaded(mesh / "secrets.yaml")[mqtt["password"]]
    return signed_in(broker, mqtt["username"], password, *filters)
