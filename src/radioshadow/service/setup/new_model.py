"""From a run's recordings to a model, and whether that should replace the one in use."""

from dataclasses import asdict

import numpy as np

from radioshadow.data.frames import Recording
from radioshadow.io.model_file import load_model, save_model
from radioshadow.io.recordings import read_recording
from radioshadow.model.trained import Model
from radioshadow.progress import Progress
from radioshadow.service.setup.guide import SurveyFolder
from radioshadow.service.setup.held_out import GOOD_SHARE, train_and_check, with_next_step
from radioshadow.service.setup.run import State
from radioshadow.service.storage.model_store import Card
from radioshadow.training import refit, self_survey

NOTABLY_LESS = 0.1
NOTABLY_FURTHER = 1.5
SEEN_SHARE = 0.5


def make_model(
    folder: SurveyFolder, state: State, walking: list[Recording], progress: Progress
) -> Card:
    """Write the folder's model, and return what the page shows of it. `walking` is what a
    self-survey learns from."""
    card: Card = {"kind": state.kind}
    if state.kind == "refit":
        progress("Fitting the new links", 0, 1)
        model = _refitted(folder, state)
    elif state.kind == "self-survey":
        progress("Learning from the walking", 0, 1)
        model = self_survey(load_model(folder.earlier_model_file), walking, progress)
    else:
        card |= asdict(train_and_check(folder, state.method, progress))
        model = load_model(folder.model_file)
        if state.keep_survey:
            model = load_model(folder.earlier_model_file).rebased(model.background)
        else:
            card["command"] = folder.train_command(state.method)
    save_model(model, folder.model_file)
    notes = [with_next_step(note) for note in model.notes]
    return {"notes": notes, "method": model.method, "surveyed": model.surveyed} | card


def _refitted(folder: SurveyFolder, state: State) -> Model:
    earlier = load_model(folder.earlier_model_file)
    nodes = len(folder.site.nodes)
    heard = Recording(np.zeros(0), np.zeros((0, len(earlier.channels), nodes, nodes)))
    if state.tasks:
        heard = read_recording(folder.recording_file, folder.site, channels=earlier.channels)
        heard = heard[heard.times > heard.times[-1] - state.tasks[0].seconds]  # the last try
    return refit(earlier, folder.site, heard, state.replaced)


def reasons_to_hold_back(new: Card, old: Card | None, seen: float) -> list[str]:
    """Why the owner must be asked first. `seen` is the share of the empty recording in which the
    model in use saw someone."""
    if old is None:
        return []
    reasons = []
    if seen > SEEN_SHARE:
        reasons.append("the model in use saw someone there while the empty room was recorded")
    ours, theirs = new.get("check") or {}, old.get("check") or {}
    for name, what in ("read_empty", "read the empty room as empty"), ("located", "found you"):
        share, before = ours.get(name), theirs.get(name)
        if share is not None and share < (GOOD_SHARE if before is None else before - NOTABLY_LESS):
            against = "" if before is None else f", against {before:.0%} for the model in use"
            reasons.append(f"it {what} in {share:.0%} of held-out frames{against}")
    error, before = ours.get("median_error"), theirs.get("median_error")
    if error and before and ours["units"] == theirs["units"] and error > NOTABLY_FURTHER * before:
        reasons.append(
            f"its median error is {error:.2f} {ours['units']}, against {before:.2f} for the "
            "model in use"
        )
    return reasons
