"""`demo --live`, from the command to the browser."""

import re
import signal
import subprocess

import pytest
from dashboard.rig import RADIOSHADOW
from playwright.sync_api import expect

TRAINING_MS = 300_000


@pytest.fixture
def url(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [*RADIOSHADOW, "demo", "--live", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            yield next(found[0] for line in demo.stdout if (found := re.search(r"http\S+", line)))
            demo.send_signal(signal.SIGINT)
            assert demo.wait(60) == 0
        finally:
            demo.kill()
    assert not list(tmp_path.glob("radioshadow-demo-*"))


def test_the_cnn_goes_wrong_while_the_pipeline_holds_and_names_the_liars(url, page):
    cnn, defended = (page.locator(".pair > .card").nth(side) for side in (0, 1))
    page.goto(url)
    expect(page.get_by_text("Simulated data")).to_be_visible()
    expect(defended).to_contain_text("Right:")
    floor = defended.locator(".floor")
    box = floor.bounding_box()
    floor.click(position={"x": box["width"] * 0.26, "y": box["height"] * 0.7})
    expect(defended.locator(".zone[data-state=occupied]")).to_have_text("door")
    expect(page.get_by_role("button", name="Stroll")).to_be_visible()
    expect(cnn).to_contain_text("Right:", timeout=TRAINING_MS)

    page.get_by_role("button", name="Take 4 nodes").click(click_count=2)
    expect(cnn).to_contain_text("Wrong:")
    expect(defended).to_contain_text("Names 8 of the 8 nodes you hold; accuses no other")
    expect(defended).to_contain_text("Right:")
    assert defended.locator(".held[data-tone=suspect]").count() == 8

    page.get_by_role("button", name="Free all").click()
    page.get_by_role("button", name="Leave").click()
    expect(defended).to_contain_text("Right: nobody is here")
    page.get_by_label("gain").check()
    defended.get_by_role("button", name="Node 5:").click()
    expect(cnn.locator(".held")).to_have_text("5")

    page.get_by_label("Place").select_option("flat")
    expect(defended.locator("line.wall")).to_have_count(4)
    box = floor.bounding_box()
    floor.click(position={"x": box["width"] * 0.72, "y": box["height"] * 0.63})
    page.get_by_role("link", name="Live").click()
    expect(page.locator(".zones li")).to_contain_text(["kitchenOccupied"])
