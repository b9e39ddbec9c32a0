"""`rti`: radio tomographic imaging (Wilson and Patwari), the field's baseline.

Each link's loss is modelled as the sum of the attenuation inside an ellipse around it; the image
is the regularised least-squares inverse of that, and the person is its peak.
"""

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.averages import mean_of_present
from radioshadow.guard.verdict import Verdict
from radioshadow.links import body
from radioshadow.links.model import LinkModel
from radioshadow.localizers.evidence import Evidence

ELLIPSE_DETOUR = 0.06  # metres
CORRELATION_LENGTH = 1.0  # metres
REGULARISATION = 1.0  # noise against signal power
PEAK_SIGMAS = 7.0  # an image is occupied when its peak stands this far above calibration noise
SHARPNESS = 25.0


class Tomography:
    def __init__(self, links: LinkModel) -> None:
        nodes, cells = len(links.nodes), links.grid.centres
        self._spot_count = links.spot_count
        self._pairs = np.triu_indices(nodes, 1)
        pairs = np.ravel_multi_index(self._pairs, (nodes, nodes))
        inside = body.BAND_DETOURS[links.bands[links.spot_count :, pairs]] <= ELLIPSE_DETOUR
        weights = (inside / np.sqrt(body.link_lengths(links.nodes)[self._pairs] + 0.1)).T
        spread = np.array([_prior_covariance(cell, cells) @ weights.T for cell in cells])
        signal = weights @ spread
        noise = REGULARISATION * (np.trace(signal) / len(signal) + 1e-9) * np.eye(len(signal))
        self._projection = np.linalg.solve(signal + noise, spread.T).T.astype(np.float32)

        # Only a link's stronger channels reliably weaken when it is blocked.
        sensitivity = np.where(links.calibrated, links.restlessness, np.inf)
        self._chosen = (sensitivity <= np.median(sensitivity, axis=0)).reshape(-1, nodes, nodes)
        variance = links.quiet_variance.mean(axis=0)[pairs] / 2
        self._threshold = PEAK_SIGMAS * float(np.sqrt(self._projection**2 @ variance).max()) + 1e-9

    def weigh(self, change: Floats, verdict: Verdict) -> Evidence:
        chosen = np.where(self._chosen, change, np.nan)
        both_ways = np.concatenate([chosen, chosen.swapaxes(1, 2)])
        loss = -np.nan_to_num(mean_of_present(both_ways, axis=0))[self._pairs]
        image = self._projection @ loss
        peak = float(image.max())
        cells = SHARPNESS * (image - peak) / max(peak, self._threshold / 10)
        evidence = np.concatenate([np.full(self._spot_count, -2 * SHARPNESS), cells])
        return Evidence(20 * (peak / self._threshold - 1), (evidence,))


def _prior_covariance(cell: Floats, cells: Floats) -> Floats:
    covariance: Floats = np.exp(-np.linalg.norm(cells - cell, axis=1) / CORRELATION_LENGTH)
    return covariance
