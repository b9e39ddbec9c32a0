"""`radioshadow serve` as a process."""

import re
import signal
import socket
from itertools import groupby

import httpx
import pytest
from service.parts import DOOR, SITE, Scene, new_room, radioshadow

from radioshadow.errors import InputError
from radioshadow.evaluation.benchmark import service as benchmark
from radioshadow.evaluation.benchmark.rig import LOOPBACK, Mesh, Peer, Served, until
from radioshadow.io.formats.native import write_recording
from radioshadow.service.alerts.alarms import Rules
from radioshadow.service.http.access import Access
from radioshadow.service.mqtt.topics import Topics
from radioshadow.simulation import walks

TOKEN = "a-token-of-some-length"


def api(served, method, path, **options):
    headers = {"authorization": f"Bearer {TOKEN}"}
    url = f"{served.url}/api/{path}"
    return httpx.request(
        method, url, headers=headers, trust_env=False, timeout=60, **options
    ).json()


def test_after_kill_9_nothing_is_lost_and_pending_alerts_are_sent(
    broker, enter, tmp_path, model_file, webhook
):
    scene, topics = Scene(), Topics("yard")
    enter(Mesh(broker, SITE, scene, rate=10))
    watcher = enter(Peer(broker, topics.availability))
    secrets = {"RADIOSHADOW_NOTIFY": webhook.url, "RADIOSHADOW_TOKEN": TOKEN}
    webhook.failing = True

    def lying(rss):
        rss[:, 8] -= 20
        return rss

    options = ["--source", broker.url, "--model", model_file]
    with Served(tmp_path, *options, environment=secrets) as first:
        api(first, "PUT", "armed", json={"armed": True})
        scene.people, scene.edit = [DOOR], lying
        until(lambda: {"intrusion", "tamper"} <= {it["kind"] for it in api(first, "GET", "events")})
        committed = api(first, "GET", "events")
        until(lambda: webhook.refused)
        first.process.kill()
    until(lambda: watcher.messages[-1].payload == "offline")
    assert not re.search(f"{TOKEN}|hook-secret|someone is", first.log.read_text())

    scene.people, webhook.failing = [], False
    # As in a new container: the data folder is all that is left, and no model is named.
    with Served(tmp_path, "--source", broker.url, environment=secrets) as second:
        until(lambda: webhook.told("Intrusion") and webhook.told("Node 8"))
        assert api(second, "GET", "events")[-len(committed) :] == committed
        assert api(second, "GET", "status")["armed"]
        until(lambda: api(second, "GET", "fix")["state"] == "empty")
        moment = next(it["time"] for it in committed if it["kind"] == "intrusion")
        incident = api(second, "GET", "replay", params={"start": moment, "end": moment + 0.5})
        assert incident[0]["people"][0]["zone"] == "door"
        restarted = api(second, "GET", "events", params={"kind": "started"})[0]["time"]
        resumed = api(second, "GET", "replay", params={"start": restarted, "end": restarted + 99})
        assert resumed[0]["suspect"] == ["8"]
    assert second.process.returncode == 0 and "Traceback" not in second.log.read_text()
    assert len(webhook.told("Intrusion")) == 1
    # The last will may repeat the farewell, if the broker sees the socket close first.
    turns = ["online", "offline"] * 2
    until(lambda: [said for said, _ in groupby(it.payload for it in watcher.messages)] == turns)
    assert all(it.stat().st_mode & 0o077 == 0 for it in (tmp_path / "data").rglob("*"))


def test_a_consensus_service_loads_no_heavy_library_and_ends_on_ctrl_c(tmp_path, model_file):
    write_recording(walks.empty(new_room()).recording, SITE, tmp_path / "empty.csv")
    options = ["--source", f"replay://{tmp_path}/empty.csv", "--model", model_file]
    with Served(tmp_path, *options, environment={"PYTHONPROFILEIMPORTTIME": "1"}) as served:
        assert served.url.startswith(f"http://{LOOPBACK}:")
        until(lambda: served.metrics()["radioshadow_reports"])
        served.process.send_signal(signal.SIGINT)
        assert served.process.wait(60) == 0
    imported = set(re.findall(r"\| +(\w+)$", served.log.read_text(), re.MULTILINE))
    assert "numpy" in imported and not imported & {"jax", "sklearn", "matplotlib"}


def test_a_part_that_cannot_work_ends_the_service_with_its_cause(tmp_path, model_file):
    options = ["--source", "wisp://", "--model", model_file, "--data-dir", tmp_path, "--port", 0]
    done = radioshadow("serve", *options)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "nodes each have an address" in done.stderr.splitlines()[-1]


def test_a_refused_start_leaves_the_folder_free(serve):
    with pytest.raises(InputError, match="no zone 'cellar'; it has: door, desk"):
        serve("sim://", rules=Rules(zones=("cellar",)))
    with socket.create_server((LOOPBACK, 0)) as taken, pytest.raises(InputError, match="listen"):
        serve("sim://", access=Access(port=taken.getsockname()[1]))
    assert serve("sim://").monitor.model


def test_the_benchmarks_measure_something(mosquitto, model):
    walk = walks.walk(new_room(), 10).recording
    live = benchmark.measure_live(model, walk, seconds=2)
    assert live.fixes > 0 and live.latency_p50_ms > -1
    assert live.cpu_share > 0 and live.megabytes > 50
    assert benchmark.measure_recovery(model, walk, outage=0.5) > 0
    memory = benchmark.measure_memory(model, walk, frames=300)
    assert memory.frames >= 300 and 50 < memory.late_megabytes <= memory.peak_megabytes
