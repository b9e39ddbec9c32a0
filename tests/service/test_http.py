import json
import socket
from itertools import islice, repeat

import httpx
import pytest
from fastapi.responses import StreamingResponse
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families
from service.parts import DOOR, SITE, Idle

from radioshadow.errors import InputError
from radioshadow.evaluation.benchmark.rig import LOOPBACK
from radioshadow.io.recordings import read_recording
from radioshadow.service.credentials import secret
from radioshadow.service.http.access import Access
from radioshadow.service.http.api import create_app
from radioshadow.service.ingest.sources import open_source
from radioshadow.service.server import Service

TOKEN = "a-token-of-some-length"
BEARER = {"authorization": f"Bearer {TOKEN}"}


def client_of(watched, **access):
    """No socket is opened, whatever the access says."""
    app = create_app(watched.monitor, Access(**access))
    return TestClient(app, "http://127.0.0.1:8080", follow_redirects=False)


@pytest.fixture
def client(watched):
    return client_of(watched)


def test_the_fix_the_events_and_the_armed_switch(client, watched):
    assert client.get("/api/fix").json()["state"] == "unknown"
    assert client.put("/api/armed", json={"armed": "no"}).status_code == 422
    assert client.put("/api/armed", json={"armed": True}).json() == {"armed": True}
    watched.people = [DOOR]
    watched.run(3)
    assert client.get("/api/fix").json()["people"][0]["zone"] == "door"
    assert client.get("/api/status").json()["armed"] is True
    newest, older = client.get("/api/events?limit=2").json()
    assert (newest["kind"], newest["subject"], older["kind"]) == ("intrusion", "door", "occupied")
    assert client.get(f"/api/events?before={older['id']}").json()[0]["kind"] == "armed"


def test_the_background_button(client, watched):
    watched.run(client.post("/api/background").json()["seconds"] + 1)
    assert client.get("/api/events").json()[0]["message"].startswith("Took a new background")


def test_an_incident_as_fixes_and_as_a_recording(client, watched, tmp_path):
    watched.people = [DOOR]
    live = watched.run(5)
    span = {"start": live[4].time, "end": live[9].time}
    assert client.get("/api/replay", params=span).json() == [it.to_dict() for it in live[4:10]]
    (tmp_path / "incident.csv").write_bytes(client.get("/api/recording", params=span).content)
    times = read_recording(tmp_path / "incident.csv", SITE).times
    assert times.tolist() == [fix.time for fix in live[4:10]]
    for path in "/api/replay", "/api/recording":
        assert "holds nothing" in client.get(f"{path}?start=1&end=2").json()["detail"]
        assert client.get(f"{path}?start=nan&end=2").status_code == 422


def test_health_and_metrics_follow_the_mesh(client, watched):
    watched.monitor.receiver.connected = False
    assert client.get("/health").json()["problems"] == [
        "the source is not connected",
        "the mesh is blind",
    ]
    assert client.get("/health").status_code == 503
    watched.monitor.receiver.connected = True
    watched.monitor.receiver.report("stranger", {})
    watched.run(3)
    assert client.get("/health").json() == {"status": "ok", "problems": []}
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(client.get("/metrics").text)
        for sample in family.samples
    }
    assert samples["radioshadow_frames_total",] == 12
    assert samples["radioshadow_state", "empty"] == 1
    assert samples["radioshadow_dropped_total", "unknown_node"] == 1


def test_every_route_is_documented_with_nothing_from_the_internet(client):
    paths, page = client.get("/openapi.json").json()["paths"], client.get("/docs").text
    assert {"/api/fix", "/api/stream", "/api/background", "/health", "/metrics"} <= paths.keys()
    assert all(path in page for path in paths)
    assert "//" not in page


def test_a_short_token_is_refused_and_none_is_shown():
    with pytest.raises(InputError, match="at least 16"):
        Access(token="short")
    assert TOKEN not in repr(Access(token=TOKEN))


def test_a_real_site_makes_a_token_keeps_it_and_gives_a_link(tmp_path):
    def start():
        return Service(Idle(), tmp_path, name="yard", access=Access(port=0))

    with start() as first:
        client = TestClient(first.app, first.url)
        assert client.get("/api/fix").status_code == 401
        assert client.put("/api/armed", json={"armed": False}).status_code == 401
        assert "token" not in str(client.get(first.sign_in_link).url)
        assert client.get("/api/status").json()["signed_in"]
    assert (tmp_path / "token").stat().st_mode & 0o777 == 0o600
    with start() as second:
        assert second.token == first.token
        assert TestClient(second.app, second.url, cookies=client.cookies).get("/api/fix").is_success


def test_only_a_simulation_on_loopback_goes_without_a_token(serve):
    assert serve("sim://", access=Access(port=0, names=("proxy.test",))).token


def test_signing_out_ends_that_session_and_its_stream_but_no_other(serve, enter, caplog):
    service = serve("sim://", access=Access(port=0, token=TOKEN))
    phone, laptop = (
        enter(httpx.Client(base_url=service.url, trust_env=False, timeout=30)) for _ in range(2)
    )
    for browser in phone, laptop:
        browser.get(service.sign_in_link)
    copied = {"cookie": "; ".join(map("=".join, phone.cookies.items()))}
    with phone.stream("GET", "/api/stream") as stream:
        lines = stream.iter_lines()
        next(lines)
        assert phone.post("/logout").is_success
        assert len(list(islice(lines, 200))) < 200
    assert phone.get("/api/fix", headers=copied).status_code == 401
    assert laptop.get("/api/fix").status_code == 200
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


def test_signing_in_leads_to_the_page_asked_for_and_never_off_the_site(watched):
    client, page = client_of(watched, token=TOKEN), {"accept": "text/html"}
    for asked, led_to in (
        ("/api/events?limit=1", "./events?limit=1"),
        ("/x//other.test", "./other.test"),
    ):
        assert client.post(asked, data={"token": TOKEN}, headers=page).headers["location"] == led_to


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.test"},
        {"host": "127.0.0.1.other.test:8080"},
        {"host": "other.test@127.0.0.1"},
        {"host": "[broken"},
        {"origin": "http://other.test"},
        {"origin": "http://127.0.0.1:9999"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"},
    ],
)
def test_other_hosts_and_origins_are_refused(client, watched, headers):
    assert client.get("/api/fix", headers=headers).status_code == 403
    assert client.put("/api/armed", json={"armed": True}, headers=headers).status_code == 403
    assert not watched.monitor.armed


def test_its_own_names_and_origin_are_served(client):
    for host in "localhost:8080", "[::1]:8080":
        reply = client.get("/api/fix", headers={"host": host, "origin": f"http://{host}"})
        assert (reply.status_code, reply.headers["cache-control"]) == (200, "no-store")


def test_a_token_guards_every_route(watched):
    client = client_of(watched, host="0.0.0.0", token=TOKEN, names=("proxy.test",))
    routes = client.get("/openapi.json", headers=BEARER).json()["paths"]
    for path, methods in (routes | {"/docs": ["get"], "/": ["get"]}).items():
        for method in methods:
            for headers in {}, {"authorization": "Bearer wrong"}:
                assert client.request(method, path, headers=headers).status_code == 401
    assert client.get("/api/fix", headers=BEARER | {"host": "proxy.test"}).status_code == 200
    assert client.get("/api/fix", headers=BEARER | {"host": "other.test"}).status_code == 403


def test_a_browser_signs_in_once(watched):
    client = client_of(watched, token=TOKEN)
    assert "<form" in client.get("/", headers={"accept": "text/html"}).text
    assert client.post("/login", data={"token": "wrong"}).status_code == 401
    assert client.post("/login", data={"token": "x" * 5000}).status_code == 413
    cookie = client.post("/login", data={"token": TOKEN}).headers["set-cookie"]
    assert "HttpOnly" in cookie and TOKEN not in cookie
    assert client.get("/api/fix").status_code == 200


def test_a_secret_comes_from_a_file_as_editors_save_it(tmp_path, monkeypatch):
    (tmp_path / "token").write_text(f"\ufeff{TOKEN}\r\n")
    monkeypatch.setenv("RADIOSHADOW_TOKEN_FILE", str(tmp_path / "token"))
    assert secret("TOKEN") == TOKEN


def test_the_stream_carries_fixes_and_events_and_marks_a_simulation(serve):
    service, lines = serve("sim://?seed=1"), []
    with httpx.stream("GET", f"{service.url}/api/stream", trust_env=False, timeout=30) as reply:
        for line in filter(None, reply.iter_lines()):
            lines.append(line)
            service.monitor.arm(True)
            if lines[-2:-1] == ["event: event"] and '"armed"' in line:
                break
    assert json.loads(lines[0].removeprefix("data: "))["simulated"] is True


def test_a_reader_that_has_stalled_does_not_spoil_the_shutdown(tmp_path, caplog):
    service = Service(open_source("sim://"), tmp_path, access=Access(port=0))
    service.app.get("/endless")(lambda: StreamingResponse(repeat(bytes(10_000_000))))
    with socket.socket() as phone, service:
        phone.connect((LOOPBACK, httpx.URL(service.url).port))
        phone.sendall(b"GET /endless HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert phone.recv(12) == b"HTTP/1.1 200"
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
