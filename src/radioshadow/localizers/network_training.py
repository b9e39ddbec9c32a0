"""Pretraining on clean frames, then defence training on perturbed ones."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import jax
import numpy as np
import optax
from jax import Array

from radioshadow.arrays import Floats, Ints
from radioshadow.data.survey import Survey
from radioshadow.localizers.classifier import Settings, evenly, frames_by_class, kinship
from radioshadow.localizers.layers import Shapes, Weights, condition, each_link_once
from radioshadow.localizers.perturbations import Perturber
from radioshadow.progress import Progress

PAPER_EPOCHS = 100
PAPER_BATCH = 300
PAPER_LEARNING_RATE = 1e-3

BATCH = 48
EMPTY_SHARE = 0.1
WEIGHT_DECAY = 0.05
FEWEST_STEPS = 150
LABEL_BLUR = 0.2  # metres


@dataclass(frozen=True)
class Effort:
    pretraining_steps: int
    defence_steps: int
    learning_rate: float


EFFORTS = {"default": Effort(300, 3000, 2e-3), "quick": Effort(60, 150, 4e-3)}


@dataclass(frozen=True)
class Plan:
    steps: dict[str, int]
    """The length of each stage, by name."""
    batches: Iterator[Ints]
    optimizer: optax.GradientTransformation


def train(
    scores: Callable[[Weights, Array, Array], Array],
    shapes: Shapes,
    survey: Survey,
    settings: Settings,
    defended: bool,
    progress: Progress,
) -> Weights:
    """Minimise the cross-entropy of `scores(weights, change, dropout_key)` on the survey."""
    rng = np.random.default_rng(settings.seed)
    if settings.preset == "paper":
        plan = _paper_plan(survey, defended, rng, settings.epochs or PAPER_EPOCHS)
    else:
        plan = _balanced_plan(survey, defended, rng, EFFORTS[settings.preset], settings.epochs)

    def cross_entropy(weights: Weights, change: Array, targets: Array, seed: Array) -> Array:
        return -(targets * scores(weights, change, jax.random.key(seed))).sum(1).mean()

    @partial(jax.jit, donate_argnums=(0, 1))
    def step(
        weights: Weights, state: optax.OptState, change: Array, targets: Array, seed: Array
    ) -> tuple[Weights, optax.OptState]:
        gradient = jax.grad(cross_entropy)(weights, change, targets, seed)
        updates, state = plan.optimizer.update(gradient, state, weights)
        return optax.apply_updates(weights, updates), state

    targets = kinship(survey.spots, LABEL_BLUR)
    initial = {name: _initial(shape, rng) for name, shape in shapes.items()}
    if "templates" in shapes:
        initial["templates"] = targets @ _class_means(survey)
    weights: Weights = jax.device_put(initial)
    state = jax.jit(plan.optimizer.init)(weights)
    perturber = Perturber(survey, rng)
    for stage, steps in plan.steps.items():
        for done in range(1, steps + 1):
            frames = next(plan.batches)
            change = survey.change[frames]
            if stage == "defence training":
                noise = settings.defence_noise_db
                change = perturber(change) if noise is None else perturber.noisy(change, noise)
            # Waiting here lets one batch be drawn during the last step, and no more pile up.
            weights["dense"].block_until_ready()
            weights, state = step(
                weights,
                state,
                change.astype(np.float32, copy=False),
                targets[survey.classes[frames]],
                rng.integers(2**31),
            )
            progress(stage, done, steps)
    return weights


def _initial(shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Convolutions start at random; biases and the layers that give the scores, at zero."""
    if len(shape) < 4:
        return np.zeros(shape, np.float32)
    return rng.normal(0, math.prod(shape[:-1]) ** -0.5, shape).astype(np.float32)


def _class_means(survey: Survey) -> Floats:
    """The mean conditioned frame of each class, `[class, link]`."""

    @jax.jit
    def mean(change: Array) -> Array:
        values, heard = map(each_link_once, condition(change))
        return values.sum(0) / heard.sum(0).clip(min=1)

    return np.stack([mean(survey.change[evenly(own, BATCH)]) for own in frames_by_class(survey)])


def _stages(pretraining: int, defence: int, defended: bool) -> dict[str, int]:
    return {"pretraining": pretraining, "defence training": defence if defended else 0}


def _paper_plan(survey: Survey, defended: bool, rng: np.random.Generator, epochs: int) -> Plan:
    frames = len(survey.classes)
    size = min(PAPER_BATCH, frames)

    def batches() -> Iterator[Ints]:
        waiting = np.empty(0, int)
        while True:
            if len(waiting) < size:
                waiting = np.concatenate([waiting, rng.permutation(frames)])
            yield waiting[:size]
            waiting = waiting[size:]

    steps = math.ceil(epochs * frames / size)
    return Plan(_stages(steps, steps, defended), batches(), optax.adam(PAPER_LEARNING_RATE))


def _balanced_plan(
    survey: Survey, defended: bool, rng: np.random.Generator, effort: Effort, epochs: int | None
) -> Plan:
    """Show every spot equally often, for about the same time whatever the survey's size."""
    empty = survey.classes == len(survey.spots)
    shares = np.where(empty, EMPTY_SHARE, (1 - EMPTY_SHARE) / len(survey.spots))
    cumulative = np.cumsum(shares / np.bincount(survey.classes)[survey.classes])

    def batches() -> Iterator[Ints]:
        while True:
            yield np.searchsorted(cumulative, rng.random(BATCH) * cumulative[-1])

    # A step costs a fixed part, worth some 2,000 readings, and a part that grows with the mesh.
    affordable = min(1.0, 3000 / (2000 + survey.background.size))
    defence_steps = max(FEWEST_STEPS, round(effort.defence_steps * affordable))
    pretraining_steps = max(FEWEST_STEPS // 5, round(effort.pretraining_steps * affordable))
    if not defended:
        pretraining_steps += defence_steps // 5
    if epochs is not None:
        pretraining_steps = defence_steps = math.ceil(epochs * len(survey.classes) / BATCH)
    steps = _stages(pretraining_steps, defence_steps, defended)
    total = sum(steps.values())
    rate = optax.warmup_cosine_decay_schedule(0.0, effort.learning_rate, total // 20, total)
    return Plan(steps, batches(), optax.adamw(rate, weight_decay=WEIGHT_DECAY, mask=_decays))


def _decays(weights: Weights) -> dict[str, bool]:
    return {name: name not in ("templates", "sharpness") for name in weights}
