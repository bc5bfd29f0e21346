"""Samples of the wall in every view."""

from dataclasses import dataclass

import numpy as np

from ...anatomy.body import Body
from ..patches import Inside
from ..sliding import slid
from .views import View

_CELL_MM = 3.0  # samples further apart than this have independent noise


@dataclass(frozen=True)
class Samples:
    """Pixel centres in the wall of the reference frame."""

    views: list[View]
    inside: Inside
    places: np.ndarray
    home: np.ndarray
    """The view that each is a pixel of."""
    along: np.ndarray
    """`View.unchanging_along`; zero where nothing has to slide."""
    independence: float
    """How many independent observations one sample is."""

    @classmethod
    def drawn(
        cls, views: list[View], pixels: list[np.ndarray], inside: Inside, wall: Body | None, count: int
    ) -> "Samples":
        """From each view's `pixels` in the wall. Without the `wall` they do not slide."""
        home = np.repeat(np.arange(len(views)), [len(each) for each in pixels])
        cells = np.array([(view.grid.spacing[: view.axes] / _CELL_MM).prod() for view in views])[home].sum()
        chosen = np.sort(np.random.default_rng(0).permutation(len(home))[:count])
        places, home = np.concatenate(pixels)[chosen], home[chosen]
        along = np.zeros_like(places)
        for number, view in enumerate(views):
            if wall is not None and view.axes == 2:
                along[home == number] = view.unchanging_along(places[home == number], wall)
        return cls(views, inside, places, home, along, min(cells / len(chosen), 1.0))

    def slid(self, origins: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """Nearer to the points whose tissue the motion brings into the samples' slices."""
        normals = np.array([view.grid.normal for view in self.views])[self.home]
        return slid(self.places, normals, self.along, origins, shifts)
