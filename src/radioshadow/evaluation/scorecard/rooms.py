"""The figures for people who move, come in pairs, or stand where no survey did."""

import math
from collections.abc import Iterator

import numpy as np

from radioshadow.data.frames import Frame, Recording, join
from radioshadow.data.labels import Labels
from radioshadow.evaluation.metrics import Outcomes, compare_with_labels
from radioshadow.evaluation.scorecard.captures import Captures
from radioshadow.evaluation.scorecard.figure import Figure, judged, share, staying
from radioshadow.io import datasets
from radioshadow.model.trained import Model
from radioshadow.pipeline import locate
from radioshadow.simulation import changes
from radioshadow.simulation.attacks import Attacker, Knowledge, attack_recording, whole_dbm
from radioshadow.training import train

DRAWS = 5  # of the taken nodes
HOUR = 3600.0


def beyond_the_survey(captures: Captures) -> Iterator[Figure]:
    labels = captures.span.train.labels
    stands = {place: stand for place, stand in captures.stands.items() if place}
    free = captures.span_model(labels.empty_spans())
    for how, track in ("single frames", False), ("tracked", True):
        runs = [judged(free, it, staying(place, len(it)), track) for place, it in stands.items()]
        yield _mean_error(f"survey-free, {how}: mean error", runs, 0.2)
    runs = []
    for place, stand in stands.items():
        others = Labels(tuple(span for span in labels.spans if span.position != place))
        runs.append(judged(captures.span_model(others), stand, staying(place, len(stand))))
    yield _mean_error("each position left out of the survey: mean error", runs, 0.3)

    found, accusing, unit = [], [], captures.span.site.metres_per_unit
    for recording, pair in datasets.span_pairs(captures.folder):
        for fix in locate(captures.surveyed, recording):
            people = [(person.x * unit, person.y * unit) for person in fix.people]
            near = [any(math.dist(true, seen) <= 0.5 for seen in people) for true in pair]
            found.append(len(people) == 2 and all(near))
            accusing.append(bool(fix.suspect))
    yield share("two people: both within 0.5 m", np.array(found), "≥", 90)
    yield share("two people: frames that accuse a node", np.array(accusing), "≤", 0)


def basement(captures: Captures) -> Iterator[Figure]:
    walk = datasets.basement(captures.folder)
    site, recording = walk.site, walk.recording

    def run(model: Model, frames: Recording, labels: Labels) -> Outcomes:
        return compare_with_labels(locate(model, frames), labels, site)

    model = train(site, [recording], walk.outbound)
    yield _rmse("trained out, run back: RMSE", [run(model, recording, walk.back)], None)
    for name, k, what in ("dead", 3, "dead"), ("delay", 2, "replaying from 95 s earlier"):
        runs = []
        for seed in range(DRAWS * captures.seed, DRAWS * (captures.seed + 1)):
            attacker = Attacker(name, k, Knowledge(site.positions), persistent=True, seed=seed)
            runs.append(run(model, attack_recording(recording, [attacker])[0], walk.back))
        yield _rmse(f"the same with {k} nodes {what}", runs, 0.45)
    model = train(site, [recording[::2]], walk.labels)
    odd = run(model, recording[1::2], walk.labels)
    yield _rmse("trained on even frames, run on odd: RMSE", [odd], None)

    free = train(site, [recording], walk.outbound.empty_spans())
    unseen = run(free, recording, Labels(walk.labels.spans[1:]))  # the first span trained it
    yield _rmse("survey-free: RMSE", [unseen], 0.8)
    yield share("survey-free: walker detected", unseen.occupied[unseen.present], "≥", 99)
    yield share("survey-free: `occupied` afterwards", unseen.occupied[~unseen.present], "≤", 0)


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


def _mean_error(name: str, runs: list[Outcomes], target: float) -> Figure:
    errors = np.concatenate([run.error for run in runs])
    return Figure(name, float(errors.mean()), " m", "≤", target)


def _rmse(name: str, runs: list[Outcomes], target: float | None) -> Figure:
    """That of the worst run."""
    worst = max(float(np.mean(run.error[run.present] ** 2)) for run in runs)
    return Figure(name, math.sqrt(worst), " m", "≤", target)
