"""Drawing a floor, its nodes and its zones in a real browser, and losing none of it."""

from itertools import combinations

import pytest
from dashboard.gestures import boxes, double_tap, press, tap_floor
from dashboard.rig import SITE, Mesh, serving, until
from PIL import Image
from playwright.sync_api import expect

from radioshadow.data.site import Exit, Wall
from radioshadow.io.site_file import read_site, write_site
from radioshadow.simulation import layouts


def open_step(page, service, step):
    page.goto(f"{service.url}/#setup")
    page.get_by_role("navigation", name="Set-up steps").get_by_role("button", name=step).click()


def draw_zone(page, *corners):
    press(page, "Draw a zone")
    for corner in corners:
        tap_floor(page, *corner)
    press(page, "Finish the zone")


def zone_names(page):
    return page.get_by_label("Zone name").evaluate_all("all => all.map(it => it.value)")


def test_a_home_is_drawn_and_a_change_of_units_keeps_the_model(page, service, tmp_path):
    Image.new("RGB", (400, 200), "white").save(picture := tmp_path / "plan.png")
    open_step(page, service, "Floor")
    page.get_by_label("Depth").fill("4.5")
    page.get_by_role("button", name="Add an exit").tap()  # The first tap after typing counts.
    tap_floor(page, 1, 0, (4, 4.5))
    press(page, "Add a wall")
    for end in (2, 0), (2, 1):
        tap_floor(page, *end, (4, 4.5))
    page.get_by_text("Corners, as").click()
    press(page, "Add a corner after corner 3")
    page.get_by_role("button", name="Move corner 4 of the outline").press("Shift+ArrowDown")
    page.get_by_label("Pets").check()
    page.get_by_text("Floor-plan picture").click()
    page.get_by_label("PNG, JPEG").set_input_files(picture)
    expect(page.get_by_label("Picture width")).to_have_value("4")
    press(page, "Save and continue")
    site = until(lambda: service.monitor.site.pets and service.monitor.model.site)
    assert site.outline == ((0, 0), (4, 0), (4, 4.5), (2, 4), (0, 4.5))
    assert (site.walls, site.exits) == ((Wall(start=(2, 0), end=(2, 1)),), (Exit(x=1, y=0),))

    page.get_by_text("Replace or switch off").click()
    page.get_by_label("Node 3 is on").uncheck()
    press(page, "Floor")
    page.get_by_label("Units").select_option("ft")
    expect(page.get_by_label("Depth")).to_have_value("14.76")
    press(page, "Save and continue")
    feet = until(lambda: service.monitor.site.units == "ft" and service.monitor.model.site)
    assert service.monitor.model.surveyed
    assert feet.floor.walls == pytest.approx(site.floor.walls, abs=0.001)
    assert not feet.nodes[3].enabled

    page.get_by_role("link", name="Live").click()
    expect(page.get_by_role("button", name="Node 3: Switched off")).to_be_visible()
    expect(page.locator(".floor line.wall, .floor .exit")).to_have_count(2)


def test_a_site_file_can_be_opened_and_downloaded(page, mesh, tmp_path):
    flat, file = layouts.flat(), tmp_path / "planned.toml"
    with serving(mesh, tmp_path / "data", trained=False) as service:
        page.goto(service.url)
        page.get_by_text("Site file", exact=True).click()
        file.write_text("name = 1,5")
        page.get_by_label("Open a site file").set_input_files(file)
        expect(page.get_by_role("status")).to_contain_text("The site file: not valid TOML")
        write_site(flat, file)
        page.get_by_label("Open a site file").set_input_files(file)
        press(page, "Save and continue")
        expect(page.get_by_text("Placed · 16")).to_be_visible()
        hatched = page.locator(".unwatched")
        before = len(hatched.get_attribute("d"))
        for node in range(1, 6):
            press(page, f"Remove {node}", exact=True)
        until(lambda: len(hatched.get_attribute("d")) > before)
        press(page, "Discard")
        press(page, "Floor")
        page.get_by_text("Site file", exact=True).click()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        assert read_site(download.value.path()) == flat.model_copy(update={"name": SITE.name})


def test_edits_outlive_a_reload_and_can_be_undone_even_after_saving(page, service):
    open_step(page, service, "Nodes")
    page.get_by_role("button", name="Move node 0").drag_to(
        page.locator(".floor"), target_position={"x": 170, "y": 150}
    )
    moved = page.get_by_label("x of 0", exact=True).input_value()
    assert moved != "0"
    press(page, "Remove 5")
    press(page, "Spread all")
    expect(page.get_by_label("x of 0", exact=True)).to_have_value(moved)
    for _ in range(3):
        press(page, "Undo")
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()

    press(page, "Zones")
    double_tap(page, page.get_by_role("button", name="Remove door"))
    press(page, "Draw a zone")
    for key in ("Enter", "Shift+ArrowRight", "Enter", "Shift+ArrowDown", "Enter"):
        page.keyboard.press(key)
    press(page, "Finish the zone")
    page.keyboard.type("fan")
    page.get_by_label("Ignore", exact=True).last.check()
    page.reload()
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    press(page, "Zones")
    assert zone_names(page) == ["desk", "fan"]
    press(page, "Save and continue")
    expect(page.get_by_text("Calibrate the empty room")).to_be_visible()
    fan = service.monitor.model.site.zones[-1]
    assert (fan.polygon, fan.ignore) == (((2, 2), (2.5, 2), (2.5, 1.5)), True)

    press(page, "Zones")
    page.get_by_text("Earlier versions").click()
    press(page, "Bring back")
    press(page, "Save and continue")
    until(lambda: service.monitor.site == SITE)


def test_two_devices_keep_each_others_zones_and_are_asked_about_a_clash(page, new_page, service):
    other = new_page()
    for device, x in (page, 0), (other, 2):
        open_step(device, service, "Zones")
        draw_zone(device, (x + 0.5, 3), (x + 1.5, 3), (x + 1, 3.6))
        device.get_by_role("button", name="Move corner 3 of door").press(
            "ArrowUp" if x else "ArrowLeft"
        )
    press(page, "Save and continue")
    until(lambda: len(service.monitor.site.zones) == 3)
    asked = []
    other.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
    press(other, "Save and continue")
    expect(other.get_by_text("Calibrate the empty room")).to_be_visible()
    assert "also changed zone door" in asked[0]
    zones = {zone.name: zone.polygon for zone in service.monitor.site.zones}
    assert list(zones) == ["door", "desk", "Zone 3", "Zone 3 (2)"]
    assert (zones["Zone 3"][0], zones["Zone 3 (2)"][0]) == ((0.5, 3), (2.5, 3))
    press(page, "Zones")
    expect(page.get_by_label("Zone name")).to_have_count(4)


def test_long_names_neither_overprint_nor_are_cut_off_and_corners_fit_a_finger(page, tmp_path):
    def box(name, left, bottom, right, top):
        return {
            "name": name,
            "polygon": [(left, bottom), (right, bottom), (right, top), (left, top)],
        }

    zones = [
        box("Grandmother’s bedroom and dressing room", 0, 2, 2.5, 4),
        box("The bed by the window", 0, 3, 1, 4),
        box("Downstairs bathroom with the washing machine", 2.5, 2, 4, 4),
        box("W" * 64, 0, 0, 4, 2),
    ]
    page.set_viewport_size({"width": 320, "height": 568})
    with serving(
        Mesh(SITE.model_copy(update={"zones": zones})), tmp_path, trained=False
    ) as service:
        service.app.state.dashboard.setup.use_site(SITE.model_copy(update={"zones": zones}))
        open_step(page, service, "Zones")
        expect(page.locator(".zone")).to_have_count(4)
        written = " ".join(page.locator(".zone text, .zone-key li").all_text_contents())
        assert all(zone["name"] in written for zone in zones)
        (floor,), texts = boxes(page, ".ground"), boxes(page, ".zone text")
        assert all(it["x"] + it["width"] < floor["x"] + floor["width"] for it in texts)
        for a, b in combinations(texts, 2):
            across = min(a["x"] + a["width"], b["x"] + b["width"]) - max(a["x"], b["x"])
            assert across <= 0 or abs(a["y"] - b["y"]) >= 12
        assert page.locator(".pin.corner").first.bounding_box()["width"] >= 44
        assert page.evaluate("document.documentElement.scrollWidth") == 320
