"""`rti`: radio tomographic imaging (Wilson and Patwari), the field's baseline.

Each link's loss is modelled as the sum of the attenuation inside an ellipse around it; the image
is the regularised least-squares inverse of that, and the person is its peak. An image always has
a peak, so whether anyone is there is left to the link model.
"""

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.averages import mean_of_present
from radioshadow.model import body
from radioshadow.model.links import LinkModel

ELLIPSE_DETOUR = 0.06  # metres
CORRELATION_LENGTH = 1.0  # metres
REGULARISATION = 1.0  # noise against signal power
SHARPNESS = 25.0


class Tomography:
    def __init__(self, links: LinkModel) -> None:
        cells, self._pairs = links.places, links.pairs
        one, other = self._pairs.ends
        inside = (
            np.array([body.detours(links.nodes, cell)[one, other] for cell in cells])
            <= ELLIPSE_DETOUR
        )
        weights = (inside / np.sqrt(body.link_lengths(links.nodes)[one, other] + 0.1)).T
        spread = np.array([_prior_covariance(cell, cells) @ weights.T for cell in cells])
        signal = weights @ spread
        noise = REGULARISATION * (np.trace(signal) / len(signal) + 1e-9) * np.eye(len(signal))
        self._projection = np.linalg.solve(signal + noise, spread.T).T.astype(np.float32)

        # Only a link's stronger channels reliably weaken when it is blocked.
        heard = links.usable[:, one, other] | links.usable[:, other, one]
        sensitivity = np.where(heard, links.sensitivity, np.inf)
        self._chosen = sensitivity <= np.median(sensitivity, axis=0)

    def reaches(self, cell: int) -> bool:
        return True

    def weigh(self, change: Floats) -> tuple[Floats, None]:
        chosen = np.where(self._chosen, self._pairs.average(change), np.float32(np.nan))
        image = self._projection @ -np.nan_to_num(mean_of_present(chosen, axis=0))
        peak = float(image.max())
        return SHARPNESS * (image - peak) / max(peak, 1e-6), None


def _prior_covariance(cell: Floats, cells: Floats) -> Floats:
    covariance: Floats = np.exp(-np.linalg.norm(cells - cell, axis=1) / CORRELATION_LENGTH)
    return covariance
