"""Printing fixes as they come: plain lines, so that any length streams and names stay text."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from radioshadow.data.fix import Finding, Fix
from radioshadow.data.labels import UNIX_TIMES
from radioshadow.data.site import Site

if TYPE_CHECKING:
    from radioshadow.step import Step

CERTIFICATE = (
    "The evidence still favours an answer with the influence of any so many nodes removed:\n"
    "all their links (tolerates), or their reports and transmit power (broadcast)."
)


class JsonLines:
    def row(self, fix: Fix) -> str:
        return json.dumps(fix.to_dict()) + "\n"

    def summary(self) -> str:
        return ""


class FixTable:
    """A row a frame, then how the frames divide and what was found against which nodes."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._place_width = 18 + max((len(zone.name) + 1 for zone in site.zones), default=4)
        self._time_width = 0
        self._certified = False
        self._states: Counter[str] = Counter()
        self._named: Counter[tuple[str, str]] = Counter()
        self._findings: dict[tuple[str, str], Finding] = {}

    def row(self, fix: Fix) -> str:
        time, heading = _clock(fix.time), ""
        if not self._states:
            self._time_width = max(10, len(time))
            position = f"position ({self._site.units})"
            heading = self._line("time", "state", position, "tolerates  broadcast", "nodes")
        self._states[fix.state] += 1
        lists = {"dead": fix.dead, "suspect": fix.suspect}
        self._named.update((node, kind) for kind, nodes in lists.items() for node in nodes)
        for finding in fix.findings:
            kind = "dead" if finding.node in fix.dead else "suspect"
            self._findings[finding.node, kind] = finding
        first, *others = [
            f"({person.x:.2f}, {person.y:.2f}) ±{person.radius:.1f} {person.zone or ''}"
            for person in fix.people
        ] or [""]
        nodes = "; ".join(f"{kind} {', '.join(ids)}" for kind, ids in lists.items() if ids)
        claims = (fix.tolerates, fix.tolerates_broadcast)
        self._certified |= claims != (None, None)
        tolerates = "  ".join(f"{'' if claim is None else claim:>9}" for claim in claims)
        row = self._line(time, fix.state, first, tolerates, nodes)
        return heading + row + "".join(self._line("", "", other, "", "") for other in others)

    def summary(self) -> str:
        frames = self._states.total()
        states = ", ".join(f"{count} {state}" for state, count in self._states.most_common())
        lines = ["", CERTIFICATE] if self._certified else []
        lines += ["", f"{frames} frame{'s' * (frames != 1)}: {states}"]
        for (node, kind), count in self._named.most_common():
            finding = self._findings.get((node, kind))
            why = f": {finding.detail}" if finding else ""
            lines.append(f"node {node} {kind} in {count} of them{why}")
        return "\n".join(lines) + "\n"

    def _line(self, time: str, state: str, place: str, tolerates: str, nodes: str) -> str:
        left = f"{time:>{self._time_width}}  {state:<8}  {place:<{self._place_width}}"
        return f"{left}  {tolerates:>20}  {nodes}".rstrip() + "\n"


def printed(
    steps: Iterable["Step"], style: JsonLines | FixTable, promptly: bool
) -> Iterator["Step"]:
    """Pass steps on, printing each one's fix; `promptly` is for input that arrives live."""
    for step in steps:
        sys.stdout.write(style.row(step.fix))
        if promptly:
            sys.stdout.flush()
        yield step
    sys.stdout.write(style.summary())
    sys.stdout.flush()


def _clock(time: float) -> str:
    if time < UNIX_TIMES:
        return f"{time:.2f}"
    return datetime.fromtimestamp(time).isoformat(" ", "milliseconds")[:-1]
