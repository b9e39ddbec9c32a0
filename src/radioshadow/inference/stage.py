"""The guard as a stage of the pipeline: a frame in; a verdict and findings out."""

from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.data.fix import Finding
from radioshadow.data.frames import silent_nodes
from radioshadow.inference.blame import assign_blame
from radioshadow.inference.liveness import Liveness
from radioshadow.inference.symptoms import REASONS
from radioshadow.inference.trust import CLEAR_ABOVE, Trust
from radioshadow.inference.verdict import Judge, Verdict
from radioshadow.model.background import ROUNDING_VARIANCE
from radioshadow.model.links import LinkModel

NEVER = 1e9  # a price at which no node is thrown out
GLARING = 3.0  # one frame accuses a node only if its lie gains this many times its price
HINTED = 0.35  # over many frames, this share of the price is enough to look into a node


@dataclass(frozen=True)
class Report:
    verdict: Verdict
    believed: Mask
    """The readings `[channel, rx, tx]` that a localizer may use."""
    doubted: Mask
    """The nodes that the background must not learn from."""
    trust: Floats
    findings: tuple[Finding, ...]


class Guard:
    """With `enabled` off every node is believed; with `remember` off each frame stands alone."""

    def __init__(
        self, links: LinkModel, ids: tuple[str, ...], enabled: bool, remember: bool
    ) -> None:
        self.judge = Judge(links)
        self.trust = Trust(len(ids))
        noisy = bool(links.quiet_variance.mean() > 1.1 * ROUNDING_VARIANCE)
        self._liveness = Liveness((len(links.calibrated), len(ids), len(ids)), noisy)
        self._ids, self._enabled, self._remember = ids, enabled, remember
        self._nobody = np.zeros(len(ids), bool)

    def check(self, rss: Floats, change: Floats, unrest: Floats, seconds: float) -> Report:
        """Judge a frame that came `seconds` after the one before."""
        if self._remember:
            dead, stuck = self._liveness.update(rss, self.trust.suspect, seconds)
        else:
            dead, stuck = silent_nodes(rss), self._nobody
        findings = [
            Finding(self._ids[node], "silent", "neither reports nor is heard")
            for node in dead.nonzero()[0]
        ]
        if not self._enabled:
            verdict = self.judge.examine(change, unrest, NEVER)
            believed = np.isfinite(change)
            return Report(verdict, believed, self._nobody, self.trust.score, tuple(findings))

        if repeating := stuck.nonzero()[0].tolist():
            change = np.where(stuck[:, None], np.float32(np.nan), change)
            detail = "keeps repeating one report"
            findings += [Finding(self._ids[node], "stuck", detail) for node in repeating]
        verdict = self.judge.examine(change, unrest, self.trust.price_factors)
        believed, trust = verdict.believed, self.trust
        blame = assign_blame(verdict, HINTED if self._remember else 1.0)
        if self._remember:
            trust.update(blame, checked=believed.sum(axis=(0, 2)) > 0)
            suspect, scores = trust.suspect & ~(dead | stuck), trust.score * ~stuck
        else:
            suspect = blame.blamed & (blame.gravity > GLARING)
            scores = 1.0 - blame.blamed
        accused = suspect.nonzero()[0].tolist()
        if accused:
            believed = believed & ~suspect[:, None]
            reasons = trust.reasons.argmax(axis=1) if self._remember else blame.reasons
            shifts = trust.shift_db if self._remember else blame.shift_db
            findings += [self._accuse(node, reasons[node], shifts[node]) for node in accused]
        doubted = blame.blamed | (scores < CLEAR_ABOVE)
        return Report(verdict, believed, doubted, scores, tuple(findings))

    def _accuse(self, node: int, reason: int, shift_db: float) -> Finding:
        detail = {
            "shifted": f"shifted by about {shift_db:+.0f} dB",
            "erratic": "erratic readings that fit no place",
            "contradicts": "contradicts its peers",
        }
        return Finding(self._ids[node], REASONS[reason], detail[REASONS[reason]])
