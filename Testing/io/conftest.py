"""Small phantoms in the types that scanners store, on oblique, anisotropic, off-centre grids."""

from dataclasses import replace

import numpy as np
import pytest

from CardiacMotionLib.model.grid import Grid
from CardiacMotionLib.phantom import echo_phantom, tagged_phantom
from Testing.io.builders import mr_slices, stored


def mri_views(phantom):
    """Four short-axis slices of oblong pixels, and two long-axis planes."""
    stack, *planes = (stored(view, np.uint16, 4000) for view in phantom.views)
    middle = stack.grid.size[2] // 2
    stack = stack.cropped(np.s_[middle - 2 : middle + 2, 1:, :])
    stack = replace(stack, grid=replace(stack.grid, spacing=stack.grid.spacing * (1, 1.01, 1)))
    return [stack, *planes]


@pytest.fixture(scope="session")
def tagged_heart():
    return tagged_phantom(pixel_mm=2.5, tag_mm=10.0, slice_mm=8.0, gap_mm=2.0, frames=8, long_axis=2)


@pytest.fixture(scope="session")
def mri(tagged_heart):
    return mri_views(tagged_heart)


@pytest.fixture(scope="session")
def plain_mri():
    return mri_views(
        tagged_phantom(pixel_mm=2.5, tag_mm=None, slice_mm=8.0, gap_mm=2.0, frames=8, long_axis=2)
    )


@pytest.fixture
def series(mri):
    """The datasets of `mri`: a list of files for each of its six slices."""
    return mr_slices(mri)


@pytest.fixture(scope="session")
def echo_heart():
    return echo_phantom(size=(40, 38, 46), spacing_mm=2.3, frames=6)


@pytest.fixture(scope="session")
def volume_loop(echo_heart):
    turn, _ = np.linalg.qr(np.random.default_rng(1).normal(size=(3, 3)))
    voxels = stored(echo_heart.views[0], np.uint8, 255).voxels[:, 20:27, 9:27, 4:34]
    grid = Grid(voxels.shape[:0:-1], (0.7, 0.9, 1.3), (-31.0, 12.5, 140.0), turn)
    return replace(echo_heart.views[0], voxels=voxels, grid=grid, times_ms=np.arange(6) * 40.0)


@pytest.fixture(scope="session")
def flat_loop(volume_loop):
    return replace(volume_loop, voxels=volume_loop.voxels[:, :1], grid=Grid((30, 18, 1), (0.3, 0.45, 1.0)))
