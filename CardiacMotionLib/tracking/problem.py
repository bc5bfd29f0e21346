"""All that a term may read."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..anatomy.anatomy import Anatomy
from ..model.annotations import Annotations
from ..model.bspline import deformation
from ..model.points import Points
from ..model.settings import TrackingSettings
from .acquisition import Acquisition
from .multiview.views import View
from .patches import Patches
from .prior import Prior
from .warp import Warp

FEWEST_STEPS = 10
"""With fewer, a wall moves by more than its thickness from one to the next."""


@dataclass(frozen=True, eq=False)
class Problem:
    """The motion sought is that of the coefficients `earlier` + Φw."""

    prior: Prior
    frames: tuple[int, ...]
    """Each step's frame."""
    reference: int
    """The reference frame's step."""
    settings: TrackingSettings
    acquisition: Acquisition
    anatomy: Anatomy | None
    tissue: np.ndarray
    """Points [n, 3] from all over what is followed."""
    warp: Warp | None = None
    """The images' patches; None in a correction, which does without the images."""
    short_axes: Sequence[View] = ()
    """The views of plain cine in which the blood's border is to be followed."""
    cine_views: Sequence[View] = ()
    """All views of plain cine whose anatomy is to be followed, those among them."""
    is_cycle: bool = False
    """Whether the last step leads back to the first."""
    earlier: np.ndarray | None = None
    """The coefficients of the solution that is being corrected."""
    points: Points | None = None
    annotations: Annotations = field(default_factory=Annotations)
    echo_border: Patches | None = None
    """Coarse patches along the endocardium, in an apical plane of echo."""

    @property
    def has_large_steps(self) -> bool:
        return len(self.frames) < FEWEST_STEPS

    @property
    def directions(self) -> np.ndarray:
        return self.acquisition.directions

    def coefficients(self, weights: np.ndarray) -> np.ndarray:
        coefficients = self.prior.coefficients(weights)
        return coefficients if self.earlier is None else coefficients + self.earlier

    def earlier_motion(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The displacements [step, n, 3] and the deformation gradients [step, n, 3, 3] at w = 0."""
        if self.earlier is None:
            shape = (len(self.frames), len(points), 3)
            return np.zeros(shape, np.float32), np.broadcast_to(np.eye(3, dtype=np.float32), (*shape, 3))
        return deformation(self.prior.lattice, self.prior.basis(points, slopes=True), self.earlier)
