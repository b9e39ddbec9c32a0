"""What is wrong with a recording, before any time is spent training on it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.averages import mean_of_present, median_of_present
from radioshadow.data.fix import DEAD_FRAMES, DEAD_SECONDS, patience
from radioshadow.data.frames import Recording
from radioshadow.data.labels import moment
from radioshadow.data.site import Site
from radioshadow.evaluation.diagnostics.placement import misplaced_nodes
from radioshadow.io import misaligned
from radioshadow.model import coverage
from radioshadow.model.background import measure_background
from radioshadow.model.fingerprints import no_fingerprints
from radioshadow.model.links import LinkModel
from radioshadow.model.parameters import Parameters

LOSSY = 0.2
FEW_FRAMES = 10
STUCK_FRAMES = 30
UNLUCKY = 1e-5
"""A silence is put down to ordinary loss unless that would make it rarer than this."""
SAMPLE_FRAMES = 500
STRANGERS_NAMED = 20
STRETCHES, CALM_FRAMES = 100, 30


@dataclass(frozen=True)
class Remark:
    kind: str
    nodes: tuple[str, ...]
    text: str


@dataclass(frozen=True)
class NodeSummary:
    id: str
    reports: float
    """The share of frames and channels in which it reported."""
    heard: float
    """The share in which another node heard it."""
    dbm: float | None
    """The median strength of its links."""


@dataclass(frozen=True)
class Checkup:
    frames: int
    start: float
    end: float
    period: float
    channels: tuple[str, ...]
    loss: float
    """The share of readings missing, over the links that were heard at all."""
    watched: float
    """The share of the floor on which these links would rule a person out, with no survey."""
    nodes: tuple[NodeSummary, ...]
    problems: tuple[Remark, ...]
    """Things to mend before training."""
    notes: tuple[Remark, ...]
    """Things that radioshadow copes with."""


def examine(
    recording: Recording, site: Site, strangers: Mapping[str, int] | None = None
) -> Checkup:
    """Look a recording over. `strangers` counts the readings of ids that are not in the site."""
    present = ~np.isnan(recording.rss)
    reports, heard = np.asarray(present.any(3)), np.asarray(present.any(2))
    links = present.any(0)
    strength = link_strength(recording)
    nodes = tuple(
        NodeSummary(
            name,
            round(float(reports[..., n].mean()), 4),
            round(float(heard[..., n].mean()), 4),
            round(float(np.nanmedian(row)), 1) if np.isfinite(row).any() else None,
        )
        for n, (name, row) in enumerate(zip(site.ids, strength, strict=True))
    )
    silences = list(_silences(recording, reports, heard, site))
    misplaced = list(_placement(strength, site))
    problems = [*_strangers(strangers or {}), *silences, *_stuck(recording, site)]
    problems += _misaligned(recording, site)
    problems += [remark for remark in misplaced if remark.nodes]
    notes = [*_timing(recording), *_losses(nodes, {n for r in silences for n in r.nodes})]
    notes += [remark for remark in misplaced if not remark.nodes]
    watched = _watched_share(recording, site)
    if watched < Parameters().watched_share:
        text = f"only {watched:.0%} of the floor is watched; `plan --keep` says where to add nodes"
        notes.append(Remark("unwatched", (), text))
    off = {(node.id,) for node in site.nodes if not node.enabled}
    problems, notes = ([it for it in found if it.nodes not in off] for found in (problems, notes))
    notes += [
        Remark("off", name, f"node {name[0]} is switched off in the site") for name in sorted(off)
    ]
    return Checkup(
        frames=len(recording),
        start=float(recording.times[0]),
        end=float(recording.times[-1]),
        period=round(recording.period, 4),
        channels=recording.channels,
        loss=round(1 - float(present.sum(0)[links].mean()) / len(recording), 4)
        if links.any()
        else 1.0,
        watched=round(watched, 4),
        nodes=nodes,
        problems=tuple(problems),
        notes=tuple(notes),
    )


def misplacements(recording: Recording, site: Site) -> list[Remark]:
    """Only the problems with the nodes' stated positions."""
    return [remark for remark in _placement(link_strength(recording), site) if remark.nodes]


def describe(checkup: Checkup, site: Site) -> str:
    """The checkup as plain text."""
    rate = 1 / (checkup.period or 1.0)
    column = max(4, *map(len, site.ids))
    lines = [
        f"site      {site.summary}",
        f"frames    {checkup.frames}, from {moment(checkup.start)} to {moment(checkup.end)}",
        f"rate      {rate:.3g} frames a second, one every {checkup.period:.3g} s",
        f"channels  {', '.join(checkup.channels)}",
        f"loss      {checkup.loss:.1%} of readings",
        f"floor     {checkup.watched:.0%} is watched",
        "",
        f"{'node':<{column}}  reports  heard    dBm",
    ]
    for node in checkup.nodes:
        dbm = "-" if node.dbm is None else f"{node.dbm:.0f}"
        lines.append(f"{node.id:<{column}}  {node.reports:7.0%}  {node.heard:5.0%}  {dbm:>5}")
    lines += ["", *(f"note: {remark.text}" for remark in checkup.notes)]
    lines += [f"problem: {remark.text}" for remark in checkup.problems] or ["No problems found."]
    return "\n".join(lines)


def link_strength(recording: Recording) -> Floats:
    """Each pair's usual dBm, over time, channels and both directions."""
    sample = recording.rss[:: 1 + len(recording) // SAMPLE_FRAMES]
    usual = median_of_present(sample, axis=0)
    return mean_of_present(np.concatenate([usual, usual.swapaxes(1, 2)]), axis=0)


def _watched_share(recording: Recording, site: Site) -> float:
    """The calmest stretch of the recording stands for the empty area."""
    stretches = [it.rss[:CALM_FRAMES] for it in _stretches(recording, CALM_FRAMES)]
    heard = [np.isfinite(rss).sum() for rss in stretches]
    full = [rss for rss, count in zip(stretches, heard, strict=True) if count >= 0.9 * max(heard)]
    calmest = min(map(measure_background, full), key=lambda background: background.spread.mean())
    links = LinkModel(site, calmest, no_fingerprints(calmest.mean.shape), Parameters())
    return float(coverage.watched(links).sum() / max(links.on_floor.sum(), 1))


def _stretches(recording: Recording, shortest: int) -> list[Recording]:
    stride = max(shortest, len(recording) // STRETCHES)
    return [recording[first : first + stride] for first in range(0, len(recording), stride)]


def _strangers(strangers: Mapping[str, int]) -> Iterator[Remark]:
    names = sorted(strangers, key=lambda name: (-strangers[name], name))
    for name in names[:STRANGERS_NAMED]:
        text = f"unknown id {name[:64]!r} is in {strangers[name]} readings, but not in the site"
        yield Remark("unknown", (name,), text)
    if others := names[STRANGERS_NAMED:]:
        yield Remark("unknown", tuple(others), f"{len(others)} more unknown ids")


def _silences(recording: Recording, reports: Mask, heard: Mask, site: Site) -> Iterator[Remark]:
    """`reports` and `heard` are `[frame, channel, node]`."""
    reports = np.asarray(reports.any(1))
    for n, name in enumerate(site.ids):
        if not (reports[:, n].any() or heard[..., n].any()):
            yield Remark("silent", (name,), f"node {name} is silent: it never reports or is heard")
        elif not reports[:, n].any():
            yield Remark("silent", (name,), f"node {name} is heard by others, but never reports")
        elif not heard[..., n].any():
            yield Remark("silent", (name,), f"node {name} reports, but no other node hears it")
        else:
            # Only frames in which the mesh spoke count against one node.
            spoken = reports.any(1)
            if spell := _longest_silence(recording.times[spoken], reports[spoken, n]):
                text = f"node {name} stops reporting from {moment(spell[0])} to {moment(spell[1])}"
                yield Remark("silent", (name,), text)


def _longest_silence(times: Floats, reported: Mask) -> tuple[float, float] | None:
    marks = np.concatenate([[-1], np.flatnonzero(reported), [len(times)]])
    longest = int(np.diff(marks).argmax())
    spell = times[marks[longest] + 1 : marks[longest + 1]]
    if (
        len(spell) < DEAD_FRAMES
        or np.minimum(np.diff(spell), DEAD_SECONDS / 2).sum() < DEAD_SECONDS
    ):
        return None
    usual_loss = 1 - reported.sum() / (len(times) - len(spell) + 1)
    return (spell[0], spell[-1]) if usual_loss ** len(spell) * len(times) < UNLUCKY else None


def _stuck(recording: Recording, site: Site) -> Iterator[Remark]:
    varies = np.fmax.reduce(recording.rss) > np.fmin.reduce(recording.rss)
    read_often = (~np.isnan(recording.rss)).sum(0) >= STUCK_FRAMES
    if varies.sum() < 0.5 * read_often.sum():
        return  # so quiet a mesh proves nothing about any one node
    for n, name in enumerate(site.ids):
        if read_often[:, n].sum() >= 5 and not varies[:, n].any():
            yield Remark("stuck", (name,), f"node {name} is stuck: its readings never change")


def _misaligned(recording: Recording, site: Site) -> Iterator[Remark]:
    stretches = _stretches(recording, misaligned.SAMPLE_FRAMES)
    wrong = [it for it in stretches if misaligned.turns_if_misaligned(it.rss, site) is not None]
    if len(wrong) == len(stretches):
        text = (
            f"{misaligned.CAUSE}. The other commands put this right as they read; for other "
            "programs, convert the original log or record again"
        )
        yield Remark("misaligned", (), text)
    elif wrong:
        text = (
            f"from about {moment(wrong[0].times[0])} to {moment(wrong[-1].times[-1])}, "
            f"{misaligned.CAUSE}. Put that part in a file of its own, which is then read right"
        )
        yield Remark("misaligned", (), text)


def _placement(strength: Floats, site: Site) -> Iterator[Remark]:
    mistakes = misplaced_nodes(strength, site)
    if mistakes is None:
        text = "positions could not be checked: too few links, or strength does not follow length"
        yield Remark("unchecked", (), text)
    for mistake in mistakes or ():
        name = site.ids[mistake.node]
        if mistake.swapped_with is None:
            x, y = np.divide(mistake.fits, site.metres_per_unit)
            text = (
                f"node {name}'s signal strengths do not fit its stated position; "
                f"they suggest somewhere near ({x:.1f}, {y:.1f}) {site.units}"
            )
            yield Remark("misplaced", (name,), text)
        else:
            other = site.ids[mistake.swapped_with]
            text = f"nodes {name} and {other} seem swapped: each fits the other's position better"
            yield Remark("misplaced", (name, other), text)


def _timing(recording: Recording) -> Iterator[Remark]:
    if len(recording) < FEW_FRAMES:
        yield Remark("short", (), f"only {len(recording)} frames; record for longer")
    steps = np.diff(recording.times)
    if gaps := int((steps > patience(recording.period)).sum()):
        text = (
            f"{gaps} gap{'s' * (gaps > 1)} with no readings; the longest lasts "
            f"{steps.max():.0f} s from {moment(recording.times[steps.argmax()])}"
        )
        yield Remark("gap", (), text)


def _losses(nodes: tuple[NodeSummary, ...], silent: set[str]) -> Iterator[Remark]:
    for node in nodes:
        if node.id not in silent and node.reports < 1 - LOSSY:
            text = f"node {node.id} loses {1 - node.reports:.0%} of its reports"
            yield Remark("lossy", (node.id,), text)
