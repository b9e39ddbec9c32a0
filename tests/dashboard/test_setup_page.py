"""Setting a room up from a phone, in a real browser."""

import re
import shlex
import subprocess

from dashboard.gestures import double_tap, press, tap_floor, type_in
from dashboard.rig import IN_THE_DOOR, RADIOSHADOW, SITE, serving, until
from playwright.sync_api import expect

from radioshadow.io.labels_file import read_labels
from radioshadow.io.site_file import read_site
from radioshadow.service.setup.guide import leave_empty


def place_nodes(page):
    type_in(page, "Width", 4)
    press(page, "Continue")
    expect(page.get_by_text("Heard, not placed · 16")).to_be_visible()
    press(page, "Spread all")
    # The simulated room is numbered clockwise, which is the spread's mirror image.
    for node in SITE.nodes:
        type_in(page, f"x of {node.id}", node.x)
        page.keyboard.type(f"{node.y}\n")  # Tab has led on to y.


def test_from_no_model_to_a_surveyed_one_and_back(page, mesh, tmp_path):
    in_use = page.get_by_role("region", name="In use")
    with serving(mesh, tmp_path, trained=False) as service:
        page.goto(service.url)
        place_nodes(page)
        press(page, "Save and continue")

        press(page, "Draw a zone")
        for corner in ((0.5, 0.5), (1.8, 0.5), (1.8, 1.8), (0.5, 1.8)):
            tap_floor(page, *corner)
        press(page, "Finish the zone")
        page.keyboard.type("porch")
        press(page, "Save and continue")

        type_in(page, "Seconds to leave", 1)
        type_in(page, "Seconds to record", 15)
        press(page, "Start the countdown")
        expect(page.get_by_text("Keep the room empty")).to_be_visible()
        expect(in_use).to_contain_text("Survey-free")
        mesh.people = [IN_THE_DOOR]
        page.get_by_role("link", name="See the room").click()
        expect(page.locator(".verdict")).to_contain_text("In porch")

        page.get_by_role("link", name="Set up").click()
        press(page, "Improve it with a survey")
        type_in(page, "Seconds each", 4)
        press(page, "Start the survey")
        stood = []
        for step in range(1, 6):
            expect(page.get_by_text(f"Step {step} of")).to_be_visible()
            if step == 3:
                press(page, "Skip")
                continue
            asked = page.get_by_role("heading", name="Stand at").inner_text()
            x, y = map(float, re.findall(r"\d\.\d+", asked))
            if step == 2:  # A table is in the way.
                page.get_by_role("button", name="Where to stand").press("Shift+ArrowUp")
                y += 0.5
                expect(page.get_by_role("heading", name=f"Stand at {x}, {y} m")).to_be_visible()
            stood.append((x, y))
            mesh.people = [(x, y)]
            press(page, "I’m here")
            expect(page.get_by_text(f"Step {step + 1} of")).to_be_visible()
            expect(page.get_by_role("button", name="I’m here")).to_be_focused()
        press(page, "Finish early")
        expect(in_use).to_contain_text("Surveyed")
        error = float(re.search(r"([\d.]+) m\s*median error", in_use.inner_text())[1])
        assert 0 < error < 0.5
        command = shlex.split(in_use.locator("code").text_content())

        press(page, "Return to this model")
        expect(in_use).to_contain_text("Survey-free")
        assert not service.monitor.model.surveyed

    site = read_site(tmp_path / "site.toml")
    assert site.outline == ((0, 0), (4, 0), (4, 4), (0, 4))
    assert (site.nodes, site.zone_at(*IN_THE_DOOR)) == (SITE.nodes, "porch")
    (labels_file,) = tmp_path.glob("setup/*-survey/labels.csv")
    assert [span.position for span in read_labels(labels_file, site).spans] == [None, *stood]
    subprocess.run([*RADIOSHADOW, *command[1:]], check=True)

    with serving(mesh, tmp_path, trained=False) as service:
        page.goto(f"{service.url}/#setup")
        expect(in_use).to_contain_text("Survey-free")
        expect(page.get_by_role("region", name="Previous")).to_contain_text(f"{error:.2f} m")


def test_a_survey_on_a_small_phone_outlives_double_taps_a_zone_edit_and_a_restart(
    page, mesh, tmp_path
):
    page.set_viewport_size({"width": 320, "height": 568})
    with serving(mesh, tmp_path, trained=False) as service:
        service.app.state.dashboard.setup.use_site(SITE)
        page.goto(f"{service.url}/#setup")
        type_in(page, "Seconds to record", 301)
        press(page, "Start the countdown")
        expect(page.get_by_label("Seconds to record")).to_be_focused()
        assert service.app.state.dashboard.setup.run is None

        press(page, "Survey")
        type_in(page, "Seconds each", 2)
        press(page, "Start the survey")
        until(lambda: service.app.state.dashboard.setup.run).state.tasks[0] = leave_empty(0.5, 5)
        press(page, "Start the countdown")
        expect(page.get_by_text("Step 2 of")).to_be_visible()
        above_the_tabs = page.get_by_role("navigation", name="Pages").bounding_box()["y"]
        for name in ("I’m here", "Skip", "Where to stand"):
            box = page.get_by_role("button", name=name).bounding_box()
            assert 0 < box["y"] < above_the_tabs - box["height"]
        mesh.people = [(1, 1)]
        press(page, "I’m here")
        expect(page.get_by_text("Step 3 of")).to_be_visible()
        double_tap(page, page.get_by_role("button", name="Skip"))
        expect(page.get_by_text("Step 4 of")).to_be_visible()

        press(page, "Zones")
        page.get_by_label("Zone name").first.fill("hall")
        press(page, "Survey")
        expect(page.get_by_text("Step 4 of")).to_be_visible()
        assert service.monitor.site.zones[0].name == "hall"

    (recording,) = tmp_path.glob("setup/*-survey/recording.csv")
    recording.write_bytes(recording.read_bytes() + b"17")  # A power cut tore the last row.
    with serving(mesh, tmp_path, trained=False) as service:
        page.goto(f"{service.url}/#setup")
        expect(page.get_by_text("The service restarted during this survey")).to_be_visible()
        press(page, "Back")
        for step, spot in enumerate([(2, 1), (3, 1), (3, 2)], 3):
            expect(page.get_by_text(f"Step {step} of")).to_be_visible()
            mesh.people = [spot]
            press(page, "I’m here")
        expect(page.get_by_text("Step 6 of")).to_be_visible()
        press(page, "Finish early")
        setup = service.app.state.dashboard.setup
        until(lambda: setup.run.state.stage == "training")

    with serving(mesh, tmp_path, trained=False) as service:
        page.goto(f"{service.url}/#setup")
        expect(page.get_by_role("region", name="In use")).to_contain_text("Surveyed")
        assert service.monitor.site.zones[0].name == "hall"
