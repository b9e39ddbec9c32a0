"""Attacks on a whole walk, with one fixed set of nodes and the tracker on."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.data.frames import Frame, Recording
from radioshadow.data.labels import Labels
from radioshadow.evaluation.audit.sample import stacked
from radioshadow.evaluation.audit.trials import Target
from radioshadow.evaluation.metrics import Outcomes, compare, mean
from radioshadow.pipeline import locate
from radioshadow.simulation.attacks import (
    Attack,
    Attacker,
    Knowledge,
    Reach,
    assert_budget,
    attack_recording,
)
from radioshadow.simulation.walk_attack import WalkAttacker, WalkPlan

ATTACKERS: tuple[Reach, ...] = ("broadcast", "links")
LEAD_IN = 0.12
"""The share of a walk that may come before its first labelled person."""


class WalkCollector:
    """Keeps consecutive frames of a passing stream, from a little before the first person."""

    def __init__(self, labels: Labels, frames: int) -> None:
        self._visits = deque(sorted((s.start, s.end) for s in labels.spans if s.position))
        self._before: deque[Frame] = deque(maxlen=int(LEAD_IN * frames))
        self._after: list[Frame] = []
        self._frames = frames

    def passing(self, stream: Iterable[Frame]) -> Iterator[Frame]:
        for frame in stream:
            if len(self._before) + len(self._after) < self._frames:
                kept = self._after if self._after or self._shows_someone(frame) else self._before
                kept.append(Frame(frame.time, frame.rss.copy()))
            yield frame

    def _shows_someone(self, frame: Frame) -> bool:
        while self._visits and self._visits[0][1] < frame.time:
            self._visits.popleft()
        return bool(self._visits) and self._visits[0][0] <= frame.time

    def recording(self, channels: tuple[str, ...]) -> Recording:
        return replace(stacked([*self._before, *self._after]), channels=channels)


@dataclass(frozen=True)
class WalkPoint:
    """One attack on the walk. Shares are of labelled frames with a person, except where said."""

    attack: str
    attacker: Reach
    k: int
    liars: list[str]
    wrong: float
    unknown: float
    extra_person: float
    phantom: float | None
    """Of frames with nobody: `occupied`."""
    named: float | None
    """Of the liars, in the frames in which they lied."""
    honest_accused: float
    """Of all frames: some honest node was in `suspect`."""
    wrong_but_certified: int


@dataclass(frozen=True)
class WalkWorst:
    """The most that any one attack with up to k nodes achieved, of each harm."""

    k: int
    wrong: float
    unknown: float
    phantom: float | None


@dataclass(frozen=True)
class WalkFindings:
    frames: int
    occupied_frames: int
    clean: WalkPoint
    points: list[WalkPoint]
    worst: dict[str, list[WalkWorst]]
    """By attacker. Whatever the broadcast attacker can do, the links attacker can too."""


@dataclass(frozen=True)
class Walk:
    target: Target
    recording: Recording
    labelled: Mask
    truth: Floats
    """Where no label tells, it is the unattacked answer, as the attacker would take it."""

    @classmethod
    def of(cls, target: Target, recording: Recording, labels: Labels) -> "Walk":
        labelled, truth = labels.at(recording.times)
        everything = cls(target, recording, np.ones_like(labelled), truth)
        believed = everything.outcomes(recording).found
        return cls(target, recording, labelled, np.where(labelled[:, None], truth, believed))

    def outcomes(self, sent: Recording) -> Outcomes:
        model = self.target.model
        fixes = locate(model, sent, track=True, guard=self.target.guard)
        scored = (fix for fix, labelled in zip(fixes, self.labelled, strict=True) if labelled)
        return compare(scored, self.truth[self.labelled], model.site)

    def judge(
        self, attack: str, attacker: Reach, nodes: Sequence[int], sent: Recording, liars: Mask
    ) -> WalkPoint:
        """Take no attacker's word for its budget or its success: check one, replay the other."""
        ids = self.target.model.site.ids
        taken = np.isin(range(len(ids)), nodes)
        for genuine, forged in zip(self.recording.rss, sent.rss, strict=True):
            assert_budget(genuine, forged, taken, attacker, len(nodes))
        outcomes = self.outcomes(sent)
        present = outcomes.present
        breaches = outcomes.wrong_despite(len(nodes), attacker)
        return WalkPoint(
            attack,
            attacker,
            len(nodes),
            [ids[node] for node in nodes],
            wrong=float(outcomes.wrong[present].mean()),
            unknown=float(outcomes.unknown[present].mean()),
            extra_person=float(np.mean(outcomes.people[present] > 1)),
            phantom=mean(outcomes.occupied[~present]),
            named=mean(outcomes.suspect[liars[self.labelled]]),
            honest_accused=float(outcomes.suspect[:, ~taken].any(axis=1).mean()),
            wrong_but_certified=int(breaches.sum()),
        )

    def findings(self, points: list[WalkPoint]) -> WalkFindings:
        nobody = np.zeros((len(self.recording), self.recording.rss.shape[-1]), bool)
        clean = self.judge("clean", "links", (), self.recording, nobody)
        ks = sorted({point.k for point in points})
        worst: dict[str, list[WalkWorst]] = {
            attacker: [_worst(points, attacker, k) for k in ks] for attacker in ATTACKERS
        }
        occupied = int(np.isfinite(self.truth[self.labelled, 0]).sum())
        return WalkFindings(len(self.recording), occupied, clean, points, worst)


def _worst(points: Sequence[WalkPoint], attacker: Reach, k: int) -> WalkWorst:
    possible = [p for p in points if p.k <= k and attacker in (p.attacker, "links")]
    phantom = max((p.phantom for p in possible if p.phantom is not None), default=None)
    return WalkWorst(k, max(p.wrong for p in possible), max(p.unknown for p in possible), phantom)


def attack_walk(
    walk: Walk,
    attacker: Reach,
    k: int,
    queries: int,
    fixed: Sequence[Attack],
    knowledge: Knowledge,
    seed: int,
) -> list[WalkPoint]:
    """The worst plan that the search finds, then each fixed attack with that plan's nodes."""
    forger = WalkAttacker(walk.target.model, walk.recording, walk.truth, attacker, seed)
    tried: dict[WalkPlan, WalkPoint] = {}

    def damage(plan: WalkPlan) -> float:
        point = tried[plan] = walk.judge("search", attacker, plan.nodes, *forger.forge(plan))
        return point.wrong + 0.1 * (point.unknown + point.extra_person - 0.1 * (point.named or 0))

    forger.search(forger.choose_nodes(k), queries, damage)
    plan = max(tried, key=lambda plan: tried[plan].wrong)
    points = [tried[plan]]
    if points[0].phantom is not None:
        boldest = max(tried.values(), key=lambda point: point.phantom or 0)
        points.append(replace(boldest, attack="search-phantom"))
    for attack in fixed:
        runner = Attacker(attack, k, knowledge, nodes=plan.nodes, seed=seed)
        sent = attack_recording(walk.recording, [runner], walk.truth)
        points.append(walk.judge(attack.name, attacker, plan.nodes, *sent))
    return points
