"""An attacker who has the network's weights, and follows its gradient to a wrong answer.

Values come from projected sign descent, and nodes from what the gradient says their links are
worth. The guard throws out what is too wild, so the attacker descends within several bounds and
sends, for each frame, whichever result does most harm to the pipeline itself.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from radioshadow.arrays import Floats, Mask
from radioshadow.data.frames import Recording
from radioshadow.errors import InputError
from radioshadow.evaluation.metrics import WRONG_BEYOND, compare
from radioshadow.localizers.layers import CLIP_DB, Weights
from radioshadow.localizers.network import Layout, Network
from radioshadow.model.trained import Model
from radioshadow.pipeline import locate
from radioshadow.simulation.attacks import held_links, whole_dbm
from radioshadow.simulation.search_attack import most_valuable_nodes

STEPS = 24
CHOOSING_STEPS = 14
"""After these the nodes stay as they are, and only their values are refined."""
FRAMES_AT_ONCE = 64
STEALTHY_DB = 3.0
DECOYS = 2
MEMORY = 0.7


def gradient_attack(
    model: Model, rss: Floats, truth: Floats, k: int, seed: int = 0, guard: bool = True
) -> tuple[Floats, Mask]:
    """Frames forged on the links of k nodes, and the nodes taken, `[frame, node]`.

    `truth[frame, 2]` is the person in metres, or NaN where the aim is a false alarm. `guard` says
    whether the pipeline under attack runs with its guard.
    """
    network = model.classifier
    if not isinstance(network, Network):
        raise InputError(f"{model.method} is not a network, so it has no gradient to follow")
    rng = np.random.default_rng([seed, *b"gradient"])
    forged, taken = np.empty_like(rss), np.empty((len(rss), rss.shape[-1]), bool)
    for start in range(0, len(rss), FRAMES_AT_ONCE):
        part = slice(start, start + FRAMES_AT_ONCE)
        forged[part], taken[part] = _most_harmful(
            model, network, rss[part], truth[part], k, rng, guard
        )
    return forged, taken


def _most_harmful(
    model: Model,
    network: Network,
    rss: Floats,
    truth: Floats,
    k: int,
    rng: np.random.Generator,
    guard: bool,
) -> tuple[Floats, Mask]:
    background, frames = model.background.mean, np.arange(len(rss))
    change = rss - background
    near = np.linalg.norm(model.spots - truth[:, None], axis=-1) <= WRONG_BEYOND
    right = np.column_stack([near, np.isnan(truth[:, 0])])

    # Anything that the network can see; a nudge to the truth; nudges to the likeliest mistakes.
    bounds = [(np.zeros_like(change), CLIP_DB - 1), (np.nan_to_num(change), STEALTHY_DB)]
    mistakes = np.argsort(-np.where(right, -np.inf, network.log_probabilities(change)), axis=1)
    places = [*model.spots, None]
    for decoys in mistakes[:, :DECOYS].T:
        expected = np.stack([model.expected(places[decoy]) for decoy in decoys])
        bounds.append((np.nan_to_num(expected - background), STEALTHY_DB))

    forgeries, takings, harms = [], [], []
    for centre, reach in bounds:
        values, taken = _descend(network, change, right, centre, reach, k, rng)
        forged = np.where(_links_of(taken), whole_dbm(background + values), rss)
        sent = Recording(frames * model.period, forged, model.channels)
        outcomes = compare(locate(model, sent, track=False, guard=guard), truth, model.site)
        # A wrong answer, best of all a certified one; short of that no answer, then a weak one.
        forgeries.append(forged)
        takings.append(taken)
        harms.append(
            np.where(outcomes.wrong, 2 * rss.shape[-1] + outcomes.tolerates, -outcomes.tolerates)
            + rss.shape[-1] * ~outcomes.correct
        )
    best = np.argmax(harms, axis=0)
    return np.array(forgeries)[best, frames], np.array(takings)[best, frames]


def _descend(
    network: Network,
    change: Floats,
    right: Mask,
    centre: Floats,
    reach: float,
    k: int,
    rng: np.random.Generator,
) -> tuple[Floats, Mask]:
    """A value for every link within `reach` dB of `centre`, and the best k nodes to send them."""
    offset = rng.uniform(-1, 1, change.shape)
    taken = np.zeros((len(change), change.shape[-1]), bool)
    worth = np.zeros(change[:, 0].shape)
    best_offset, best_taken, best_odds = offset.copy(), taken.copy(), np.full(len(change), -np.inf)
    for step in range(STEPS):
        sent = np.where(_links_of(taken), centre + offset, change).astype(np.float32)
        slope, odds = map(
            np.asarray, _slope(type(network), network.layout, network.weights, sent, right)
        )
        # A slope promises more than a long step delivers, so only measured odds are kept.
        better = (odds > best_odds) & (step > 0)
        best_offset[better], best_taken[better] = offset[better], taken[better]
        best_odds[better] = odds[better]

        offset = np.clip(offset + reach * (1 - step / STEPS) * np.sign(slope), -reach, reach)
        if step < CHOOSING_STEPS:
            gain = np.nansum(slope * (centre + offset - change), axis=1)
            worth = MEMORY * worth + gain + gain.mT
            taken, _ = most_valuable_nodes(worth, k)
        elif step == CHOOSING_STEPS:
            offset, taken = best_offset.copy(), best_taken.copy()
    return centre + best_offset, best_taken


@partial(jax.jit, static_argnums=(0, 1))
def _slope(
    kind: type[Network], layout: Layout, weights: Weights, change: Array, right: Array
) -> tuple[Array, Array]:
    """How each reading moves the log-odds of a wrong answer against a right one, and those odds."""

    def total(change: Array) -> tuple[Array, Array]:
        scores = kind.scores(layout, weights, change)
        wrong = jax.nn.logsumexp(jnp.where(right, -1e4, scores), axis=1)
        odds = wrong - jax.nn.logsumexp(jnp.where(right, scores, -1e4), axis=1)
        return odds.sum(), odds

    slope, odds = jax.grad(total, has_aux=True)(change)
    return slope, odds


def _links_of(taken: Mask) -> Mask:
    """`[frame, 1, rx, tx]`"""
    return np.stack([held_links(nodes, "links") for nodes in taken])[:, None]
