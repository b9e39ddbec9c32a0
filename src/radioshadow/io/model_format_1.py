"""Bringing a model of format 1 up to date as it is read."""

from dataclasses import replace

import numpy as np

from radioshadow.arrays import Arrays, Floats, Ints
from radioshadow.io.misaligned import turns_if_misaligned
from radioshadow.model.background import Background
from radioshadow.model.fingerprints import Fingerprints
from radioshadow.model.trained import Model

FRAMES_A_SPOT = 10.0  # the format kept no count
REALIGNED = (
    "this model was trained on a listenx or Xandem log read with half of its links on the wrong "
    "channel; it has been realigned, and training it again from the original log is better still"
)


def fingerprints_of(arrays: Arrays, background: Background) -> Fingerprints:
    """Its variances were what a person adds to the background's."""
    spots, variance = arrays["spots"], arrays["variance"] + background.spread**2
    frames = np.full(len(spots), FRAMES_A_SPOT)
    return Fingerprints(spots, frames, arrays["mean"], variance, arrays["baselines"])


def realigned(model: Model) -> Model:
    """The model as it would be had a hopping mesh's log been read right, if it was not."""
    turns = turns_if_misaligned(model.background.mean[None], model.site)
    if turns is None:
        return model
    shape, turn = model.background.mean.shape, np.argsort(turns)
    entries = np.arange(np.prod(shape)).reshape(shape)
    source = np.where(turn[:, None] < turn, np.roll(entries, -1, axis=0), entries)
    prints = model.fingerprints
    return replace(
        model,
        background=Background(
            *(_taken(table, source) for table in vars(model.background).values())
        ),
        fingerprints=replace(
            prints,
            **{
                name: _taken(getattr(prints, name), source)
                for name in ("mean", "variance", "baselines")
            },
        ),
        classifier_layout=np.argsort(source, axis=None).reshape(shape)
        if model.classifier
        else None,
        notes=(*model.notes, REALIGNED),
    )


def _taken(table: Floats, source: Ints) -> Floats:
    return table.reshape(*table.shape[:-3], source.size).take(source, axis=-1)
