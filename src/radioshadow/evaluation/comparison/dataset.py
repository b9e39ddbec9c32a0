"""What a comparison runs on: a site, frames to train on, and other frames to test on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.data.frames import Recording, without_self_links
from radioshadow.data.labels import Labels, Span
from radioshadow.data.site import Node, Site
from radioshadow.errors import InputError
from radioshadow.io import datasets
from radioshadow.simulation.attacks import Knowledge

PUBLIC = ("span", "basement")
TRAINING_SHARE = 0.7


@dataclass(frozen=True, eq=False)
class Dataset:
    """`train` and `test` may be one recording, if the two sets of labels cover different times."""

    site: Site
    train: Recording
    train_labels: Labels
    test: Recording
    test_labels: Labels

    def __post_init__(self) -> None:
        for part in "train", "test":
            object.__setattr__(self, part, getattr(self, part).cleaned())

    @classmethod
    def public(cls, name: str, folder: Path | None = None) -> Self:
        """One of the public captures with its usual split. It is fetched unless in `folder`."""
        if name not in PUBLIC:
            raise InputError(f"there is no labelled set {name!r}; choose from {', '.join(PUBLIC)}")
        folder = folder or datasets.fetch(name)
        if name == "basement":
            walk = datasets.basement(folder)
            return cls(walk.site, walk.recording, walk.outbound, walk.recording, walk.back)
        split = datasets.span_split(folder)
        train, test = split.train, split.test
        return cls(split.site, train.recording, train.labels, test.recording, test.labels)

    @classmethod
    def split(
        cls, site: Site, recording: Recording, labels: Labels, share: float = TRAINING_SHARE
    ) -> Self:
        """The first `share` of the frames at each place trains, and the later ones test.

        A walk has no such places. Its neighbouring frames are too alike to share out, so it needs
        labels that set another walk aside.
        """
        if not 0 < share < 1:
            raise InputError(f"the share to train on must be between 0 and 1, not {share:g}")
        labels.check_against(recording.times)
        labelled, positions = labels.at(recording.times)
        rows = np.flatnonzero(labelled)
        place = _place_numbers(positions[rows])
        counts = np.bincount(place)
        if 2 * (counts == 1).sum() > np.isfinite(positions[:, 0]).sum():
            raise InputError(
                "the labels are of a walk, which cannot be split fairly: train on one walk and "
                "test on another (see --test-labels)"
            )
        order = np.argsort(place, kind="stable")
        rank = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
        early = np.zeros(len(recording), bool)
        early[rows[order]] = rank < np.maximum(np.floor(share * counts), 1)[place[order]]
        parts = (
            labels_of_frames(recording.times, positions, part)
            for part in (early, labelled & ~early)
        )
        return cls(site, recording, next(parts), recording, next(parts))

    @classmethod
    def from_arrays(
        cls,
        nodes: ArrayLike,
        rss: ArrayLike,
        positions: ArrayLike,
        times: ArrayLike | None = None,
        test: ArrayLike | None = None,
    ) -> Self:
        """From `nodes[node, 2]` and `positions[frame, 2]` in metres, NaN for nobody.

        `rss[frame, (channel,) rx, tx]` is dBm, and `times` seconds: by default one a frame. `test`
        is true for the frames to test on; without it they are `split`.
        """
        site, truth = _site_of(np.asarray(nodes, float)), np.asarray(positions, float)
        recording = _recording_of(np.array(rss, np.float32), times, len(site.nodes))
        clock = recording.times
        if truth.shape != (len(recording), 2):
            raise InputError(
                f"positions must be [frame, 2] for {len(recording)} frames, and their shape is "
                f"{truth.shape}"
            )
        if test is None:
            return cls.split(
                site, recording, labels_of_frames(clock, truth, np.ones(len(truth), bool))
            )
        later = np.asarray(test)
        if later.shape != (len(recording),) or later.dtype != bool:
            raise InputError(f"test must be true or false for each of {len(recording)} frames")
        return cls(
            site,
            recording,
            labels_of_frames(clock, truth, ~later),
            recording,
            labels_of_frames(clock, truth, later),
        )

    def on_channels(self, channels: Sequence[str]) -> Self:
        return replace(
            self, train=self.train.on_channels(channels), test=self.test.on_channels(channels)
        )

    def with_nodes(self, nodes: Sequence[int]) -> Self:
        """As if only these nodes, by their places in the site's order, had been there."""
        site = self.site.model_copy(update={"nodes": [self.site.nodes[node] for node in nodes]})
        train, test = with_nodes(self.train, nodes), with_nodes(self.test, nodes)
        return replace(self, site=site, train=train, test=test)

    @cached_property
    def truth(self) -> Floats:
        """The person in each test frame, `[frame, 2]` in metres; NaN for nobody or no label."""
        return self.test_labels.at(self.test.times)[1]

    @cached_property
    def scored(self) -> Mask:
        """The test frames that are labelled, and are not also training frames."""
        self.test_labels.check_against(self.test.times)
        scored = self.test_labels.at(self.test.times)[0]
        seen = self.train[self.train_labels.at(self.train.times)[0]].on_channels(self.test.channels)
        _, here, there = np.intersect1d(self.test.times, seen.times, return_indices=True)
        for row, twin in zip(here, there, strict=True):
            scored[row] &= not np.array_equal(self.test.rss[row], seen.rss[twin], equal_nan=True)
        if not scored.any():
            raise InputError("every labelled test frame is also a training frame")
        return scored

    @cached_property
    def knowledge(self) -> Knowledge:
        """What attackers replay: the test frames, and training frames of a kind that those lack."""
        frames, places = self.test.rss[self.scored], self.truth[self.scored]
        labelled, earlier = self.train_labels.at(self.train.times)
        lacking = labelled & ~np.isin(np.isnan(earlier[:, 0]), np.isnan(places[:, 0]))
        spare = self.train[lacking].on_channels(self.test.channels).rss
        return Knowledge(
            self.site.positions,
            np.concatenate([frames, spare]),
            np.concatenate([places, earlier[lacking]]),
        )


def _site_of(nodes: Floats) -> Site:
    if nodes.ndim != 2 or nodes.shape[1] != 2:
        raise InputError(f"nodes must be [node, 2], and their shape is {nodes.shape}")
    try:
        mesh = tuple(Node(id=str(n), x=x, y=y) for n, (x, y) in enumerate(nodes))
        return Site(name=f"{len(mesh)} nodes", units="m", nodes=mesh)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"nodes, in metres: {cause}") from None


def _recording_of(rss: Floats, times: ArrayLike | None, nodes: int) -> Recording:
    if rss.ndim not in (3, 4) or rss.shape[-2:] != (nodes, nodes):
        raise InputError(
            f"rss has the shape {rss.shape}; for {nodes} nodes it must be "
            f"(frames, {nodes}, {nodes}) or (frames, channels, {nodes}, {nodes})"
        )
    rss = without_self_links(rss[:, None] if rss.ndim == 3 else rss)
    clock = np.arange(len(rss), dtype=float) if times is None else np.asarray(times, float).ravel()
    if len(clock) != len(rss) or not (np.diff(clock) > 0).all():
        raise InputError(f"times must be {len(rss)} seconds, each later than the one before")
    return Recording(clock, rss, tuple(map(str, range(rss.shape[1])))).cleaned()


def with_nodes(recording: Recording, nodes: Sequence[int]) -> Recording:
    return replace(recording, rss=np.ascontiguousarray(recording.rss[:, :, nodes][..., nodes]))


def _place_numbers(positions: Floats) -> Ints:
    """One number for all the frames at one place, or with nobody."""
    return np.unique(np.nan_to_num(positions, nan=np.inf), axis=0, return_inverse=True)[1]


def labels_of_frames(times: Floats, positions: Floats, chosen: Mask) -> Labels:
    """A span for each run of chosen frames at one place."""
    runs = np.where(chosen, _place_numbers(positions), -1)
    spans = []
    for first, after in pairwise([0, *np.flatnonzero(np.diff(runs)) + 1, len(runs)]):
        x, y = positions[first].tolist()
        if chosen[first]:
            place = None if np.isnan(x + y) else (x, y)
            spans.append(Span(float(times[first]), float(times[after - 1]), place))
    return Labels(tuple(spans))
