"""What a refit and a self-survey take from the running service."""

import heapq
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

import numpy as np

from radioshadow.averages import median_of_present
from radioshadow.data.frames import Frame, Recording, join, silent_nodes
from radioshadow.data.site import Site, mac_digits
from radioshadow.errors import InputError
from radioshadow.model.trained import Model
from radioshadow.service.ingest.receiver import Layout
from radioshadow.service.monitor import Monitor
from radioshadow.service.setup.run import Run
from radioshadow.service.setup.worker_process import Cancelled
from radioshadow.service.storage.memory import resume
from radioshadow.service.storage.site_merge import SAME_PLACE_METRES

LOOK_BACK_SECONDS = 24 * 3600
LAG_SECONDS, STEP_DB, USUAL_STEPS, FEWEST_PAIRS = 2.0, 3.0, 3.0, 2
NOISE_SHARE = 0.15
"""Noise alone looks like movement in a few frames."""
FEWEST_SECONDS = 30.0
MOST_PIECES, MOST_READINGS = 20, 50_000_000


def model_as_it_runs(monitor: Monitor) -> Model:
    """The model in use, with the background that it has drifted to or been given since."""
    if (model := monitor.model) is None:
        raise InputError("there is no model yet; calibrate first")
    stored = model.background.mean
    step = resume(model, monitor.store.get_arrays("memory")).step(Frame(monitor.now(), stored))
    level = np.where(np.isfinite(step.change), step.rss - step.change, stored).astype(np.float32)
    return model.rebased(replace(model.background, mean=level))


def new_boards(model: Model, site: Site) -> list[str]:
    """Nodes that keep their id, but have another MAC, or are switched on and were never heard."""
    silent = silent_nodes(model.background.mean)
    was = {node.id: (node, never) for node, never in zip(model.site.nodes, silent, strict=True)}
    boards = []
    for node in site.nodes:
        old, never_heard = was.get(node.id, (node, False))
        other_mac = old.mac and node.mac and mac_digits(old.mac) != mac_digits(node.mac)
        if node.enabled and (other_mac or (never_heard and not old.enabled)):
            boards.append(node.id)
    return boards


def only_drops_nodes(model: Model, site: Site) -> bool:
    """Then there are no new links to listen to."""
    places = dict(zip(model.site.ids, model.site.positions, strict=True))
    return all(
        name in places and np.allclose(place, places[name], rtol=0, atol=SAME_PLACE_METRES)
        for name, place in zip(site.ids, site.positions, strict=True)
    )


def recent_walking(monitor: Monitor, run: Run) -> list[Recording]:
    """From the time since the model and its background were last changed, up to a day."""
    end, layout = monitor.now(), Layout(run.folder.site, run.folder.channels)
    changes = monitor.store.events(1, kinds=["background"])
    start = max(end - LOOK_BACK_SECONDS, run.state.since, *(event.time for event in changes))

    def pieces() -> Iterable[Recording]:
        for piece in monitor.journal.recordings(start, end, layout):
            if run.stop.is_set():
                raise Cancelled
            if len(piece):
                run.report("Looking for walking", round(piece.times[0] - start), round(end - start))
                yield piece

    return busiest(pieces())


def seconds_of_movement(piece: Recording) -> float:
    """For how long several links kept changing, both ways at once as only a body makes them."""
    lag = max(round(LAG_SECONDS / piece.period), 1)
    if len(piece) <= lag:
        return 0.0
    steps = np.abs(piece.rss[lag:] - piece.rss[:-lag])
    # Links in a deep fade jump about by themselves.
    stepped = steps >= np.maximum(STEP_DB, USUAL_STEPS * median_of_present(steps, axis=0))
    pairs = (stepped & stepped.swapaxes(2, 3)).sum(axis=(1, 2, 3)) / 2
    return float((pairs >= FEWEST_PAIRS * len(piece.channels) ** 0.5).sum() * piece.period)


def busiest(pieces: Iterable[Recording]) -> list[Recording]:
    """The pieces with the most movement, in time order, with neighbours joined."""
    chosen: list[tuple[float, int, Recording]] = []
    for number, piece in enumerate(pieces):
        if (seconds := seconds_of_movement(piece)) > NOISE_SHARE * len(piece) * piece.period:
            heapq.heappush(chosen, (seconds, number, piece))
        while len(chosen) > MOST_PIECES or sum(it.rss.size for *_, it in chosen) > MOST_READINGS:
            heapq.heappop(chosen)
    if (seconds := sum(seconds for seconds, *_ in chosen)) < FEWEST_SECONDS:
        raise InputError(
            f"the recording holds only {seconds:.0f} s of walking from the last day with this "
            "model. Walk through every room for a few minutes, alone, and try again"
        )
    in_order = enumerate(sorted(chosen, key=lambda it: it[1]))
    spells = groupby(in_order, key=lambda it: it[1][1] - it[0])
    return [join([piece for _, (*_, piece) in spell]) for _, spell in spells]
