import shutil

import pytest
from dashboard.rig import Mesh, serving
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


# By module, because Playwright keeps an event loop running, which other tests cannot abide.
@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A phone. A script error, a breach of policy or a request to another host fails the test."""
    context = browser.new_context(viewport={"width": 390, "height": 844}, has_touch=True)
    context.set_default_timeout(PATIENCE_MS)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
    page.on("request", lambda sent: sent.url.startswith("http://127.") or faults.append(sent.url))
    yield page
    context.close()
    assert not faults


@pytest.fixture
def mesh():
    return Mesh()


@pytest.fixture
def service(mesh, tmp_path):
    with serving(mesh, tmp_path) as service:
        yield service
