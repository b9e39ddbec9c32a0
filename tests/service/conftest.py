import pytest
from service.parts import SITE, Watched, Webhook, new_room

from radioshadow.io.model_file import save_model
from radioshadow.service.http.access import Access
from radioshadow.service.ingest.sources import open_source
from radioshadow.service.server import Service
from radioshadow.simulation import walks
from radioshadow.training import train


@pytest.fixture(scope="session")
def model():
    survey = walks.survey(new_room(), frames=20, empty_frames=80)
    return train(SITE, [survey.recording], survey.labels)


@pytest.fixture(scope="session")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "yard.model"
    save_model(model, path)
    return path


@pytest.fixture
def watched(tmp_path, model, enter):
    return enter(Watched(tmp_path / "data", model))


@pytest.fixture
def serve(tmp_path, model, enter):
    """Starts the service in this process."""

    def start(address, **options):
        options = {"model": model, "access": Access(port=0)} | options
        return enter(Service(open_source(address), tmp_path / "data", **options))

    return start


@pytest.fixture
def webhook():
    with Webhook() as hook:
        yield hook
        hook.shutdown()
