"""`rti`: radio tomographic imaging (Wilson and Patwari), the field's baseline.

Each link's loss is modelled as the sum of the attenuation inside an ellipse around it; the image
is the regularised least-squares inverse of that, and the person is its peak. An image always has
a peak, so whether anyone is there is left to the link model.
"""

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.averages import mean_of_present
from radioshadow.inference.verdict import Verdict
from radioshadow.localizers.evidence import Evidence
from radioshadow.model import body
from radioshadow.model.links import LinkModel

ELLIPSE_DETOUR = 0.06  # metres
CORRELATION_LENGTH = 1.0  # metres
REGULARISATION = 1.0  # noise against signal power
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

    def weigh(self, change: Floats, verdict: Verdict) -> Evidence:
        chosen = np.where(self._chosen, change, np.nan)
        both_ways = np.concatenate([chosen, chosen.swapaxes(1, 2)])
        loss = -np.nan_to_num(mean_of_present(both_ways, axis=0))[self._pairs]
        image = self._projection @ loss
        peak = float(image.max())
        cells = SHARPNESS * (image - peak) / max(peak, 1e-6)
        evidence = np.concatenate([np.full(self._spot_count, -2 * SHARPNESS), cells])
        return Evidence(verdict.presence, (evidence,))


def _prior_covariance(cell: Floats, cells: Floats) -> Floats:
    covariance: Floats = np.exp(-np.linalg.norm(cells - cell, axis=1) / CORRELATION_LENGTH)
    return covariance
