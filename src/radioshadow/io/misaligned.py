"""Recordings that hold a hopping mesh's readings as they were logged, not as they were taken.

Release 0.1.0 wrote such files from listenx and Xandem sources. They give themselves away: a link
fades alike in both directions, and here does so only once one direction is moved by a channel.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from radioshadow.arrays import Floats, Ints
from radioshadow.averages import mean_of_present
from radioshadow.data.frames import Recording, in_channel_order
from radioshadow.data.site import Site
from radioshadow.io.hopping import realigned, with_nodes
from radioshadow.io.source import Source

SAMPLE_FRAMES, FEWEST_PAIRS = 50, 10
AGREEING = 1.0
"""dB² by which a link's two directions differ from channel to channel, at most, when in step."""
CLEARLY = 8.0
"""How many times more they differ when out of step."""
FIRST_BATCHES = 5
CAUSE = (
    "the channels are out of step between each link's two directions, as radioshadow 0.1.0 "
    "stored listenx and Xandem data"
)


def turns_if_misaligned(rss: Floats, site: Site) -> Ints | None:
    """The nodes in the order in which they spoke, if frames `[frame, channel, rx, tx]` are out of
    step. That order is the site's for listenx, and by id for Xandem."""
    if rss.shape[1] < 2:
        return None
    levels = mean_of_present(rss[:SAMPLE_FRAMES], axis=0)
    lower, higher = np.triu_indices(len(site.nodes), 1)
    for turns in np.arange(len(site.nodes)), np.array(site.numbered_from(1)):
        late, timely = (
            levels[:, turns[lower], turns[higher]],
            levels[:, turns[higher], turns[lower]],
        )
        stored, moved = ((np.roll(late, shift, 0) - timely).var(0) for shift in (0, -1))
        if (whole := np.isfinite(stored)).sum() >= FEWEST_PAIRS:
            stored, moved = np.quantile([stored[whole], moved[whole]], 0.7, axis=1)
            if moved < AGREEING < stored and stored > CLEARLY * moved:
                return turns
    return None


def in_step(batches: Iterable[Recording], site: Site, source: Source) -> Iterator[Recording]:
    """The same frames, realigned if the first of them are out of step."""
    batches = iter(batches)
    for batch in islice(batches, FIRST_BATCHES):
        if (turns := turns_if_misaligned(_in_hop_order(batch[:SAMPLE_FRAMES]).rss, site)) is None:
            yield batch
            continue
        source.warn("misaligned", f"{CAUSE}; they are put right as the file is read")
        logged = (with_nodes(_in_hop_order(each), turns) for each in chain([batch], batches))
        yield from (with_nodes(each, np.argsort(turns)) for each in realigned(logged))
        return
    yield from batches


def _in_hop_order(batch: Recording) -> Recording:
    return batch.on_channels(in_channel_order(batch.channels))
