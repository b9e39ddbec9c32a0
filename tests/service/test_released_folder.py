"""A data folder as release 0.1.0 left it when it was killed, write-ahead log and all.

In its simulated room the furniture was moved and a new background taken. Then the site was armed,
someone came to the door and left, and node 3 died. Neither alert had been delivered.
"""

import shutil
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from service.parts import Idle

from radioshadow.data.frames import Frame
from radioshadow.evaluation.benchmark.rig import until
from radioshadow.io.recordings import read_recording
from radioshadow.service.http.access import Access
from radioshadow.service.server import Service
from radioshadow.service.storage.backup import back_up, restore

KINDS = ["model", "background", "armed", "occupied", "intrusion", "dead", "empty"]
FRAMES = 142


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("released-data.zip"), tmp_path / "data")
    return tmp_path / "data"


@pytest.mark.parametrize("backed_up", [False, True])
def test_it_opens_whole(folder, backed_up, tmp_path, webhook, enter):
    if backed_up:
        back_up(folder, tmp_path / "backup.zip")
        restore(tmp_path / "backup.zip", folder := tmp_path / "restored")
    service = enter(Service(Idle(), folder, access=Access(port=0), notify=[webhook.url]))
    monitor = service.monitor
    client = TestClient(
        service.app, service.url, headers={"authorization": f"Bearer {service.token}"}
    )
    events = monitor.store.events(before=len(KINDS) + 1)[::-1]
    assert [event.kind for event in events] == KINDS
    assert monitor.armed and monitor.model.surveyed and not monitor.store.damage
    assert [zone.name for zone in monitor.site.zones] == ["door", "desk", "drawn"]
    assert client.get("/dashboard/floorplan").is_success
    assert (folder / "previous.model").exists()
    until(lambda: webhook.told("Intrusion") and webhook.told("Node 3 is dead"))

    began, intruded = events[0].time, events[4].time
    (tmp_path / "kept.csv").write_bytes(b"".join(monitor.recording(0, began + 72)))
    assert len(read_recording(tmp_path / "kept.csv", monitor.site).times) >= FRAMES
    incident = [step.fix for step in monitor.replay(intruded + 1, intruded + 2)]
    assert {fix.people[0].zone for fix in incident} == {"door"}


def test_its_new_background_is_still_in_use(folder, tmp_path):
    service = Service(Idle(), folder, access=Access(port=0))
    monitor = service.monitor
    came = monitor.store.events(kinds=["occupied"])[0].time
    (tmp_path / "empty.csv").write_bytes(b"".join(monitor.recording(came - 15, came - 2)))
    for number, rss in enumerate([*read_recording(tmp_path / "empty.csv", monitor.site).rss] * 2):
        monitor.step(Frame(monitor.now() + number / 2, rss))
    assert monitor.latest.fix.state == "empty"
    service.__exit__()
