"""The public captures: fetching them, and their sites and labels."""

from radioshadow.io.datasets.activities import Activities, cwi
from radioshadow.io.datasets.download import fetch
from radioshadow.io.datasets.export import EXPORTS
from radioshadow.io.datasets.sets import (
    Basement,
    EmptyArea,
    Labelled,
    SpanSplit,
    basement,
    span_pairs,
    span_site,
    span_split,
    xandem,
)

__all__ = [
    "EXPORTS",
    "Activities",
    "Basement",
    "EmptyArea",
    "Labelled",
    "SpanSplit",
    "basement",
    "cwi",
    "fetch",
    "span_pairs",
    "span_site",
    "span_split",
    "xandem",
]
