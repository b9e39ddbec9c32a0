"""An audit's findings as text for the terminal."""

from collections.abc import Sequence

from radioshadow.evaluation.audit.findings import Findings, Point, WorstPoint
from radioshadow.evaluation.audit.walks import WalkFindings
from radioshadow.evaluation.tables import percent, print_table


def print_audit(findings: Findings) -> None:
    print("Accurate / confidently wrong, in % of single frames with a person, by nodes taken:\n")
    worst = findings.worst_of_all.curve
    curves: dict[str, Sequence[Point | WorstPoint]] = {**findings.attacks, "worst case": worst}
    rows = [
        (name, *(f"{100 * (p.accuracy or 0):.0f}/{100 * (p.wrong or 0):.0f}" for p in points))
        for name, points in curves.items()
        if findings.reach.get(name) != "nothing"
    ]
    print_table(("attack", *(str(point.k) for point in worst)), rows)
    print(f"\nWith no attack, {percent(findings.clean.accuracy)} of those frames are accurate.")
    print(f"Nodes of {findings.nodes} that can be taken before over 5% of frames go wrong:\n")
    cases = findings.worst_of_fixed, findings.worst_of_broadcast, findings.worst_of_all
    rows = [("a person is hidden or moved", *(str(case.withstands) for case in cases))]
    if findings.worst_of_all.empty_frames:
        rows.append(("a person is invented", *(str(case.withstands_phantoms) for case in cases)))
    print_table(("harm", "at random", "chosen, broadcast", "chosen, links"), rows)
    _print_walks(findings.walks)
    print(
        "\nThe broadcast attacker holds its nodes' reports and transmit power;"
        "\nthe links attacker holds every reading to or from them."
    )
    if findings.guard:
        clean, walks = findings.clean, findings.walks
        print(
            "\nThe evidence still favours the median unattacked answer with the influence of any"
            f"\n{clean.median_tolerates_broadcast or 0:g} nodes removed (tolerates_broadcast), or "
            f"of any {clean.median_tolerates or 0:g} with all their links (tolerates)."
            f"\n{len(findings.breaches):,} of {findings.frames_with_liars:,} single frames were "
            "wrong while certified against the nodes taken,"
            f"\nand {sum(point.wrong_but_certified for point in walks.points):,} frames of "
            f"{len(walks.points)} attacked walks."
        )


def _print_walks(walks: WalkFindings) -> None:
    print(
        f"\nUnattacked, a tracked walk of {walks.frames} frames is {percent(walks.clean.wrong)} "
        "wrong."
        "\nThe worst attack found with one fixed set of nodes, by nodes taken:\n"
    )
    rows = [
        (f"{attacker} attacker: {harm}", *(percent(getattr(point, harm)) for point in points))
        for attacker, points in walks.worst.items()
        for harm in ("wrong", "unknown", "phantom")
    ]
    print_table(("", *(str(point.k) for point in walks.worst["links"])), rows)
