"""The figures for `plan`: its choice and its map, against real frames of those nodes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from radioshadow.arrays import Ints, Mask
from radioshadow.data.frames import Recording
from radioshadow.evaluation.metrics import compare
from radioshadow.evaluation.scorecard.captures import Captures
from radioshadow.evaluation.scorecard.figure import Figure, share
from radioshadow.io.hopping import with_nodes
from radioshadow.io.recordings import read_recording
from radioshadow.model.coverage import watched_floor
from radioshadow.pipeline import locate
from radioshadow.planning.places import Choices
from radioshadow.planning.search import Search
from radioshadow.training import train

BOARDS, RIVALS, FRAMES_A_SPOT = 12, 100, 3


class Trial(NamedTuple):
    standing_error: float
    """The mean in single frames, on the 35 spots."""
    walking_error: float
    """The mean when tracked, against the track that all 28 nodes give."""
    missed: Mask
    """The spots at which most frames were not `occupied`."""
    watched: Mask
    """The spots that the plan calls watched."""


def twelve_of_span(captures: Captures, rivals: int = RIVALS) -> Iterator[Figure]:
    site, rng = captures.span.site, np.random.default_rng(captures.seed)
    choices, trial = Choices.among_nodes(site), _Trials(captures)
    others = [trial(np.sort(rng.permutation(len(site.nodes))[:BOARDS])) for _ in range(rivals)]
    planned, to_the_edge = (
        trial(Search(each, captures.seed).best(BOARDS))
        for each in (choices, replace(choices, margin=0.0))
    )
    for column, what in enumerate(("standing", "walking")):
        errors = np.array([other[column] for other in others])
        yield Figure(f"{what}: mean error", float(np.mean(planned[column])), " m", "≤", None)
        yield Figure("the median of random twelves", float(np.median(errors)), " m", "≤", None)
        yield share(f"{what}: random twelves beaten", planned[column] < errors, "≥", 90)
        yield share(
            "the same if planned for up to the edge", to_the_edge[column] < errors, "≥", None
        )
    missed = np.hstack([each.missed for each in (planned, *others)])
    watched = np.hstack([each.watched for each in (planned, *others)])
    yield share("spots called unwatched that are not `occupied`", missed[~watched], "≥", 90)
    yield share("spots called watched that are not `occupied`", missed[watched], "≤", None)


class _Trials:
    """Runs some of the nodes' readings through a model with no survey."""

    def __init__(self, captures: Captures) -> None:
        site, self._survey = captures.span.site, captures.span.train
        self._choices = Choices.among_nodes(site)
        stands = {at: it[:FRAMES_A_SPOT] for at, it in captures.stands.items() if at}
        self._spots = np.array(list(stands))
        rss = np.concatenate([stand.rss for stand in stands.values()])
        self._standing = Recording(np.arange(float(len(rss))), rss)
        self._walk = read_recording(captures.folder / "span" / "m-1.csv", site)
        unknown = np.zeros((len(self._walk), 2))
        self._track = compare(locate(captures.free, self._walk), unknown, site).found

    def __call__(self, nodes: Ints) -> Trial:
        site, survey = self._choices.site_of(nodes), self._survey
        model = train(site, with_nodes(survey.recording, nodes), survey.labels.empty_spans())
        fixes = locate(model, with_nodes(self._standing, nodes), track=False)
        standing = compare(fixes, np.repeat(self._spots, FRAMES_A_SPOT, axis=0), site)
        walking = compare(locate(model, with_nodes(self._walk, nodes)), self._track, site)
        grid, _, watched = watched_floor(site)
        return Trial(
            float(standing.error.mean()),
            float(np.nanmean(walking.error)),
            standing.occupied.reshape(-1, FRAMES_A_SPOT).mean(axis=1) < 0.5,
            watched.ravel()[grid.cells_of(self._spots)],
        )
