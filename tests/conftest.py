import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

from radioshadow.evaluation.benchmark.rig import MOSQUITTO, Mosquitto

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def captures():
    """The folder of real captures, laid out as span/, basement/ and xandem/."""
    folder = os.environ.get("RADIOSHADOW_DATA")
    if not folder or not Path(folder, "span").is_dir():
        pytest.skip("needs the real captures: set RADIOSHADOW_DATA")
    return Path(folder).resolve()


@pytest.fixture
def enter():
    """Enters a context for the rest of the test."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def mosquitto(tmp_path, enter):
    if not MOSQUITTO:
        pytest.skip("needs the program mosquitto")
    return lambda *settings: enter(Mosquitto(tmp_path, *settings))


@pytest.fixture
def broker(mosquitto):
    return mosquitto()


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("RADIOSHADOW_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
