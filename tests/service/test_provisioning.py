"""`init` and `provision`, checked by the programs that read what they write."""

import json
import subprocess
from pathlib import Path

import pytest
from nodes.air import ODD
from nodes.provisioned import BROKER, as_board, loaded, settings_from, signed_in
from programs import need, run, self_signed
from service.parts import SITE, radioshadow
from typer.testing import CliRunner

from radioshadow.cli.app import app
from radioshadow.errors import InputError
from radioshadow.evaluation.benchmark.rig import LOOPBACK, until
from radioshadow.io.site_file import read_site, write_site
from radioshadow.service.mqtt.broker import Broker
from radioshadow.service.mqtt.topics import Topics
from radioshadow.service.setup.provisioning import Board, provision
from radioshadow.service.url import Url
from radioshadow.simulation import layouts


@pytest.fixture
def mesh(tmp_path):
    provision([SITE, ODD], BROKER, "esp32dev", tmp_path / "mesh")
    return tmp_path / "mesh"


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


def test_esphome_accepts_the_configs(mesh, tmp_path):
    secure = Url(f"mqtts://{LOOPBACK}?ca={self_signed(tmp_path, 'broker')}")
    boards = provision([ODD], secure, "esp32-c3-devkitm-1", mesh, "A4-CF-12-0B-33-7E")
    for board in Board(SITE, "0"), *boards[1:3]:
        config = run("esphome", "config", f"{board.name}.yaml", cwd=mesh)
        for line in "min_version: 2026.6.4", "idf_send_async: true", "post_connect_roaming: false":
            assert line in config
        assert ("bssid: " in config) == ("A4:CF:12:0B:33:7E\n" in config) == (board.site is ODD)


def test_an_owners_additions_are_kept_also_from_a_released_config(mesh):
    own = "sensor:\n  - platform: uptime  # mine\n    name: Awake\n"
    fixed = "wifi:\n  use_address: yard-one.lan\n"
    released = (Path(__file__).parents[1] / "nodes/released/yard-0.yaml").read_text()
    (mesh / "yard-0.yaml").write_text(old := f"{released}{own}packages:\n  more:\n    debug:\n")
    with (mesh / "yard-1.yaml").open("a") as file:
        file.write(own + fixed)
    for _ in range(2):
        provision([SITE], Url("mqtt://broker.lan"), "esp32dev", mesh)
    assert (mesh / "yard-0.yaml.old").read_text() == old
    for name, kept in ("yard-0.yaml", "debug:"), ("yard-1.yaml", "yard-one.lan"):
        config = run("esphome", "config", name, cwd=mesh)
        assert own in (mesh / name).read_text()
        assert all(it in config for it in (kept, "Awake", "broker.lan", "node.tick()"))


def test_renewing_a_lost_board_ends_its_secrets_and_no_others(mesh):
    before = loaded(mesh / "secrets.yaml")
    with pytest.raises(InputError, match="no board is named '1'"):
        provision([SITE], BROKER, "esp32dev", mesh, renew=["1"])
    provision([SITE], BROKER, "esp32dev", mesh, renew=["yard-1"])
    after = loaded(mesh / "secrets.yaml")
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {f"yard_1_{kind}" for kind in ("mqtt", "ota", "client", "beacon")}
    assert json.loads((mesh / "yard.keys").read_text())["1"] == after["yard_1_beacon"]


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
    refused = [topics.state, topics.challenge, topics.discovery, topics.availability]
    refused += topics.commands
    for topic in [*refused, *(it for it in others if it not in allowed), *allowed]:
        board.client.publish(topic, "{}")
    until(lambda: witness.on(allowed[-1]))
    assert [message.topic for message in witness.messages] == allowed
    assert not board.messages


def test_the_service_works_over_tls_with_the_generated_login(
    mesh, mosquitto, enter, tmp_path, serve, monkeypatch, caplog
):
    caplog.set_level("DEBUG")
    authority = self_signed(tmp_path, "server")
    provision([SITE], Url(f"mqtts://{LOOPBACK}?ca={authority}"), "esp32dev", mesh)
    broker = mosquitto(settings_from(mesh).replace(f"{mesh}/certs", str(tmp_path)))
    address = f"mqtts://{LOOPBACK}:{broker.port}?ca="
    monkeypatch.setenv("RADIOSHADOW_MQTT_USERNAME", "radioshadow-yard")
    for ca, file, cause in (
        (self_signed(tmp_path, "other"), "yard.password", "verify failed"),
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
