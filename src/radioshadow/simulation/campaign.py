"""From attacks as a user names them to attackers ready for a recording."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.data.frames import Recording
from radioshadow.data.labels import Labels
from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.simulation.attacks import Attack, Attacker, Knowledge

FAR_AWAY = 1e6
"""Stands for the unknown place of a person who is known to be elsewhere."""


class Order(NamedTuple):
    attack: str | Attack
    k: float
    nodes: tuple[int, ...] | None = None


def parse_orders(text: str, site: Site) -> list[Order]:
    """`NAME:K` takes K nodes, `NAME:K,K` is each of those in turn, and `NAME@ID,ID` takes those."""
    name, named, ids = text.partition("@")
    name = name.strip()
    if named:
        nodes = {node: site.index_of(node.strip()) for node in ids.split(",")}
        for node, index in nodes.items():
            if index is None:
                raise InputError(f"--attack {text}: the site has no node {node!r}")
        chosen = sorted({index for index in nodes.values() if index is not None})
        return [Order(name, len(chosen), tuple(chosen))]
    name, _, ks = name.partition(":")
    try:
        return [Order(name, float(k)) for k in ks.split(",")]
    except ValueError:
        raise InputError(f"--attack {text}: expected NAME:K or NAME@ID,ID, as in gain:4") from None


def gather(
    site: Site,
    recording: Recording,
    labels: Labels | None = None,
    elsewhere: Recording | None = None,
    empty: Recording | None = None,
) -> tuple[Knowledge, Floats | None]:
    """What there is to replay, and where the labels put the person in each frame."""
    places: list[Floats] = [np.empty((0, 2))]
    frames, truth = [recording.rss[:0]], None
    if labels is not None:
        labels.check_against(recording.times)
        labelled, truth = labels.at(recording.times)
        frames.append(recording.rss[labelled])
        places.append(truth[labelled])
    for other, place in ((elsewhere, FAR_AWAY), (empty, np.nan)):
        if other is not None:
            frames.append(other.rss)
            places.append(np.full((len(other), 2), place))
    return Knowledge(site.positions, np.concatenate(frames), np.concatenate(places)), truth


def recruit(
    orders: Sequence[Order], knowledge: Knowledge, persistent: bool, delay: float, seed: int
) -> list[Attacker]:
    return [
        Attacker(name, k, knowledge, nodes=nodes, persistent=persistent, delay=delay, seed=seed + n)
        for n, (name, k, nodes) in enumerate(orders)
    ]


def describe(liars: Mask, site: Site) -> str:
    """Who lied, in a sentence, given `[frame, node]`."""
    ever = liars.any(axis=0)
    if not ever.any():
        return "No node was taken."
    if ever.sum() == liars.sum(axis=1).max():
        return f"Taken nodes: {', '.join(np.compress(ever, site.ids))}."
    return f"Up to {liars.sum(axis=1).max()} nodes were taken, drawn anew for each frame."
