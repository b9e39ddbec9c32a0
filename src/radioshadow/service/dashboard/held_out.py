"""Training on a survey, with an honest estimate of how well the model will do."""

from dataclasses import dataclass, replace

import numpy as np

from radioshadow.evaluation import metrics
from radioshadow.frames import Recording
from radioshadow.io.labels_file import read_labels
from radioshadow.io.model_file import save_model
from radioshadow.io.recordings import read_recording
from radioshadow.labels import Labels
from radioshadow.model import Model
from radioshadow.pipeline import locate
from radioshadow.progress import Progress
from radioshadow.service.dashboard.guide import SurveyFolder
from radioshadow.training import train

ONE_IN = 4


@dataclass(frozen=True)
class Check:
    """How a trial model did on single frames that it was not trained on.

    Errors are in `units`. A frame in which the person was missed counts as 4 m.
    """

    frames: int
    places: int
    units: str
    median_error: float | None
    error_90: float | None
    located: float | None
    read_empty: float | None

    def summary(self) -> str:
        figures = [f"{self.read_empty or 0:.0%} of the empty room read as empty"]
        if self.median_error is not None:
            figures[:0] = [
                f"median error {self.median_error:.2f} {self.units}",
                f"90% within {self.error_90:.2f} {self.units}",
                f"person found in {self.located:.0%}",
            ]
        return f"On {self.frames} held-out frames: {', '.join(figures)}."


def train_and_check(
    folder: SurveyFolder, method: str, progress: Progress
) -> tuple[Check, tuple[str, ...]]:
    """Write the folder's model, trained on everything. Returns the check and training's notes."""
    site = folder.site
    progress("Reading the recording", 0, 1)
    recording = read_recording(folder.recording_file, site, channels=folder.channels)
    labels = read_labels(folder.labels_file, site)
    progress("Reading the recording", 1, 1)

    def fit(name: str, labels: Labels) -> Model:
        progress(name, 0, 1)
        model = train(
            site, [recording], labels, method, progress=lambda _, *of: progress(name, *of)
        )
        progress(name, 1, 1)
        return model

    taught, held_out = split(labels)
    check = _check(fit("Training a trial model", taught), recording, held_out)
    model = fit("Training on everything", labels)
    save_model(model, folder.model_file)
    return check, model.notes


def split(labels: Labels) -> tuple[Labels, Labels]:
    """What to train on and what to hold out: every fourth stop or walk, and each empty span's end.

    Stops are held out whole because frames from one stop are near copies of each other.
    """
    visits = [span for span in labels.spans if span.position]
    held_out = visits[ONE_IN // 2 :: ONE_IN]
    taught = [span for span in visits if span not in held_out]
    for span in labels.spans:
        if not span.position:
            cut = span.end - (span.end - span.start) / ONE_IN
            taught.append(replace(span, end=cut))
            held_out.append(replace(span, start=float(np.nextafter(cut, np.inf))))
    return Labels(tuple(taught)), Labels(tuple(held_out))


def _check(model: Model, recording: Recording, held_out: Labels) -> Check:
    site = model.site
    labelled, truth = metrics.labelled_truth(recording.times, held_out)
    outcomes = metrics.compare(locate(model, recording[labelled], track=False), truth, site)
    errors = outcomes.error[outcomes.present] / site.metres_per_unit
    return Check(
        frames=len(truth),
        places=sum(span.position is not None for span in held_out.spans),
        units=site.units,
        median_error=metrics.median(errors),
        error_90=float(np.quantile(errors, 0.9)) if errors.size else None,
        located=metrics.mean(outcomes.occupied[outcomes.present]),
        read_empty=metrics.mean(outcomes.empty[~outcomes.present]),
    )
