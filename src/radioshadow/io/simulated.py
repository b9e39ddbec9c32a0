"""Writing a simulated experiment as the files that `train` and `evaluate` take."""

from pathlib import Path

from radioshadow import limits
from radioshadow.data.labels import Labels
from radioshadow.errors import InputError
from radioshadow.io.atomic import replacing
from radioshadow.io.formats.native import NativeWriter
from radioshadow.io.labels_file import write_labels
from radioshadow.io.site_file import write_site
from radioshadow.progress import Progress, silent
from radioshadow.simulation import walks
from radioshadow.simulation.radio import Room
from radioshadow.simulation.scenario import Scenario


def write_scenario(
    scenario: Scenario, folder: Path, replace: bool = False, progress: Progress = silent
) -> list[str]:
    """Returns the files' names. They are also what real captures get called, hence `replace`."""
    room, (first, *others) = scenario.room, scenario.people
    recordings = {"train.csv": [walks.Mover(scenario.survey)], "test.csv": scenario.movers}
    labels = {"train-labels.csv": scenario.survey, "test-labels.csv": first}
    labels |= {f"test-labels-{n}.csv": person for n, person in enumerate(others, 2)}
    names = ["site.toml", *recordings, *labels]
    for name in names:
        if (folder / name).exists() and not replace:
            raise InputError(f"{folder / name} exists; choose another folder, or add --force")
    frames = _frame_count(room, scenario.survey)
    if frames * len(room.channels) * len(room.site.nodes) ** 2 > limits.MAX_CELLS:
        raise InputError(
            f"a survey of {frames:,} frames is more than `train` can hold; lower --frames-per-spot"
        )

    folder.mkdir(parents=True, exist_ok=True)
    write_site(scenario.site, folder / "site.toml")
    for name, spans in labels.items():
        write_labels(spans, room.site, folder / name)
    for name, movers in recordings.items():
        with replacing(folder / name) as file:
            writer, total = (
                NativeWriter(file, room.site, room.channels),
                _frame_count(room, movers[0].labels),
            )
            for done, frame in enumerate(walks.sweeps(room, *movers), 1):
                for report in walks.as_reported(room, [frame]):
                    writer.write(report)
                progress(f"Simulating {name}", done, total)
    return names


def _frame_count(room: Room, labels: Labels) -> int:
    return round((labels.spans[-1].end - labels.spans[0].start) / room.period)
