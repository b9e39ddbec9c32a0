"""Training every contender for every seed, and testing each under every attack."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress, product

import numpy as np
from joblib import delayed

from radioshadow.data.fix import Fix, Person
from radioshadow.data.frames import Recording
from radioshadow.errors import InputError
from radioshadow.evaluation import metrics
from radioshadow.evaluation.comparison.contenders import (
    CLEAN,
    Attacks,
    Contender,
    Guarding,
    Methods,
    line_up,
    orders_of,
)
from radioshadow.evaluation.comparison.dataset import Dataset
from radioshadow.evaluation.comparison.results import Comparison, Run
from radioshadow.evaluation.jobs import run_jobs
from radioshadow.localizers.classifier import Settings, flagged_nodes
from radioshadow.model.trained import Model
from radioshadow.pipeline import locate
from radioshadow.progress import Progress, silent
from radioshadow.simulation.attacks import Attacker, attack_recording, find_attack, lie_onsets
from radioshadow.simulation.campaign import Order
from radioshadow.training import DEFAULT_SETTINGS, train


def compare(
    methods: Methods,
    data: Dataset | str,
    attacks: Attacks = (),
    *,
    seeds: int | Sequence[int] = 3,
    draws: int = 1,
    guard: Guarding = "both",
    track: bool = False,
    settings: Settings = DEFAULT_SETTINGS,
    jobs: int = 1,
    progress: Progress = silent,
) -> Comparison:
    """Train each method once a seed, and test it unattacked and under each attack.

    `data` may name a public set. For one seed all methods get the very same frames, from `draws`
    runs of each attack. With `track` the attacker keeps its nodes and the pipeline its memory;
    without, every frame is judged alone and has nodes drawn for it.
    """
    data = Dataset.public(data) if isinstance(data, str) else data
    seeds = list(range(seeds) if isinstance(seeds, int) else dict.fromkeys(seeds))
    if not seeds or draws < 1:
        raise InputError("a comparison needs at least one seed and one draw")
    contenders = line_up(methods, guard, settings)
    common = orders_of([CLEAN, *orders_of(attacks, data.site)], data.site)
    meetings = [
        (contender, order)
        for contender in contenders
        for order in (
            common if contender.attacks is None else orders_of(contender.attacks, data.site)
        )
    ]
    for order in {order for _, order in meetings}:  # A bad one is refused before any training.
        attack_recording(data.test[:1], [_attacker(data, order, track, 0)])

    models = _train_all(contenders, data, seeds, jobs, progress)
    work = [
        delayed(_test)(data, contender, models[contender.name, seed], order, seed, draws, track)
        for (contender, order), seed in product(meetings, seeds)
    ]
    runs = [run for part in run_jobs(work, jobs, "Testing", progress) for run in part]
    return Comparison(data.site.name, track, tuple(runs), models)


def _train_all(
    contenders: Iterable[Contender], data: Dataset, seeds: list[int], jobs: int, progress: Progress
) -> dict[tuple[str, int], Model]:
    alike: dict[tuple[object, ...], list[Contender]] = {}
    models: dict[tuple[str, int], Model] = {}
    for each in contenders:
        if isinstance(each.method, Model):
            models |= {(each.name, seed): each.method for seed in seeds}
        else:
            method = each.method if isinstance(each.method, str) else id(each.method)
            alike.setdefault((method, each.settings, each.survey), []).append(each)
    pairs = list(product(alike.values(), seeds))
    watcher = progress if jobs == 1 else silent
    work = [delayed(_train)(data, group[0], seed, watcher) for group, seed in pairs]
    for (group, seed), model in zip(pairs, run_jobs(work, jobs, "Training", progress), strict=True):
        models |= {(contender.name, seed): model for contender in group}
    return models


def _train(data: Dataset, contender: Contender, seed: int, progress: Progress) -> Model:
    assert not isinstance(contender.method, Model)
    labels = data.train_labels if contender.survey else data.train_labels.empty_spans()
    settings = replace(contender.settings, seed=seed)
    return train(data.site, [data.train], labels, contender.method, settings, progress)


def _attacker(data: Dataset, order: Order, track: bool, seed: int) -> Attacker:
    attack, k, nodes = order
    return Attacker(attack, k, data.knowledge, nodes=nodes, persistent=track, seed=seed)


def _test(
    data: Dataset,
    contender: Contender,
    model: Model,
    order: Order,
    seed: int,
    draws: int,
    track: bool,
) -> list[Run]:
    runs, scored, name = [], data.scored, find_attack(order.attack).name
    if order.nodes is not None:
        name += "@" + ",".join(data.site.ids[node] for node in order.nodes)
    for draw in range(1 if name == "clean" else draws):
        attacker = _attacker(data, order, track, seed * draws + draw)
        attacked, liars = attack_recording(data.test, [attacker], data.truth)
        fixes: Iterable[Fix]
        if track:
            fixes = compress(locate(model, attacked, True, contender.guard), scored)
        elif contender.guard or model.classifier is None:
            fixes = locate(model, attacked[scored], False, contender.guard)
        else:
            fixes = _classified(model, attacked[scored].on_channels(model.channels))
        outcomes = metrics.compare(fixes, data.truth[scored], data.site)
        times, onsets = data.test.times[scored], lie_onsets(data.test, attacked, liars)
        runs.append(
            Run(contender.name, name, order.k, seed, times, outcomes, liars[scored], onsets)
        )
    return runs


def _classified(model: Model, recording: Recording) -> Iterable[Fix]:
    """A classifier's own answers, as papers score them: the likeliest class of each frame."""
    assert model.classifier is not None
    people = [(Person(x, y, None, 0),) for x, y in model.spots / model.site.metres_per_unit]
    for start in range(0, len(recording), metrics.BATCH):
        batch = recording[start : start + metrics.BATCH]
        change = batch.rss - model.background.mean
        classes = np.argmax(model.classifier.log_probabilities(change), axis=1)
        flags = flagged_nodes(model.classifier, change)
        for time, best, flagged in zip(batch.times, classes, flags, strict=True):
            found = people[best] if best < len(people) else ()
            suspect = tuple(compress(model.site.ids, flagged))
            yield Fix(time, "occupied" if found else "empty", found, suspect=suspect)
