"""Every number that shapes the filter, with its unit. docs/methods.md has the equations."""

from dataclasses import dataclass
from typing import NamedTuple


class Surroundings(NamedTuple):
    """What a body does to a link in one kind of space."""

    shadow_db: float
    """The loss on a 5 m link that passes through the body."""
    scatter_db: float
    """The spread of the change on a 5 m link that passes near it."""
    scatter_reach: float
    """Metres of detour, by way of the body, over which that variance falls by 1/e."""
    fade_db: float
    """A link this far below its path loss has no direct path left to shadow."""


@dataclass(frozen=True)
class Parameters:
    """Penalties and margins are in nats: natural logarithms of a likelihood ratio."""

    # The link model
    surroundings: tuple[Surroundings, ...] = (
        Surroundings(shadow_db=7.0, scatter_db=1.0, scatter_reach=1.2, fade_db=40.0),
        Surroundings(shadow_db=3.0, scatter_db=2.4, scatter_reach=0.8, fade_db=16.0),
    )
    """Open ground, and a room full of echoes."""
    body_sizes: tuple[float, ...] = (1.0, 0.5, 1.8)
    """Factors on a body's effect: upright, low or faint, and broad."""
    faintest_size: float = 0.12
    """The same for someone lying down, who has to be ruled out before a track is dropped."""
    pet_size: float = 0.15
    """And for a pet or a robot vacuum."""
    body_radius: float = 0.13
    """Metres."""
    shadow_reach: float = 0.025
    """Metres of detour over which a thin body's shadow falls by 1/e."""
    shadow_variance: float = 7.0
    """dB² on a link that passes through the body."""
    sensitivity_db: float = 13.0
    """A link in a fade this deep is upset ten times as much, in variance."""
    wall_transmission: float = 0.3
    """The share of a body's effect that reaches a link through one more wall."""
    survey_reach: float = 0.3
    """Metres over which what a survey taught fades by 1/e."""
    survey_prior: float = 4.0
    """How many frames the physical prior is worth against a survey's variances."""
    self_survey_weight: float = 1.0
    """What a frame is worth whose place the filter found, against a labelled one."""
    survey_preference: float = 200.0
    """How much likelier a person is, with nothing else to go by, on a surveyed spot."""

    # The likelihood
    receiver_noise: tuple[float, ...] = (0.0, 0.7, 1.5, 2.5, 4.0, 6.0, 8.5, 12.0)
    """The dB of independent noise on every reading that a frame may have."""
    disturbances: tuple[tuple[float, float], ...] = (
        (0.2, 0.002), (0.55, 0.002), (1.0, 0.002),
        (0.3, 0.08), (0.9, 0.03), (1.5, 0.02), (2.2, 0.02), (3.3, 0.02), (5.0, 0.02),
    )  # fmt: skip
    """What else may move both directions of a link: (dB on all, the share that jump)."""
    calm_levels: int = 3
    """So many of those, from the first, are what an empty area may show."""
    lie_penalty: float = 6.0
    """For setting a node aside, with a quarter more for each node of the mesh, up to double."""
    gain_penalty: float = 7.0
    """For a sudden change in one node's gain or transmit power."""
    disturbance_penalty: float = 6.0
    """For a changing disturbance with nobody there, and for a shadow that has left."""
    temperatures: tuple[float, float] = (1.8, 1.0)
    """Links err together, so log-likelihoods are divided by this: with no survey, and on one."""

    # Motion
    pace: float = 0.65
    """Metres: the spread of a second's walk along each axis."""
    entry_chance: float = 1e-3
    """That someone has come in, for each change in the readings."""
    jump_chance: float = 1e-4
    """That a person is anywhere at all, so that one who was lost is found again."""
    lying_chance: float = 0.1
    """That someone who is no longer seen has lain down, or fallen."""
    exit_reach: float = 0.8
    """Metres round an exit from which a person may leave."""
    exit_chance: float = 0.2
    """That a person there has left, for each change in the readings."""
    ruled_out: float = 2.5
    """The margin by which the readings must speak against a place for it to count as watched."""
    forget_seconds: float = 20.0
    """The time constant with which belief leaves a place that stays ruled out."""
    novelty: float = 12.0
    """The surprise at which a frame counts as new evidence, and not as the last one again."""
    another_person: float = 0.2
    """The odds of one more person than are seen, with nothing else to go by."""
    crowd_penalty: float = 0.6
    """For each person after the first, in each frame."""
    crowd_share: float = 0.18
    """And this share of the evidence for the others, whose effect the model only approximates."""
    elbow_room: float = 0.7
    """Metres between two people."""

    # The decision
    sure: float = 0.95
    """The probability that `occupied` and `empty` need."""
    zone_doubt: float = 0.02
    """The probability of someone in a zone below which it is `empty`."""
    sure_of_place: float = 0.6
    """The probability of being in one place that someone seen in a single frame needs."""
    flat_prior: float = 0.999
    """That someone is there, for a frame judged alone: nobody is one hypothesis among many."""
    watched_share: float = 0.85
    """With less than this of its watched floor left, the mesh is blind."""
    unwatched_weight: float = 0.2
    """How likely someone is to reach unwatched floor unseen, against being on watched floor."""
    coast_seconds: float = 3.0
    """How long a person who is not seen is still reported."""
    same_place: float = 0.75
    """Metres within which two places count as one answer."""

    # Node states
    disagreement_db: float = 1.0
    """The spread allowed between a link's two directions, on top of their noise."""
    accusation: float = 12.0
    """The evidence, summed over frames, that puts a link or a node in dispute."""
    memory: float = 150.0
    """The most such evidence that is held; each honest frame takes about 0.3 away."""
    largest_shift_db: float = 5.5
    """A steady change of a node's level up to this is absorbed, and a larger one is named."""

    # The background
    node_seconds: float = 30.0
    """The time constant with which a node's level is followed."""
    link_seconds: float = 60.0
    """The same for one link, which moves by at most 3 dB in that time."""
    undisturbed_db: float = 0.4
    """A link is learnt from only if people are expected to disturb it by less than this."""
