"""The guard as a stage of the pipeline: a frame in; a verdict and findings out."""

from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.fix import Finding
from radioshadow.guard.liveness import Liveness, silent_nodes
from radioshadow.guard.trust import REASONS, Symptoms, Trust, diagnose, glaring
from radioshadow.guard.verdict import Judge, Verdict
from radioshadow.links.model import LinkModel

NEVER = 1e9  # a price at which no node is thrown out


@dataclass(frozen=True)
class Report:
    verdict: Verdict
    believed: Mask
    """The readings `[channel, rx, tx]` that a localizer may use."""
    trust: Floats
    findings: tuple[Finding, ...]


class Guard:
    """With `enabled` off every node is believed; with `remember` off each frame stands alone."""

    def __init__(
        self, links: LinkModel, ids: tuple[str, ...], enabled: bool, remember: bool
    ) -> None:
        self.judge = Judge(links)
        self.trust = Trust(len(ids))
        self._liveness = Liveness((len(links.calibrated), len(ids), len(ids)))
        self._ids, self._enabled, self._remember = ids, enabled, remember

    def check(self, rss: Floats, change: Floats, seconds: float) -> Report:
        """Judge a frame that came `seconds` after the one before."""
        nobody = np.zeros(len(self._ids), bool)
        if self._remember:
            self._liveness.update(rss, seconds)
        dead = self._liveness.dead if self._remember else silent_nodes(rss)
        findings = [
            Finding(self._ids[node], "silent", "neither reports nor is heard")
            for node in np.flatnonzero(dead)
        ]
        if not self._enabled:
            verdict = self.judge.examine(change, NEVER)
            return Report(verdict, np.isfinite(change), self.trust.score, tuple(findings))

        stuck = self._liveness.stuck & ~dead if self._remember else nobody
        if stuck.any():
            change = np.where(stuck[:, None], np.float32(np.nan), change)
            findings += [
                Finding(self._ids[node], "stuck", "repeats one report while its peers see changes")
                for node in np.flatnonzero(stuck)
            ]
        verdict = self.judge.examine(change, self.trust.price_factors)
        believed = verdict.believed
        if self._remember:
            self.trust.update(verdict)
            suspect, trust = self.trust.suspect & ~dead & ~stuck, self.trust.score * ~stuck
        else:
            suspect, trust = glaring(verdict), 1.0 * (verdict.best.thrown == 0)
        if suspect.any():
            believed = believed & ~suspect[:, None]
            symptoms = self.trust.symptoms if self._remember else diagnose(verdict)
            findings += [self._accuse(node, symptoms) for node in np.flatnonzero(suspect)]
        return Report(verdict, believed, trust, tuple(findings))

    def _accuse(self, node: int, symptoms: Symptoms) -> Finding:
        reason = REASONS[int(symptoms.reasons[node].argmax())]
        detail = {
            "shifted": f"shifted by about {symptoms.shift_db[node]:+.0f} dB",
            "erratic": "erratic readings that fit no place",
            "contradicts": "contradicts its peers",
        }[reason]
        return Finding(self._ids[node], reason, detail)
