"""Things that are not a person, and calibrations that were not of an empty room. Simulated."""

import numpy as np
import pytest
from service.parts import DOOR, MIDDLE, Watched

from radioshadow.data.frames import Frame, Recording
from radioshadow.data.labels import Labels, Span
from radioshadow.pipeline import locate
from radioshadow.service.setup.rebaseline import SomeoneInsideError
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.environments import ESP32, OUTDOOR
from radioshadow.simulation.radio import Room
from radioshadow.training import train


class Calibrated:
    """A survey-free model of a mesh's first channel. The second lies 25 MHz above it."""

    def __init__(self, environment, people=()):
        self.room = Room(layouts.ring(environment.nodes, environment.side), environment, 4)
        self.place = np.array([0.3, 0.62]) * environment.side
        rss = np.stack([self.sample(people and [self.place]) for _ in range(80)])
        recording = Recording(np.arange(80) * self.room.period, rss)
        self.model = train(self.room.site, [recording], Labels((Span(0, recording.times[-1]),)))

    def sample(self, people=(), channel=0):
        return self.room.sample(people)[channel : channel + 1]

    def occupied_share(self, sample):
        rss = [self.sample() for _ in range(10)] + [sample() for _ in range(60)]
        frames = [Frame(number * self.room.period, it) for number, it in enumerate(rss)]
        return np.mean([fix.state == "occupied" for fix in locate(self.model, frames)][10:])


@pytest.fixture(scope="module", params=[OUTDOOR, ESP32], ids=["outdoor", "esp32"])
def mesh(request):
    return Calibrated(request.param)


def test_a_person_is_a_person(mesh):
    assert mesh.occupied_share(lambda: mesh.sample([mesh.place])) >= 0.9


@pytest.mark.parametrize(("senders", "db"), [(slice(None), -6), (slice(None), 4), (3, -8)])
def test_a_change_of_transmit_power_is_no_person(mesh, senders, db):
    def sample():
        rss = mesh.sample()
        rss[:, :, senders] += db
        return rss

    assert mesh.occupied_share(sample) <= 0.05


def test_a_change_of_wifi_channel_is_no_person(mesh):
    assert mesh.occupied_share(lambda: mesh.sample(channel=1)) <= 0.05


def test_a_fan_is_no_person(mesh):
    nodes, rng = mesh.room.site.positions, np.random.default_rng(0)
    reach = np.linalg.norm(nodes - mesh.place, axis=1)
    detour = reach[:, None] + reach - np.linalg.norm(nodes[:, None] - nodes, axis=2)

    def sample():
        flutter = np.triu(rng.normal(0, 3, detour.shape)) * np.exp(-detour / 0.1)
        return mesh.sample() + np.rint(flutter + flutter.T).astype(np.float32)

    assert mesh.occupied_share(sample) <= 0.1


def test_someone_who_stood_through_the_whole_calibration_leaves_no_ghost():
    mesh = Calibrated(OUTDOOR, people=True)
    assert mesh.occupied_share(mesh.sample) <= 0.1


def messages(watched):
    return [event.message for event in watched.events("background")]


def furnished(rss):
    """Every link steps by its own few dB, for good."""
    steps = np.triu(np.random.default_rng(0).integers(-8, 9, rss.shape[1:]))
    return rss + (steps + steps.T).astype(np.float32)


def test_a_new_background_makes_a_changed_room_empty_and_outlives_the_process(tmp_path, model):
    with Watched(tmp_path, model) as watched:
        watched.edit = furnished
        assert watched.run(12)[-1].state != "empty"
        watched.run(watched.monitor.take_background(force=True) + 1)
        assert messages(watched) == ["Took a new background of the empty area."]
    with Watched(tmp_path, model) as watched:
        watched.edit = furnished
        assert watched.run(3)[-1].state == "empty"
        watched.people = [MIDDLE]
        assert watched.run(3)[-1].state == "occupied"


def test_no_background_is_taken_from_a_silent_mesh(watched):
    watched.edit = lambda rss: rss * np.nan
    watched.run(watched.monitor.take_background(force=True) + 1)
    assert messages(watched) == ["Kept the old background: the mesh was silent."]


def test_no_background_is_taken_while_someone_walks(watched):
    watched.monitor.take_background(force=True)
    for rss in walks.record(watched.room, walks.follow(np.array([DOOR, (2.7, 3)]))).recording.rss[
        ::2
    ]:
        watched.edit = lambda _, rss=rss: rss
        watched.run(0.25)
    assert messages(watched) == ["Kept the old background: someone was moving in the area."]


def test_no_background_is_taken_while_someone_is_tracked_or_if_they_come(watched):
    watched.run(10)
    seconds = watched.monitor.take_background()
    watched.people = [MIDDLE]
    watched.run(seconds + 1)
    assert messages(watched)[0].startswith("Kept the old background")
    with pytest.raises(SomeoneInsideError):
        watched.monitor.take_background()
    assert watched.run(10)[-1].state == "occupied"


def test_a_background_forced_over_someone_is_undone_when_they_leave(watched):
    watched.people = [MIDDLE]
    watched.run(3)
    watched.run(watched.monitor.take_background(force=True) + 5)
    watched.people = []
    assert watched.run(60)[-1].state == "empty"
    assert "someone was there" in messages(watched)[1] and not watched.monitor.open_alerts
    watched.people = [MIDDLE]
    assert watched.run(3)[-1].state == "occupied"


def test_a_stale_background_is_told_of_until_a_new_one_is_taken(tmp_path, model):
    with Watched(tmp_path, model) as watched:
        watched.people = [MIDDLE]
        watched.run(watched.monitor.take_background(force=True) + 5)
    with Watched(tmp_path, model) as watched:  # The old background went with the process.
        watched.run(10)
        watched.people = [MIDDLE]
        watched.run(90, period=1)
        (alert,) = watched.monitor.open_alerts
        assert "Room is empty now" in alert.message
        watched.people = []
        watched.run(watched.monitor.take_background() + 1)
        assert not watched.monitor.open_alerts


def test_a_background_that_cured_a_ghost_stays_when_the_person_comes_back(watched):
    watched.people = [MIDDLE]
    watched.run(watched.monitor.take_background(force=True) + 1)
    watched.people = []
    watched.monitor.use_site(watched.monitor.site)  # Forgets the doubt, as a restart would.
    watched.run(watched.monitor.take_background(force=True) + 1)
    watched.people = [MIDDLE]
    assert watched.run(10)[-1].state == "occupied"
    assert len(messages(watched)) == 2
