"""Carrying a model to a mesh whose boards have been replaced, added, moved or dropped."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.averages import median_of_present
from radioshadow.data.frames import Recording
from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.model.background import Background, measure_background
from radioshadow.model.trained import Model
from radioshadow.pipeline import Pipeline

SAME_PLACE = 0.15  # metres; a node that has moved further has other links
FEWEST_FRAMES = 10


def refit(model: Model, site: Site, recording: Recording, replaced: Collection[str] = ()) -> Model:
    """The model for `site`, with its survey. People may be at home.

    A node keeps its place in the survey if it stands where one stood, whatever its id. It keeps its
    background too, unless it is new there or among the `replaced`. The links that have none take it
    from `recording`, which is laid out for `site`, at the times when people disturbed them least.
    """
    for name in replaced:
        if site.index_of(name) is None:
            raise InputError(f"there is no node {name!r} to replace")
    distances = np.linalg.norm(site.positions[:, None] - model.site.positions, axis=-1)
    before = distances.argmin(axis=1)
    placed = distances.min(axis=1) <= SAME_PLACE
    same = placed & (np.take(model.site.ids, before) == site.ids)
    same &= ~np.isin(
        np.arange(len(same)), np.array([site.index_of(name) for name in replaced], int)
    )

    def carried(table: Floats, nodes: Mask, fill: float = np.nan) -> Floats:
        moved = table[..., before[:, None], before]
        return np.where(np.outer(nodes, nodes), moved, np.float32(fill))

    old, prints = model.background, model.fingerprints
    background = Background(
        carried(old.mean, same), carried(old.spread, placed, float(np.median(old.spread)))
    )
    prints = replace(
        prints,
        mean=carried(prints.mean, placed),
        variance=carried(prints.variance, placed),
        baselines=carried(prints.baselines, same, 0),
    )
    carried_model = replace(model, site=site, background=background, fingerprints=prints)
    if not np.array_equal(np.where(placed, before, -1), np.arange(len(model.site.nodes))):
        carried_model = _without_classifier(carried_model)
    if same.all():
        return carried_model
    if recording.rss.shape[2:] != (len(site.nodes),) * 2:
        raise InputError(f"the recording is not of the site's {len(site.nodes)} nodes")
    recording = recording.cleaned().on_channels(model.channels)
    hint = carried(old.mean, placed)
    return carried_model.rebased(_completed(carried_model, recording, np.flatnonzero(~same), hint))


def _without_classifier(model: Model) -> Model:
    if model.classifier is None:
        return model
    note = f"the {model.method} classifier was trained on other nodes, so this model uses consensus"
    return replace(
        model,
        method="consensus",
        classifier=None,
        classifier_layout=None,
        notes=(*model.notes, note),
    )


def _completed(model: Model, recording: Recording, new: Ints, hint: Floats) -> Background:
    """`hint` is the background of the boards that stood in the same places, or NaN."""
    for node in new.tolist():
        heard = np.isfinite(recording.rss[:, :, node]) | np.isfinite(recording.rss[..., node])
        if model.site.nodes[node].enabled and heard.any(axis=(1, 2)).sum() < FEWEST_FRAMES:
            raise InputError(
                f"node {model.site.ids[node]} is in under {FEWEST_FRAMES} of the frames"
            )
    links, pipeline = model.links, Pipeline(_without_classifier(model))
    nobody = np.zeros(len(links.places))
    felt = np.array([links.felt(sum(pipeline.step(it).beliefs, nobody), -1) for it in recording])
    calmest = np.quantile(felt, 1 / 3, axis=0)
    calm = links.pairs.both_ways(felt <= calmest)
    measured = measure_background(np.where(calm, recording.rss, np.nan))

    # Where somebody was always near, the old board's links plus the new one's gain say more.
    offset = measured.mean - hint
    for node in new.tolist():
        hint[:, node] += np.nan_to_num(median_of_present(offset[:, node].ravel(), axis=0))
        hint[..., node] += np.nan_to_num(median_of_present(offset[..., node].ravel(), axis=0))
    doubt = links.pairs.both_ways(calmest)
    mean = measured.mean + np.nan_to_num(hint - measured.mean) * doubt / (doubt + 1)
    kept = np.isfinite(model.background.mean)
    return Background(
        np.where(kept, model.background.mean + pipeline.memory()["drift"], mean).astype(np.float32),
        np.where(kept, model.background.spread, measured.spread).astype(np.float32),
    )
