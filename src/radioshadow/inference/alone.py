"""The answer from one frame. No other frame will correct it, so it is wary."""

from radioshadow.inference.estimate import Answer, estimate
from radioshadow.inference.verdict import Verdict
from radioshadow.localizers.evidence import Evidence

LEAST_CONFIDENCE = 0.4
# Faint echoes are all that tells one place on an unwatched floor from another.
MOST_UNWATCHED, CONFIDENCE_IF_UNWATCHED = 0.42, 0.95


def judge_alone(verdict: Verdict, evidence: Evidence, clear: bool, guarded: bool) -> Answer:
    if evidence.presence <= 0:
        doubtful = guarded and (verdict.restless or verdict.shaded)
        return ("empty" if clear and not doubtful else "unknown"), []
    people = [estimate(verdict.links, places) for places in evidence.maps]
    confidence = max(person.confidence for person in people)
    if (
        confidence < LEAST_CONFIDENCE
        or (guarded and verdict.flimsy)
        or (guarded and confidence < CONFIDENCE_IF_UNWATCHED and verdict.unwatched > MOST_UNWATCHED)
    ):
        return "unknown", []
    return "occupied", people
