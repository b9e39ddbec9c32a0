"""What nodes in an attacker's hands do to recorded frames."""

from radioshadow.simulation.attacks.attacker import (
    DELAY,
    Attacker,
    attack_recording,
    find_attack,
    lie_onsets,
)
from radioshadow.simulation.attacks.cases import CASES, Case
from radioshadow.simulation.attacks.forgeries import (
    ATTACKS,
    Attack,
    coming_and_going,
    on_few_links,
    ramped,
    with_varying_power,
)
from radioshadow.simulation.attacks.knowledge import ELSEWHERE, Knowledge
from radioshadow.simulation.attacks.reach import (
    Forgery,
    Reach,
    assert_budget,
    held_links,
    whole_dbm,
    within_reach,
)

__all__ = [
    "ATTACKS",
    "CASES",
    "DELAY",
    "ELSEWHERE",
    "Attack",
    "Attacker",
    "Case",
    "Forgery",
    "Knowledge",
    "Reach",
    "assert_budget",
    "attack_recording",
    "coming_and_going",
    "find_attack",
    "held_links",
    "lie_onsets",
    "on_few_links",
    "ramped",
    "whole_dbm",
    "with_varying_power",
    "within_reach",
]
