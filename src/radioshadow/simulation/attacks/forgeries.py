"""The attacks, by name: what each would have the links read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.data.frames import Frame
from radioshadow.data.labels import Point
from radioshadow.simulation.attacks.knowledge import ELSEWHERE
from radioshadow.simulation.attacks.reach import Reach

if TYPE_CHECKING:
    from radioshadow.simulation.attacks.attacker import Attacker

Forge = Callable[["Attacker", Frame, Point | None], Floats | None]

POWER_DB = 4.0
FEW_LINKS = 3
SPELL_SECONDS = (5.0, 30.0)
RAMP_SECONDS = 120.0
CREEP_DB = 10.0
FRAMING_DB = 8


@dataclass(frozen=True)
class Attack:
    name: str
    reach: Reach
    forge: Forge
    """Given the attacker, the frame and the person's place, what every link should read.

    Only the part within `reach` takes effect. None leaves the frame alone.
    """
    summary: str = ""
    adjacent: bool = False
    """The nodes are neighbours along the wall."""
    lasting: bool = False
    """It unfolds over time, so it keeps its nodes and has no meaning for a single frame."""


def on_few_links(forge: Forge) -> Forge:
    """The same lie, told by each node about three others only."""

    def forged(attacker: Attacker, frame: Frame, where: Point | None) -> Floats | None:
        if "few links" not in attacker.memory:
            lots = attacker.rng.random((attacker.size, attacker.size)) + np.eye(attacker.size)
            attacker.memory["few links"] = lots.argsort().argsort() < FEW_LINKS
        wanted = forge(attacker, frame, where)
        return None if wanted is None else np.where(attacker.memory["few links"], wanted, frame.rss)

    return forged


def coming_and_going(forge: Forge) -> Forge:
    """The same lie and the truth in turn, each for 5 to 30 s."""

    def forged(attacker: Attacker, frame: Frame, where: Point | None) -> Floats | None:
        lying, until = attacker.memory.get("spell", (False, -np.inf))
        if frame.time >= until:
            lying, until = not lying, frame.time + attacker.rng.uniform(*SPELL_SECONDS)
            attacker.memory["spell"] = lying, until
        wanted = forge(attacker, frame, where)
        return wanted if lying else None

    return forged


def ramped(forge: Forge) -> Forge:
    """The same lie, growing from nothing over two minutes."""

    def forged(attacker: Attacker, frame: Frame, where: Point | None) -> Floats | None:
        share = min(
            (frame.time - attacker.memory.setdefault("start", frame.time)) / RAMP_SECONDS, 1
        )
        wanted = forge(attacker, frame, where)
        return None if wanted is None else frame.rss + share * (wanted - frame.rss)

    return forged


def with_varying_power(forge: Forge) -> Forge:
    """The same lie, while each node's power varies by 4 dB a frame and its reports match that."""

    def forged(attacker: Attacker, frame: Frame, where: Point | None) -> Floats | None:
        wanted = forge(attacker, frame, where)
        power = attacker.taken * np.rint(attacker.rng.normal(0, POWER_DB, attacker.size))
        return None if wanted is None else wanted + power[:, None] + power

    return forged


def _unchanged(attacker: Attacker, frame: Frame, where: Point | None) -> None:
    return None


def _truth(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    return frame.rss


def _noise(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    return frame.rss + attacker.rng.normal(0, attacker.k, frame.rss.shape)


def missing(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    return np.full_like(frame.rss, np.nan)


def _random(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    return attacker.rng.integers(-95, -35, frame.rss.shape, endpoint=True).astype(np.float32)


def _gain(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    return np.asarray(frame.rss + attacker.gains[:, None] + attacker.gains)


def _creep(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    if "offsets" not in attacker.memory:
        attacker.memory["offsets"] = attacker.rng.uniform(-CREEP_DB, CREEP_DB, frame.rss.shape)
    return np.asarray(frame.rss + attacker.memory["offsets"])


def _replay(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    decoy = attacker.memory.get("decoy")
    if decoy is None or (where is not None and np.hypot(*(decoy - where)) <= ELSEWHERE):
        decoy = attacker.memory["decoy"] = attacker.knowledge.place_away_from(where, attacker.rng)
    return attacker.knowledge.frame_at(decoy, attacker.rng)


def _earlier_walk(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    """The frames with a person in their order, round and round, from a place elsewhere."""
    known, memory = attacker.knowledge, attacker.memory
    if "step" not in memory:
        memory["step"] = known.occupied.searchsorted(known.number_away_from(where, attacker.rng))
    assert known.frames is not None
    number = known.occupied[memory["step"] % len(known.occupied)]
    memory["step"] += 1
    return np.asarray(known.frames[number])


def _exaggerate(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    background = attacker.knowledge.background
    return background + 3 * (_replay(attacker, frame, where) - background)


def _cloak(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    frames = attacker.knowledge.empty_frames
    return np.asarray(frames[attacker.rng.integers(len(frames))])


def _stuck(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    # Each link keeps the first value it had, so a packet lost at the start is not lost for good.
    first = attacker.history.pop().rss if attacker.history else frame.rss
    attacker.history.append(Frame(frame.time, np.where(np.isnan(first), frame.rss, first)))
    return attacker.history[-1].rss


def _delay(attacker: Attacker, frame: Frame, where: Point | None) -> Floats | None:
    history, then = attacker.history, frame.time - attacker.delay
    history.append(frame)
    while len(history) > 1 and history[1].time <= then:
        history.popleft()
    return history[0].rss if history[0].time <= then else None


def _flip(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    return 2 * attacker.knowledge.background - frame.rss


def _frame_up(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    """Every liar hears one honest node wrongly, each by another amount, which no power explains."""
    if "victim" not in attacker.memory:
        attacker.memory["victim"] = (attacker.rng.random(attacker.size) + attacker.taken).argmin()
    wanted = frame.rss.copy()
    errors = attacker.rng.integers(-FRAMING_DB, FRAMING_DB, wanted.shape[:2], endpoint=True)
    wanted[:, :, attacker.memory["victim"]] += errors
    return wanted


_TABLE = (
    Attack("clean", "nothing", _unchanged, "nothing is changed"),
    Attack("noise", "nothing", _noise, "Gaussian noise of k dB on every link"),
    Attack("dead", "links", missing, "the nodes' links go missing"),
    Attack("outage", "links", missing, "adjacent nodes die together", adjacent=True),
    Attack("random-reports", "reports", _random, "reports are uniform in -95..-35 dBm"),
    Attack("random-links", "links", _random, "links are uniform in -95..-35 dBm"),
    Attack("gain", "links", _gain, "each node's links shift by ±(5..15) dB"),
    Attack("stuck", "reports", _stuck, "reports freeze at their first values"),
    Attack("delay", "reports", _delay, "nodes replay their own earlier reports"),
    Attack("replay-reports", "reports", _replay, "reports come from a person elsewhere"),
    Attack("exaggerate", "reports", _exaggerate, "that replay, its change from empty tripled"),
    Attack("replay-links", "links", _replay, "links come from a person elsewhere"),
    Attack("cloak", "links", _cloak, "links come from the empty area"),
    Attack("cloak-reports", "reports", _cloak, "reports come from the empty area"),
    Attack("flip", "reports", _flip, "reports have their change from empty reversed"),
    Attack("frame-up", "reports", _frame_up, "reports of one honest node are off by up to 8 dB"),
    Attack("power", "broadcast", with_varying_power(_truth), "power varies by 4 dB; reports match"),
    Attack(
        "replay-broadcast",
        "broadcast",
        with_varying_power(_earlier_walk),
        "reports come from an earlier walk, while power varies",
    ),
    Attack(
        "cloak-broadcast",
        "broadcast",
        with_varying_power(_cloak),
        "reports come from the empty area, while power varies",
    ),
    *(
        Attack(name, "reports", forge, summary, lasting=True)
        for name, forge, summary in (
            ("replay-walk", _earlier_walk, "reports come from an earlier walk"),
            ("few-links", on_few_links(_earlier_walk), "that walk, on three links a node"),
            ("intermittent", coming_and_going(_earlier_walk), "that walk and the truth in turn"),
            ("ramp", ramped(_earlier_walk), "reports slide into that walk over 2 min"),
            ("creep", ramped(_creep), "each report slides by up to 10 dB over 2 min"),
        )
    ),
)
ATTACKS = {attack.name: attack for attack in _TABLE}
