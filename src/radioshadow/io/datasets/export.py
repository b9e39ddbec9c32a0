"""Writing the public captures in our own formats, ready for `train`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from radioshadow.data.frames import Recording
from radioshadow.data.labels import Labels, Span
from radioshadow.data.site import Site
from radioshadow.io.atomic import replacing
from radioshadow.io.datasets import sets
from radioshadow.io.datasets.activities import cwi
from radioshadow.io.datasets.download import ORIGINS
from radioshadow.io.formats.native import write_recording
from radioshadow.io.labels_file import write_labels
from radioshadow.io.site_file import write_site

Tables = Mapping[str, Recording | Labels]


@dataclass(frozen=True)
class Export:
    name: str
    summary: str
    credit: str
    terms: str
    training: tuple[str, str]
    """The recording and the labels to train on first."""
    load: Callable[[Path], tuple[Site, Tables]]

    def write(self, originals: Path, folder: Path) -> None:
        site, tables = self.load(originals)
        folder.mkdir(parents=True, exist_ok=True)
        write_site(site, folder / "site.toml")
        for file, table in tables.items():
            if isinstance(table, Labels):
                write_labels(table, site, folder / file)
            else:
                write_recording(table, site, folder / file)
        with replacing(folder / "CREDITS.txt") as credits:
            credits.write(
                f"{self.summary}\nMeasured by {self.credit}.\nTerms: {self.terms}.\n"
                f"Converted by radioshadow from {ORIGINS[self.name]}\n".encode()
            )


def _span(originals: Path) -> tuple[Site, Tables]:
    split = sets.span_split(originals)
    tables: dict[str, Recording | Labels] = {
        "train.csv": split.train.recording,
        "train-labels.csv": split.train.labels,
        "test.csv": split.test.recording,
        "test-labels.csv": split.test.labels,
    }
    for recording, people in sets.span_pairs(originals):
        places = "-and-".join(f"{x / sets.FOOT:.0f}-{y / sets.FOOT:.0f}" for x, y in people)
        tables[f"two-people-{places}.csv"] = recording
    return split.site, tables


def _basement(originals: Path) -> tuple[Site, Tables]:
    walk = sets.basement(originals)
    return walk.site, {
        "recording.csv": walk.recording,
        "labels.csv": walk.labels,
        "outbound-labels.csv": walk.outbound,
        "return-labels.csv": walk.back,
        "empty-labels.csv": Labels(walk.labels.spans[:1]),
    }


def _xandem(originals: Path) -> tuple[Site, Tables]:
    area = sets.xandem(originals)
    return area.site, {"recording.csv": area.recording, "labels.csv": area.labels}


def _cwi(originals: Path) -> tuple[Site, Tables]:
    captures = cwi(originals)
    times = captures.recordings["empty"].times
    tables: Tables = {f"{name}.csv": each for name, each in captures.recordings.items()}
    empty = Labels((Span(float(times[0]), float(times[-1])),))
    return captures.site, {**tables, "empty-labels.csv": empty}


_SETS = [
    Export(
        "span",
        "28 nodes around 21 × 21 ft outdoors; a person standing at each of 35 positions.",
        "Joey Wilson and Neal Patwari, SPAN Lab, University of Utah",
        "reported as free for academic use",
        ("train.csv", "train-labels.csv"),
        _span,
    ),
    Export(
        "basement",
        "10 nodes on 8 channels in an 8 × 8 m basement; one walk, out and back.",
        "Neal Patwari",
        "GPL-3.0",
        ("recording.csv", "outbound-labels.csv"),
        _basement,
    ),
    Export(
        "xandem",
        "10 nodes on 4 channels; nobody present, and node 3 dead throughout.",
        "Neal Patwari",
        "GPL-3.0",
        ("recording.csv", "labels.csv"),
        _xandem,
    ),
    Export(
        "cwi",
        "12 nodes on 4 channels indoors; nobody, then someone standing, walking and crawling.",
        "Tim van der Meij and colleagues, at CWI",
        "none stated for the captures; their code is GPL-3.0",
        ("empty.csv", "empty-labels.csv"),
        _cwi,
    ),
]
EXPORTS = {export.name: export for export in _SETS}
