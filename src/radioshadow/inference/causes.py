"""The hypotheses with nobody there: a calm area, a disturbance, a fan, a pet, something in an
ignored zone, or a shadow that has left the background."""

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.inference import kernels, peeling
from radioshadow.inference.likelihood import GHOST, Explanation, FrameLikelihood, Scene

PLAIN_SHADOW = 5.0  # penalties; a body that casts more is no fan
PLAIN_GHOST = 14.0  # nats over the calm area
FAN_SHARE = 0.3  # of the disturbance penalty


class Causes:
    """`previous` holds each pair's value in the last frame, and `novel` is whether they changed.

    `small` is whether a small mover is expected, and `followed` whether a person is being tracked.
    """

    def __init__(
        self,
        frame: FrameLikelihood,
        previous: Floats | None,
        novel: bool,
        small: bool,
        followed: bool,
    ) -> None:
        self._frame, self._links, self._parameters = frame, frame.links, frame.links.parameters
        self._previous, self._novel, self._small, self._followed = previous, novel, small, followed
        self._penalties: dict[Scene, float] = {}
        self._scanned = False

    def consider(self, view: Floats, person: Scene, fit: float, shadow: float) -> None:
        """Add the causes that could rival a `person` who fits the view so well.

        `shadow` is how much worse the same body would fit if it strengthened its links.
        """
        frame, links, parameters = self._frame, self._links, self._parameters
        penalty, nobody = parameters.disturbance_penalty, person.of(())
        fan = Scene(baseline=person.baseline, fan=person.cells[0])
        if self._previous is not None and shadow < PLAIN_SHADOW * penalty:
            # A fan stirs links about their usual level, so one frame does not resemble the last.
            level = links.baselines[person.baseline]
            weighted = links.flutter[fan.fan] * view[2] * (view[0] - level)
            alike = (
                np.vdot(weighted, self._previous - level) > np.vdot(weighted, view[0] - level) / 2
            )
            if not alike and kernels.total_fit(view, frame.effect(fan)) > fit - penalty:
                self._penalties[fan] = FAN_SHARE * penalty
        if self._scanned:
            return
        self._scanned = True

        def add(size: float, penalty: float, allowed: Floats | float = 0.0) -> None:
            cell = int((frame.scan(view, nobody, person.space, size) + allowed).argmax())
            self._penalties[Scene((cell,), person.space, size, person.baseline)] = penalty

        if shadow < (0 if self._novel else 2 * penalty):
            add(GHOST, penalty * (1 + self._novel))
        if self._small:
            add(parameters.pet_size, penalty * self._followed)
        if links.ignored is not None and not self._followed:
            for size in (1.0, parameters.faintest_size):
                add(size, 0.0, np.where(links.ignored, 0, -np.inf))

    def add_baselines(self) -> None:
        for number in range(len(self._links.baselines)):
            self._penalties.setdefault(Scene(baseline=number), 0.0)

    def best(self, scene: Scene) -> tuple[Explanation, float]:
        """The best of them, and its score less its penalty. `scene` gives the usual baseline."""
        best, highest = None, -np.inf
        for cause, penalty in ({Scene(baseline=scene.baseline): 0.0} | self._penalties).items():
            found = self._frame.explain(cause)
            # Furniture moves once. What keeps changing many links is alive.
            if self._novel and found.level >= self._parameters.calm_levels and cause.fan is None:
                penalty += self._parameters.disturbance_penalty
            if best is None or found.score - penalty > highest:
                best, highest = found, found.score - penalty
        assert best is not None
        return best, highest

    def describe(self, nobody: Explanation) -> tuple[bool, bool]:
        """Whether it is more than an empty area shows, and whether it is a shadow that has left."""
        ghost = nobody.scene.size == GHOST
        unproven = (
            self._frame.newly_aside(nobody)
            and not np.isin(
                nobody.states[self._frame.known == peeling.HONEST], (peeling.HONEST, peeling.JUNK)
            ).all()
        )
        calm = nobody.level < self._parameters.calm_levels and nobody.scene.fan is None
        # Some cell always fits a few chance gains, so a ghost has to be plain to see.
        lead = nobody.score - self._frame.explain(nobody.scene.of(())).score
        return bool(ghost or unproven or not calm), ghost and lead > PLAIN_GHOST and not self._novel
