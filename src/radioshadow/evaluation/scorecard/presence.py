"""The figures for `empty`: said when nobody is there, and never when somebody is."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, cycle, islice

import numpy as np

from radioshadow.data.fix import Fix
from radioshadow.data.frames import Frame, Recording, join
from radioshadow.data.labels import Labels, Span
from radioshadow.evaluation.comparison.dataset import with_nodes
from radioshadow.evaluation.scorecard.basement import Mesh
from radioshadow.evaluation.scorecard.captures import Captures
from radioshadow.evaluation.scorecard.figure import Figure, judged, share, staying
from radioshadow.io import datasets
from radioshadow.io.recordings import read_recording
from radioshadow.pipeline import locate
from radioshadow.simulation import changes
from radioshadow.simulation.attacks import whole_dbm
from radioshadow.training import train

MINUTE, HOUR = 60.0, 3600.0
STILL_NOISE_DB = 0.5
FALLEN_DB = 4.0
FEW_NODES, FEW_NODE_SETS = 12, 3
HALF_A_MINUTE = 78
"""In SPAN's frames."""
CALIBRATIONS = 12


def hard_to_see(captures: Captures) -> Iterator[Figure]:
    rng, meshes = np.random.default_rng(captures.seed), captures.basement.free.singles
    for what, count, minutes, fallen in (
        ("still for 5 min", 24, 5, False),
        ("still for 30 min", 4, 30, False),
        ("a 4 dB shadow for 5 min", 8, 5, True),
    ):
        drawn = islice(cycle(rng.permutation(len(meshes))), count)
        lost = [_ever_empty(_stopped(meshes[n], minutes * MINUTE, fallen, rng)) for n in drawn]
        yield share(f"basement, one channel, {what}: ever `empty`", lost, "≤", 0)

    tree = read_recording(captures.folder / "span" / "treehugger.csv", captures.span.site, "span")
    for how, model in ("surveyed", captures.surveyed), ("survey-free", captures.free):
        states = [fix.state == "empty" for fix in locate(model, tree)]
        yield share(f"SPAN, hiding by the tree, {how}: `empty`", states, "≤", 0)
    yield from _few_nodes(captures, rng)
    yield _calibrated_with_someone(captures, rng)
    yield _frozen(captures)


def _stopped(mesh: Mesh, seconds: float, fallen: bool, rng: np.random.Generator) -> Iterator[Fix]:
    """The answers from the moment that the walker stops: one frame is held, with noise added."""
    walk, background = mesh.data.test, mesh.model.background.mean
    stop = int(rng.choice(np.flatnonzero(np.isfinite(mesh.data.truth[:, 0]))))
    change = np.nan_to_num(walk.rss[stop] - background)
    if fallen:
        change *= FALLEN_DB / max(np.abs(change).max(), FALLEN_DB)
    times = walk.times[stop] + np.arange(0, seconds, walk.period)
    noise = rng.normal(0, STILL_NOISE_DB, (len(times), *change.shape))
    held = Recording(times, whole_dbm(background + change + noise))
    return islice(locate(mesh.model, chain(walk[:stop], held)), stop, None)


def _ever_empty(fixes: Iterable[Fix]) -> bool:
    return any(fix.state == "empty" for fix in fixes)


def _few_nodes(captures: Captures, rng: np.random.Generator) -> Iterator[Figure]:
    """The worst of three evenly spread sets of nodes, survey-free, each run from a cold start."""
    size, missed, quiet = len(captures.span.site.nodes), [], []
    for start in rng.permutation(size // 4)[:FEW_NODE_SETS]:
        nodes = np.sort((start + np.arange(FEW_NODES) * size // FEW_NODES) % size).tolist()
        data = captures.data.with_nodes(nodes)
        model = train(data.site, data.train, data.train_labels.empty_spans())
        ends = []
        for place in filter(None, captures.stands):
            *_, last = locate(model, with_nodes(captures.lingering(place, HALF_A_MINUTE), nodes))
            ends.append(last.state)
        missed.append(ends.count("empty"))
        fixes = locate(model, with_nodes(captures.stands[None], nodes))
        quiet.append([fix.state == "empty" for fix in fixes])
    yield Figure("SPAN cut to 12 nodes: spots of 35 that end `empty`", max(missed), "", "≤", 1)
    yield share("SPAN cut to 12 nodes, nobody there: `empty`", min(quiet, key=sum), "≥", 95)


def _calibrated_with_someone(captures: Captures, rng: np.random.Generator) -> Figure:
    """The person stays a moment after the background is taken, and then leaves."""
    span, noticed = captures.span, []
    stands = [stand for stand in span.train.labels.spans if stand.position]
    for number in rng.permutation(len(stands))[:CALIBRATIONS]:
        stand = stands[number]
        model = train(span.site, span.train.recording, Labels((Span(stand.start, stand.end),)))
        stay = captures.lingering(stand.position, 10)
        gone = captures.lingering(None, HALF_A_MINUTE, stay.times[-1] + stay.period)
        fixes = locate(model, join([stay, gone]))
        noticed.append(any(fix.reason == "stale_background" for fix in fixes))
    return share("SPAN, someone there during calibration: noticed within 30 s", noticed, "≥", 100)


def _frozen(captures: Captures) -> Figure:
    live = captures.lingering(None, 3 * HALF_A_MINUTE)
    frozen = replace(live, rss=live.rss[np.minimum(np.arange(len(live)), HALF_A_MINUTE)])
    empty = judged(captures.surveyed, frozen, staying(None, len(live))).empty[HALF_A_MINUTE:]
    return Figure(
        "SPAN, every reading frozen: `empty` for", empty.sum() * live.period, " s", "≤", None
    )


def xandem(captures: Captures) -> Iterator[Figure]:
    log = datasets.xandem(captures.folder)
    trained, _ = log.labels.at(log.recording.times)
    fixes = locate(train(log.site, [log.recording], log.labels), log.recording)
    later = [fix for fix, seen in zip(fixes, trained, strict=True) if not seen]
    yield share("`occupied`", np.array([fix.state == "occupied" for fix in later]), "≤", 0)
    yield share("`empty`", np.array([fix.state == "empty" for fix in later]), "≥", None)
    yield share("node 3 alone `dead`", np.array([fix.dead == ("3",) for fix in later]), "≥", 100)


def drift(captures: Captures) -> Iterator[Figure]:
    places = list(filter(None, captures.stands))
    place = places[np.random.default_rng(captures.seed).integers(len(places))]
    hour = round(HOUR / captures.stands[None].period)
    empty, still = captures.lingering(None, hour), captures.lingering(place, hour // 2, HOUR + 1)
    truth = np.vstack([staying(None, len(empty)), staying(place, len(still))])
    wander = changes.Drift(len(captures.span.site.nodes), seed=captures.seed)
    frames = (Frame(f.time, whole_dbm(f.rss + wander.offset(f.time))) for f in join([empty, still]))
    outcomes = judged(captures.surveyed, frames, truth)
    yield share("an hour with nobody there: `empty`", outcomes.empty[:hour], "≥", 99.9)
    yield share("then half an hour of a still person: right cell", outcomes.correct[hour:], "≥", 99)
    yield share("frames that accuse a node", outcomes.accusing, "≤", 1)
