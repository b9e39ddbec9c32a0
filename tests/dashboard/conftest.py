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
def new_page(browser):
    """Makes phones. A script error, a breach of policy or a request to another host fails."""
    contexts, faults = [], []

    def make():
        contexts.append(browser.new_context(viewport={"width": 390, "height": 844}, has_touch=True))
        contexts[-1].set_default_timeout(PATIENCE_MS)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error.stack or repr(error)))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("request", lambda it: it.url.startswith("http://127.") or faults.append(it.url))
        return page

    yield make
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def mesh():
    return Mesh()


@pytest.fixture
def service(mesh, tmp_path):
    with serving(mesh, tmp_path) as service:
        yield service
