"""The figures for dead and lying nodes."""

from collections.abc import Iterator

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.data.frames import Recording
from radioshadow.evaluation.metrics import Outcomes
from radioshadow.evaluation.scorecard.captures import Captures
from radioshadow.evaluation.scorecard.figure import Figure, judged, share, staying
from radioshadow.simulation.attacks import CASES, Attacker, attack_recording

DRAWS = 3  # of the taken nodes, for each frame
EMPTY_FRAMES = 300
FRAMES_TO_NAME, FRAMES_NAMED = 10, 6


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
    empty, nobody = captures.lingering(None, EMPTY_FRAMES), staying(None, EMPTY_FRAMES)
    for name, k in ("random-reports", 7), ("replay-links", 4):
        phantoms = _attacked(captures, name, k, empty, nobody).occupied
        yield share(f"nobody there, {name} {k}: `occupied`", phantoms, "≤", 2)
    alone = _attacked(captures, "clean", 0, empty, nobody)
    yield share("nobody there, left alone: `empty`", alone.empty, "≥", 99)


def naming(captures: Captures) -> Iterator[Figure]:
    model, frames = captures.surveyed, FRAMES_TO_NAME + FRAMES_NAMED
    for name, k in ("random-reports", 7), ("replay-reports", 7), ("replay-links", 4):
        liars, honest = [], []
        for number, place in enumerate(filter(None, captures.stands)):
            seed, truth = 100 * captures.seed + number, staying(place, frames)
            attacker = Attacker(name, k, captures.knowledge, persistent=True, seed=seed)
            recording, _ = attack_recording(captures.lingering(place, frames), [attacker], truth)
            suspect = judged(model, recording, truth).suspect[FRAMES_TO_NAME:]
            liars.append(suspect[:, attacker.taken])
            honest.append(suspect[:, ~attacker.taken])
        yield share(f"{name} {k}: liars named after 10 frames", np.array(liars), "≥", 95)
        yield share(f"{name} {k}: honest nodes accused", np.array(honest), "≤", 1)
    clean = judged(model, captures.span.test.recording, captures.truth)
    yield share("clean frames that accuse anyone", clean.accusing, "≤", 1)


def _person_attacked(captures: Captures, name: str, k: int) -> Outcomes:
    frames = np.tile(np.flatnonzero(np.isfinite(captures.truth[:, 0])), DRAWS if k else 1)
    return _attacked(
        captures, name, k, captures.span.test.recording[frames], captures.truth[frames]
    )


def _attacked(
    captures: Captures, name: str, k: int, recording: Recording, truth: Floats
) -> Outcomes:
    attacker = Attacker(name, k, captures.knowledge, seed=captures.seed)
    forged, _ = attack_recording(recording, [attacker], truth)
    return judged(captures.surveyed, forged, truth, track=False)
