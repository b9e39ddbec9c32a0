"""Watching a room, in a real browser."""

import re
from datetime import datetime

import pytest
from dashboard.gestures import centre
from dashboard.rig import IN_THE_DOOR, MARKUP, SITE, Mesh, serving, until
from playwright.sync_api import expect

from radioshadow.io.recordings import read_recording
from radioshadow.service.alerts.events import Event
from radioshadow.service.http.access import Access

TOKEN = "correct-horse-battery-staple"


def headline(page):
    return page.locator(".verdict h2")


def pin(page, node):
    return page.get_by_role("button", name=re.compile(f"^Node {node}:"))


def test_a_person_is_drawn_to_scale_and_bad_nodes_are_explained(page, mesh, service):
    page.goto(service.url)
    expect(headline(page)).to_have_text("Nobody is here")
    expect(page.get_by_text("Simulated data")).to_be_visible()

    mesh.people = [(2.9, 1.1)]
    expect(page.locator(".verdict p")).to_contain_text(re.compile(r"At (2\.[7-9]|3\.[01]), "))
    expect(page.locator(".guarantee")).to_contain_text(
        re.compile(r"unless the model errs or more than \d+ nodes lie")
    )
    (left, bottom), (right, top) = centre(pin(page, 0)), centre(pin(page, 8))
    x, y = centre(page.locator(".pin.person"))
    assert right - left == pytest.approx(bottom - top, abs=1)
    drawn = 4 * (x - left) / (right - left), 4 * (bottom - y) / (bottom - top)
    assert drawn == pytest.approx((2.9, 1.1), abs=0.3)

    mesh.silent = [3]
    expect(pin(page, 3)).to_have_accessible_name("Node 3: Dead")
    mesh.junk = [9]
    expect(pin(page, 9)).to_have_accessible_name("Node 9: Suspect")
    assert len({pin(page, node).locator("use").get_attribute("href") for node in (0, 3, 9)}) == 3

    pin(page, 9).tap()
    expect(page.locator(".why")).to_contain_text("tampered with")
    expect(page.get_by_role("row", name=re.compile("^0 .* ignored$"))).to_be_visible()
    pin(page, 3).tap()
    expect(page.locator(".why")).to_contain_text("Check its power")


def test_an_intrusion_can_be_replayed_and_downloaded(page, mesh, service, tmp_path):
    page.goto(service.url)
    page.get_by_role("switch").click()
    expect(page.get_by_role("switch")).to_be_checked()
    assert service.monitor.armed
    mesh.people = [IN_THE_DOOR]
    expect(headline(page)).to_have_text("Someone is here while armed")
    intrusion = page.get_by_role("button", name="Intrusion: someone is in door")
    expect(intrusion).to_be_visible()
    mesh.people = []
    expect(headline(page)).to_have_text("Nobody is here")

    intrusion.click()
    replay = page.get_by_role("region", name="Replay")
    expect(replay).to_contain_text("Replay, not live")
    expect(replay).to_contain_text("In door")
    expect(replay.get_by_role("link", name="Download")).to_be_visible()
    replay.get_by_role("slider").press("End")
    expect(replay).not_to_contain_text("In door")
    with page.expect_download() as download:
        replay.get_by_role("link", name="Download").click()
    assert len(read_recording(download.value.path(), SITE)) > 5


def test_450_events_can_be_filtered_and_opening_one_keeps_the_place(page, service):
    noon = datetime(2026, 3, 1, 12).timestamp()
    kinds = ["occupied", "empty", "dead"]
    service.monitor.store.add(
        [Event(noon + n // 50 * 86400 + n, kinds[n % 3], f"Event {n}.") for n in range(450)]
    )
    page.goto(f"{service.url}/#events")
    events = page.locator(".event")
    expect(events).to_have_count(100)
    page.get_by_role("button", name="Show older").click()
    service.monitor.note("background", "The newest.")
    expect(events).to_have_count(201)

    chosen = page.get_by_role("button", name="Event 300.")
    chosen.scroll_into_view_if_needed()
    place = chosen.bounding_box()
    chosen.tap()
    expect(page.get_by_text("No replay")).to_be_visible()
    page.get_by_role("button", name="Back to the events").tap()
    assert chosen.bounding_box() == place

    page.get_by_label("Jump to a day").fill("2026-03-02")
    page.get_by_label("Show").select_option("Nodes")
    expect(events.locator(".what")).to_have_text([f"Event {n}." for n in range(98, 0, -3)])


def test_a_blind_mesh_and_a_lost_connection_never_look_like_an_empty_room(page, mesh, tmp_path):
    alarm = page.get_by_role("alert")
    with serving(mesh, tmp_path) as service:
        page.goto(service.url)
        port = int(service.url.rpartition(":")[2])
        expect(headline(page)).to_have_text("Nobody is here")
        mesh.silent = list(range(16))
        expect(alarm).to_contain_text("The mesh is blind")
        assert page.locator(".pin[data-tone=healthy]").count() == 0
        mesh.silent, mesh.people = [], [IN_THE_DOOR]
        expect(headline(page)).to_have_text("Someone is here")
        expect(alarm).to_be_hidden()

    expect(alarm).to_contain_text("Connection lost")
    expect(page).to_have_title(re.compile("Connection lost"))
    expect(page.locator(".pin.person")).to_have_count(0)
    expect(page.get_by_role("switch")).to_be_disabled()
    with serving(mesh, tmp_path, access=Access(port=port)):
        expect(headline(page)).to_have_text("Someone is here")
        expect(alarm).to_be_hidden()
        page.get_by_role("link", name="All events").click()
        expect(page.get_by_text("Not watched from")).to_be_visible()


def test_the_keyboard_reaches_nodes_links_and_the_switch(page, tmp_path):
    def tab_to(locator):
        for _ in range(30):
            if locator.evaluate("element => element === document.activeElement"):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {locator}")

    mesh = Mesh(channels=2)
    with serving(mesh, tmp_path) as service:
        page.goto(service.url)
        expect(headline(page)).to_have_text("Nobody is here")
        tab_to(page.get_by_role("switch"))
        page.keyboard.press("Space")
        until(lambda: service.monitor.armed)
        tab_to(pin(page, 0))
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="Node 1")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.get_by_role("heading", name="Node 1")).to_be_hidden()

        tab_to(page.get_by_role("link", name="Links"))
        page.keyboard.press("Enter")
        tab_to(page.get_by_role("img", name="Raw signal strength"))
        page.keyboard.press("ArrowDown")
        for channel, background in enumerate(service.monitor.model.background.mean):
            page.get_by_label("Channel").select_option(f"Channel {channel}")
            dbm = round(float(background[1, 0]))
            expect(page.locator(".readout")).to_contain_text(f"Node 1 hears node 0 at {dbm} dBm")


def test_names_stay_text_and_no_page_is_wider_than_a_phone(page, tmp_path):
    described = SITE.model_dump()
    described["name"] = described["nodes"][2]["id"] = described["zones"][0]["name"] = MARKUP
    described["nodes"][13]["id"] = "W" * 64
    mesh = Mesh(SITE.model_validate(described))
    mesh.people, mesh.junk = [IN_THE_DOOR], [2, 13]
    page.set_viewport_size({"width": 340, "height": 700})
    with serving(mesh, tmp_path) as service:
        for name, text in {
            "live": f"In {MARKUP}",
            "events": f"Node {MARKUP} may be tampered with",
            "links": MARKUP,
            "setup": "In use",
        }.items():
            page.goto(f"{service.url}/#{name}")
            expect(page.locator("main")).to_contain_text(text)
            assert page.evaluate("document.documentElement.scrollWidth") == 340
        page.get_by_role("button", name="Nodes").click()
        expect(page.get_by_label(f"x of {MARKUP}")).to_have_value("0")
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
        assert page.locator("img[src=x]").count() == 0


def test_the_theme_follows_the_system_until_one_is_chosen(page, service):
    page.emulate_media(color_scheme="dark")
    page.goto(service.url)
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.get_by_role("button", name="light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "light")


def test_with_a_token_the_page_asks_for_it_and_again_when_it_changes(page, mesh, tmp_path):
    with serving(mesh, tmp_path, access=Access(port=0, token=TOKEN)) as service:
        port = int(service.url.rpartition(":")[2])
        for path in ("room", "stream", "setup", "floorplan", "replay?at=0"):
            assert page.request.get(f"{service.url}/dashboard/{path}").status == 401
        page.goto(f"{service.url}/#live")
        page.get_by_label("Token").fill(TOKEN)
        page.keyboard.press("Enter")
        expect(headline(page)).to_have_text("Nobody is here")
        assert page.url.endswith("/#live")
        cookies = page.context.cookies()
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Token")).to_be_visible()
        page.context.add_cookies(cookies)
        assert page.request.get(f"{service.url}/api/fix").status == 401
        page.goto(f"{service.url}/?token={TOKEN}#links")
        expect(page.get_by_text("Raw signal strength")).to_be_visible()
    with serving(mesh, tmp_path, access=Access(port=port, token=TOKEN[::-1])):
        expect(page.get_by_label("Token")).to_be_visible()


def test_a_browser_that_has_fallen_behind_skips_to_the_present(page, mesh, service):
    page.goto(service.url)
    expect(headline(page)).to_have_text("Nobody is here")
    frames, mesh.people = service.monitor.frames, [IN_THE_DOOR]
    with page.expect_request("**/dashboard/stream"):
        page.evaluate("() => { for (const end = Date.now() + 2500; Date.now() < end; ); }")
    assert service.monitor.frames > frames
    expect(headline(page)).to_have_text("Someone is here")
