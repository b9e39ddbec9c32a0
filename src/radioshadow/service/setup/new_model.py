"""From a run's recordings to a model, and whether that should replace the one in use."""

from dataclasses import asdict, replace

from radioshadow.io.model_file import load_model, save_model
from radioshadow.progress import Progress
from radioshadow.service.setup.guide import SurveyFolder
from radioshadow.service.setup.held_out import GOOD_SHARE, train_and_check
from radioshadow.service.setup.run import State
from radioshadow.service.storage.model_store import Card

NOTABLY_LESS = 0.1
NOTABLY_FURTHER = 1.5
SEEN_SHARE = 0.5


def make_model(folder: SurveyFolder, state: State, progress: Progress) -> Card:
    """Write the folder's model. Returns what the page shows of it."""
    result = train_and_check(folder, state.method, progress)
    card = asdict(result) | {"command": folder.train_command(state.method)}
    model = load_model(folder.model_file)
    if state.keep_survey:
        model = replace(load_model(folder.earlier_model_file), background=model.background)
        save_model(model, folder.model_file)
        del card["command"]
    return card | {"kind": state.kind, "method": model.method, "surveyed": model.surveyed}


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
