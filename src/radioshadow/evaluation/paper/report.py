"""A reproduction as Markdown tables, figures and JSON."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from radioshadow.evaluation.paper import figures
from radioshadow.evaluation.paper.claims import HIGH, LEEWAY, judge_claims
from radioshadow.evaluation.paper.experiments import Reproduction, Results, Trials
from radioshadow.evaluation.paper.plan import (
    CLEAN,
    FAULTS,
    GUARD,
    NODE_ATTACKS,
    PAPER_SNR,
    QUICK,
    REPORTED,
    SCREENED,
    STANDARD,
    Condition,
    Scale,
    guarded,
)
from radioshadow.io.atomic import replacing

REPORT, NUMBERS = "report.md", "results.json"
NOISE_FIGURE, ATTACK_FIGURE = "paper-noise.png", "paper-attacks.png"
CONVERGENCE_FIGURE = "paper-convergence.png"


def write_report(reproduction: Reproduction, folder: Path) -> None:
    numbers = json.dumps(_numbers(reproduction), indent=1)
    for name, text in ((NUMBERS, numbers), (REPORT, _markdown(reproduction))):
        with replacing(folder / name) as file:
            file.write(f"{text}\n".encode())
    figures.save_noise_figure(reproduction, folder / NOISE_FIGURE)
    figures.save_convergence_figure(reproduction, folder / CONVERGENCE_FIGURE)
    figures.save_attack_figure(reproduction, folder / ATTACK_FIGURE)


def claims_section(reproduction: Reproduction) -> str:
    rows = [
        (
            claims[0].subject,
            claims[0].claimed,
            *(f"{claim.measured:.1f}% {claim.verdict}" for claim in claims),
        )
        for claims in zip(*map(judge_claims, reproduction.meshes), strict=True)
    ]
    header = ("Accuracy of", "Claimed", *(results.mesh.title for results in reproduction.meshes))
    parts = [
        "## Do the claims reproduce?",
        _table(header, rows),
        f'Yes means within {LEEWAY:g} points of the claim, at least {HIGH:g}% for "high", and '
        "exactly 100% for the worst trial. Most nodes is one more than half.",
    ]
    if reproduction.scale == QUICK:
        parts.append(
            f"**This quick run used one frame in {QUICK.thinning}. It shows that the experiments "
            "work, and is no verdict on the paper.**"
        )
    return "\n\n".join(parts)


def _markdown(reproduction: Reproduction) -> str:
    scale, meshes = reproduction.scale, reproduction.meshes
    return "\n\n".join(
        [
            "# The paper's experiments on the SPAN captures",
            f"Seed {reproduction.seed}. Each figure is the percentage of "
            f"{meshes[0].mesh.test_frames} single test frames placed in the true 3 ft cell. "
            "A classifier answers with its "
            "likeliest class. `+ guard` and `consensus` run the whole pipeline, where `unknown` "
            "counts as a miss. `cnn (paper)` is defended against a mix of faults and lies, and "
            "`cnn (forewarned)` against the very noise of the paper's test.",
            claims_section(reproduction),
            f"## Noise: the paper's Figures 4, 5 and 6\n\n![Figures 4 to 6]({NOISE_FIGURE})",
            *(_noise_section(results, scale) for results in meshes),
            "## Convergence: the paper's section 5.3\n\n`cnn (paper)` on the test frames, by "
            f"SNR, as it trains.\n\n![Accuracy against epochs]({CONVERGENCE_FIGURE})",
            f"## Dead and tampered nodes\n\n![Accuracy against nodes taken]({ATTACK_FIGURE})",
            *(_attack_section(results, scale) for results in meshes),
            *(_standard_section(results) for results in meshes if results.mesh.complete),
            *(_fault_section(results) for results in meshes if results.mesh.complete),
        ]
    )


def _noise_section(results: Results, scale: Scale) -> str:
    mesh = results.mesh
    levels = {"no noise": CLEAN} | {f"{snr} dB": mesh.noise(snr) for snr in scale.snrs}
    levels[f"{PAPER_SNR} dB, of raw readings"] = mesh.raw_noise
    names, noisy = results.tried(mesh.raw_noise), mesh.noise(PAPER_SNR)
    rows = [
        (label, f"{level.k:.1f} dB", *_accuracies(results, names, level))
        for label, level in levels.items()
    ]
    rows += [
        (
            f"{PAPER_SNR} dB, {which} of {scale.trials} trials",
            f"{noisy.k:.1f} dB",
            *(f"{pick(results.trials[n][noisy]):.1f}" if n in REPORTED else "" for n in names),
        )
        for which, pick in (("worst", min), ("best", max))
    ]
    return (
        f"### {mesh.title}\n\nThe signal is {mesh.signal_db:.1f} dB RMS after background "
        f"elimination, and {mesh.raw_db:.0f} dB before.\n\n{_table(('SNR', 'Noise', *names), rows)}"
    )


def _attack_section(results: Results, scale: Scale) -> str:
    names = results.tried(results.mesh.raw_noise)
    rows = [
        (f"{attack} {k}", *_accuracies(results, names, Condition(attack, k)))
        for attack in NODE_ATTACKS
        for k in results.mesh.counts_taken(scale)
    ]
    return f"### {results.mesh.title}\n\n{_table(('Attack', *names), rows)}"


def _standard_section(results: Results) -> str:
    def cell(names: list[str], conditions: Sequence[Condition]) -> str:
        means = (np.mean([results.accuracy(name, each) for each in conditions]) for name in names)
        return " / ".join(f"{mean:.1f}" for mean in means)

    tried = results.tried(STANDARD[-1])
    columns = {name: [name, guarded(name)] for name in tried if guarded(name) in tried}
    columns[GUARD] = [GUARD]
    groups = {f"{each.attack} {each.k:g}": (each,) for each in STANDARD} | {"**mean**": STANDARD}
    rows = [
        (label, *(cell(names, group) for names in columns.values()))
        for label, group in groups.items()
    ]
    return (
        f"## The {len(STANDARD)} standard attacks, unguarded / guarded\n\n{results.mesh.title}.\n\n"
        + _table(("Attack", *columns), rows)
    )


def _fault_section(results: Results) -> str:
    def cell(name: str, condition: Condition) -> str:
        named = results.liars_named[name].get(condition)
        accused = f"{results.honest_accused[name][condition][0]:.1f}"
        return f"{named[0]:.1f} / {accused}" if named else f"– / {accused}"

    names = [name for name in (*SCREENED, GUARD) if name in results.trials]
    rows = [
        (f"{each.attack} {each.k:g}", "yes" if seen else "no", *(cell(n, each) for n in names))
        for each, seen in FAULTS.items()
    ]
    return (
        "## Faulty nodes: the networks' own output, beside the guard\n\n"
        f"{results.mesh.title}. The percentage of lying nodes flagged / of honest ones, in single "
        "frames.\n\n" + _table(("Attack", "Trained on", *names[:-1], "guard"), rows)
    )


def _accuracies(results: Results, names: list[str], condition: Condition) -> list[str]:
    return [f"{results.accuracy(name, condition):.1f}" for name in names]


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ("---", *("---:" for _ in header[1:]))
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def _records(trials: Trials) -> list[dict[str, Any]]:
    return [
        {"method": name, **condition._asdict(), "trials": percentages}
        for name, conditions in trials.items()
        for condition, percentages in conditions.items()
    ]


def _numbers(reproduction: Reproduction) -> dict[str, Any]:
    meshes = [
        {
            "nodes": results.mesh.nodes,
            "spacing_ft": results.mesh.spacing_ft,
            "test_frames": results.mesh.test_frames,
            "signal_db": results.mesh.signal_db,
            "claims": [
                asdict(claim) | {"reproduced": claim.reproduced} for claim in judge_claims(results)
            ],
            "accuracy": _records(results.trials),
            "liars_named": _records(results.liars_named),
            "honest_accused": _records(results.honest_accused),
            "convergence": asdict(results.convergence),
        }
        for results in reproduction.meshes
    ]
    return {"scale": reproduction.scale.name, "seed": reproduction.seed, "meshes": meshes}
