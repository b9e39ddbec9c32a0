"""`init` and `provision`, checked by the programs that read what they write."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from service.parts import SITE, radioshadow
from typer.testing import CliRunner

from radioshadow.cli.app import app
from radioshadow.errors import InputError
from radioshadow.evaluation.benchmark.rig import LOOPBACK, Peer, until
from radioshadow.io.site_file import read_site, write_site
from radioshadow.service.mqtt.broker import Broker
from radioshadow.service.mqtt.topics import Topics
from radioshadow.service.setup.provisioning import Board, provision
from radioshadow.service.url import Url
from radioshadow.simulation import layouts

NODES = layouts.ring(4).model_dump()["nodes"]
for node, name in zip(
    NODES, ["1", "Küche 2", 'a"b\\ ${x} id(y)', "A4:CF:12:0B:33:7E"], strict=True
):
    node["id"] = name
ODD = SITE.model_copy(update={"name": "Anna's loft: $1", "nodes": NODES})
BROKER = Url(f"mqtt://{LOOPBACK}")
HOST_PROGRAM = """
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#define id(name) name
struct Control { int rssi; };
struct Info { Control *rx_ctrl; };
struct { void publish(const std::string &topic, const std::string &payload) {
  printf("%%s\\n%%s\\n", topic.c_str(), payload.c_str()); } } broker;
int8_t heard[4];
void receive(const Info &info, const uint8_t *data, uint8_t size) { %s }
void report() { %s }
void hear(std::string beacon, int rssi) {
  Control control{rssi};
  receive(Info{&control}, (const uint8_t *) beacon.data(), beacon.size());
}
int main() { %s report(); report(); }
"""


def need(program):
    return shutil.which(program) or pytest.skip(f"needs the program {program}")


def run(program, *arguments, **options):
    done = subprocess.run([need(program), *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def loaded(path):
    return yaml.load(path.read_text(), yaml.BaseLoader)


@pytest.fixture
def mesh(tmp_path):
    provision([SITE, ODD], BROKER, "esp32dev", tmp_path / "mesh")
    return tmp_path / "mesh"


@pytest.fixture
def certificate(tmp_path):
    def make(name):
        run(
            *("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
            *("-nodes", "-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:{LOOPBACK}"),
            *("-keyout", tmp_path / f"{name}.key", "-out", tmp_path / f"{name}.pem"),
        )
        return tmp_path / f"{name}.pem"

    return make


def settings_from(mesh):
    """The generated broker settings, pointed at the test's own files."""
    lines = (mesh / "radioshadow.conf").read_text().replace("/etc/mosquitto", str(mesh))
    return "\n".join(line for line in lines.splitlines() if not line.startswith("listener"))


def signed_in(broker, user, password, *filters):
    peer = Peer(broker, *filters)
    peer.client.username_pw_set(user, password.strip())
    return peer


def as_board(broker, mesh, site, node, *filters):
    mqtt = loaded(mesh / f"{Board(site, node).name}.yaml")["mqtt"]
    password = loaded(mesh / "secrets.yaml")[mqtt["password"]]
    return signed_in(broker, mqtt["username"], password, *filters)


def test_init_then_provision_and_neither_overwrites_the_users_work(tmp_path):
    assert radioshadow("init", "--nodes", 8, "--units", "ft", cwd=tmp_path).returncode == 0
    site = read_site(tmp_path / "site.toml")
    assert (len(site.nodes), site.units) == (8, "ft")
    assert "exists already" in radioshadow("init", cwd=tmp_path).stderr

    command, secrets = (
        ["provision", "site.toml", "--broker", LOOPBACK],
        tmp_path / "mesh/secrets.yaml",
    )
    assert "Wrote 8 ESPHome configs" in radioshadow(*command, cwd=tmp_path).stdout
    secrets.write_text(before := secrets.read_text().replace("your network", "attic  # mine"))
    write_site(layouts.ring(9).model_copy(update={"name": "home"}), tmp_path / "site.toml")
    radioshadow(*command, cwd=tmp_path)
    assert secrets.read_text().startswith(before) and "home_0_mqtt" in secrets.read_text()
    assert all(it.stat().st_mode & 0o077 == 0 for it in secrets.parent.iterdir())


@pytest.mark.parametrize(
    "command",
    [
        ["init", "--width", "nan"],
        ["record", "--source", "sim://", "--site", "s", "-o", "o", "--seconds", "nan"],
        ["serve", "--source", "sim://", "--data-dir", "d", "--port", "0", "--still-after", "nan"],
    ],
)
def test_nan_is_no_number(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    refused = CliRunner().invoke(app, command)
    assert refused.exit_code == 2 and f"Invalid value for '{command[-2]}'" in refused.output


def test_tls_boards_need_the_authority(tmp_path):
    with pytest.raises(InputError, match="authority"):
        provision([SITE], Url(f"mqtts://{LOOPBACK}"), "esp32dev", tmp_path)


def test_esphome_accepts_the_configs(mesh, certificate):
    secure = Url(f"mqtts://{LOOPBACK}?ca={certificate('broker')}")
    boards = provision([ODD], secure, "esp32-c3-devkitm-1", mesh)
    for board in Board(SITE, "0"), *boards[1:3]:
        assert "espnow" in run("esphome", "config", f"{board.name}.yaml", cwd=mesh)


def test_a_nodes_code_reports_its_own_sites_beacons_once(mesh, tmp_path):
    """The two lambdas, compiled for this machine. No radio is involved."""
    configs = [loaded(mesh / f"{Board(ODD, node).name}.yaml") for node in ODD.ids]
    configs.append(loaded(mesh / f"{Board(SITE, '1').name}.yaml"))
    calls = [
        f"hear({{{', '.join(f'char({byte})' for byte in beacon)}}}, {-40 - number});"
        for number, config in enumerate(configs[1:])
        for beacon in [config["interval"][0]["then"][0]["espnow.broadcast"]["data"]]
    ]
    receive = configs[0]["espnow"]["on_unknown_peer"][0]["lambda"]
    report = configs[0]["interval"][1]["then"][0]["lambda"]
    (tmp_path / "node.cpp").write_text(HOST_PROGRAM % (receive, report, "".join(calls)))
    run("g++", "-Wall", "-Werror", "node.cpp", "-o", "node", cwd=tmp_path)
    topic, first, _, second = run(tmp_path / "node").splitlines()
    assert topic == f"radioshadow/{ODD.name}/rss/1"
    assert json.loads(first) == dict(zip(ODD.ids[1:], [-40, -41, -42], strict=True))
    assert second == "{}"


@pytest.mark.parametrize(("site", "node"), [(SITE, "1"), (ODD, ODD.ids[2])], ids=["plain", "odd"])
def test_the_broker_lets_a_node_speak_only_as_itself_and_hear_nothing(
    mesh, mosquitto, enter, site, node
):
    with (mesh / "radioshadow.acl").open("a") as acl:
        acl.write("\nuser homeassistant\ntopic read #\n")  # To see what gets through.
    broker, topics = mosquitto(settings_from(mesh)), Topics(site.name)
    password = (mesh / "homeassistant.login").read_text()
    witness = enter(signed_in(broker, "homeassistant", password, "#"))
    board = enter(as_board(broker, mesh, site, node, "#"))
    others = [Topics(it.name).rss_of(name) for it in (SITE, ODD) for name in it.ids]
    allowed = [topics.rss_of(node), f"{topics.rss_of(node)}/11"]
    refused = [topics.state, topics.arm, topics.background, topics.discovery, topics.availability]
    for topic in [*refused, *(it for it in others if it not in allowed), *allowed]:
        board.client.publish(topic, "{}")
    until(lambda: witness.on(allowed[-1]))
    assert [message.topic for message in witness.messages] == allowed
    assert not board.messages


def test_the_service_works_over_tls_with_the_generated_login(
    mesh, mosquitto, certificate, enter, tmp_path, serve, monkeypatch, caplog
):
    caplog.set_level("DEBUG")
    authority = certificate("server")
    provision([SITE], Url(f"mqtts://{LOOPBACK}?ca={authority}"), "esp32dev", mesh)
    broker = mosquitto(settings_from(mesh).replace(f"{mesh}/certs", str(tmp_path)))
    address = f"mqtts://{LOOPBACK}:{broker.port}?ca="
    monkeypatch.setenv("RADIOSHADOW_MQTT_USERNAME", "radioshadow-yard")
    for ca, file, cause in (
        (certificate("other"), "yard.password", "verify failed"),
        (authority, "homeassistant.login", "Not authorized"),
    ):
        monkeypatch.setenv("RADIOSHADOW_MQTT_PASSWORD_FILE", str(mesh / file))
        with Broker(Url(f"{address}{ca}")):
            until(lambda cause=cause: cause in caplog.text)

    board = as_board(broker, mesh, SITE, "1")
    home = signed_in(broker, "homeassistant", (mesh / "homeassistant.login").read_text(), "#")
    for peer in board, home:
        peer.client.tls_set(authority)
        enter(peer)
    monkeypatch.setenv("RADIOSHADOW_MQTT_PASSWORD_FILE", str(mesh / "yard.password"))
    monitor, topics = serve(f"{address}{authority}").monitor, Topics("yard")
    expected = {topics.state, topics.entities, topics.availability, topics.discovery}
    until(lambda: monitor.receiver.connected and {it.topic for it in home.messages} == expected)
    board.client.publish(topics.rss_of("1"), '{"2": -50}')
    home.client.publish(topics.arm, "ON")
    until(lambda: monitor.receiver.accepted and monitor.armed)
    for file in "yard.password", "homeassistant.login":
        assert (mesh / file).read_text().strip() not in caplog.text


def test_systemd_accepts_the_unit(tmp_path):
    unit = (Path(__file__).parents[2] / "deploy" / "radioshadow.service").read_text()
    installed = tmp_path / "radioshadow.service"
    installed.write_text(unit.replace("/opt/radioshadow/bin/radioshadow", need("true")))
    command = [need("systemd-analyze"), "verify", installed]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "radioshadow" not in done.stderr
