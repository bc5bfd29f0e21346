"""A ventricle of no possible size means a wrong spacing; a child's is no such thing."""

from dataclasses import replace

import numpy as np
import pytest

from CardiacMotionLib import Cine, InputError, Mask, read_mask, read_views, track_speckles
from CardiacMotionLib.anatomy.anatomy import Anatomy
from CardiacMotionLib.phantom import echo_phantom
from CardiacMotionLib.tracking.checks import check_size


@pytest.fixture(scope="module")
def adult():
    """A wall 85 mm long."""
    return echo_phantom(size=(110, 130, 1), spacing_mm=0.9, frames=2)


def scaled(phantom, factor):
    grid = replace(phantom.mask_grid, spacing=phantom.mask_grid.spacing * factor)
    return Cine(phantom.views[0].voxels, grid), Mask(phantom.mask.voxels, grid)


def test_a_heart_twice_the_adult_size_asks_for_the_spacing(adult):
    view, mask = scaled(adult, 2.2)
    with pytest.raises(InputError, match=r"no human ventricle is so large.*`spacing`"):
        track_speckles(view, mask=mask, trust_mask=True)


@pytest.mark.parametrize("length_mm", [20, 33, 135], ids=["preterm", "newborn", "dilated"])
def test_every_human_size_passes(adult, length_mm):
    view, mask = scaled(adult, length_mm / 85)
    assert check_size(Anatomy(mask), view) is None


def test_a_large_mask_that_is_no_ventricle_passes(adult):
    view, mask = scaled(adult, 2.2)
    assert check_size(Anatomy(Mask(np.ones_like(mask.voxels), mask.grid)), view) is None


def test_a_placeholder_spacing_is_refused(data):
    folder = data / "faults/placeholder-spacing"
    with pytest.raises(InputError, match="`spacing`"):
        track_speckles(read_views(folder / "loop.seq.nrrd")[0], mask=read_mask(folder / "wall.nrrd"))
