"""Large steps in plain cine: each slice matched with the reference directly."""

import numpy as np
from scipy import linalg

from ..prior import Prior
from .flow import shifts_in_slices
from .samples import Samples

_ERROR_MM = 2.0  # of one sample's displacement
_MODES = 160  # the search resolves no finer ones


class Search:
    """Gives the prior's weights that come nearest to what each view's slices show."""

    def __init__(self, prior: Prior, samples: Samples, reference: int) -> None:
        self._rank, self._reference = prior.rank, reference
        self._views = []
        normal = _ERROR_MM**2 * np.eye(3 * min(_MODES, prior.rank))
        for number, view in enumerate(samples.views):
            places = samples.places[samples.home == number]
            values = prior.at(places)[:, :_MODES].astype(float)
            normal += np.kron(values.T @ values, np.eye(3) - np.outer(view.grid.normal, view.grid.normal))
            self._views.append((view, places, values))
        self._factor = linalg.cho_factor(normal)

    def weights(self, step: int) -> np.ndarray:
        weights = np.zeros((self._rank, 3))
        if step == self._reference:
            return weights
        pull = np.sum(
            [
                values.T @ shifts_in_slices(view.intensities[[self._reference, step]], view.grid, at)
                for view, at, values in self._views
            ],
            axis=0,
        )
        weights[: len(pull)] = linalg.cho_solve(self._factor, pull.ravel()).reshape(-1, 3)
        return weights
