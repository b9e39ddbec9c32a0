"""The link model: the physical prior plus a survey's correction, for every cell of the floor."""

from functools import cached_property

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.averages import mean_of_present
from radioshadow.data.floor import inside
from radioshadow.data.grid import Grid
from radioshadow.data.site import Site
from radioshadow.model import body
from radioshadow.model.background import Background
from radioshadow.model.fingerprints import Correction, Fingerprints
from radioshadow.model.pairs import Pairs
from radioshadow.model.parameters import Parameters, Surroundings

NOBODY = -1
"""The tables' last column, which is all zero."""
COMMON_NOISE = 0.65  # the share of a link's noise that its two directions have in common
BEYOND_THE_WALLS = 0.8  # metres round an outline in which a passer-by can still be felt
MOST_ENTRIES = 30_000_000  # in a table; the largest meshes get coarser cells
FAN_VARIANCE = 9.0  # dB² on a link that passes through a fan
KNOWN = 1.5  # times its certainty is how far a cell counts as surveyed
POSTURE = 0.12  # a change repeats to within this share


class LinkModel:
    """What a person does to each link at each place.

    `mean` and `variance` are float32 `[surroundings, channel, pair, cell]`, in dB and dB². A survey
    narrows the surroundings to one.
    """

    def __init__(
        self, site: Site, background: Background, fingerprints: Fingerprints, parameters: Parameters
    ) -> None:
        self.site, self.floor, self.parameters = site, site.floor, parameters
        self.nodes = site.positions
        self.pairs = pairs = Pairs(len(self.nodes))
        self.usable: Mask = np.isfinite(background.mean) & np.outer(site.enabled, site.enabled)
        """The links `[channel, rx, tx]` that have a background and are switched on."""
        self.quiet = pairs.average(background.spread**2)
        """One reading's variance `[channel, pair]` in the empty area."""
        seen = fingerprints.mean + fingerprints.baselines[-1]
        self.asymmetry = np.zeros_like(self.quiet)
        """How much a pair's two directions differed in the survey, in dB²."""
        if len(seen):
            self.asymmetry += np.nan_to_num(
                pairs.average(mean_of_present((seen - seen.swapaxes(2, 3)) ** 2, axis=0))
            )
        self.baselines = pairs.average(fingerprints.baselines)
        self._fade = pairs.average(body.fade_levels(self.nodes, background.mean))
        self.sensitivity = body.sensitivity(self._fade, parameters)

        self.grid = self._lay_grid(fingerprints.spots)
        self.places: Floats = self.grid.centres.copy()
        """The point that each cell stands for: its middle, or its best surveyed spot."""
        spots = fingerprints.spots[np.argsort(fingerprints.frames, kind="stable")]
        self.places[self.grid.cells_of(spots)] = spots
        self._points, self._node_points = (
            it @ np.array([1, 1j]) for it in (self.places, self.nodes)
        )
        self.on_floor: Mask = self.floor.contains(self.places) | (site.outline is None)

        geometry = body.Geometry(self.nodes, self.floor, self.places, parameters)
        self.flutter: Floats = FAN_VARIANCE * body.falloff(geometry.detour.T.copy(), 0.1)
        """The variance `[cell, pair]` that a fan adds. It stirs links and casts no shadow."""
        self.certainty: Floats = np.zeros(len(self.places), np.float32)
        """How well the survey knows each cell, from 0 to 1."""
        spaces = parameters.surroundings[: 1 if len(spots) else None]
        shape = len(spaces), *self.quiet.shape, len(self.places) + 1
        self.mean, self.variance = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        for number, space in enumerate(spaces):
            self.mean[number, ..., :NOBODY], self.variance[number, ..., :NOBODY] = (
                self._surveyed(geometry, fingerprints)
                if len(spots)
                else geometry.effect(space, self._fade)
            )
        self.surveyed = len(spots) > 0
        self.preference: Floats = (
            1 + parameters.survey_preference * self.certainty.astype(float) ** 4
        )
        """How likely a person is to be in each cell, with nothing else to go by."""
        ignored = np.asarray(self.zone_cells[[zone.ignore for zone in site.zones]].any(axis=0))
        self.ignored: Mask | None = ignored if ignored.any() else None
        self._best_known = float(self.certainty.max())
        self.usual_space = 0 if len(spots) else int(_echoing(background.mean))
        """The surroundings to assume until somebody has been seen."""

    def distances_from(self, point: Floats | tuple[float, float]) -> Floats:
        distances: Floats = np.abs(self._points - complex(point[0], point[1]))
        return distances

    def near(self, cell: int, metres: float) -> Mask:
        near: Mask = np.abs(self._points - self._points[cell]) < metres
        return near

    def nodes_near(self, cells: tuple[int, ...], metres: float) -> Mask:
        near = np.zeros(len(self.nodes), bool)
        for cell in cells:
            near |= np.abs(self._node_points - self._points[cell]) < metres
        return near

    def stand_in(self, point: tuple[float, float], cell: int | None) -> int:
        """That cell if it is close to the point, or else the nearest."""
        close = self.parameters.same_place / 2
        if cell is not None and abs(self._points[cell] - complex(*point)) < close:
            return cell
        return self.nearest_cell(point)

    def temperature(self, cells: tuple[int, ...] = ()) -> float:
        """For a person who was in the first of `cells`, or who may be anywhere."""
        free, surveyed = self.parameters.temperatures
        known = min(KNOWN * float(self.certainty[cells[0]]), 1) if cells else self._best_known
        return free + (surveyed - free) * known

    def felt(self, anyone: Floats, space: int) -> Floats:
        """The expected disturbance `[channel, pair]`, given the chance of someone in each cell."""
        weights = np.append(anyone, 0).astype(np.float32)
        felt: Floats = self.variance[space] @ weights + np.abs(self.mean[space] @ weights)
        return felt

    def nearest_cell(self, point: Floats | tuple[float, float]) -> int:
        return int(self.distances_from(point).argmin())

    @cached_property
    def zone_cells(self) -> Mask:
        """`[zone, cell]`. A zone smaller than a cell gets the nearest one."""
        cells = np.zeros((len(self.site.zones), len(self.places)), bool)
        for row, zone in zip(cells, self.site.zones, strict=True):
            corners = np.multiply(zone.polygon, self.site.metres_per_unit)
            row[:] = inside(corners, self.places) & self.on_floor
            row[self.nearest_cell(corners.mean(axis=0))] |= not row.any()
        return cells

    def _lay_grid(self, spots: Floats) -> Grid:
        margin = BEYOND_THE_WALLS if self.site.outline else 0.0
        outline = self.floor.outline
        points = np.vstack([self.nodes, spots, outline - margin, outline + margin])
        return Grid.around(points, MOST_ENTRIES // self.quiet.size)

    def _surveyed(self, geometry: body.Geometry, prints: Fingerprints) -> tuple[Floats, Floats]:
        seen, spread = (
            np.moveaxis(self.pairs.average(table), 0, -1)
            for table in (prints.mean, prints.variance)
        )
        at_spots = body.Geometry(self.nodes, self.floor, prints.spots, self.parameters)
        quiet = self.quiet[..., None]
        priors = {
            space: at_spots.effect(space, self._fade) for space in self.parameters.surroundings
        }

        def misfit(choice: tuple[Surroundings, float]) -> float:
            (mean, variance), size = priors[choice[0]], choice[1]
            total = size * variance + quiet
            squares = (seen - size * mean) ** 2 + spread
            return float(
                np.nansum(prints.frames * (np.log(total) + 5 * np.log(4 + squares / total)))
            )

        choices = [(space, size) for space in priors for size in self.parameters.body_sizes]
        space, size = min(choices, key=misfit)
        errors, expected = seen - size * priors[space][0], size * priors[space][1] + quiet
        correction = Correction(prints, self.places, self.parameters)
        self.certainty = correction.certainty
        mean, variance = geometry.effect(space, self._fade)
        mean = size * mean + correction.mean(errors)
        total = (size * variance + quiet) * correction.variance_factor(errors, spread, expected)
        # Nobody stands the same way twice.
        return mean, np.maximum(total - quiet, 0) + (POSTURE * mean) ** 2


def _echoing(background: Floats) -> bool:
    """Only echoes make a link differ between channels, by more than 3 dB."""
    heard = background[:, np.isfinite(background).all(axis=0)]
    return bool(len(heard) > 1 and heard.size and heard.std(axis=0, ddof=1).mean() > 3.0)
