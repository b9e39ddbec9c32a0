"""Looking after someone: a real browser, a real broker and a real notification endpoint."""

import csv
import re
import time
from contextlib import contextmanager

import pytest
from dashboard.rig import MARKUP
from playwright.sync_api import expect
from service.parts import DOOR, MIDDLE, SITE, Scene, Webhook, new_room

from radioshadow.evaluation.benchmark.rig import Mesh, until
from radioshadow.service.history.history import DAY
from radioshadow.service.history.span_file import SpanFile
from radioshadow.service.history.spans import Span
from radioshadow.service.http.access import Access
from radioshadow.service.ingest.sources import open_source
from radioshadow.service.server import Service
from radioshadow.simulation import walks
from radioshadow.training import train

TOKEN = "correct-horse-battery-staple"


@pytest.fixture(scope="module")
def model():
    survey = walks.survey(new_room(), frames=20, empty_frames=80)
    door, desk = SITE.zones
    site = SITE.model_copy(update={"zones": (door.model_copy(update={"name": MARKUP}), desk)})
    return train(site, [survey.recording], survey.labels)


@pytest.fixture
def scene(broker, enter):
    enter(Mesh(broker, SITE, scene := Scene(), rate=10))
    return scene


@pytest.fixture
def webhook():
    with Webhook() as hook:
        yield hook
        hook.shutdown()


@pytest.fixture
def start(page, broker, model, webhook, tmp_path):
    options = {"model": model, "access": Access(port=0, token=TOKEN), "notify": [webhook.url]}

    @contextmanager
    def signed_in():
        with Service(open_source(broker.url), tmp_path / "data", **options) as service:
            page.request.post(f"{service.url}/login", form={"token": TOKEN})
            yield service

    return signed_in


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_rule_is_set_alerts_and_is_acknowledged_after_a_restart(page, scene, start, webhook):
    rule = page.locator(".rules li", has_text=f"In {MARKUP} for 3 s")
    with start() as service:
        page.goto(f"{service.url}/#care")
        press(page, "Send a test alert")
        until(lambda: webhook.told("Test alert"))

        press(page, "Add a rule")
        page.get_by_label("Kind of rule").select_option("stay")
        page.get_by_label("Alert after, in minutes").fill("0.05")
        press(page, "Save the rule")
        expect(page.locator("#toast")).to_have_text("This rule needs a zone.")
        page.get_by_label(MARKUP).check()
        press(page, "Save the rule")
        expect(rule).to_contain_text("Watching")
        assert service.looking_after.care.settings.timezone

        scene.people = [DOOR]
        (told,) = until(lambda: webhook.told(f"In {MARKUP} since"))
        assert re.search(r"since \d\d:\d\d\.", told["message"])
        expect(page.locator("#alarm")).to_contain_text(f"In {MARKUP} since")
        page.set_viewport_size({"width": 320, "height": 568})
        assert fits(page)
    expect(page.locator(".rules li", has_text="Not watched")).to_contain_text("Can’t tell")

    with start() as service:
        page.goto(f"{service.url}/#care")
        press(page, "Acknowledge")
        expect(rule).to_contain_text("Acknowledged")
        until(lambda: webhook.told("Acknowledged"))
        scene.people = [MIDDLE]
        until(lambda: webhook.told("Over:"))
        expect(rule).to_contain_text("Watching")
        assert len(webhook.told(f"In {MARKUP} since")) == 1

        page.get_by_label("Send each day at").fill("08:15")
        press(page, "Turn on")
        until(lambda: service.looking_after.care.settings.summary_at == "08:15")
        page.get_by_text("What it would say now").click()
        expect(page.locator(".summary")).to_contain_text(f"in {MARKUP}")
        page.get_by_label("Away from home").select_option("3")
        expect(rule).to_contain_text("Off")
        page.once("dialog", lambda question: question.accept())
        press(page, "Remove")
        expect(page.get_by_text("No rules yet")).to_be_visible()


def test_the_history_is_drawn_told_replayed_exported_and_deleted(page, scene, start, tmp_path):
    (tmp_path / "data").mkdir()
    now = time.time()
    earlier = range(round(now - 89 * DAY), round(now - DAY), 300)
    SpanFile(tmp_path / "data" / "history.sqlite").write(
        Span(it, it + 300, "occupied", "desk" if it // 300 % 2 else None) for it in earlier
    )
    with start() as service:
        scene.people = [DOOR]
        page.goto(f"{service.url}/#history")
        summary = page.locator(".summary")
        expect(summary).to_contain_text(f"in {MARKUP}, once")
        expect(summary).to_contain_text(re.compile("^Not watched for .* the service was off"))
        page.get_by_role("img", name=MARKUP).locator("path[data-colour]").click(force=True)
        expect(page.get_by_role("region", name="Replay")).to_contain_text("Someone is here")
        press(page, "Back to the history")

        page.get_by_label("Length").select_option("7")
        press(page, "Earlier")
        expect(summary).to_contain_text(re.compile(r"8[345] h.* in desk, 10\d\d times"))
        page.set_viewport_size({"width": 320, "height": 568})
        assert fits(page)
        page.locator(".week button").first.click()
        expect(summary).to_contain_text(re.compile(r"in desk, 1[345]\d times"))

        with page.expect_download() as download:
            page.get_by_role("link", name="Export as CSV").click()
        rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
        assert len(rows) > len(earlier) and rows[-1]["zone"] == MARKUP

        history = service.looking_after.history
        page.once("dialog", lambda question: question.dismiss())
        press(page, "Delete everything")
        page.on("dialog", lambda question: question.accept())
        page.get_by_label("Days to keep").fill("30")
        press(page, "Save")
        expect(page.locator("#toast")).to_have_text("The history is kept for 30 days.")
        assert history.spans()[0].start == pytest.approx(now - 30 * DAY, abs=600)
        press(page, "Delete everything")
        expect(summary).to_have_text("Nothing is recorded for this time.")
        assert history.spans(end=now) == []
