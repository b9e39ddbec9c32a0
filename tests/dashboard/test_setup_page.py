"""Setting a room up from a phone, in a real browser."""

import re
import shlex
import subprocess

import pytest
from dashboard.rig import IN_THE_DOOR, RADIOSHADOW, SITE, serving
from PIL import Image
from playwright.sync_api import expect

from radioshadow.io.labels_file import read_labels
from radioshadow.io.site_file import read_site


def press(page, name):
    page.get_by_role("button", name=name).click()


def type_in(page, label, value):
    page.get_by_label(label, exact=True).fill(str(value))
    page.keyboard.press("Tab")


def tap_floor(page, x, y):
    """Tap a point of the 4 m room, going by where it is drawn."""
    page.locator(".floor").scroll_into_view_if_needed()
    box = page.locator(".ground").bounding_box()
    page.touchscreen.tap(box["x"] + box["width"] * x / 4, box["y"] + box["height"] * (1 - y / 4))


def place_nodes(page):
    expect(page.get_by_text("Heard, not placed · 16")).to_be_visible()
    type_in(page, "Width", 4)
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
    assert (site.nodes, site.zone_at(*IN_THE_DOOR)) == (SITE.nodes, "porch")
    (labels_file,) = tmp_path.glob("setup/*-survey/labels.csv")
    assert [span.position for span in read_labels(labels_file, site).spans] == [None, *stood]
    subprocess.run([*RADIOSHADOW, *command[1:]], check=True)

    with serving(mesh, tmp_path, trained=False) as service:
        page.goto(f"{service.url}/#setup")
        expect(in_use).to_contain_text("Survey-free")
        expect(page.get_by_role("region", name="Previous")).to_contain_text(f"{error:.2f} m")


def test_nodes_zones_and_the_floor_plan_can_be_edited(page, service, tmp_path):
    Image.new("RGB", (400, 200), "white").save(picture := tmp_path / "plan.png")
    page.goto(f"{service.url}/#setup")
    press(page, "Zones")
    press(page, "Draw a zone")
    for key in ("Enter", "Shift+ArrowRight", "Enter", "Shift+ArrowDown", "Enter"):
        page.keyboard.press(key)
    press(page, "Finish the zone")
    press(page, "Save and continue")
    expect(page.get_by_text("Calibrate the empty room")).to_be_visible()
    assert service.monitor.model.site.zones[-1].polygon == ((2, 2), (2.5, 2), (2.5, 1.5))

    press(page, "Nodes")
    page.get_by_text("Floor-plan picture").click()
    page.locator("input[type=file]").set_input_files(picture)
    expect(page.get_by_label("Picture width")).to_have_value("4")
    plan, floor = (page.locator(it).bounding_box() for it in (".floor image", ".ground"))
    assert plan["height"] == pytest.approx(floor["height"] / 2, abs=2)

    page.get_by_role("button", name="Move node 0").drag_to(
        page.locator(".floor"), target_position={"x": 170, "y": 150}
    )
    expect(page.get_by_label("x of 0", exact=True)).not_to_have_value("0")
    page.once("dialog", lambda dialog: dialog.dismiss())
    press(page, "Save and continue")
    assert service.monitor.model is not None
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Save and continue")
    press(page, "Model")
    expect(page.get_by_text("No model yet")).to_be_visible()
    press(page, "Return to this model")
    expect(page.get_by_role("region", name="In use")).to_be_visible()
    assert service.monitor.model.site.nodes == SITE.nodes
