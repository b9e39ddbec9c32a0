"""The public captures: fetching them, and their sites and labels."""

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
    "Basement",
    "EmptyArea",
    "Labelled",
    "SpanSplit",
    "basement",
    "fetch",
    "span_pairs",
    "span_site",
    "span_split",
    "xandem",
]
