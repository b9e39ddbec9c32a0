from functools import cache

import pytest

from radioshadow.localizers.classifier import Settings
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.radio import Room
from radioshadow.training import train


class Yard:
    """A small simulated site on two channels: a survey, and later frames to test on."""

    def __init__(self):
        self.room = Room(layouts.ring(16, 3.66), channels=2, seed=3)
        self.site, self.survey, self.labels = walks.survey(self.room, frames=12, empty_frames=40)
        _, self.standing, labels = walks.stand(self.room, layouts.floor_spots(self.site), 4)
        self.truth = labels.at(self.standing.times)[1]
        self.empty = walks.empty(self.room, 20).recording
        self.model = cache(self.train)

    def train(self, method, seed=0):
        return train(self.site, [self.survey], self.labels, method, Settings(seed, "quick"))


@pytest.fixture(scope="session")
def yard():
    return Yard()
