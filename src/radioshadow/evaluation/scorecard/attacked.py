"""The figures for dead and lying nodes on SPAN."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from radioshadow.data.labels import Labels, Span
from radioshadow.evaluation.comparison.dataset import Dataset
from radioshadow.evaluation.metrics import Outcomes, concatenate
from radioshadow.evaluation.scorecard.captures import Captures
from radioshadow.evaluation.scorecard.figure import Figure, judged, runs_of, share, staying
from radioshadow.simulation.attacks import CASES, Attacker, attack_recording

DRAWS = 3  # of the taken nodes, for each frame
EMPTY_FRAMES = 300
FRAMES_TO_NAME, FRAMES_NAMED = 10, 6
NAMING = (("random-reports", 7), ("replay-reports", 7), ("replay-links", 4))
LONG_RUNS = (("random-reports", 5), ("replay-walk", 5), ("few-links", 9))


def table(captures: Captures) -> Iterator[Figure]:
    overclaimed = []
    for name, k, target in CASES:
        outcomes = _person_attacked(captures, name, k)
        yield share(f"{name} {k}: right cell", outcomes.correct, "≥", target)
        if name == "clean":
            tolerates = float(np.median(outcomes.tolerates))
        elif name != "noise":
            overclaimed.append(outcomes.wrong_despite(k))
    yield Figure("median `tolerates` on clean frames", tolerates, "", "≥", 6)
    worst = max(overclaimed, key=np.mean)
    yield share("wrong while claiming to tolerate the liars, worst case", worst, "≤", 0.5)


def limits(captures: Captures) -> Iterator[Figure]:
    yield share("cloak 10: `empty`", _person_attacked(captures, "cloak", 10).empty, "≤", 2)
    outage = _person_attacked(captures, "outage", 14)
    yield share("outage 14: right cell", outage.correct, "≥", 85)
    yield share("outage 14: wrong", outage.wrong, "≤", 3)
    yield share("outage 20: wrong", _person_attacked(captures, "outage", 20).wrong, "≤", 10)
    empty = captures.lingering(None, EMPTY_FRAMES)
    nobody = replace(captures.data, test=empty, test_labels=Labels((Span(0, empty.times[-1]),)))
    for name, k in ("random-reports", 7), ("replay-links", 4):
        phantoms = _attacked(captures, nobody, name, k, 1).occupied
        yield share(f"nobody there, {name} {k}: `occupied`", phantoms, "≤", 2)
    alone = _attacked(captures, nobody, "clean", 0, 1)
    yield share("nobody there, left alone: `empty`", alone.empty, "≥", 99)


def tracked(captures: Captures) -> Iterator[Figure]:
    """A cold start at each position, with nodes that are drawn for it and then kept."""
    targets = {(name, k): target for name, k, target in CASES}
    frames = FRAMES_TO_NAME + FRAMES_NAMED
    for name, k in dict.fromkeys([*targets, *NAMING]):
        correct, liars, honest = [], [], []
        for number, place in enumerate(filter(None, captures.stands)):
            seed, truth = 100 * captures.seed + number, staying(place, frames)
            attacker = Attacker(name, k, captures.knowledge, persistent=True, seed=seed)
            recording, _ = attack_recording(captures.lingering(place, frames), [attacker], truth)
            outcomes = judged(captures.surveyed, recording, truth)
            correct.append(outcomes.correct[FRAMES_TO_NAME:])
            liars.append(outcomes.suspect[FRAMES_TO_NAME:, attacker.taken])
            honest.append(outcomes.suspect[FRAMES_TO_NAME:, ~attacker.taken])
        yield share(f"{name} {k}: right cell", correct, "≥", targets.get((name, k)))
        if (name, k) in NAMING:
            yield share(f"{name} {k}: liars named after 10 frames", liars, "≥", 95)
            yield share(f"{name} {k}: honest nodes accused", honest, "≤", 1)
    for run in runs_of(captures.surveyed, captures.data, LONG_RUNS, captures.seed):
        accusing = (run.outcomes.suspect & ~run.liars).any(axis=1)
        title = f"{run.attack} {run.k}, all positions in one run"
        yield share(f"{title}: wrong", run.outcomes.wrong, "≤", 5)
        yield share(f"{title}: accusing the honest", accusing, "≤", 1)
    clean = judged(captures.surveyed, captures.span.test.recording, captures.truth)
    yield share("clean frames that accuse anyone", clean.accusing, "≤", 1)


def _person_attacked(captures: Captures, name: str, k: int) -> Outcomes:
    stands = tuple(span for span in captures.data.test_labels.spans if span.position)
    return _attacked(captures, replace(captures.data, test_labels=Labels(stands)), name, k, DRAWS)


def _attacked(captures: Captures, data: Dataset, name: str, k: int, draws: int) -> Outcomes:
    runs = runs_of(captures.surveyed, data, [(name, k)], captures.seed, draws, track=False)
    return concatenate(run.outcomes for run in runs)
