"""Training on a survey, with an honest estimate of how well the model will do."""

from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from radioshadow.data.labels import Labels
from radioshadow.data.site import Site
from radioshadow.evaluation import metrics
from radioshadow.io.labels_file import read_labels
from radioshadow.io.model_file import save_model
from radioshadow.io.recordings import read_recording
from radioshadow.localizers import CLASSIFIERS
from radioshadow.pipeline import locate
from radioshadow.progress import Progress
from radioshadow.service.setup.guide import SurveyFolder
from radioshadow.service.setup.node_places import Places, check_places
from radioshadow.training import train

ONE_IN = 4
GOOD_SHARE = 0.7
NEXT_STEPS = {
    "seems to be there": "If that was long, calibrate again with everyone out, pets too",
    "was silent": "Check its power and calibrate again, or switch it off under Nodes",
}
"""For the notes of training that hold these words."""


@dataclass(frozen=True)
class Check:
    """How a trial model did on frames that it was not trained on.

    Errors are in `units`. A frame in which the person was missed counts as 4 m.
    """

    frames: int
    places: int
    units: str
    median_error: float | None
    error_90: float | None
    located: float | None
    read_empty: float | None

    def doubts(self) -> list[str]:
        causes = {
            "the empty room often did not read as empty. Stop whatever moves in it, such as a fan "
            "or a pet, and calibrate again": self.read_empty,
            "the person was often missed. Check where the nodes are, or add some, and survey "
            "again": self.located,
        }
        return [text for text, share in causes.items() if share is not None and share < GOOD_SHARE]

    def summary(self) -> str:
        figures = [f"{self.read_empty or 0:.0%} of the empty room read as empty"]
        if self.median_error is not None:
            figures[:0] = [
                f"median error {self.median_error:.2f} {self.units}",
                f"90% within {self.error_90:.2f} {self.units}",
                f"person found in {self.located:.0%}",
            ]
        return f"On {self.frames} held-out frames: {', '.join(figures)}."


@dataclass(frozen=True)
class Result:
    check: Check
    places: Places
    notes: list[str]
    """Warnings, each with what to do next."""


def train_and_check(folder: SurveyFolder, method: str, progress: Progress) -> Result:
    """Write the folder's model, trained on everything."""
    site = folder.site
    progress("Reading the recording", 0, 1)
    recording = read_recording(folder.recording_file, site, channels=folder.channels)
    labels = read_labels(folder.labels_file, site)
    # Counted from the start, so that a warning says "from 12 s to 20 s" and not a Unix time.
    began = labels.spans[0].start
    recording = replace(recording, times=recording.times - began)
    labels = Labels(
        tuple(replace(it, start=it.start - began, end=it.end - began) for it in labels.spans)
    )
    progress("Reading the recording", 1, 1)

    # Networks take minutes, so they get one trial; the quick methods get one for each quarter.
    trials = 1 if method in CLASSIFIERS or folder.places < ONE_IN else ONE_IN
    results = []
    for trial in range(trials):
        taught, held_out = split(labels, trial)
        report = _renamed(progress, "Checking on held-out frames", trial, trials)
        model = train(site, [recording], taught, method, progress=report)
        labelled, truth = metrics.labelled_truth(recording.times, held_out)
        frames, nobody = recording[labelled], np.isnan(truth[:, 0])
        # One frame cannot rule out someone on unwatched floor, so the empty room is tracked.
        judged = [*locate(model, frames[nobody]), *locate(model, frames[~nobody], track=False)]
        results.append((judged, np.concatenate([truth[nobody], truth[~nobody]]), held_out))
    fixes, truths, held_outs = zip(*results, strict=True)
    outcomes = metrics.compare(chain(*fixes), np.concatenate(truths), site)
    places = sum(span.position is not None for held in held_outs for span in held.spans)

    report = _renamed(progress, "Training on everything", 0, 1)
    model = train(site, [recording], labels, method, progress=report)
    save_model(model, folder.model_file)
    check = _check(outcomes, places, site)
    notes = [*map(with_next_step, model.notes), *check.doubts()]
    return Result(check, check_places(recording, labels, site), notes)


def with_next_step(note: str) -> str:
    steps = [step for words, step in NEXT_STEPS.items() if words in note]
    return ". ".join([note, *steps])


def split(labels: Labels, trial: int) -> tuple[Labels, Labels]:
    """What to train on and what to hold out: every fourth stop or walk, starting further along in
    each trial, and in the first trial the end of each empty span.

    Stops are held out whole because frames from one stop are near copies of each other.
    """
    visits = [span for span in labels.spans if span.position]
    held_out = visits[trial::ONE_IN] if len(visits) > 1 else []
    taught = [span for span in visits if span not in held_out]
    for span in labels.spans:
        if not span.position:
            cut = span.end - (span.end - span.start) / ONE_IN
            taught.append(replace(span, end=cut))
            if trial == 0:
                held_out.append(replace(span, start=float(np.nextafter(cut, np.inf))))
    return Labels(tuple(taught)), Labels(tuple(held_out))


def _renamed(progress: Progress, name: str, part: int, parts: int) -> Progress:
    """Begin one part of a task, and report whatever is done in it as that."""
    progress(name, part, parts)
    return lambda _, done, total: progress(name, part * total + done, parts * total)


def _check(outcomes: metrics.Outcomes, places: int, site: Site) -> Check:
    errors = outcomes.error[outcomes.present] / site.metres_per_unit
    return Check(
        frames=len(outcomes.truth),
        places=places,
        units=site.units,
        median_error=metrics.median(errors),
        error_90=float(np.quantile(errors, 0.9)) if errors.size else None,
        located=metrics.mean(outcomes.occupied[outcomes.present]),
        read_empty=metrics.mean(outcomes.empty[~outcomes.present]),
    )
