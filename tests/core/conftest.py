import pytest

from radioshadow import train
from radioshadow.evaluation.scorecard import Captures
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.radio import Room


@pytest.fixture(scope="session")
def real(captures):
    return Captures(captures)


@pytest.fixture
def room():
    """The same simulated yard, with the same noise to come, for every test."""
    return Room(layouts.ring(20, 4.6), seed=4)


@pytest.fixture
def survey(room):
    return walks.survey(room, frames=10, empty_frames=50)


@pytest.fixture
def model(survey):
    return train(survey.site, [survey.recording], survey.labels)


@pytest.fixture
def free_model(survey):
    return train(survey.site, [survey.recording], survey.labels.empty_spans())
