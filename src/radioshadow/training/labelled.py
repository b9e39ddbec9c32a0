"""From labelled recordings to a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from radioshadow.arrays import Floats, Ints
from radioshadow.data.frames import Recording, join, silent_nodes
from radioshadow.data.labels import Labels, moment
from radioshadow.data.site import Site
from radioshadow.data.survey import Survey
from radioshadow.errors import InputError
from radioshadow.localizers import DEFAULT_METHOD
from radioshadow.localizers.classifier import Settings, check_answers
from radioshadow.localizers.registry import Method, learner_of, name_of
from radioshadow.model.background import Background, measure_background
from radioshadow.model.fingerprints import choose_spots, learn_fingerprints, no_fingerprints
from radioshadow.model.intruders import find_intruders
from radioshadow.model.label_fit import check_labels
from radioshadow.model.trained import Model
from radioshadow.progress import Progress, silent
from radioshadow.training import unlabelled

FEWEST_EMPTY_FRAMES = 3
IMAGINED_SPACING, IMAGINED_FRAMES = 0.5, 12
DEFAULT_SETTINGS = Settings()


@dataclass(frozen=True)
class Examples:
    """The labelled frames of all recordings."""

    channels: tuple[str, ...]
    background: Background
    change: Floats
    positions: Floats
    """`[frame, 2]` in metres, NaN where the area was empty."""
    notes: tuple[str, ...]

    @property
    def occupied(self) -> Ints:
        return np.flatnonzero(np.isfinite(self.positions[:, 0]))


def train(
    site: Site,
    recordings: Recording | Sequence[Recording],
    labels: Labels,
    method: Method = DEFAULT_METHOD,
    settings: Settings = DEFAULT_SETTINGS,
    progress: Progress = silent,
    self_survey: bool = False,
) -> Model:
    """Learn a site. Labels that hold only empty spans give a survey-free model.

    With `self_survey`, it also learns from the time that no label covers.
    """
    name, learner = name_of(method), learner_of(method)
    recordings = [recordings] if isinstance(recordings, Recording) else recordings
    examples = _gather(site, recordings, labels)
    background, occupied = examples.background, examples.occupied
    spots = choose_spots(examples.positions[occupied])
    fingerprints = no_fingerprints(background.mean.shape)
    if len(spots):
        seen = learn_fingerprints(examples.change[occupied], examples.positions[occupied], spots)
        fingerprints = seen.over_baselines(site.positions)
    period = max(recordings, key=len).period
    channels = examples.channels
    model = Model(
        site, channels, period, name, background, fingerprints, spots, notes=examples.notes
    )
    model = replace(model, notes=model.notes + _coverage_notes(model))
    if self_survey:
        rest = [part[~labels.at(part.times)[0]] for part in recordings]
        model = unlabelled.self_survey(model, rest, progress)
    if learner is None:
        return model
    survey = _survey(examples if len(spots) else _imagine_survey(model, examples, settings.seed))
    classifier = learner.fit(survey, settings, progress)
    check_answers(classifier, background.mean.shape, len(survey.spots) + 1)
    return replace(model, spots=survey.spots, classifier=classifier)


def collect_survey(site: Site, recordings: Sequence[Recording], labels: Labels) -> Survey:
    """The labelled frames as a classifier sees them."""
    return _survey(_gather(site, recordings, labels))


def _gather(site: Site, recordings: Sequence[Recording], labels: Labels) -> Examples:
    if not recordings:
        raise InputError("there is no recording to train on")
    nodes = len(site.nodes)
    for part in recordings:
        if part.rss.shape != (len(part.times), len(part.channels), nodes, nodes):
            raise InputError(
                f"readings of shape {part.rss.shape} are not [frame, channel, rx, tx] of "
                f"{len(part.times)} times, {len(part.channels)} channel names and {nodes} nodes"
            )
    recording = join(recordings).cleaned()
    check_labels(site, recording, labels)
    times, rss = recording.times, recording.rss
    labelled, positions = labels.at(times)
    keep = labelled & np.isfinite(rss).any(axis=(1, 2, 3))
    empty = np.flatnonzero(keep & np.isnan(positions[:, 0]))
    if len(empty) < FEWEST_EMPTY_FRAMES:
        raise InputError(
            f"the labels mark {len(empty)} frames as empty and the background needs at least "
            f"{FEWEST_EMPTY_FRAMES}: add a row with blank x and y for a time when nobody was there"
        )
    notes = []
    for visit in find_intruders(rss[empty]):
        keep[empty[visit]] = False
        start, end = times[empty[visit]][[0, -1]].round(1)
        notes.append(
            f"someone seems to be there from {moment(start)} to {moment(end)}, which is labelled "
            "empty; those frames were left out"
        )
    background = measure_background(rss[empty[keep[empty]]])
    for node in np.flatnonzero(silent_nodes(background.mean) & site.enabled):
        notes.append(f"node {site.ids[node]} was silent in the empty area, so it cannot be used")
    change = rss[keep].astype(np.float32, copy=False)
    change -= background.mean
    return Examples(recording.channels, background, change, positions[keep], tuple(notes))


def _coverage_notes(model: Model) -> tuple[str, ...]:
    if model.watched_share >= model.parameters.watched_share:
        return ()
    return (
        f"only {model.watched_share:.0%} of the floor is watched, so the state may be `unknown` "
        "even with nobody there: add nodes, or see `radioshadow plan`",
    )


def _survey(examples: Examples) -> Survey:
    positions = examples.positions[examples.occupied]
    spots = choose_spots(positions)
    classes = np.full(len(examples.change), len(spots))
    if len(spots):
        from scipy.spatial import KDTree  # slow to import, and only classifiers need it

        classes[examples.occupied] = KDTree(spots).query(positions)[1]
    return Survey(examples.change, examples.background.mean, spots, classes)


def _imagine_survey(model: Model, empty: Examples, seed: int) -> Examples:
    """Frames drawn from the physical model, for a classifier that has no survey to learn from."""
    rng, links = np.random.default_rng(seed), model.links
    stride = max(round(IMAGINED_SPACING / links.grid.spacing), 2, max(links.grid.shape) // 14)
    cells = np.arange(len(links.places)).reshape(links.grid.shape)
    lattice = cells[stride // 2 :: stride, stride // 2 :: stride].ravel()
    places = np.repeat(lattice[links.on_floor[lattice]], IMAGINED_FRAMES)
    change = empty.change[rng.integers(len(empty.change), size=len(places))]
    for frame, place in zip(change, places.tolist(), strict=True):
        space = rng.integers(links.usual_space, len(links.mean))
        mean, variance = links.mean[space, ..., place], links.variance[space, ..., place]
        frame += links.pairs.both_ways(rng.normal(mean, np.sqrt(variance + rng.uniform(0, 1))))
    positions = np.vstack([empty.positions, links.places[places]])
    return replace(empty, change=np.concatenate([empty.change, change]), positions=positions)
