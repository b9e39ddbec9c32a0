"""What the add-on and the compose file run, started without a container."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import tomllib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from inspect import signature
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import yaml
from nodes.provisioned import BROKER, as_board
from programs import run

import radioshadow
from radioshadow.cli.commands.add_on import add_on
from radioshadow.errors import InputError
from radioshadow.evaluation.benchmark.rig import (
    LOOPBACK,
    RADIOSHADOW,
    Peer,
    free_port,
    is_listening,
    until,
)
from radioshadow.io.site_file import write_site
from radioshadow.service import add_on as supervised
from radioshadow.service.mqtt.topics import Topics
from radioshadow.service.setup.provisioning import provision

ROOT = Path(__file__).parents[2]
ADD_ON = yaml.safe_load((ROOT / "config.yaml").read_text())
SITE = supervised.Options(**ADD_ON["options"]).unplaced_site
TOPICS, PASSWORD = Topics(SITE.name), "a/b?c@d:e"


@contextmanager
def running(command, **environment):
    with subprocess.Popen(list(map(str, command)), env=os.environ | environment) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def supervisor(data):
    class Services(BaseHTTPRequestHandler):
        def do_GET(self):
            asked = self.path, self.headers["authorization"]
            self.send_response(200 if data and asked == ("/services/mqtt", "Bearer t") else 400)
            self.end_headers()
            self.wfile.write(json.dumps({"result": "ok", "data": data}).encode())

    with HTTPServer((LOOPBACK, 0), Services) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_port}"
        finally:
            server.shutdown()


def test_the_add_ons_description_matches_the_program():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    defaults = {name: it.default for name, it in signature(add_on).parameters.items()}
    assert ADD_ON["version"] == project["version"]
    assert ADD_ON["schema"].keys() == supervised.Options.model_fields.keys()
    assert ADD_ON["ingress_port"] == defaults["port"]
    assert list(ADD_ON["ports"]) == [f"{defaults['broker_port']}/tcp"]


def test_the_add_on_keeps_the_nodes_off_home_assistants_broker(mosquitto, tmp_path, enter):
    run("mosquitto_passwd", "-c", "-b", tmp_path / "logins", "addons", PASSWORD)
    theirs = mosquitto(f"password_file {tmp_path / 'logins'}")
    login = {"host": LOOPBACK, "port": theirs.port, "username": "addons", "password": PASSWORD}
    (tmp_path / "options.json").write_text(json.dumps(ADD_ON["options"]))
    write_site(SITE, tmp_path / "site.toml")
    ours, port = SimpleNamespace(port=free_port()), free_port()
    command = [*RADIOSHADOW, "add-on", "--data", tmp_path, "--config", tmp_path]
    command += ["--supervisor", enter(supervisor(login)), "--ingress-from", LOOPBACK]
    command += ["--host", LOOPBACK, "--port", port, "--broker-port", ours.port]
    process = enter(running(command, SUPERVISOR_TOKEN="t"))
    home = Peer(theirs, "#")
    home.client.username_pw_set("addons", PASSWORD)
    enter(home)
    until(lambda: home.on(TOPICS.discovery) and home.on(TOPICS.entities))

    def status():
        return httpx.get(f"http://{LOOPBACK}:{port}/api/status", trust_env=False).json()

    home.client.publish(TOPICS.arm, "ON")
    until(lambda: status()["armed"] and status()["connected"])
    board = enter(as_board(ours, tmp_path / "mesh", SITE, "1", "#"))
    until(lambda: len(board.messages) > 1)
    for topic in TOPICS.arm, TOPICS.rss_of("2"), TOPICS.rss_of("1"):
        board.client.publish(topic, "OFF" if topic == TOPICS.arm else "{}")
    until(lambda: status()["reports"])
    assert (status()["reports"], status()["armed"]) == (1, True)
    assert {it.topic for it in board.messages} == {TOPICS.challenge}

    (child,) = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    os.kill(int(child), signal.SIGKILL)
    assert process.wait(60) == 1


def test_the_add_on_says_what_is_missing(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(supervised, "SUPERVISOR_TRIES", 1)
    with supervisor(None) as url:
        assert supervised.home_assistants_broker(url) is None
    assert "will show no entities" in caplog.text
    (options := tmp_path / "options.json").write_text(json.dumps(ADD_ON["options"] | {"nodes": 2}))
    with pytest.raises(InputError, match=r"options\.json: nodes: .* 3"):
        supervised.read_options(options)


def test_the_compose_files_service_starts_read_only_and_with_no_home(mosquitto, tmp_path, enter):
    """A file stands wherever a cache could go, which stops root as well."""
    provision([SITE], BROKER, "esp32dev", tmp_path / "mesh")
    text = re.sub(r"\$\{SITE(:\?)?}", SITE.name, (ROOT / "deploy/compose.yaml").read_text())
    services = yaml.safe_load(re.sub(r"\$\{\w+:-}", "''", text))["services"]
    mounts = [it.split(":")[:2] for service in services.values() for it in service["volumes"]]

    def outside(text):
        for source, target in mounts:
            text = text.replace(target, str(tmp_path / source))
        return text

    settings = outside(Path(outside(services["broker"]["entrypoint"][-1])).read_text())
    broker = mosquitto(settings.replace("listener 1883\n", ""))
    install = tmp_path / "install" / "radioshadow"
    shutil.copytree(Path(radioshadow.__file__).parent, install, ignore=lambda *_: ["__pycache__"])
    for package in install.rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    environment = {name: outside(it) for name, it in services["radioshadow"]["environment"].items()}
    environment |= dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], os.devnull)
    environment |= {"PYTHONPATH": str(install.parent), "RADIOSHADOW_SOURCE": broker.url}
    command = [*RADIOSHADOW, *map(outside, services["radioshadow"]["command"])]
    port = free_port()
    process = enter(running([*command, "--host", LOOPBACK, "--port", port], **environment))
    board = enter(as_board(broker, tmp_path / "mesh", SITE, "1", "#"))
    until(lambda: process.poll() or (board.on(TOPICS.challenge) and is_listening(port)))
    assert process.poll() is None
    kernel = "from radioshadow import compiled, io; import radioshadow.io.split_kernel as it"
    kernel += "; print(compiled.missing(float('nan')), it.__file__)"
    printed = run(sys.executable, "-c", kernel, env=os.environ | environment)
    assert printed.startswith(f"True {install}")


def test_the_image_is_given_all_that_it_copies():
    lines = (ROOT / "Dockerfile").read_text().splitlines()
    copied = {name for it in lines if it.startswith("COPY") for name in it.split()[1:-1]}
    allowed = set(re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert {"pyproject.toml", project["readme"]} <= copied == allowed
    assert all((ROOT / name).exists() for name in copied)
