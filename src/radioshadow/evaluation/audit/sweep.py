"""Running every attack at every strength against one model."""

import numpy as np
from joblib import Parallel, delayed

from radioshadow.errors import InputError
from radioshadow.evaluation.audit import trials
from radioshadow.evaluation.audit.findings import Findings, summarise
from radioshadow.evaluation.audit.trials import Sample
from radioshadow.evaluation.metrics import labelled_truth
from radioshadow.frames import Recording
from radioshadow.labels import Labels
from radioshadow.model import Model
from radioshadow.progress import Progress, silent
from radioshadow.simulation.attacks import ATTACKS, ELSEWHERE, Knowledge, whole_dbm

NETWORKS = ("cnn", "be-cnn", "resnet")
NOISE_DB = (2, 4, 6, 10, 15)
SHARES_OF_THE_MESH = (0.07, 0.14, 0.21, 0.25, 0.36, 0.5, 0.72)


def audit(
    model: Model,
    recording: Recording,
    labels: Labels,
    frames: int = 160,
    seed: int = 0,
    jobs: int = -1,
    progress: Progress = silent,
) -> Findings:
    """Attack single frames that the model was not trained on.

    Each fixed attack gets up to `frames` frames with a person and a quarter as many without; the
    adaptive ones, which are slow, get a quarter of those.
    """
    labelled, truth = labelled_truth(recording.times, labels)
    if np.isnan(truth).all():
        raise InputError(
            "the labels place nobody in the recording, so there is no answer to attack"
        )
    rng = np.random.default_rng(seed)
    everything = Sample(recording[labelled], truth, np.arange(len(truth)))
    clean = everything.at_most(8 * frames, 2 * frames, rng)
    fixed = clean.at_most(frames, -(-frames // 4), rng)
    few = fixed.at_most(-(-frames // 4), -(-frames // 16), rng)
    knowledge = _knowledge(model, clean)
    ks = strengths(len(model.site.nodes))

    work = [delayed(trials.lose_each_node)(model, fixed.at_most(-(-frames // 2), 0, rng))]
    work += [delayed(trials.search_attack)(model, few, k, seed) for k in ks]
    if model.method in NETWORKS and model.classifier is not None:
        work += [delayed(trials.gradient_attack)(model, few, k, seed) for k in ks]
    for name in ATTACKS:
        sample = clean if name == "clean" else fixed
        levels = {"clean": (0,), "noise": NOISE_DB}.get(name, ks)
        work.append(delayed(trials.fixed_attack)(model, sample, name, levels, knowledge, seed))

    results = []
    progress("Attacking", 0, len(work))
    # Copies rather than read-only maps, for which Numba would compile everything again.
    for result in Parallel(jobs, return_as="generator", max_nbytes=None)(work):
        results.append(result)
        progress("Attacking", len(results), len(work))
    return summarise(model, [trial for job in results[1:] for trial in job], results[0], seed)


def strengths(nodes: int) -> tuple[int, ...]:
    """The numbers of nodes to take: close together where defences tend to give way."""
    return tuple(sorted({1, *(max(round(share * nodes), 1) for share in SHARES_OF_THE_MESH)}))


def _knowledge(model: Model, sample: Sample) -> Knowledge:
    """The recording's own frames to replay, and the model's where it holds none of a kind."""
    frames, places = [sample.recording.rss], [sample.truth]
    nobody = np.isnan(sample.truth[:, 0])
    if not nobody.any():
        frames.append(whole_dbm(model.expected(None))[None])
        places.append(np.full((1, 2), np.nan))
    if np.ptp(sample.truth[~nobody], axis=0).max() <= 2 * ELSEWHERE:
        x0, x1, y0, y1 = model.grid.extent
        shares = np.linspace(0.1, 0.9, 5)
        grid = [(x0 + a * (x1 - x0), y0 + b * (y1 - y0)) for a in shares for b in shares]
        frames.append(whole_dbm(np.stack([model.expected(place) for place in grid])))
        places.append(np.array(grid))
    return Knowledge(model.site.positions, np.concatenate(frames), np.concatenate(places))
