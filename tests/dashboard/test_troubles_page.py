"""What the page says when things go wrong, with a real broker and a real endpoint for alerts."""

import json
import re
from contextlib import ExitStack

import numpy as np
import pytest
from dashboard.rig import until
from playwright.sync_api import expect
from service.parts import DOOR, PERIOD, SITE, Scene, Webhook, new_room

from radioshadow.evaluation.benchmark.rig import MOSQUITTO, Mesh, Mosquitto
from radioshadow.service.alerts.alarms import Rules
from radioshadow.service.http.access import Access
from radioshadow.service.ingest.sources import open_source
from radioshadow.service.mqtt.topics import Topics
from radioshadow.service.server import Service
from radioshadow.simulation import walks
from radioshadow.training import train

TOKEN = "correct-horse-battery-staple"
AT_THE_DESK = (2.75, 2.75)


class Yard:
    """Twelve nodes on a broker, and a service that guards only the door."""

    def __init__(self, folder, enter):
        _, recording, labels = walks.survey(new_room(), frames=12, empty_frames=60)
        self.scene, self.broker, self.hook = Scene(), enter(Mosquitto(folder)), enter(Webhook())
        self.mesh = enter(Mesh(self.broker, SITE, self.scene, 0.5 / PERIOD))
        service = Service(
            open_source(self.broker.url),
            folder / "data",
            model=train(SITE, [recording], labels),
            access=Access(port=0, token=TOKEN),
            notify=[self.hook.url],
            rules=Rules(zones=("door",)),
        )
        self.service = enter(service)

    def lose(self, reports=(), beacons=()):
        def edit(rss):
            rss[:, list(reports)] = rss[:, :, list(beacons)] = np.nan
            return rss

        self.scene.edit = edit

    def send_as(self, node, heard):
        return self.mesh.client.publish(Topics(SITE.name).rss_of(node), json.dumps(heard))


@pytest.fixture
def yard(tmp_path, page):
    if not MOSQUITTO:
        pytest.skip("needs the program mosquitto")
    with ExitStack() as stack:
        yard = Yard(tmp_path, stack.enter_context)
        stack.callback(yard.hook.shutdown)
        page.goto(f"{yard.service.url}/?token={TOKEN}")
        expect(page.locator(".verdict h2")).to_have_text("Nobody is here")
        yield yard


def pin(page, node):
    return page.get_by_role("button", name=re.compile(f"^Node {node}:"))


def watched_percent(page):
    return int(re.search(r"\d+", page.get_by_text("Links watch").inner_text())[0])


def test_each_node_shows_its_real_trouble(page, yard):
    def comes_to_read(node, label, action):
        until(lambda: (action(), pin(page, node).get_attribute("aria-label").endswith(label))[1])

    yard.lose(reports=[9], beacons=[2])
    expect(pin(page, 9)).to_have_accessible_name("Node 9: Deaf")
    expect(pin(page, 2)).to_have_accessible_name("Node 2: Unheard")
    yard.lose()
    comes_to_read(7, "Id used twice", lambda: yard.send_as("7", {"7": -60, "1": -50}))
    comes_to_read(
        4,
        "Flooding",
        lambda: [yard.send_as("4", {"1": -20}) for _ in range(1000)][-1].wait_for_publish(),
    )
    pin(page, 4).tap()
    expect(page.locator(".why")).to_contain_text("It floods the broker")

    yard.broker.stop()
    expect(page.get_by_role("alert")).to_contain_text("The broker, or whatever brings")
    expect(page.locator(".why")).to_contain_text("Check the broker first")
    expect(page.locator(".pin.node[data-tone=unjudged]")).to_have_count(12)


def test_only_guarded_zones_go_red_and_trouble_while_armed_shows_on_every_page(page, yard):
    banner, zones = page.get_by_role("alert"), page.locator(".zones li")
    page.get_by_role("switch").click()
    expect(page.get_by_role("switch")).to_be_checked()
    yard.scene.people = [AT_THE_DESK]
    expect(zones).to_have_text([re.compile("^doorGuarded"), "deskOccupied"])
    expect(page.locator(".verdict h2")).to_have_text("Someone is here")
    expect(banner).to_be_hidden()

    yard.scene.people = [DOOR]
    expect(page.locator(".zone[data-state=intrusion]")).to_have_text("door")
    until(lambda: yard.hook.told("Intrusion: someone is in door"))
    yard.scene.people = []
    for name in ("Links", "Events"):
        page.get_by_role("link", name=name, exact=True).click()
        expect(banner).to_contain_text("Intrusion")
    expect(page.get_by_role("button", name="Intrusion: someone")).to_contain_text("not over")

    for armed in (False, True):
        yard.service.monitor.arm(armed)
    page.get_by_role("link", name="Live").click()
    healthy = watched_percent(page)
    yard.lose(reports=[1, 2, 3], beacons=[1, 2, 3])
    expect(banner).to_contain_text("nodes 1, 2, 3")
    until(lambda: watched_percent(page) < healthy)


def test_nodes_without_keys_are_named(page, yard):
    expect(page.get_by_text("Not authenticated: every node.")).to_be_visible()
