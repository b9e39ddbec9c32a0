"""Changing boards with someone at home, and learning from everyday walking."""

import numpy as np
import pytest
from dashboard.gestures import press
from dashboard.rig import IN_THE_DOOR, SITE, model_of, serving, until
from playwright.sync_api import expect
from typer.testing import CliRunner

from radioshadow.cli.app import app
from radioshadow.errors import InputError
from radioshadow.io.formats.native import write_recording
from radioshadow.io.model_file import load_model, save_model
from radioshadow.io.site_file import write_site
from radioshadow.pipeline import locate
from radioshadow.service.setup import upkeep
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.environments import HOME
from radioshadow.simulation.radio import Room
from radioshadow.training import train


def renamed(node, name):
    nodes = SITE.model_dump()["nodes"]
    nodes[node]["id"] = name
    return SITE.model_copy(update={"nodes": nodes})


def test_a_board_is_replaced_from_the_page_with_someone_at_home(page, mesh, service, monkeypatch):
    monkeypatch.setattr("radioshadow.service.setup.guide.LISTEN_SECONDS", 15)
    page.goto(f"{service.url}/#setup")
    mesh.people, mesh.room.site = [(2.9, 1.1)], renamed(5, "spare")
    press(page, "Nodes")
    page.get_by_text("Replace or switch off").click()
    page.get_by_label("Replace 5 with").select_option("spare")
    page.once("dialog", lambda dialog: dialog.dismiss())
    with page.expect_event("dialog"):
        press(page, "Save and continue")
    assert service.monitor.site == SITE
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Save and continue")
    expect(page.get_by_text("Learning the new links")).to_be_visible()
    expect(page.get_by_role("region", name="In use")).to_contain_text("Surveyed")
    model = service.monitor.model
    assert model.site == renamed(5, "spare")
    assert np.isfinite(model.expected(None)[0, 5]).sum() == 15

    mesh.people = [IN_THE_DOOR]
    until(lambda: service.monitor.latest.fix.zones.get("door") == "occupied")
    press(page, "Return to this model")
    until(lambda: service.monitor.site == SITE)


def test_dropping_a_board_needs_no_recording_and_a_silent_new_one_is_named(service, monkeypatch):
    monkeypatch.setattr("radioshadow.service.setup.guide.LISTEN_SECONDS", 5)
    setup = service.app.state.dashboard.setup
    setup.use_site(renamed(5, "unplugged"))
    assert "node unplugged is in" in until(lambda: setup.error)
    setup.use_site(SITE.model_copy(update={"nodes": SITE.nodes[:5] + SITE.nodes[6:]}))
    assert setup.run.state.tasks == []
    model = until(lambda: service.monitor.model)
    assert model.surveyed and len(model.site.nodes) == 15


def test_refit_keeps_the_survey_from_the_terminal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    room = Room(SITE)
    louder = 8 * np.add.outer(*[np.arange(16) == 5] * 2)
    at_home, later = (walks.walk(room, 60).recording for _ in range(2))
    save_model(model_of(SITE), "old.model")
    write_site(SITE, "site.toml")
    for recording in (at_home, later):
        recording.rss[:] += louder
    write_recording(at_home, SITE, "now.csv")
    words = [
        "refit",
        "old.model",
        "now.csv",
        "--site",
        "site.toml",
        "-o",
        "new.model",
        "--replaced",
    ]
    assert "has no node 'five'" in str(CliRunner().invoke(app, [*words, "five"]).exception)
    assert "survey kept" in CliRunner().invoke(app, [*words, "5"]).output
    suspects = [list(locate(load_model(f"{it}.model"), later))[-1].suspect for it in ("old", "new")]
    assert suspects == [("5",), ()]


def test_the_service_learns_from_walking_and_can_forget_it(page, mesh, tmp_path):
    room = mesh.room
    with serving(mesh, tmp_path, model=survey_free(room)) as service:
        before = service.monitor.model
        page.goto(f"{service.url}/#setup")
        press(page, "Learn from everyday walking")
        expect(page.get_by_text("Walk through every room")).to_be_visible()
        mesh.replay = list(walks.walk(room, 120).recording.rss)
        until(lambda: not mesh.replay)
        press(page, "Learn from everyday walking")
        expect(page.get_by_role("region", name="In use")).to_contain_text("Self-surveyed")
        assert service.monitor.model.surveyed
        press(page, "Return to this model")
        until(lambda: not service.monitor.model.surveyed)
        np.testing.assert_array_equal(service.monitor.model.expected(None), before.expected(None))


def survey_free(room):
    site, recording, labels = walks.empty(room, 40)
    return train(site, [recording], labels)


def test_only_the_busiest_minutes_are_taken(monkeypatch):
    room = Room(layouts.flat(), HOME)
    quiet, still = walks.empty(room, 120), walks.stand(room, [IN_THE_DOOR], 120)
    walked = [walks.walk(room, seconds).recording for seconds in (60, 10, 50)]
    monkeypatch.setattr(upkeep, "MOST_PIECES", 2)
    chosen = upkeep.busiest([quiet.recording, *walked, still.recording])
    assert [len(piece) for piece in chosen] == [len(walked[0]), len(walked[2])]
    with pytest.raises(InputError, match="only 0 s of walking"):
        upkeep.busiest([quiet.recording])


def test_a_background_taken_since_training_is_carried_over(mesh, service):
    sample = mesh.room.sample
    mesh.room.sample = lambda people: sample(people) + 2
    frames = service.monitor.frames
    until(lambda: service.monitor.frames > frames + 2)
    service.monitor.take_background(force=True)
    until(lambda: not service.monitor.taking_background)
    stored = service.monitor.model.expected(None)
    until(
        lambda: np.nanmedian(upkeep.model_as_it_runs(service.monitor).expected(None) - stored) > 1.5
    )
