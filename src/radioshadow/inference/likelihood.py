"""The likelihood of one frame under any scene, with noise, gains and lying nodes fitted."""

from typing import NamedTuple

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.inference import kernels, peeling
from radioshadow.inference.gains import fit_gains, without_gains
from radioshadow.model.links import COMMON_NOISE, LinkModel

GHOST = -1.0
"""The size of a body that stood in the calibration and has left: its shadows are now gains."""
UNCALM_PENALTY = 2.0  # for a level of disturbance that an empty area does not show
SIZE_PENALTY = 2.0  # for a body that is not of the usual size
SPACE_PENALTY = 3.0  # for other surroundings than were found before


class Scene(NamedTuple):
    """Bodies of one kind in some cells (none: nobody), over one of the model's baselines."""

    cells: tuple[int, ...] = ()
    space: int = 0
    size: float = 1.0
    baseline: int = 0
    fan: int | None = None
    """The cell of something that stirs the links and casts no shadow."""

    def of(self, cells: tuple[int, ...]) -> "Scene":
        return Scene(cells, self.space, self.size, self.baseline)


class Explanation(NamedTuple):
    """A scene, with the nuisance parameters that make it fit a frame best."""

    scene: Scene
    score: float
    states: Ints
    """For each node, one of `peeling`'s states."""
    margins: Floats
    """`[3, node]`: how much better than honesty false reports, junk or a copy would fit."""
    fits: Floats
    """Each pair's terms, in the rows that `peeling` names."""
    white: int
    level: int
    """Indices into the parameters' `receiver_noise` and `disturbances`."""
    gains: Floats
    """`[as receiver or sender, node]` in dB."""
    readings: Floats
    """The frame less those gains."""
    paid: float
    """Their penalties."""
    effect: Floats
    """The scene's mean and variance `[2, channel, pair]`."""


class Likelihood:
    """What stays the same from frame to frame."""

    def __init__(self, links: LinkModel, guarded: bool) -> None:
        self.links, self.guarded = links, guarded
        parameters = links.parameters
        self.whites = np.square(parameters.receiver_noise, dtype=np.float32)
        self.shares = np.array(
            [
                (np.log1p(-share), UNCALM_PENALTY * (n >= parameters.calm_levels))
                for n, (_, share) in enumerate(parameters.disturbances)
            ],
            np.float32,
        )
        """For each level of disturbance, the log share of inliers, and its penalty."""
        levels = [(db**2, np.log(share)) for db, share in parameters.disturbances]
        self.noises: Floats = np.array(
            [[(white, *level) for level in levels] for white in self.whites], np.float32
        )
        """`kernels`' `noise` for each receivers' noise and level of disturbance."""
        self.sizes = np.array([*parameters.body_sizes, GHOST], np.float32)
        # Part of a link's noise is common to its two directions.
        self.quiet = np.array(
            [COMMON_NOISE * links.quiet, (1 - COMMON_NOISE) * links.quiet, links.sensitivity]
        )
        nodes = len(links.nodes)
        # A node of a small mesh has few links on which to show that it lies, and more channels
        # make every link's term larger.
        penalty = parameters.lie_penalty + min(nodes / 4, parameters.lie_penalty)
        self.lie_penalty: float = penalty * len(links.quiet) ** 0.5

    def penalties(self, reports: Mask, links: Mask, unsteady: Mask) -> Floats:
        """`[3, node]`: for false reports, for false links, and for a change of gain.

        Nodes that are known to forge their `reports` or all their `links` are paid to be set aside.
        """
        lie = self.lie_penalty if self.guarded else 1e9
        usual = [0.75 * lie, lie, self.links.parameters.gain_penalty]
        penalties = np.outer(usual, np.ones(len(reports))).astype(np.float32)
        penalties[:2, reports] = [[-3 * lie], [-2 * lie]]
        penalties[:2, links] = [[-lie], [-3 * lie]]
        penalties[2, reports | unsteady] = 0.5
        return penalties


class FrameLikelihood:
    """Scores scenes against one frame. `quiet` is its `kernels` table of that name."""

    def __init__(
        self, likelihood: Likelihood, readings: Floats, quiet: Floats, penalties: Floats
    ) -> None:
        self.model, self.links = likelihood, likelihood.links
        self.readings, self.quiet, self.penalties = readings, quiet, penalties
        self.known = peeling.known_states(penalties)
        self.trusted = peeling.heeded(self.known, self.links.pairs.ends)
        self._honest = self.known.tobytes().count(peeling.HONEST)
        self.lies = kernels.lie_terms(readings, quiet)
        self._effects: dict[Scene, Floats] = {}
        self.explained: dict[Scene, Explanation] = {}

    def effect(self, scene: Scene) -> Floats:
        """A scene's mean and variance `[2, channel, pair]`."""
        if (effect := self._effects.get(scene)) is None:
            links, cells = self.links, np.array(scene.cells, np.intp)
            means, variances = links.mean[scene.space], links.variance[scene.space]
            effect = self._effects[scene] = kernels.effect(means, variances, cells, scene.size)
            if scene.baseline:
                effect[0] += links.baselines[scene.baseline]
            if scene.fan is not None:
                effect[1] += links.flutter[scene.fan]
        return effect

    def explain(self, scene: Scene) -> Explanation:
        if not scene.cells:
            scene = Scene(baseline=scene.baseline, fan=scene.fan)
        if (known := self.explained.get(scene)) is not None:
            return known
        found = self._fit(scene, self.trusted)
        if found.readings is not self.readings and self.newly_aside(found):
            # Those nodes' lies have had a say in the gains.
            again = self._fit(scene, peeling.heeded(found.states, self.links.pairs.ends))
            found = again if again.score > found.score else found
        self.explained[scene] = found
        return found

    def _fit(self, scene: Scene, heeded: Floats) -> Explanation:
        model, pairs, effect = self.model, self.links.pairs, self.effect(scene)
        gains, paid, moved = fit_gains(
            self.readings, self.quiet, effect, pairs.ends, heeded, self.penalties[2]
        )
        readings = without_gains(self.readings, gains, pairs.ends) if moved else self.readings
        score, states, margins, fits, white, level = peeling.explain(
            readings, self.quiet, effect, self.lies, self.penalties,
            pairs.ends, pairs.index, model.noises, model.shares,
        )  # fmt: skip
        return Explanation(
            scene, score - paid, states, margins, fits, white, level, gains, readings, paid, effect
        )

    def newly_aside(self, explanation: Explanation) -> bool:
        """Whether it sets aside a node that is not known to lie."""
        return explanation.states.tobytes().count(peeling.HONEST) < self._honest

    def allow_copies_of(self, rivals: list[Explanation]) -> None:
        """Let a node lie by showing a rival scene on all its links."""
        self.lies = np.array([*self.lies, *(rival.fits[peeling.BOTH] for rival in rivals)])
        self.explained.clear()

    def view(
        self, explanation: Explanation, heeded: Floats | None = None, level: int | None = None
    ) -> Floats:
        """The frame as an explanation sees it: less its gains, and by default with its level of
        disturbance and without the nodes that it sets aside."""
        if heeded is None:
            same = explanation.states.tobytes() == self.known.tobytes()
            ends = self.links.pairs.ends
            heeded = self.trusted if same else peeling.heeded(explanation.states, ends)
        noise = self.model.noises[explanation.white, explanation.level if level is None else level]
        return kernels.observe(explanation.readings, self.quiet, heeded, noise)

    def scan(self, view: Floats, others: Scene, space: int, size: float) -> Floats:
        """How much better the view fits with one more body in each cell."""
        effect, links = self.effect(others), self.links
        return kernels.scan(
            view, effect[0], effect[1], links.mean[space], links.variance[space], size
        )

    def best_body(self, view: Floats, scene: Scene) -> tuple[int, float, float, float]:
        """The surroundings and size that suit the body in the scene's cell, how well it fits, and
        how much worse it would fit as a `GHOST`."""
        links, sizes = self.links, self.model.sizes
        level, cells = links.baselines[scene.baseline], np.array(scene.cells, np.intp)
        fits = kernels.body_fits(view, level, links.mean, links.variance, cells, sizes).tolist()
        # The usual size, and the surroundings that were found before, are likelier.
        fit, space, size = max(
            (fit - SIZE_PENALTY * (size > 0) - SPACE_PENALTY * (space != scene.space), space, size)
            for space, row in enumerate(fits)
            for size, fit in enumerate(row[:-1])
        )
        return space, links.parameters.body_sizes[size], fit, fit - max(row[-1] for row in fits)
