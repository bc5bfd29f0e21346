import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from CardiacMotionLib import Cine, Grid, Mask, Motion, Points
from CardiacMotionLib.model.bspline import faded, lattice_around
from CardiacMotionLib.model.evidence import Evidence, Quality

OBLIQUE = Rotation.from_euler("xyz", [25, -40, 70], degrees=True).as_matrix()


def random_case(*, left_handed=False, planar=False, frames=range(2, 7), with_points=True, seed=0):
    """A random motion of a ball, and its view, on an oblique, anisotropic, off-centre grid."""
    rng = np.random.default_rng(seed)
    direction = OBLIQUE * (1, -1 if left_handed else 1, 1)
    grid = Grid((60, 50, 1 if planar else 40), (1.1, 1.3, 1.6), (-71, 38, 112), direction)
    centre = grid.corners().mean(axis=0)
    mask = Mask(np.linalg.norm(grid.centres() - centre, axis=-1) < 12, grid, "Jane Doe/wall.nrrd")
    places = rng.permutation(mask.positions())[:50]
    lattice = lattice_around(mask.positions(), 7.0, direction, planar=planar)
    shifts = rng.normal(size=(len(frames), np.prod(lattice.size), 3)) * (1, 1, not planar) @ direction.T
    shifts[1] = 0
    match, error = rng.random((2, len(frames), len(places)), np.float32)
    error[0] = np.nan
    seen = direction @ np.diag([1, 1, not planar]) @ direction.T
    quality = Quality(
        np.tile(seen, (len(places), 1, 1)), match, error, 0 * match, np.full(len(places), np.nan)
    )
    times = np.cumsum(rng.uniform(30, 50, frames.stop + 1))
    motion = Motion(
        *faded(lattice, shifts),
        frames=frames,
        reference_frame=frames[1],
        times_ms=times[frames.start : frames.stop],
        evidence=Evidence(places, quality, 6.0),
        mask=mask,
        points=Points(("apex", "Größe, ü", "=1+1"), places[:3], "Jane Doe.csv") if with_points else None,
        coverage="several",
        repeats=(frames[1], frames[-1]),
        acquisition="tagged",
        method="speckle",
        settings={"patch_mm": 9.0, "coherence": True},
        findings={"drift_mm": 0.25, "shifts": [[1.0, 2.0]]},
        warnings=("Frame 4 is blank.",),
    )
    voxels = rng.integers(50, 200, (len(times), *grid.shape), np.uint8)
    return motion, [Cine(voxels, grid, times, "Jane Doe/echo.dcm")]


@pytest.fixture
def case():
    return random_case
