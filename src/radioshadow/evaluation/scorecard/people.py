"""The figures for counting people."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations, cycle, permutations

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.data.fix import Fix
from radioshadow.data.frames import Recording
from radioshadow.data.labels import Labels, Span
from radioshadow.evaluation.metrics import concatenate
from radioshadow.evaluation.scorecard.basement import Mesh
from radioshadow.evaluation.scorecard.captures import Captures
from radioshadow.evaluation.scorecard.figure import Figure, share
from radioshadow.io import datasets
from radioshadow.io.datasets.sets import FOOT
from radioshadow.model.trained import Model
from radioshadow.pipeline import locate
from radioshadow.simulation.attacks import whole_dbm
from radioshadow.training import train

LAGS = (56.0, 96.0, 136.0)
"""Seconds by which a second walker follows the first along the same path."""
APART = 2.0
PAIRS_MADE, PAIR_FRAMES = 12, 30


def pairs(captures: Captures) -> Iterator[Figure]:
    yield from _span_pairs(captures)
    meshes = captures.basement.surveyed
    walks = {"eight channels": [meshes.eight] * len(LAGS), "one channel": meshes.singles}
    for (channels, some), target in zip(walks.items(), (80, 65), strict=True):
        found = [hit for pair in zip(some, cycle(LAGS)) for hit in _two_walkers(*pair)]
        yield share(f"basement, {channels}, two walks added: both within 1 m", found, "≥", target)
        alone = concatenate(mesh.clean for mesh in some)
        doubled = alone.people[alone.present] > 1
        yield share(f"basement, {channels}: one counted as two", doubled, "≤", 2)


def _span_pairs(captures: Captures) -> Iterator[Figure]:
    found, accusing, model = {}, [], captures.surveyed
    for recording, pair in datasets.span_pairs(captures.folder):
        fixes = list(locate(model, recording))
        found[math.dist(*pair)] = [_both_found(fix, pair, 0.5, FOOT) for fix in fixes]
        accusing += [bool(fix.suspect) for fix in fixes]
    yield share("SPAN: both within 0.5 m", np.hstack(list(found.values())), "≥", 90)
    yield share("SPAN: frames that accuse a node", accusing, "≤", 0)
    yield share("SPAN, the closest pair, 3 ft apart: both within 0.5 m", found[min(found)], "≥", 90)

    places = combinations(filter(None, captures.stands), 2)
    near = [pair for pair in places if math.isclose(math.dist(*pair), 6 * FOOT)]
    hits = []
    for number in np.random.default_rng(captures.seed).permutation(len(near))[:PAIRS_MADE]:
        first, second = (captures.lingering(place, PAIR_FRAMES) for place in near[number])
        both = together(model, first, second.rss)
        hits += [_both_found(fix, near[number], 0.5, FOOT) for fix in locate(model, both)]
    yield share("SPAN, two captures 6 ft apart added: both within 0.5 m", hits, "≥", 90)


def two_walks(mesh: Mesh, lag: float) -> tuple[Recording, Floats]:
    """The walk with a later copy added to it, and both places `[frame, person, 2]` where scored."""
    data = mesh.data
    frames = round(lag / data.test.period)
    # The recording ends with the empty room, which the roll brings round to its start.
    both = together(mesh.model, data.test, np.roll(data.test.rss, frames, axis=0))
    return both, np.stack([data.truth, np.roll(data.truth, frames, axis=0)], axis=1)


def _two_walkers(mesh: Mesh, lag: float) -> list[bool]:
    both, truth = two_walks(mesh, lag)
    answers = zip(locate(mesh.model, both), truth, strict=True)
    return [_both_found(fix, pair, 1.0) for fix, pair in answers if math.dist(*pair) > APART]


def together(model: Model, first: Recording, second: Floats) -> Recording:
    """As if the two people's changes to each link added up, in dB."""
    return replace(first, rss=whole_dbm(first.rss + second - model.background.mean))


def _both_found(
    fix: Fix, pair: Iterable[Iterable[float]], within: float, metres_per_unit: float = 1.0
) -> bool:
    people = [(person.x * metres_per_unit, person.y * metres_per_unit) for person in fix.people]
    orders = permutations(people) if len(people) == 2 else ()
    return any(max(map(math.dist, pair, order)) <= within for order in orders)


def cwi(captures: Captures) -> Iterator[Figure]:
    """Trained on the first two thirds of the empty capture. Each capture is a cold start."""
    activities = datasets.cwi(captures.folder)
    recordings = dict(activities.recordings)
    empty = recordings.pop("empty")
    cut = 2 * len(empty) // 3
    model = train(activities.site, empty, Labels((Span(empty.times[0], empty.times[cut - 1]),)))
    later = [fix.state for fix in locate(model, empty[cut:])]
    yield share("nobody there: `empty`", [state == "empty" for state in later], "≥", None)
    yield share("nobody there: `occupied`", [state == "occupied" for state in later], "≤", None)
    for name, recording in recordings.items():
        fixes = list(locate(model, recording))
        least, most = (95, 1) if name == "crawling" else (None, None)
        yield share(f"{name}: one person", [len(fix.people) == 1 for fix in fixes], "≥", least)
        yield share(
            f"{name}: frames that accuse a node", [bool(f.suspect) for f in fixes], "≤", most
        )
