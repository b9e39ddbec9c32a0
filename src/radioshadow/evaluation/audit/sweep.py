"""Running every attack at every strength against one model."""

from collections.abc import Iterable
from itertools import chain, product

import numpy as np
from joblib import delayed

from radioshadow.data.frames import Frame, Recording
from radioshadow.data.labels import Labels
from radioshadow.errors import InputError
from radioshadow.evaluation.audit import trials, walks
from radioshadow.evaluation.audit.findings import Findings, summarise
from radioshadow.evaluation.audit.sample import Sample, draw_sample
from radioshadow.evaluation.jobs import run_jobs
from radioshadow.localizers import NETWORKS
from radioshadow.model.trained import Model
from radioshadow.progress import Progress, silent
from radioshadow.simulation.attacks import (
    ATTACKS,
    ELSEWHERE,
    Attack,
    Knowledge,
    Reach,
    find_attack,
    whole_dbm,
)

NOISE_DB = (2, 4, 6, 10, 15)
SHARES_OF_THE_MESH = (0.0, 0.07, 0.11, 0.14, 0.18, 0.25, 0.36, 0.5, 0.72)
SEARCHES_A_JOB = 7
WALK_SHARES = (0.1, 0.2, 0.32)
WALK_FRAMES_PER_FRAME = 6
MOST_WALK_QUERIES = 60


def audit(
    model: Model,
    recording: Iterable[Frame],
    labels: Labels,
    frames: int | None = None,
    seed: int = 0,
    jobs: int = -1,
    progress: Progress = silent,
    guard: bool = True,
    attacks: Iterable[str | Attack] = (),
) -> Findings:
    """Attack single frames and a whole walk, which the model should not have been trained on.

    Each fixed attack gets up to `frames` frames with a person and a quarter as many without; the
    adaptive ones, which are slow, get a third of those. The walk is six times `frames` long.
    `attacks` are run as well as the built-in ones.
    """
    frames = frames or usual_frames(model)
    own = _own_attacks(attacks)
    if isinstance(recording, Recording):
        recording = recording.on_channels(model.channels)
    collector = walks.WalkCollector(labels, WALK_FRAMES_PER_FRAME * frames)
    clean = draw_sample(collector.passing(recording), labels, 8 * frames, seed, progress)
    fixed, few = clean.at_most(frames), clean.at_most(-(-frames // 3))
    target, knowledge = trials.Target(model, guard), _knowledge(model, clean)
    ks = strengths(len(model.site.nodes))

    work = [delayed(trials.lose_each_node)(target, clean.at_most(-(-frames // 2), 0))]
    if model.method in NETWORKS:
        work.append(delayed(trials.gradient_attack)(target, few, ks, seed))
    for reach, (number, part) in product(walks.ATTACKERS, enumerate(few.split(SEARCHES_A_JOB))):
        work.append(delayed(trials.search_attack)(target, part, ks, reach, seed + number))
    for attack in (attack for attack in (*ATTACKS.values(), *own) if not attack.lasting):
        levels = NOISE_DB if attack.reach == "nothing" else ks
        sample, levels = (clean, (0,)) if attack.name == "clean" else (fixed, levels)
        work.append(delayed(trials.fixed_attack)(target, sample, attack, levels, knowledge, seed))
    losses, *results = run_jobs(work, jobs, "Attacking frames", progress)

    walk = walks.Walk.of(target, collector.recording(model.channels), labels)
    queries = min(-(-frames // 5), MOST_WALK_QUERIES)
    work = [
        delayed(walks.attack_walk)(walk, reach, k, queries, _on_walks(own, reach), knowledge, seed)
        for reach, k in product(walks.ATTACKERS, strengths(len(model.site.nodes), WALK_SHARES))
    ]
    points = list(chain.from_iterable(run_jobs(work, jobs, "Attacking walks", progress)))
    merged = trials.merged(chain.from_iterable(results))
    return summarise(target, merged, losses, walk.findings(points), seed)


def _own_attacks(attacks: Iterable[str | Attack]) -> list[Attack]:
    own = {attack.name: attack for attack in map(find_attack, attacks)}
    for name, attack in own.items():
        if name in trials.ADAPTIVE or ATTACKS.get(name, attack) is not attack:
            raise InputError(f"{name} is the name of a built-in attack; give yours another")
    return [attack for name, attack in own.items() if name not in ATTACKS]


def _on_walks(own: Iterable[Attack], attacker: Reach) -> list[Attack]:
    """The user's attacks, and ours that use time or power, if this is the attacker they need."""
    ours = (attack for attack in ATTACKS.values() if attack.lasting or attack.reach == "broadcast")
    needs = ("links",) if attacker == "links" else ("reports", "broadcast")
    return [attack for attack in (*ours, *own) if attack.reach in needs]


def usual_frames(model: Model) -> int:
    """120, and down to 24 as a frame grows past 1,000 readings and costs more to judge."""
    return int(np.clip(120 * np.sqrt(1000 / model.background.mean.size), 24, 120))


def strengths(nodes: int, shares: Iterable[float] = SHARES_OF_THE_MESH) -> tuple[int, ...]:
    """The numbers of nodes to take: close together where defences tend to give way."""
    return tuple(sorted({max(int(share * nodes + 0.5), 1) for share in shares}))


def _knowledge(model: Model, sample: Sample) -> Knowledge:
    """The recording's own frames to replay, and the model's where it holds none of a kind."""
    frames, places = [sample.recording.rss], [sample.truth]
    nobody = np.isnan(sample.truth[:, 0])
    if not nobody.any():
        frames.append(whole_dbm(model.expected(None))[None])
        places.append(np.full((1, 2), np.nan))
    if np.ptp(sample.truth[~nobody], axis=0).max() <= 2 * ELSEWHERE:
        x0, x1, y0, y1 = model.grid.extent
        if 0.4 * np.hypot(x1 - x0, y1 - y0) <= ELSEWHERE:
            raise InputError("the site is too small to audit: no answer can be 0.75 m off")
        shares = np.linspace(0.1, 0.9, 5)
        grid = [(x0 + a * (x1 - x0), y0 + b * (y1 - y0)) for a in shares for b in shares]
        frames.append(whole_dbm(np.stack([model.expected(place) for place in grid])))
        places.append(np.array(grid))
    return Knowledge(model.site.positions, np.concatenate(frames), np.concatenate(places))
