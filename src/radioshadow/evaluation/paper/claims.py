"""What the paper says, as ranges that a measurement either falls in or does not."""

from dataclasses import dataclass

from radioshadow.evaluation.paper.experiments import Results
from radioshadow.evaluation.paper.plan import (
    CLEAN,
    PAPER_BE_CNN,
    PAPER_CNN,
    PAPER_SNR,
    REPORTED,
    Condition,
)

LEEWAY = 3.0
HIGH = 90.0


@dataclass(frozen=True)
class Claim:
    subject: str
    claimed: str
    lowest: float
    highest: float
    measured: float

    @property
    def reproduced(self) -> bool:
        return self.lowest <= self.measured <= self.highest

    @property
    def verdict(self) -> str:
        if self.reproduced:
            return "yes"
        return "**no**, higher" if self.measured > self.highest else "**no**"


def judge_claims(results: Results) -> list[Claim]:
    mesh, cnn = results.mesh, PAPER_CNN
    noisy = mesh.noise(PAPER_SNR)

    def about(name: str, setting: str, condition: Condition, claimed: int) -> Claim:
        measured = results.accuracy(name, condition)
        subject = f"{name}, {setting}"
        return Claim(subject, f"{claimed}%", claimed - LEEWAY, claimed + LEEWAY, measured)

    def high(attack: str, harm: str) -> Claim:
        measured = results.accuracy(cnn, Condition(attack, mesh.majority))
        return Claim(f"{cnn}, most nodes {harm}", "high", HIGH, 100, measured)

    trials = results.trials[cnn][noisy]
    return [
        about(cnn, "no noise", CLEAN, 100),
        about(PAPER_BE_CNN, "no noise", CLEAN, 100),
        *(about(name, f"SNR {PAPER_SNR} dB", noisy, value) for name, value in REPORTED.items()),
        Claim(f"{cnn}, worst of {len(trials)} trials", "100%", 100, 100, min(trials)),
        high("dead", "dead"),
        high("random-links", "tampered"),
    ]
