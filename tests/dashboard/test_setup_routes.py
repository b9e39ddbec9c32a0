"""Set-up when things go wrong."""

import io

import httpx
import pytest
from dashboard.rig import SITE, serving, until
from PIL import Image

PLAN = "/floorplan?x=0&y=0&width=4"


@pytest.fixture
def client(service):
    with httpx.Client(base_url=f"{service.url}/dashboard", timeout=60) as client:
        yield client


def settled(client):
    return until(lambda: (status := client.get("/setup").json())["run"] is None and status)


def picture(format, size=(40, 20), **options):
    file = io.BytesIO()
    Image.new("L", size).save(file, format, **options)
    return file.getvalue()


def test_a_calibration_of_a_silent_mesh_fails_and_keeps_the_model(client, mesh, service):
    model, mesh.silent = service.monitor.model, list(range(16))
    client.post("/setup/calibration", json={"lead_in": 1, "seconds": 2}).raise_for_status()
    assert "too few readings" in settled(client)["error"]
    assert service.monitor.model is model


def test_one_run_at_a_time_until_it_is_cancelled(client, service):
    model = service.monitor.model
    client.post("/setup/calibration", json={"lead_in": 300}).raise_for_status()
    for refused in (
        client.post("/setup/survey", json={"spacing": 1}),
        client.put("/setup/site", json=SITE.model_dump()),
    ):
        assert "a calibration is under way" in refused.json()["detail"]
    client.post("/setup/cancel")
    assert settled(client)["error"] is None
    assert service.monitor.model is model


def test_requests_that_do_not_apply_say_why(client):
    two_in_one_place = SITE.model_dump()
    two_in_one_place["nodes"][1]["y"] = 0
    for response, cause in (
        (client.put("/setup/site", json=two_in_one_place), "are both at"),
        (client.put("/setup/site", json=SITE.model_dump() | {"name": "other"}), "listens as"),
        (client.post("/setup/survey", json={"spacing": 0.1}), "space them wider"),
        (client.post("/setup/survey", json={"spacing": 3}), "space them closer"),
        (client.post("/setup/survey", json={"spacing": 1, "method": "x"}), "no method"),
        (client.post("/setup/record", json={"lead_in": 0}), "no survey is waiting"),
        (client.post("/setup/rollback"), "no earlier model"),
        (client.get("/replay?at=5"), "no longer holds"),
        (client.put(PLAN, content=b"<svg onload='alert(1)'/>"), "PNG, JPEG or WebP"),
        (client.put(PLAN, content=picture("PNG")[:50]), "a whole PNG"),
        (client.put(PLAN, content=picture("PNG", (6000, 5000))), "25 megapixels"),
        (client.post("/setup/survey", json={"spacing": 1}) and client.post("/setup/skip"), "empty"),
        (client.post("/setup/finish"), "at least 4 spots"),
    ):
        assert response.status_code == 400
        assert cause in response.json()["detail"]


def test_a_photographed_plan_is_turned_upright_and_loses_its_metadata(client):
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "my home address"
    client.put(PLAN, content=picture("JPEG", exif=exif)).raise_for_status()
    served = client.get("/floorplan").content
    assert Image.open(io.BytesIO(served)).size == (20, 40)
    assert b"my home address" not in served
    assert client.get("/room").json()["floorplan"]["height"] == 8


def test_calibration_warns_of_nodes_placed_in_each_others_spots(mesh, tmp_path):
    site = SITE.model_dump()
    site["nodes"][1]["id"], site["nodes"][9]["id"] = "9", "1"
    with (
        serving(mesh, tmp_path, trained=False) as service,
        httpx.Client(base_url=f"{service.url}/dashboard", timeout=60) as client,
    ):
        client.put("/setup/site", json=site).raise_for_status()
        client.post("/setup/calibration", json={"lead_in": 1, "seconds": 8}).raise_for_status()
        (note,) = settled(client)["current"]["notes"]
    assert "9 and 1 seem swapped" in note or "1 and 9 seem swapped" in note
