"""Pretraining on clean frames, then defence training on perturbed ones."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import numpy as np
import optax
from jax import Array

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.data.survey import Survey
from radioshadow.localizers import perturbations
from radioshadow.localizers.classifier import LABEL_BLUR, Settings, kinship
from radioshadow.localizers.layers import Weights
from radioshadow.localizers.network import Batch, Design, Network

PRETRAINING, DEFENCE_TRAINING = "pretraining", "defence training"

PAPER_EPOCHS = 100
PAPER_BATCH = 300
PAPER_LEARNING_RATE = 1e-3

BATCH = 48
LEARNING_RATES = {"default": 2e-3, "quick": 4e-3}
EMPTY_SHARE = 0.1
WEIGHT_DECAY = 0.05
PRETRAINING_STEPS = 300
QUICK_SHARE = 0.05
FEWEST_STEPS = {PRETRAINING: 60, DEFENCE_TRAINING: 150}


@dataclass(frozen=True)
class Plan:
    steps: dict[str, int]
    """The length of each stage, by name."""
    batches: Iterator[Ints]
    optimizer: optax.GradientTransformation


class TrainingStep(NamedTuple):
    stage: str
    done: int
    steps: int
    network: Network
    """Good only until the next step, which takes over its memory."""


def training_steps(
    kind: type[Network], survey: Survey, settings: Settings
) -> Iterator[TrainingStep]:
    """Minimise the network's loss on the survey, a batch at a time."""
    layout = kind.layout_for(survey, settings)
    rng = np.random.default_rng(settings.seed)
    plan = (_paper_plan if settings.preset == "paper" else _our_plan)(kind, survey, settings, rng)

    @partial(jax.jit, donate_argnums=(0, 1))
    def step(
        weights: Weights, state: optax.OptState, batch: Batch, seed: Array
    ) -> tuple[Weights, optax.OptState]:
        gradient = jax.grad(partial(kind.loss, layout))(weights, batch, jax.random.key(seed))
        updates, state = plan.optimizer.update(gradient, state, weights)
        return optax.apply_updates(weights, updates), state

    weights: Weights = jax.device_put(kind.initial(layout, survey, rng))
    state = jax.jit(plan.optimizer.init)(weights)
    targets = kinship(survey.spots, LABEL_BLUR)
    screened = layout.design is Design.SCREENED
    most_junk = perturbations.MOST_JUNK_IF_SCREENED if screened else perturbations.MOST_JUNK
    perturber = perturbations.Perturber(survey, rng, most_junk)

    def shown(stage: str, change: Floats) -> tuple[Floats, Mask]:
        honest = np.zeros((len(change), layout.nodes, 2), bool)
        if stage == PRETRAINING:
            return change, honest
        noise = settings.defence_noise_db
        return perturber(change) if noise is None else (perturber.noisy(change, noise), honest)

    for stage, steps in plan.steps.items():
        for done in range(1, steps + 1):
            frames = next(plan.batches)
            change, forged = shown(stage, survey.change[frames].astype(np.float32))
            batch = Batch._make([change, targets[survey.classes[frames]], forged])
            # Waiting here lets one batch be drawn during the last step, and no more pile up.
            weights["dense_bias"].block_until_ready()
            weights, state = step(weights, state, batch, rng.integers(2**31))
            yield TrainingStep(stage, done, steps, kind(layout, weights))


def _by_epochs(kind: type[Network], epochs: int, frames: int, batch: int) -> dict[str, int]:
    steps = math.ceil(epochs * frames / batch)
    return {PRETRAINING: steps, DEFENCE_TRAINING: steps if kind.defended else 0}


def _paper_plan(
    kind: type[Network], survey: Survey, settings: Settings, rng: np.random.Generator
) -> Plan:
    frames = len(survey.classes)
    size = min(PAPER_BATCH, frames)

    def batches() -> Iterator[Ints]:
        waiting = np.empty(0, int)
        while True:
            if len(waiting) < size:
                waiting = np.concatenate([waiting, rng.permutation(frames)])
            yield waiting[:size]
            waiting = waiting[size:]

    steps = _by_epochs(kind, settings.epochs or PAPER_EPOCHS, frames, size)
    return Plan(steps, batches(), optax.adam(PAPER_LEARNING_RATE))


def _our_plan(
    kind: type[Network], survey: Survey, settings: Settings, rng: np.random.Generator
) -> Plan:
    """Show every spot equally often, for about the same time whatever the survey's size."""
    empty = survey.classes == len(survey.spots)
    shares = np.where(empty, EMPTY_SHARE, (1 - EMPTY_SHARE) / len(survey.spots))
    cumulative = np.cumsum(shares / np.bincount(survey.classes)[survey.classes])

    def batches() -> Iterator[Ints]:
        while True:
            yield np.searchsorted(cumulative, rng.random(BATCH) * cumulative[-1])

    if settings.epochs:
        steps = _by_epochs(kind, settings.epochs, len(survey.classes), BATCH)
    else:
        steps = _affordable_steps(kind, survey, settings)
    total = sum(steps.values())
    peak = LEARNING_RATES[settings.preset]
    rate = optax.warmup_cosine_decay_schedule(0.0, peak, total // 20, total)
    return Plan(steps, batches(), optax.adamw(rate, weight_decay=WEIGHT_DECAY, mask=_decays))


def _affordable_steps(kind: type[Network], survey: Survey, settings: Settings) -> dict[str, int]:
    # A step costs a fixed part, worth some 2,000 readings, and a part that grows with the mesh.
    share = min(1.0, 3000 / (2000 + survey.background.size))
    share *= QUICK_SHARE if settings.preset == "quick" else 1
    pretraining = max(FEWEST_STEPS[PRETRAINING], round(PRETRAINING_STEPS * share))
    defence = max(FEWEST_STEPS[DEFENCE_TRAINING], round(kind.defence_steps * share))
    if kind.defended:
        return {PRETRAINING: pretraining, DEFENCE_TRAINING: defence}
    return {PRETRAINING: pretraining + defence // 5}


def _decays(weights: Weights) -> dict[str, bool]:
    return {name: name not in ("templates", "sharpness") for name in weights}
