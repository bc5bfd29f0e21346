from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

from CardiacMotionLib import Grid, Mask
from CardiacMotionLib.io.itk import to_image
from CardiacMotionLib.model.sampling import Resampler, interpolate, sample

rng = np.random.default_rng(0)


@pytest.mark.parametrize("hand", [1, -1])
def test_indices_and_positions_agree_with_itk(oblique, hand):
    grid = replace(oblique, direction=oblique.direction * (1, 1, hand))
    image = to_image(np.zeros(grid.shape), grid)
    index = rng.uniform(0, 8, (5, 3))
    expected = np.array([image.TransformContinuousIndexToPhysicalPoint(each) for each in index])
    np.testing.assert_allclose(grid.index_to_lps(index), expected)
    np.testing.assert_allclose(grid.lps_to_index(expected), index)
    np.testing.assert_allclose(grid.centres()[3, 2, 1], image.TransformIndexToPhysicalPoint((1, 2, 3)))
    np.testing.assert_allclose(grid.normal, grid.direction[:, 2])


def test_a_cropped_grid_keeps_its_voxels_in_place(oblique):
    box = np.s_[2:7, 1:9:2, 4:]
    np.testing.assert_allclose(oblique.cropped(box).centres(), oblique.centres()[box])


def test_a_grid_around_points_has_its_margin(oblique):
    points = rng.normal(50, 20, (30, 3))
    grid = Grid.around(points, 2.0, 5.0, oblique.direction)
    index = grid.lps_to_index(points)
    for room in (index.min(axis=0), np.array(grid.size) - 1 - index.max(axis=0)):
        assert ((room >= 2.49) & (room <= 3)).all()


def test_a_mask_contains_its_own_voxels_and_no_others(oblique):
    mask = Mask(rng.random(oblique.shape) > 0.5, oblique)
    np.testing.assert_array_equal(mask.contains(oblique.centres()), mask.voxels)
    assert mask.contains(mask.positions()).all()
    assert not mask.contains(mask.positions() + 100).any()
    assert not mask.contains(np.full((1, 3), np.nan)).any()


def test_sampling_agrees_with_itk(oblique):
    voxels = rng.random(oblique.shape, np.float32)
    points = oblique.index_to_lps(rng.uniform(0, 8, (20, 3)))
    expected = [to_image(voxels, oblique).EvaluateAtPhysicalPoint(each, sitk.sitkLinear) for each in points]
    np.testing.assert_allclose(sample(voxels, oblique, points), expected, atol=1e-5)


@pytest.mark.parametrize("axes", [2, 3])
def test_interpolation_slopes_match_finite_differences(axes):
    image, index = rng.random((6, 7, 8)), rng.uniform(0, 5, (axes, 40))
    slices = rng.integers(0, 6, 40)
    value, *slopes = interpolate(image, index, slices=slices, gradient=True)
    places = [slices, *index[::-1]] if axes == 2 else index[::-1]
    np.testing.assert_allclose(value, ndimage.map_coordinates(image, places, order=1))
    for slope, step in zip(slopes, 1e-7 * np.eye(axes), strict=True):
        ahead = interpolate(image, index + step[:, None], slices=slices)[0]
        np.testing.assert_allclose(slope, (ahead - value) / 1e-7, atol=1e-5)


def test_resampling_leaves_a_ramp_where_it_was(oblique):
    grid = replace(oblique, size=(70, 45, 24))
    ramp = np.array([0.3, -0.5, 0.2])
    blur = Resampler(grid, 3.0, 3.5)
    inner = np.s_[4:-4, 4:-4, 4:-4]
    assert blur.grid.spacing == pytest.approx([3.5] * 3)
    np.testing.assert_allclose(
        blur(grid.centres() @ ramp)[inner], (blur.grid.centres() @ ramp)[inner], atol=0.01
    )
