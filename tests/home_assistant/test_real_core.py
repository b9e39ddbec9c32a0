"""The service, a real Mosquitto with the generated access list, and a real Home Assistant."""

import json
import os
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import pytest
from dashboard.rig import IN_THE_DOOR, SITE, Mesh, model_of, serving
from nodes.provisioned import BROKER, settings_from

from radioshadow.data.fix import Finding, Fix, Person
from radioshadow.data.site import Zone
from radioshadow.evaluation.benchmark.rig import LOOPBACK, Served, free_port, until
from radioshadow.io.model_file import save_model
from radioshadow.pipeline import Pipeline
from radioshadow.service.care.rules import Rule
from radioshadow.service.mqtt import entities, publisher
from radioshadow.service.mqtt.broker import Broker
from radioshadow.service.mqtt.home_assistant import Entity
from radioshadow.service.setup.provisioning import provision, service_login
from radioshadow.service.url import Url


class Core:
    def __init__(self, folder, broker, password):
        if not (python := os.environ.get("RADIOSHADOW_HASS_PYTHON")):
            pytest.skip("needs a Python that has Home Assistant: set RADIOSHADOW_HASS_PYTHON")
        self.options = {}
        folder.mkdir()
        (folder / "configuration.yaml").touch()
        login = {"username": "homeassistant", "password": password, "protocol": "5"}
        connection = {"broker": LOOPBACK, "port": broker.port, "http_port": free_port(), **login}
        script = Path(__file__).with_name("core_process.py")
        self._command, self.log = (
            [python, "-I", script, folder, json.dumps(connection)],
            folder / "log",
        )

    def __enter__(self):
        with self.log.open("a") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            self._process = subprocess.Popen(
                [*self._command, json.dumps(self.options)], text=True, **pipes
            )
        until(lambda: self.ask("connected"))
        return self

    def __exit__(self, *_):
        self._process.communicate()

    def ask(self, *request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        assert answer, self.log.read_text()
        return json.loads(answer)

    def states(self):
        time.sleep(0.05)
        return {name: it["state"] for name, it in self.ask("entities").items()}

    def attributes(self, name):
        return self.ask("entities")[name]["attributes"]

    def shows(self, expected):
        try:
            until(lambda: self.states().items() >= expected.items())
        except TimeoutError:
            assert {name: self.states().get(name) for name in expected} == expected

    def act(self, name, service):
        entity = self.ask("entities")[name]["id"]
        self.ask("call", entity.partition(".")[0], service, {"entity_id": entity})


@pytest.fixture
def files(tmp_path):
    provision([SITE], BROKER, "esp32dev", tmp_path / "mesh")
    return tmp_path / "mesh"


@pytest.fixture
def broker(mosquitto, files, tmp_path):
    """It keeps retained messages when it is killed, as Debian's does."""
    saving = "persistence true\nautosave_interval 1\nautosave_on_changes true"
    broker = mosquitto(f"{settings_from(files)}\n{saving}\npersistence_location {tmp_path}/")
    broker.address = f"mqtt://{service_login(SITE, files)}@{LOOPBACK}:{broker.port}"
    return broker


@pytest.fixture
def core(broker, files, tmp_path):
    core = Core(tmp_path / "core", broker, (files / "homeassistant.login").read_text().strip())
    yield core
    faults = ("template", "Invalid", "Error while", "Ignoring", "unexpected", "unique ID")
    assert not any(word in core.log.read_text() for word in faults), core.log.read_text()


@pytest.fixture
def mesh():
    return Mesh()


@pytest.fixture
def start(broker, mesh, tmp_path):
    return lambda **it: serving(mesh, tmp_path / "data", broker=Broker(Url(broker.address)), **it)


def test_an_owner_arms_is_alarmed_and_cannot_disarm_by_accident(core, start, mesh, enter):
    service = enter(start())
    monitor, care = service.monitor, service.looking_after.care
    enter(core).shows({"Occupancy": "off", "Alarm": "disarmed", "Why unknown": "no_doubt"})
    core.act("Alarm", "alarm_arm_away")
    core.shows({"Alarm": "armed_away"})

    area = core.ask("put_in_area", "Hall")
    for action in ("homeassistant", "turn_off"), ("homeassistant", "turn_on"), ("button", "press"):
        core.ask("call", *action, {"area_id": area})
    core.act("Vacuum running", "turn_off")
    core.act("Vacuum running", "turn_on")  # Commands arrive in order, so the others will have.
    core.shows({"Vacuum running": "on"})
    core.act("Vacuum running", "turn_off")
    core.shows({"Vacuum running": "off"})
    assert monitor.armed and len(monitor.store.events(kinds=["vacuum"])) == 2
    assert not (monitor.taking_background or monitor.store.events(kinds=["background"]))

    care.put("door", rule := Rule(kind="stay", zones=["door"], minutes=0.1))
    core.shows({rule.title: "off"})
    mesh.people = [IN_THE_DOOR]
    core.shows({"Alarm": "triggered", "door occupancy": "on", "People": "1", rule.title: "on"})
    assert float(core.states()["Position x"]) == pytest.approx(IN_THE_DOOR[0], abs=0.5)
    assert core.attributes(rule.title).items() >= {"status": "alert", "zone": "door"}.items()
    core.act(f"Acknowledge: {rule.title}", "press")
    until(lambda: core.attributes(rule.title)["status"] == "acknowledged")

    core.act("Room is empty now", "press")
    assert "Took no" in until(lambda: monitor.store.events(kinds=["background"]))[0].message
    core.act("Alarm", "alarm_disarm")
    core.shows({"Alarm": "disarmed"})
    assert monitor.store.events(kinds=["disarmed"])[0].message == "Disarmed from Home Assistant."
    care.remove("door")
    until(lambda: not any(rule.title in name for name in core.states()))
    assert not any(refusals() for refusals in monitor.refusal_lists)


def test_each_part_of_a_fix_is_shown_and_unknown_never_as_clear(core, start, enter, monkeypatch):
    names, step = ["a b", "a_b", "Küche {{ 1/0 }}'"], Pipeline.step
    fix = Fix(0, "unknown", reason="blind")
    monkeypatch.setattr(
        Pipeline,
        "step",
        lambda *it: replace(done := step(*it), fix=replace(fix, time=done.fix.time)),
    )
    monitor = enter(start()).monitor
    zones = [Zone(name=name, polygon=SITE.zones[0].polygon) for name in names]
    nodes = [node.model_copy(update={"enabled": node.id != "5"}) for node in SITE.nodes]
    monitor.use_site(SITE.model_copy(update={"zones": zones, "nodes": nodes}))
    shown = ["Occupancy", "People", *(f"{name} occupancy" for name in names)]
    enter(core).shows(
        dict.fromkeys(shown, "unknown") | {"Mesh blind": "on", "Why unknown": "blind"}
    )

    fix = Fix(
        0,
        "occupied",
        (Person(1.0, 1.0, names[0], 0.5),),
        tolerates=1,
        tolerates_broadcast=3,
        zones=dict(zip(names, ["occupied", "empty", "unknown"], strict=True)),
        findings=(Finding("2", "deaf", "it hears nobody"), Finding("3", "unheard", "not heard")),
    )
    core.shows(dict(zip(shown, ["on", "1", "on", "off", "unknown"], strict=True)))
    core.shows({"Lying nodes tolerated": "1", "Lying nodes tolerated (broadcast)": "3"})
    core.shows({"Node 1": "off", "Node 2": "on", "Node 3": "on", "Node 5": "off", "Tamper": "off"})
    causes = [core.attributes(f"Node {node}").get("cause") for node in "1235"]
    assert causes == [None, "deaf", "unheard", "switched_off"]
    assert "still favours" in core.attributes("Lying nodes tolerated (broadcast)")["meaning"]

    fix = Fix(0, "unknown", reason="out_of_sight", zones={names[1]: "empty"})
    core.shows(dict(zip(shown, ["unknown"] * 3 + ["off", "unknown"], strict=True)))
    core.shows({"Why unknown": "out_of_sight", "Mesh blind": "off", "Node 2": "off"})


@pytest.mark.parametrize("forgets", [False, True], ids=["broker remembers", "broker forgets"])
def test_nothing_looks_live_after_the_service_dies_with_the_broker(
    core, broker, tmp_path, enter, forgets
):
    core.options = {} if forgets else {"birth_message": {}}  # Each case has just one remedy.
    save_model(model_of(SITE), model := tmp_path / "site.model")
    options = tmp_path, "--source", "sim://", "--model", model
    environment = {"RADIOSHADOW_PUBLISH_TO": broker.address}
    with Served(*options, environment=environment) as served:
        enter(core).shows({"Alarm": "disarmed", "Tamper": "off"})
        broker.stop()
        served.process.kill()
    if forgets:
        (tmp_path / "mosquitto.db").unlink()
    until(lambda: not core.ask("connected"))
    broker.start()
    until(lambda: core.ask("connected"))
    until(lambda: set(core.states().values()) == {"unavailable"})
    with Served(*options, environment=environment):
        core.shows({"Alarm": "disarmed", "Tamper": "off"})
    until(lambda: set(core.states().values()) == {"unavailable"})


def test_what_is_removed_while_home_assistant_is_down_leaves_no_ghost(core, start, monkeypatch):
    # Release 0.1 armed by a switch.
    switch = Entity("armed", "switch", "Armed", False, {"command_topic": "unused"})
    with monkeypatch.context() as patch:
        patch.setattr(publisher, "entities", lambda *it: [*entities.entities(*it), switch])
        with start(), core:
            core.shows({"desk occupancy": "off", "Armed": "off"})
            kept = set(core.states()) - {"desk occupancy", "Armed"}
    site = SITE.model_copy(update={"zones": [it for it in SITE.zones if it.name != "desk"]})
    with start(site=site) as service:
        until(lambda: service.monitor.frames > 5)
    with start(site=site) as service, core:
        until(lambda: set(core.states()) == kept)
        core.shows({"door occupancy": "off"})
        until(lambda: "armed" not in service.monitor.store.get("entities"))
