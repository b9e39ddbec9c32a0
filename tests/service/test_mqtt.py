"""The service between a real broker, a mesh and a stand-in for Home Assistant."""

import json
import signal
import time
from itertools import pairwise
from pathlib import Path

import httpx
import jinja2
import numpy as np
import pytest
from service.parts import DOOR, SITE, Scene, state_of

from radioshadow.evaluation.benchmark.rig import Mesh, Peer, until
from radioshadow.service.mqtt.broker import Broker
from radioshadow.service.mqtt.topics import Topics
from radioshadow.service.url import Url

TOPICS = Topics("yard")
RSS = "radioshadow/yard/rss"


class HomeAssistant(Peer):
    def __init__(self, broker):
        super().__init__(broker, "homeassistant/device/#", "radioshadow/yard/+")

    def config(self):
        return json.loads(until(lambda: self.on(TOPICS.discovery))[-1].payload)

    def entity(self, name):
        return next(it for it in self.config()["components"].values() if it["name"] == name)

    def state(self, name):
        entity = self.entity(name)
        if not (states := self.on(entity["state_topic"])):
            return "unavailable"
        template = jinja2.Template(entity["value_template"], undefined=jinja2.StrictUndefined)
        return template.render(value_json=json.loads(states[-1].payload))

    def shows(self, name, state):
        return until(lambda: self.state(name) == state)

    def command(self, name, payload):
        self.client.publish(self.entity(name)["command_topic"], payload)


@pytest.fixture
def scene(broker, enter):
    scene = Scene()
    enter(Mesh(broker, SITE, scene, rate=10))
    return scene


@pytest.fixture
def home(broker, enter):
    return enter(HomeAssistant(broker))


def test_a_visit_reaches_the_state_topic_home_assistant_and_a_phone(
    broker, serve, scene, home, webhook
):
    service = serve(broker.url, notify=[webhook.url])
    home.shows("Occupancy", "OFF")
    home.command("Alarm", "ON")
    home.shows("Alarm", "armed_away")
    scene.people = [DOOR]
    until(lambda: webhook.told("Intrusion: someone is in door"))
    home.shows("door occupancy", "ON")
    shown = [home.state(name) for name in ("desk occupancy", "People", "Tamper", "Node 3")]
    assert shown == ["OFF", "1", "OFF", "OFF"]
    (person,) = json.loads(home.on("radioshadow/yard/state")[-1].payload)["people"]
    assert (person["x"], person["y"]) == pytest.approx(DOOR, abs=0.3)
    scene.people = []
    home.shows("Occupancy", "OFF")
    home.command("Room is empty now", "PRESS")
    until(lambda: service.monitor.taking_background)


def test_with_no_packets_nobody_appears_and_the_blind_mesh_alerts(broker, serve, home, webhook):
    serve(broker.url, notify=[webhook.url])
    until(lambda: webhook.told("blind"))
    fixes = [json.loads(message.payload) for message in home.on(TOPICS.state)]
    assert {(fix["state"], len(fix["people"])) for fix in fixes} == {("unknown", 0)}
    assert np.median([b.arrived - a.arrived for a, b in pairwise(home.on(TOPICS.state))]) <= 2
    shown = [home.state(name) for name in ("Occupancy", "People", "Mesh blind")]
    assert shown == ["None", "None", "ON"]
    assert len(webhook.received) == 1


def test_entities_come_back_after_home_assistant_or_the_broker_restarts(broker, serve, scene, home):
    serve(broker.url)
    home.shows("Occupancy", "OFF")
    home.messages.clear()
    home.client.publish("homeassistant/status", "online")
    home.shows("Occupancy", "OFF")
    assert not home.on(TOPICS.discovery)[0].retained
    broker.stop()
    broker.start()
    scene.people = [DOOR]
    with HomeAssistant(broker) as afterwards:
        afterwards.shows("Occupancy", "ON")


def test_only_the_config_and_availability_are_retained(broker, serve, scene, home):
    serve(broker.url)
    home.shows("Occupancy", "OFF")
    with HomeAssistant(broker) as late:
        late.shows("Occupancy", "OFF")
        retained = {message.topic for message in late.messages if message.retained}
    assert retained == {TOPICS.discovery, TOPICS.availability}


def test_coordinates_change_slowly_for_home_assistants_recorder(broker, serve, scene, home):
    serve(broker.url)
    scene.people = [DOOR]
    home.shows("Occupancy", "ON")
    home.messages.clear()
    for step in range(20):
        scene.people = [(0.9 + step / 10, 0.9)]
        time.sleep(0.1)
    exact = {json.loads(it.payload)["people"][0]["x"] for it in home.on(TOPICS.state)}
    paced = {json.loads(it.payload)["x"] for it in home.on(TOPICS.entities)}
    assert len(paced) <= 3 < len(exact)


def test_bad_messages_are_counted_and_dropped(broker, serve, home):
    good = '{"2": -50}'
    for topic, payload in (f"{RSS}/1", good), (TOPICS.arm, "ON"):
        home.client.publish(topic, payload, qos=1, retain=True).wait_for_publish()
    monitor = serve(broker.url).monitor
    until(lambda: monitor.receiver.dropped["retained"] >= 2)
    malformed = ["", "{", "[1]", '{"2": "loud"}', '{"2": true}']
    malformed += [b"\xff\xfe", "[" * 10_000]
    for payload in [*malformed, " " * 900_000, " " * 2_000_000]:
        home.client.publish(f"{RSS}/1", payload)
    for topic in "rss/1/0/more", "rss/99", "command/armed":
        home.client.publish(f"radioshadow/yard/{topic}", good)
    home.client.publish("radioshadow/another site/rss/1", good)
    home.client.publish(
        f"{RSS}/1", '{"2": -50.5, "3": null, "4": 40, "5": NaN, "6": -1e999, "a neighbour": -80}'
    )
    until(lambda: monitor.receiver.accepted)
    expected = {
        "malformed": len(malformed) + 2,
        "oversized": 1,
        "unknown_node": 1,
        "bad_reading": 2,
    }
    del monitor.receiver.dropped["retained"]
    assert (monitor.receiver.dropped, monitor.receiver.accepted, monitor.armed) == (
        expected,
        1,
        False,
    )


@pytest.mark.parametrize("flooder", ["4", "stranger"])
def test_a_flood_is_shut_out_and_the_others_carry_on(broker, serve, scene, home, flooder):
    service = serve(broker.url)
    receiver = service.monitor.receiver
    until(lambda: state_of(service) == "empty")

    def flood():
        for _ in range(1000):
            sent = home.client.publish(f"{RSS}/{flooder}", '{"1": -20, "2": -20}')
        sent.wait_for_publish()

    until(lambda: flood() or receiver.dropped["flood"])
    scene.people = [DOOR]
    home.shows("door occupancy", "ON")
    until(lambda: receiver.flooding == {flooder} & set(SITE.ids))
    home.shows("Tamper", "ON" if receiver.flooding else "OFF")
    time.sleep(0.5)
    read, frames = receiver.dropped.total(), service.monitor.frames
    flood()
    until(lambda: service.monitor.frames > frames + 5)
    assert receiver.dropped.total() == read


def test_a_backlog_from_every_node_is_not_a_flood(broker, serve, home, monkeypatch):
    monkeypatch.setattr("radioshadow.service.ingest.mqtt.QUOTA", 20)
    receiver = serve(broker.url).monitor.receiver
    until(lambda: receiver.connected)
    for node in SITE.ids[:4] * 100:
        home.client.publish(f"{RSS}/{node}", '{"11": -50}')
    until(lambda: receiver.accepted + receiver.dropped["flood"] == 400)
    time.sleep(0.5)
    assert receiver.dropped["flood"] and not receiver.flooding


def test_another_source_publishes_to_a_broker_that_comes_up_late(broker, serve):
    broker.stop()
    serve("sim://", broker=Broker(Url(broker.url)))
    broker.start()
    with HomeAssistant(broker) as home:
        assert home.config()["device"]["name"] == "yard (simulated)"
        assert json.loads(until(lambda: home.on(TOPICS.state))[0].payload)["simulated"]


def test_the_log_names_the_topic_and_reports_an_outage_once(broker, serve, caplog):
    caplog.set_level("INFO")
    receiver = serve(broker.url).monitor.receiver
    until(lambda: receiver.connected)
    assert f"listening for reports on {RSS}/<node>" in caplog.text
    broker.stop()
    until(lambda: "cannot be reached" in caplog.text)
    time.sleep(2.5)  # One more retry.
    broker.start()
    until(lambda: receiver.connected)
    assert caplog.text.count("cannot be reached") == 1
    assert "Client is not connected" not in caplog.text


def test_a_refused_publish_is_told_once_until_it_is_allowed(mosquitto, serve, tmp_path, webhook):
    acl = tmp_path / "acl"
    acl.write_text("topic readwrite radioshadow/#")
    broker = mosquitto(f"allow_anonymous true\nacl_file {acl}")
    service = serve(broker.url, notify=[webhook.url])
    until(lambda: webhook.told(f"publish to {TOPICS.discovery}: Not authorized"))
    assert any(TOPICS.discovery in it for it in status_of(service)["problems"])
    acl.write_text("topic readwrite #")
    broker.stop()
    broker.start()
    until(lambda: TOPICS.discovery not in str(status_of(service)["problems"]))
    assert len(webhook.told("access list")) == 1


def test_a_refused_subscription_is_told(mosquitto, serve, tmp_path, webhook):
    (plugin,) = Path("/usr/lib").glob("*/mosquitto_dynamic_security.so")
    rules = tmp_path / "security.json"
    rules.write_text('{"defaultACLAccess": {"publishClientSend": true, "subscribe": false}}')
    broker = mosquitto(f"allow_anonymous true\nplugin {plugin}\nplugin_opt_config_file {rules}")
    service = serve(broker.url, notify=[webhook.url])
    for topic in f"{RSS}/#", TOPICS.arm:
        until(lambda topic=topic: webhook.told(f"subscribe to {topic}: Not authorized"))
        assert any(topic in it for it in status_of(service)["problems"])


def test_what_the_broker_never_acknowledged_is_not_sent_again_later(broker, enter):
    client = enter(Broker(Url(broker.url)))
    until(lambda: client.connected)
    broker._process.send_signal(signal.SIGSTOP)
    client.publish(TOPICS.state, "stale", retain=True)
    broker.stop()
    until(lambda: not client.connected)
    broker.start()
    until(lambda: client.connected)
    client.publish(TOPICS.entities, "fresh", retain=True)
    home = enter(HomeAssistant(broker))
    until(lambda: home.on(TOPICS.entities))
    assert not home.on(TOPICS.state)


def test_nodes_without_keys_keep_reporting_and_the_owner_is_told(broker, serve, scene, home):
    service = serve(broker.url)
    home.shows("Occupancy", "OFF")
    home.shows("Unauthenticated nodes", "ON")
    until(lambda: status_of(service)["unauthenticated"] == sorted(SITE.ids))


def test_nothing_from_a_node_that_is_switched_off_is_an_error(broker, serve, home):
    nodes = [node.model_copy(update={"enabled": node.id != "1"}) for node in SITE.nodes]
    receiver = serve(broker.url, site=SITE.model_copy(update={"nodes": nodes})).monitor.receiver
    until(lambda: receiver.connected)
    for payload in "junk", '{"2": 40}', '{"2": -50}':
        home.client.publish(f"{RSS}/1", payload)
    home.client.publish(f"{RSS}/2", '{"3": -50}')
    until(lambda: receiver.accepted)
    assert (receiver.accepted, receiver.dropped) == (1, {})


def status_of(service):
    token = {"authorization": f"Bearer {service.token}"}
    return httpx.get(f"{service.url}/api/status", headers=token, trust_env=False).json()
