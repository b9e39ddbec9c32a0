"""What the owner is told of a new model."""

from itertools import combinations

import numpy as np
import pytest
from dashboard.rig import IN_THE_DOOR, SITE

from radioshadow.data.labels import Labels, Span
from radioshadow.io.datasets import sets
from radioshadow.io.formats.native import write_recording
from radioshadow.io.labels_file import write_labels
from radioshadow.service.setup.guide import SurveyFolder
from radioshadow.service.setup.held_out import train_and_check
from radioshadow.service.setup.new_model import reasons_to_hold_back
from radioshadow.service.setup.node_places import check_places
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.environments import HOME
from radioshadow.simulation.radio import Room


def swapped(site, one, other):
    nodes = site.model_dump()["nodes"]
    for axis in "xy":
        nodes[one][axis], nodes[other][axis] = nodes[other][axis], nodes[one][axis]
    return site.model_copy(update={"nodes": nodes})


def test_on_one_real_channel_no_swap_passes_and_a_survey_names_them(captures):
    basement = sets.basement(captures)
    site, recording = basement.site, basement.recording.on_channels(basement.recording.channels[:1])
    empty, named = basement.labels.empty_spans(), []
    assert "could not be checked" in check_places(recording, empty, site).text
    for one, other in combinations(range(10), 2):
        assert check_places(recording, empty, swapped(site, one, other)).state != "fit"
        text = check_places(recording, basement.outbound, swapped(site, one, other)).text
        named.append(f"Nodes {one} and {other} seem swapped" in text)
    assert np.mean(named) >= 0.95


@pytest.mark.parametrize(
    ("new", "old", "held_back"),
    [
        (0.18, 1.0, True),
        (0.85, 1.0, True),
        (0.95, 1.0, False),
        (0.5, 0.4, False),
        (0.5, None, True),
    ],
)
def test_a_model_that_reads_the_empty_room_worse_is_held_back(new, old, held_back):
    cards = [{"check": share and {"read_empty": share}} for share in (new, old)]
    assert bool(reasons_to_hold_back(*cards, seen=0)) == held_back
    assert not reasons_to_hold_back(cards[0], None, seen=0)


def test_an_empty_flat_with_unwatched_floor_is_not_blamed_on_something_moving(tmp_path):
    site, recording, labels = walks.empty(Room(layouts.flat(10), HOME), 120)
    folder = SurveyFolder(tmp_path, site, recording.channels)
    write_recording(recording, site, folder.recording_file)
    write_labels(labels, site, folder.labels_file)
    result = train_and_check(folder, "consensus", lambda *_: None)
    assert result.check.read_empty > 0.9
    assert ["of the floor is watched" in note for note in result.notes] == [True]


def test_warnings_count_from_the_start_and_say_what_to_do(tmp_path):
    room, folder = Room(SITE), SurveyFolder(tmp_path, SITE, ("0",))
    stays = walks.visits(room, [(None, 30), (IN_THE_DOOR, 10), (None, 40)], start=1.8e9)
    recording = walks.record(room, stays).recording
    recording.rss[:, :, 4] = recording.rss[:, :, :, 4] = np.nan
    write_recording(recording, SITE, folder.recording_file)
    write_labels(Labels((Span(1.8e9, 1.8e9 + 40),)), SITE, folder.labels_file)
    visit, silence, *_ = train_and_check(folder, "consensus", lambda *_: None).notes
    assert "from 14 s to 20.5 s" in visit
    assert "calibrate again" in visit
    assert "Check its power" in silence
