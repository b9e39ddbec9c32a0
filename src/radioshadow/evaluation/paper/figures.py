"""The paper's Figures 4 to 6, its rate of convergence, and the curves that it leaves out."""

from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from radioshadow.evaluation.paper.experiments import Reproduction, Results
from radioshadow.evaluation.paper.plan import CLEAN, NODE_ATTACKS, PAPER_SNR, REPORTED, Condition
from radioshadow.evaluation.plots import style

LINES: dict[str, dict[str, Any]] = {
    "cnn (paper)": {"color": style.RED},
    "cnn (forewarned)": {"color": "#eb9a8d", "linewidth": 1.2},
    "be-cnn (paper)": {"color": style.AMBER},
    "svm": {"color": style.PURPLE, "linewidth": 1.2},
    "knn": {"color": style.MUTED, "linewidth": 1.2},
    "rti": {"color": style.INK, "linewidth": 1.2, "linestyle": ":"},
    "cnn": {"color": style.SKY},
    "cnn + guard": {"color": style.BLUE, "linestyle": "--"},
    "consensus": {"color": style.GREEN, "linestyle": "--"},
}
ACCURACY = "frames in the true cell, %"
SIZE = (11.5, 7.2)


def save_noise_figure(reproduction: Reproduction, path: Path) -> None:
    with style.styled_figure(*SIZE) as figure:
        for results, (curves, spread, bars) in _rows(figure, reproduction):
            _against_snr(curves, results, reproduction.scale.snrs)
            _distribution(spread, results)
            _against_claims(bars, results)
        _save(figure, path)


def save_attack_figure(reproduction: Reproduction, path: Path) -> None:
    with style.styled_figure(*SIZE) as figure:
        for results, row in _rows(figure, reproduction):
            counts = results.mesh.counts_taken(reproduction.scale)
            for axes, (attack, title) in zip(row, NODE_ATTACKS.items(), strict=True):
                conditions = [CLEAN, *(Condition(attack, k) for k in counts)]
                _curves(axes, results, [0, *counts], conditions)
                axes.set(title=title, xlabel="nodes taken")
                axes.locator_params("x", integer=True)
        _save(figure, path)


def save_convergence_figure(reproduction: Reproduction, path: Path) -> None:
    with style.styled_figure(SIZE[0], 3.8) as figure:
        row = figure.subplots(1, len(reproduction.meshes), sharey=True, squeeze=False)[0]
        for results, axes in zip(reproduction.meshes, row, strict=True):
            curves = results.convergence
            for noise, accuracy in curves.accuracy.items():
                axes.plot(curves.epochs, accuracy, label=noise)
            middle = curves.pretraining_epochs
            axes.axvspan(middle, curves.epochs[-1], color=style.FAINT, alpha=0.4, linewidth=0)
            for x, stage in ((0.5, "pretraining: BE-CNN"), (1.5, "defence training")):
                axes.text(x * middle, 105, stage, ha="center", color=style.MUTED)
            axes.set(title=results.mesh.title, xlabel="epoch", ylim=(0, 112), xlim=(0, 2 * middle))
        row[0].set_ylabel(ACCURACY)
        _save(figure, path)


def _rows(figure: Figure, reproduction: Reproduction) -> list[tuple[Results, Any]]:
    rows = []
    parts = figure.subfigures(len(reproduction.meshes), squeeze=False)[:, 0]
    for results, part in zip(reproduction.meshes, parts, strict=True):
        part.suptitle(results.mesh.title, x=0.005, ha="left", color=style.MUTED)
        rows.append((results, part.subplots(1, 3)))
    return rows


def _save(figure: Figure, path: Path) -> None:
    lines = figure.axes[0].get_lines()
    figure.legend(handles=lines, loc="outside lower center", ncols=len(lines))
    style.save_figure(figure, path)


def _curves(axes: Axes, results: Results, xs: list[int], conditions: list[Condition]) -> None:
    for name, look in LINES.items():
        ys = [results.accuracy(name, condition) for condition in conditions]
        axes.plot(xs, ys, marker="o", label=name, **look)
    axes.set(ylabel=ACCURACY, ylim=(-2, 103))


def _against_snr(axes: Axes, results: Results, snrs: tuple[int, ...]) -> None:
    conditions = [results.mesh.noise(snr) for snr in snrs]
    _curves(axes, results, list(snrs), conditions)
    labels = [f"{snr}\n{noise.k:.1f}" for snr, noise in zip(snrs, conditions, strict=True)]
    axes.set_xticks(snrs, labels)
    axes.set(title="Figure 4: accuracy against noise", xlabel="SNR, and below it the noise, in dB")


def _distribution(axes: Axes, results: Results) -> None:
    noisy = results.mesh.noise(PAPER_SNR)
    for name in REPORTED:
        axes.ecdf(results.trials[name][noisy], **LINES[name])
    axes.set(
        title=f"Figure 5: trials at SNR {PAPER_SNR} dB", xlabel=ACCURACY, ylabel="share of trials"
    )
    axes.set_xlim(right=min(axes.get_xlim()[1], 100.2))


def _against_claims(axes: Axes, results: Results) -> None:
    noisy, names = results.mesh.noise(PAPER_SNR), list(REPORTED)
    ours = [results.accuracy(name, noisy) for name in names]
    colours = [LINES[name]["color"] for name in names]
    places = range(len(names))
    claimed = axes.barh([y - 0.2 for y in places], list(REPORTED.values()), 0.38, color=style.FAINT)
    measured = axes.barh([y + 0.2 for y in places], ours, 0.38, color=colours)
    for bars in (claimed, measured):
        axes.bar_label(bars, fmt=" %.0f", fontsize=8)
    axes.set_yticks(places, [name.replace(" ", "\n") for name in names])
    axes.set(title=f"Figure 6: at {PAPER_SNR} dB, claims in grey", xlabel=ACCURACY, xlim=(0, 110))
    axes.invert_yaxis()
    axes.grid(False, axis="y")
