"""Results as text for the terminal."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table

from radioshadow.evaluation.metrics import Scores

if TYPE_CHECKING:
    from radioshadow.evaluation.demo import Demo
    from radioshadow.evaluation.scoring import Evaluation


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}%"


def metres(length: float | None) -> str:
    return "-" if length is None else f"{length:.2f} m"


def print_evaluation(result: Evaluation) -> None:
    several = any(row.people > 1 for row in result.people)
    if several:
        print("Frames with at most one person:\n")
    _print_scores(result, result.accused)
    if several:
        print("\nFrames by the number of people there:\n")
        _print_columns(
            "people",
            {str(row.people): row for row in result.people},
            frames=("frames", "{:,}".format),
            counted_right=("counted\nright", percent),
            counted_too_many=("counted\ntoo many", percent),
            all_found=("each within\n1 m", percent),
            mean_error_m=("mean\nerror", metres),
            read_empty=("read as\nempty", percent),
            accusing=("accusing\na node", percent),
        )
    if result.zones:
        print("\nZones, while someone is in them and while nobody is:\n")
        _print_columns(
            "zone",
            result.zones,
            occupied_frames=("frames with\nsomeone", "{:,}".format),
            detected=("someone:\noccupied", percent),
            read_empty=("someone:\nempty", percent),
            cleared=("nobody:\nempty", percent),
            false_alarms=("nobody:\noccupied", percent),
        )


def _print_columns(
    kind: str, rows: Mapping[str, object], **columns: tuple[str, Callable[[Any], str]]
) -> None:
    cells = [
        (name, *(show(getattr(row, field)) for field, (_, show) in columns.items()))
        for name, row in rows.items()
    ]
    print_table((kind, *(title for title, _ in columns.values())), cells)


def _print_scores(scores: Scores, accused: dict[str, float]) -> None:
    def nodes(count: float | None) -> str:
        return "-" if count is None else f"{count:g}"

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
        ("median tolerates", nodes(scores.median_tolerates)),
        ("median tolerates_broadcast", nodes(scores.median_tolerates_broadcast)),
        ("frames accusing a node", percent(scores.accusing)),
        *((f"  node {node}", percent(share)) for node, share in accused.items()),
    ]
    print_table(("measure", "result"), rows)


def print_demo(demo: Demo) -> None:
    intrusion, contenders = demo.intrusion, list(demo.intrusion.attacked)
    print(f"\nSingle frames placed in the right 3 ft cell, of {demo.frames}:\n")
    rows = [(name, *map(percent, shares.values())) for name, shares in demo.accuracy.items()]
    print_table(("attack", *contenders), rows)
    print("\nFrames of a walk placed within 0.75 m:\n")
    before, after = zip(*map(intrusion.followed, contenders), strict=True)
    attack = f"{len(intrusion.lying)} nodes lie, {len(intrusion.dead)} are dead"
    rows = [("no attack", *map(percent, before)), (attack, *map(percent, after))]
    print_table(("attack", *contenders), rows)
    print(f"\nNodes {', '.join(intrusion.lying)} lied and {', '.join(intrusion.dead)} were dead.")
    print("radioshadow named:")
    for finding in sorted(intrusion.last_fix.findings, key=lambda finding: int(finding.node)):
        print(f"  node {finding.node:>2}  {finding.detail}")
    print()


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False, show_edge=False)
    for position, title in enumerate(header):
        table.add_column(title, justify="right" if position else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)
