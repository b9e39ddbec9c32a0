"""Results as text for the terminal."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table

from radioshadow.evaluation.metrics import Scores, score

if TYPE_CHECKING:
    from radioshadow.evaluation.audit.findings import Findings
    from radioshadow.evaluation.demo import Demo


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}%"


def print_scores(scores: Scores, accused: dict[str, float]) -> None:
    def metres(length: float | None) -> str:
        return "-" if length is None else f"{length:.2f} m"

    tolerates = "-" if scores.median_tolerates is None else f"{scores.median_tolerates:g}"
    rows = [
        ("labelled frames", f"{scores.frames:,}"),
        ("  with a person", f"{scores.occupied_frames:,}"),
        ("accuracy (one person, true 3 ft cell)", percent(scores.accuracy)),
        ("mean error (no position counts 4 m)", metres(scores.mean_error_m)),
        ("median error", metres(scores.median_error_m)),
        ("RMSE", metres(scores.rmse_m)),
        ("presence right", percent(scores.presence)),
        ("  person detected", percent(scores.detected)),
        ("  person read as empty", percent(scores.read_empty)),
        ("  nobody read as occupied", percent(scores.false_alarms)),
        ("unknown", percent(scores.unknown)),
        ("wrong (other state, or over 0.75 m off)", percent(scores.wrong)),
        ("median tolerates", tolerates),
        ("frames accusing a node", percent(scores.accusing)),
        *((f"  node {node}", percent(share)) for node, share in accused.items()),
    ]
    _print_table(("measure", "result"), rows)


def print_audit(findings: Findings) -> None:
    print("Accurate / confidently wrong, in % of single frames, by nodes taken:")
    curves = {name: points for name, points in findings.attacks.items() if name != "noise"}
    rows = [
        (name, *(f"{100 * (p.accuracy or 0):.0f}/{100 * (p.wrong or 0):.0f}" for p in points))
        for name, points in (*curves.items(), ("worst case", findings.worst_of_all))
    ]
    _print_table(("attack", *(str(case.k) for case in findings.worst_of_all)), rows)
    print(f"With no attack, {percent(findings.clean.accuracy)} of frames are accurate.")
    print(
        f"At most 5% are wrong with {findings.withstands_fixed} of {findings.nodes} nodes taken at "
        f"random, or with {findings.withstands_all} chosen adaptively."
    )
    print(
        f"{findings.wrong_but_certified:,} of {findings.frames_with_liars:,} attacked frames were "
        "wrong while certified against the nodes taken."
    )


def print_demo(demo: Demo) -> None:
    intrusion, fix = demo.intrusion, demo.intrusion.last_fix
    print(f"\nSingle frames placed in the right 3 ft cell ({demo.frames} a row):")
    rows = [(name, *map(percent, shares.values())) for name, shares in demo.accuracy.items()]
    _print_table(("attack", *intrusion.outcomes), rows)
    print(
        f"Then someone walks through while nodes {', '.join(intrusion.lying)} lie "
        f"and {', '.join(intrusion.dead)} are dead."
    )
    for name, outcomes in intrusion.outcomes.items():
        print(f"  {name:<16} {score(outcomes).mean_error_m:.2f} m off on average")
    print("\nradioshadow names these nodes:")
    for finding in fix.findings:
        print(f"  {finding.node:>2}  {finding.reason:<12} {finding.detail}")
    print()


def _print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    for position, title in enumerate(header):
        table.add_column(title, justify="right" if position else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)
