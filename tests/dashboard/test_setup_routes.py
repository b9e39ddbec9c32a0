"""Set-up when things go wrong."""

import io

import httpx
import numpy as np
import pytest
from dashboard.rig import IN_THE_DOOR, SITE, serving, until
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
        client.put(
            "/setup/site", json=SITE.model_dump() | {"nodes": SITE.model_dump()["nodes"][1:]}
        ),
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
        places = settled(client)["current"]["places"]
    assert places["state"] == "wrong"
    assert "1 and 9 seem swapped" in places["text"] or "9 and 1 seem swapped" in places["text"]


def test_a_site_edited_from_an_old_version_is_refused(client):
    version, site = (client.get("/room").json()[key] for key in ("site_version", "site"))
    client.put(f"/setup/site?version={version}", json=site | {"pets": True}).raise_for_status()
    assert (
        client.put(f"/setup/site?version={version}", json=site | {"zones": []}).status_code == 409
    )
    assert [earlier["site"] for earlier in client.get("/setup/sites").json()] == [site]


def test_calibrating_keeps_the_survey_and_every_model_can_be_had_back(client, service):
    def calibrate(**options):
        client.post("/setup/calibration", json={"lead_in": 1, "seconds": 8} | options)
        return settled(client)

    surveyed = service.monitor.model
    calibrate()
    assert service.monitor.model.surveyed
    assert not np.array_equal(service.monitor.model.expected(None), surveyed.expected(None), True)
    oldest = calibrate(keep_survey=False)["others"][-1]
    assert not service.monitor.model.surveyed
    client.post("/setup/rollback", json={"folder": oldest["folder"]}).raise_for_status()
    np.testing.assert_allclose(
        service.monitor.model.expected((1, 1)), surveyed.expected((1, 1)), atol=0.01
    )
    assert len(settled(client)["others"]) == 2
    assert client.post("/setup/rollback", json={"folder": ".."}).status_code == 400


def test_a_calibration_with_someone_in_it_waits_for_the_owner(client, mesh, service):
    model, mesh.people = service.monitor.model, [IN_THE_DOOR]
    client.post("/setup/calibration", json={"lead_in": 1, "seconds": 8}).raise_for_status()
    (held_back,) = settled(client)["others"]
    assert "saw someone" in held_back["held_back"][0]
    assert service.monitor.model is model
    client.post("/setup/rollback", json={"folder": held_back["folder"]}).raise_for_status()
    assert settled(client)["current"]["folder"] == held_back["folder"]


def test_a_cancelled_survey_can_be_taken_up_again_and_a_repeated_skip_skips_once(client, service):
    client.post("/setup/survey", json={"spacing": 1, "seconds": 2})
    del service.app.state.dashboard.setup.run.state.tasks[0]
    client.post("/setup/record", json={"lead_in": 0})
    until(lambda: client.get("/setup").json()["run"]["current"])
    assert [client.post("/setup/skip", json={"step": 1}).status_code for _ in "ab"] == [200, 400]
    client.post("/setup/cancel")
    assert settled(client)["unfinished"] == 1
    client.post("/setup/resume").raise_for_status()
    assert client.get("/setup").json()["run"]["current"] == 2
