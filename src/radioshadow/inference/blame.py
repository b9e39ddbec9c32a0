"""Which nodes to name, and why. This is the only place that decides it."""

from typing import NamedTuple

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.compiled import compiled
from radioshadow.data.fix import Finding, Reason
from radioshadow.inference import liveness
from radioshadow.inference.node_states import COPY, JUNK, POWER, REPORTS, SHIFT, NodeStates
from radioshadow.inference.reciprocity import DISPUTE, SIZE, TILT, Reciprocity
from radioshadow.model.links import LinkModel

WILD_DB = 10.0
SIDED = 0.7  # lasting disputes, each times its tilt, that make a case on a mesh of up to 12
LASTING = 5.0  # accusations' worth of evidence at which a dispute counts in full
DECISIVE = 0.4  # a smaller tilt says nothing against the end with fewer disputes
PARSIMONY = 0.3  # is added to the tilt against the end with more
BEYOND_A_THIRD = 0.8  # peers
CONDITIONS: dict[int, tuple[Reason, str]] = {
    liveness.SILENT: ("silent", "neither reports nor is heard"),
    liveness.DEAF: ("deaf", "is heard but reports nothing"),
    liveness.UNHEARD: ("unheard", "reports but is heard by no other node"),
    liveness.STUCK: ("stuck", "keeps repeating one report"),
}


class Blame(NamedTuple):
    findings: tuple[Finding, ...]
    trust: Floats
    """From 0 to 1 for each node."""
    suspect: Mask
    handling: Mask
    """`[3, node]`: whose reports are false, whose links are, and whose level is unsteady."""

    @property
    def false_links(self) -> Mask:
        return self.handling[1, :]

    @property
    def dead(self) -> tuple[str, ...]:
        return tuple(it.node for it in self.findings if it.reason == "silent")

    @property
    def suspects(self) -> tuple[str, ...]:
        return tuple(
            it.node for it in self.findings if it.reason not in ("silent", "deaf", "unheard")
        )


def assign_blame(
    links: LinkModel, conditions: Ints, nodes: NodeStates, pairs: Reciprocity, before: Blame | None
) -> Blame:
    """A node is named when a case against it reaches 1. If it was named `before`, half will do."""
    named = np.zeros(len(conditions), bool) if before is None else before.suspect
    cases, sizes, trust, suspect, handling = _weigh_cases(
        nodes.against,
        pairs.against,
        links.pairs.index,
        conditions,
        named,
        links.parameters.accusation,
    )
    findings = []
    for node in (trust == 0).nonzero()[0].tolist():
        if conditions[node] != liveness.WORKING:
            reason, detail = CONDITIONS[conditions[node]]
        elif cases[JUNK, node] >= 1 or (handling[0, node] and sizes[node] > WILD_DB):
            reason, detail = "erratic", "erratic readings that fit no place"
        elif handling[:2, node].any():
            reason, detail = "contradicts", "contradicts its peers"
        elif cases[POWER, node] >= 1:
            reason, detail = "erratic", "its transmit power keeps changing"
        else:
            shift = max(nodes.levels[:, node].tolist(), key=abs)
            reason, detail = "shifted", f"shifted by about {shift:+.0f} dB"
        if links.site.nodes[node].enabled:
            findings.append(Finding(links.site.ids[node], reason, detail))
    return Blame(tuple(findings), trust, suspect, handling)


@compiled
def _weigh_cases(
    against_nodes: Floats,
    against_pairs: Floats,
    index: Ints,
    conditions: Ints,
    named: Mask,
    accusation: float,
) -> tuple[Floats, Floats, Floats, Mask, Mask]:
    """The case of each kind against each node, the size of its lies, and the rest of a `Blame`."""
    nodes = len(index)
    needed, cases = np.empty(nodes), np.empty(against_nodes.shape)
    settled = np.empty(nodes, np.bool_)
    for node in range(nodes):
        needed[node] = 0.5 if named[node] else 1.0
        for kind in range(len(cases)):
            cases[kind, node] = against_nodes[kind, node] / accusation / needed[node]
        settled[node] = max(cases[REPORTS, node], cases[JUNK, node], cases[COPY, node]) >= 1
    disputed, sizes = _share_disputes(against_pairs, index, accusation, needed, settled)
    trust, suspect, handling = (
        np.empty(nodes),
        np.empty(nodes, np.bool_),
        np.empty((3, nodes), np.bool_),
    )
    for node in range(nodes):
        cases[REPORTS, node] = max(cases[REPORTS, node], disputed[node])
        strongest = 0.0
        for kind in range(len(cases)):
            strongest = max(strongest, cases[kind, node])
        suspect[node] = strongest >= 1
        trust[node] = max(1 - strongest, 0) * (conditions[node] == liveness.WORKING)
        # What others hear from a junk node may be true but for its power: each frame decides.
        handling[0, node] = max(cases[REPORTS, node], cases[JUNK, node]) >= 1
        handling[1, node] = cases[COPY, node] >= 1
        handling[2, node] = max(cases[POWER, node], cases[SHIFT, node]) >= 0.5
    return cases, sizes, trust, suspect, handling


@compiled
def _share_disputes(
    against: Floats, index: Ints, accusation: float, needed: Floats, settled: Mask
) -> tuple[Floats, Floats]:
    """The case against each node from its links' disputes, and the mean size of its lies.

    A dispute has two ends. A node answers for its own if over a third of the mesh is against it,
    which no minority of liars can arrange, or if they last and the scene sides with its peers. The
    worst node takes its disputes with it, and then the rest are judged again.
    """
    nodes = len(index)
    cases, sizes, taken = np.zeros(nodes), np.zeros(nodes), settled.copy()
    strength, lasting = np.empty(against.shape[1]), np.empty(against.shape[1])
    counts, total = np.zeros((nodes, nodes), np.bool_), 0.0
    for p in range(len(strength)):
        strength[p] = min(max(against[DISPUTE, p] / accusation - 0.5, 0), 1)
        lasting[p] = min(against[DISPUTE, p] / (LASTING * accusation), 1)
        total += strength[p]
    while total > 0:
        worst, most, peers = -1, 0.0, np.zeros(nodes)
        for node in range(nodes):
            for peer in range(nodes):
                # A dispute with a node that is already named says nothing against one that is not.
                counts[node, peer] = (
                    peer != node and not taken[peer] and needed[peer] >= needed[node]
                )
                peers[node] += strength[index[node, peer]] * counts[node, peer]
        for node in range(nodes):
            sided = size = 0.0
            for peer in range(nodes):
                p = index[node, peer]
                if not counts[node, peer] or strength[p] == 0:
                    continue
                tilt = against[TILT, p] * (1 if node < peer else -1)
                size += strength[p] * against[SIZE, p]
                # One liar is likelier than several, so the end with more disputes needs less.
                if peers[node] / needed[node] > peers[peer] / needed[peer] + 0.5:
                    sided += lasting[p] * (tilt + PARSIMONY)
                else:
                    sided += lasting[p] * max(tilt - DECISIVE, 0) / (1 - DECISIVE)
            if worst < 0 or not taken[node]:
                sizes[node] = max(sizes[node] * taken[node], size / max(peers[node], 1e-6))
            if not taken[node]:
                cases[node] = (
                    max(
                        sided / SIDED / max(nodes / 12, 1.0),
                        peers[node] / (nodes // 3 + BEYOND_A_THIRD),
                    )
                    / needed[node]
                )
                if cases[node] >= 1 and peers[node] / needed[node] > most:
                    worst, most = node, peers[node] / needed[node]
        if worst < 0:
            break
        taken[worst] = True
    return cases, sizes
