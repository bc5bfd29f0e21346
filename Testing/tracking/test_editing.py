"""The carried wall, and edits of it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from CardiacMotionLib import InputError, Mask, correct, measure, read_mask, read_views, register_views
from CardiacMotionLib.anatomy.cavity import enclosed, is_solid
from CardiacMotionLib.model.annotations import Annotations
from CardiacMotionLib.model.grid import Grid
from CardiacMotionLib.phantom import echo_phantom
from CardiacMotionLib.tracking.drawings import interpreted
from CardiacMotionLib.tracking.editing import carried_wall, edited_slices

END_SYSTOLE = 9


@pytest.fixture(scope="module")
def phantom():
    return echo_phantom(size=(56, 54, 70), spacing_mm=1.6, frames=3, beats=None)


@pytest.fixture(scope="module")
def study(data):
    wall = read_mask(data / "cine-multiview" / "wall.nrrd")
    views = read_views(data / "cine-multiview" / "dicom", mask=wall)
    motion = register_views(views, wall, frames=range(END_SYSTOLE + 1))
    return motion, carried_wall(motion, END_SYSTOLE, views[0].grid)


def gls(motion):
    return measure(motion, end_diastole=0, end_systole=END_SYSTOLE).summary()["gls_pct"]


def thickened(wall, slices):
    """By a pixel, into the cavity."""
    voxels = wall.voxels.copy()
    for z in slices:
        voxels[z] |= ndimage.binary_dilation(voxels[z]) & enclosed(voxels[z])
    return replace(wall, voxels=voxels)


def test_the_wall_is_carried_onto_an_oblique_grid(phantom, oblique):
    motion = phantom.exact_motion(7.0)
    grid = Grid.around(phantom.mask.probes, oblique.spacing, 5.0, oblique.direction)
    exact = phantom.mask.contains(motion.carry_back(grid.centres().reshape(-1, 3)[::20], 2))
    carried = carried_wall(motion, 2, grid).voxels.ravel()[::20]
    assert (carried ^ exact).sum() < 0.02 * exact.sum()


def test_a_slice_drawn_as_it_was_tracked_moves_no_tissue_by_more_than_a_pixel(study):
    motion, wall = study
    same = Mask(wall.voxels & (np.arange(wall.grid.size[2]) == 2)[:, None, None], wall.grid)
    after, probes = correct(motion, mask_at={END_SYSTOLE: same}, aligned=True), motion.mask.probes[::20]
    assert np.linalg.norm(after.carry(probes) - motion.carry(probes), axis=-1).max() < wall.grid.spacing[0]


def slice_after(motion, wall, z, drawn):
    """That slice of the carried wall, once it was drawn so."""
    voxels = np.zeros_like(wall.voxels)
    voxels[z] = drawn
    after = correct(motion, mask_at={END_SYSTOLE: Mask(voxels, wall.grid)}, aligned=True)
    return carried_wall(after, END_SYSTOLE, wall.grid).voxels[z]


def radii(section):
    """Of the cavity and of the epicardium, in pixels, as if they were round."""
    return np.sqrt(np.array([enclosed(section).sum(), (enclosed(section) | section).sum()]) / np.pi)


@pytest.mark.parametrize(("inner", "outer"), [(3, 0), (-3, 0), (0, 3)])
def test_the_borders_of_an_edited_slice_end_within_half_a_pixel_of_it(study, inner, outer):
    (motion, wall), z = study, 2
    cavity = ndimage.binary_opening(enclosed(wall.voxels[z]), iterations=2)
    grow = ndimage.binary_erosion if inner > 0 else ndimage.binary_dilation
    whole = ndimage.distance_transform_edt(~(wall.voxels[z] | enclosed(wall.voxels[z]))) <= outer
    drawn = whole & ~(grow(cavity, iterations=abs(inner)) if inner else cavity)
    np.testing.assert_allclose(radii(slice_after(motion, wall, z, drawn)), radii(drawn), atol=0.5)


def test_a_wall_around_a_tiny_cavity_is_not_taken_for_blood(study):
    motion, wall = study
    voxels = np.zeros_like(wall.voxels)
    cavity = enclosed(wall.voxels[1])
    voxels[1] = (wall.voxels[1] | cavity) & ~ndimage.binary_erosion(cavity, iterations=2)
    assert is_solid(Mask(voxels, wall.grid))
    ((_, drawing),) = interpreted(Annotations(((END_SYSTOLE, Mask(voxels, wall.grid)),)), motion).masks
    assert drawing.cavity is None


def test_pixels_that_the_brush_missed_change_nothing(study):
    motion, wall = study
    missed = wall.voxels[2].copy()
    missed[::4, ::4] &= ~ndimage.binary_erosion(missed, iterations=2)[::4, ::4]
    np.testing.assert_array_equal(*(slice_after(motion, wall, 2, each) for each in (missed, wall.voxels[2])))


def test_the_carried_wall_holds_the_tissue_where_the_motion_has_no_inverse_in_the_blood(study):
    motion, wall = study
    deep = Mask(ndimage.binary_erosion(motion.mask.voxels), motion.mask.grid)
    tissue = motion.carry_to(deep.positions(), END_SYSTOLE)
    in_planes = np.abs((wall.grid.lps_to_index(tissue)[:, 2] + 0.5) % 1 - 0.5) * wall.grid.spacing[2] < 0.3
    assert wall.contains(tissue[in_planes]).all()


def test_edits_of_slices_far_apart_are_not_taken_for_a_shorter_ventricle(study):
    motion, wall = study
    drawings = edited_slices(thickened(wall, (1, 3)), motion, END_SYSTOLE)
    after = correct(motion, mask_at=[(END_SYSTOLE, each) for each in drawings], aligned=True)
    assert not after.findings["whole_drawings"]
    assert gls(after) == pytest.approx(gls(motion), abs=1)


def test_a_whole_stack_drawn_as_it_was_tracked_keeps_the_shortening_that_other_views_show(study):
    motion, wall = study
    after = correct(motion, mask_at={END_SYSTOLE: wall}, aligned=True)
    assert gls(after) == pytest.approx(gls(motion), abs=1)


def test_an_erased_slice_is_refused_where_other_views_show_the_base(study):
    motion, wall = study
    erased = replace(wall, voxels=wall.voxels & (np.arange(wall.grid.size[2]) != 3)[:, None, None])
    with pytest.raises(InputError, match="long-axis view"):
        edited_slices(erased, motion, END_SYSTOLE)
