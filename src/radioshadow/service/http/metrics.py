"""The service's figures, for Prometheus."""

from collections.abc import Iterator
from typing import get_args

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from radioshadow.data.fix import State
from radioshadow.service.ingest.receiver import Drop
from radioshadow.service.monitor import Monitor


def registry_for(monitor: Monitor) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_MonitorCollector(monitor))
    return registry


class _MonitorCollector(Collector):
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor

    def collect(self) -> Iterator[Metric]:
        monitor, receiver, fix = self._monitor, self._monitor.receiver, self._monitor.latest.fix
        for name, text, count in (
            ("frames", "Frames judged.", monitor.frames),
            ("pipeline_failures", "Frames that the pipeline failed on.", monitor.failures),
            ("reports", "Reports accepted from nodes.", receiver.accepted),
        ):
            yield CounterMetricFamily(f"radioshadow_{name}", text, count)
        dropped = CounterMetricFamily("radioshadow_dropped", "Messages dropped.", labels=["reason"])
        for reason in get_args(Drop):
            dropped.add_metric([reason], receiver.dropped[reason])
        yield dropped
        for name, text, level in (
            ("people", "People located.", len(fix.people)),
            ("armed", "Whether intrusions raise alerts.", monitor.armed),
            ("source_connected", "Whether the source is connected.", receiver.connected),
            ("frame_period_seconds", "Seconds between frames.", receiver.period),
        ):
            yield GaugeMetricFamily(f"radioshadow_{name}", text, level)
        ids = monitor.site.ids if monitor.site else ()
        for name, text, label, everything, holding in (
            ("state", "The state of the area.", "state", get_args(State), (fix.state,)),
            ("node_dead", "Whether a node is dead.", "node", ids, fix.dead),
            ("node_suspect", "Whether a node is suspect.", "node", ids, fix.suspect),
        ):
            family = GaugeMetricFamily(f"radioshadow_{name}", text, labels=[label])
            for value in everything:
                family.add_metric([value], value in holding)
            yield family
