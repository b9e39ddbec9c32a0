"""Running every attack at every strength against one model."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
from joblib import delayed

from radioshadow.data.frames import Frame
from radioshadow.data.labels import Labels
from radioshadow.errors import InputError
from radioshadow.evaluation.audit import trials
from radioshadow.evaluation.audit.findings import Findings, summarise
from radioshadow.evaluation.audit.sample import Sample, draw_sample
from radioshadow.evaluation.jobs import run_jobs
from radioshadow.localizers import NETWORKS
from radioshadow.model.trained import Model
from radioshadow.progress import Progress, silent
from radioshadow.simulation.attacks import ATTACKS, ELSEWHERE, Knowledge, whole_dbm

NOISE_DB = (2, 4, 6, 10, 15)
SHARES_OF_THE_MESH = (0.07, 0.11, 0.14, 0.18, 0.25, 0.36, 0.5, 0.72)
SEARCHES_A_JOB = 7


def audit(
    model: Model,
    recording: Iterable[Frame],
    labels: Labels,
    frames: int | None = None,
    seed: int = 0,
    jobs: int = -1,
    progress: Progress = silent,
    guard: bool = True,
) -> Findings:
    """Attack single frames, which should be ones that the model was not trained on.

    Each fixed attack gets up to `frames` frames with a person and a quarter as many without; the
    adaptive ones, which are slow, get a third of those.
    """
    frames = frames or usual_frames(model)
    clean = draw_sample(recording, labels, 8 * frames, seed, progress)
    fixed, few = clean.at_most(frames), clean.at_most(-(-frames // 3))
    target, knowledge = trials.Target(model, guard), _knowledge(model, clean)
    ks = strengths(len(model.site.nodes))

    work = [delayed(trials.lose_each_node)(target, clean.at_most(-(-frames // 2), 0))]
    if model.method in NETWORKS:
        work.append(delayed(trials.gradient_attack)(target, few, ks, seed))
    for number, part in enumerate(few.split(SEARCHES_A_JOB)):
        work.append(delayed(trials.search_attack)(target, part, ks, seed + number))
    for name in (name for name, attack in ATTACKS.items() if not attack.lasting):
        sample = clean if name == "clean" else fixed
        levels = {"clean": (0,), "noise": NOISE_DB}.get(name, ks)
        work.append(delayed(trials.fixed_attack)(target, sample, name, levels, knowledge, seed))

    losses, *attacks = run_jobs(work, jobs, "Attacking", progress)
    return summarise(target, trials.merged(chain.from_iterable(attacks)), losses, seed)


def usual_frames(model: Model) -> int:
    """120, and down to 24 as a frame grows past 1,000 readings and costs more to judge."""
    return int(np.clip(120 * np.sqrt(1000 / model.background.mean.size), 24, 120))


def strengths(nodes: int) -> tuple[int, ...]:
    """The numbers of nodes to take: close together where defences tend to give way."""
    counts = (int(share * nodes + 0.5) for share in SHARES_OF_THE_MESH)
    return tuple(sorted({1, *counts} - {0}))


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
