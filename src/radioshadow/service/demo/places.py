"""The simulated places that the demo can show, each surveyed when it is first asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from radioshadow.data.site import Site
from radioshadow.io.model_file import save_model
from radioshadow.localizers.classifier import Settings
from radioshadow.model.trained import Model
from radioshadow.progress import Progress
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.attacks import Knowledge
from radioshadow.simulation.environments import HOME, OUTDOOR, Environment
from radioshadow.simulation.radio import Room
from radioshadow.training import train

PERIOD = 0.2
PlaceName = Literal["room", "flat"]
PLACES: dict[PlaceName, tuple[Callable[[], Site], Environment]] = {
    "room": (layouts.ring, OUTDOOR),
    "flat": (layouts.flat, HOME),
}


@dataclass
class Place:
    name: PlaceName
    room: Room
    survey: walks.Capture
    knowledge: Knowledge
    model: Model
    cnn: Model | None = None
    """The undefended rival, once it has been trained."""


def survey_place(name: PlaceName) -> Place:
    layout, environment = PLACES[name]
    room = Room(layout().model_copy(update={"name": "Demo", "frame_period": PERIOD}), environment)
    site, recording, labels = survey = walks.survey(room, frames=12, empty_frames=60)
    knowledge = Knowledge(site.positions, recording.rss, labels.at(recording.times)[1])
    return Place(name, room, survey, knowledge, train(site, [recording], labels))


def train_cnn(survey: walks.Capture, file: Path, progress: Progress) -> None:
    site, recording, labels = survey
    model = train(site, [recording], labels, "be-cnn", Settings(preset="quick"), progress)
    save_model(model, file)
