"""The figures for the broadcast attacker indoors, and for the certificate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from radioshadow.arrays import Ints
from radioshadow.evaluation.comparison.dataset import with_nodes
from radioshadow.evaluation.comparison.results import Run
from radioshadow.evaluation.metrics import concatenate
from radioshadow.evaluation.scorecard.basement import Mesh
from radioshadow.evaluation.scorecard.captures import Captures
from radioshadow.evaluation.scorecard.figure import Figure, judged, rmse, runs_of, share, staying
from radioshadow.evaluation.scorecard.people import together
from radioshadow.simulation.attacks import held_links
from radioshadow.simulation.search_attack import most_valuable_nodes
from radioshadow.training import train

PLAIN = ("replay-walk", "cloak-reports", "replay-broadcast", "cloak-broadcast")
SUBTLE = ("power", "flip", "few-links", "intermittent", "ramp", "creep", "frame-up")
COUNTS = (1, 2, 3)
TIME_TO_NAME = 45.0
HIDING_MESH, HIDERS, HIDDEN_PAIRS = 20, (2, 3, 4), 16

Attacked = list[tuple[Mesh, Run]]


def plain(captures: Captures) -> Iterator[Figure]:
    for kind, meshes in _kinds(captures).items():
        yield from _figures(kind, _attack(meshes, PLAIN, captures.seed))


def subtle(captures: Captures) -> Iterator[Figure]:
    """Each forgery over all four kinds of mesh together."""
    for number, name in enumerate(SUBTLE):
        seed = len(SUBTLE) * captures.seed + number
        runs = [run for some in _kinds(captures).values() for run in _attack(some, [name], seed)]
        # Two nodes that disagree on their one link do not show which of them lies.
        yield from _figures(name, runs, naming=None if name == "frame-up" else 90)


def _kinds(captures: Captures) -> dict[str, list[Mesh]]:
    surveys = {"surveyed": captures.basement.surveyed, "no survey": captures.basement.free}
    return {
        f"{channels}, {survey}": some
        for survey, meshes in surveys.items()
        for channels, some in meshes.by_channels.items()
    }


def _attack(meshes: Sequence[Mesh], names: Sequence[str], seed: int) -> Attacked:
    """One run of each attack with each number of nodes, on the meshes in turn."""
    orders, runs = [(name, k) for name in names for k in COUNTS], []
    for turn, order in enumerate(orders, len(orders) * seed):
        mesh = meshes[turn % len(meshes)]
        runs += [(mesh, run) for run in runs_of(mesh.model, mesh.data, [order], turn)]
    return runs


def _figures(title: str, attacked: Attacked, naming: float | None = 90) -> Iterator[Figure]:
    runs = [run for _, run in attacked]
    named = [run.outcomes.suspect[run.times[:, None] >= run.onsets + TIME_TO_NAME] for run in runs]
    honest = [run.outcomes.suspect[:, ~run.liars.any(axis=0)].any(axis=1) for run in runs]
    every = concatenate(run.outcomes for run in runs)
    ratio = rmse(every) / rmse(concatenate(mesh.clean for mesh, _ in attacked))
    yield share(f"{title}: liars named from 45 s on", np.hstack(named), "≥", naming)
    yield share(f"{title}: frames that accuse an honest node", np.hstack(honest), "≤", 1)
    yield Figure(f"{title}: RMSE against unattacked", ratio, " ×", "≤", 1.25)
    yield share(f"{title}: `empty` with a person", every.empty[every.present], "≤", 0.1)
    yield share(f"{title}: `occupied` with nobody", every.occupied[~every.present], "≤", 1)


def certificate(captures: Captures) -> Iterator[Figure]:
    basement = captures.basement.surveyed
    for title, runs, target in (
        ("SPAN", [runs_of(captures.surveyed, captures.data, track=False)[0].outcomes], 9),
        ("basement, eight channels", [basement.eight.clean], 3),
        ("basement, one channel", [mesh.clean for mesh in basement.singles], 1),
    ):
        clean = concatenate(runs)
        for name, least in ("tolerates", None), ("tolerates_broadcast", target):
            claims = getattr(clean, name)[clean.present]
            yield Figure(f"{title}: median `{name}`", _median(claims), "", "≥", least)

    for channels, meshes in basement.by_channels.items():
        attacked = _attack(meshes, ["replay-broadcast", "cloak-broadcast"], captures.seed)
        breaches = [run.outcomes.wrong_despite(int(run.k), "broadcast") for _, run in attacked]
        name = f"basement, {channels}: wrong, yet certified against the liars"
        yield share(name, np.hstack(breaches), "≤", None)
    yield from _second_person(captures)


def _second_person(captures: Captures) -> Iterator[Figure]:
    """On 20 of SPAN's nodes, two captures are added, and a few nodes show only the first."""
    size = len(captures.span.site.nodes)
    nodes = (np.arange(HIDING_MESH) * size // HIDING_MESH).tolist()
    data = captures.data.with_nodes(nodes)
    model, claims, overclaimed = train(data.site, data.train, data.train_labels), [], []
    places, rng = list(filter(None, captures.stands)), np.random.default_rng(captures.seed)
    for pair in rng.permutation(len(places))[: 2 * HIDDEN_PAIRS].reshape(-1, 2):
        first, second = (with_nodes(captures.lingering(places[n], 10), nodes) for n in pair)
        both, alone = together(model, first, second.rss), first.rss
        truth = staying(places[pair[0]], len(both))
        claims.append(judged(model, both, truth).tolerates)
        shadow = np.square(np.nan_to_num(both.rss - alone).mean(axis=(0, 1)))
        for k in HIDERS:
            taken = most_valuable_nodes((shadow + shadow.T)[None], k)[0][0]
            hidden = replace(both, rss=np.where(held_links(taken, "links"), alone, both.rss))
            outcomes = judged(model, hidden, truth)
            overclaimed.append((outcomes.people == 1) & (outcomes.tolerates >= k))
    yield share("SPAN cut to 20 nodes, two people: certified", np.hstack(claims) >= 0, "≥", None)
    name = "2 to 4 of them hide one: one person certified against as many"
    yield share(name, np.hstack(overclaimed), "≤", 0)


def _median(claims: Ints) -> float:
    """An answer without a certificate counts as 0."""
    return float(np.median(claims.clip(0)))
