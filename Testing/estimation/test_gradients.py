"""The solve over all frames, against finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from CardiacMotionLib import SpeckleSettings
from CardiacMotionLib.estimation.carried import Carried
from CardiacMotionLib.estimation.field import Field
from CardiacMotionLib.estimation.patches import Patches
from CardiacMotionLib.estimation.terms import ImageTerm, VolumeTerm

rng = np.random.default_rng(0)


def everywhere(points):
    return np.ones(points.shape[:-1], bool)


@pytest.fixture(scope="module")
def scene(oblique):
    grid = replace(oblique, size=(60, 40, 20))
    images = (
        ndimage.gaussian_filter(rng.normal(size=(1, *grid.shape)), 2).repeat(3, axis=0).astype(np.float32)
    )
    tissue = grid.index_to_lps(rng.uniform((20, 14, 7), (40, 26, 12), (600, 3)))
    field = Field(tissue, tissue, grid, None, SpeckleSettings(), planar=False, resolved=True)
    return grid, images, tissue, field


def tiles(scene, axes):
    grid, images, tissue, _ = scene
    patches = Patches.tiling(images, grid, everywhere, tissue, axes=axes, size_mm=5, samples=40)
    return (
        patches
        if axes == 3
        else replace(patches, along=np.tile(grid.normal + 0.3 * grid.direction[:, 0], (len(patches), 1)))
    )


@pytest.mark.parametrize("axes", [2, 3])
def test_a_deformed_patch_has_the_slopes_of_its_values(scene, axes):
    patches = tiles(scene, axes)
    motion = rng.normal(0, 1, (len(patches), 3)), np.eye(3) + rng.normal(0, 0.1, (len(patches), 3, 3))
    seen, _ = patches.look(0, patches.centres, *motion)
    for axis, step in enumerate(np.eye(axes, dtype=np.float32)[..., None] * 0.001):
        ahead, behind = (
            replace(patches, offsets=patches.offsets + each).look(0, patches.centres, *motion)[0][0]
            for each in (step, -step)
        )
        miss = seen[1 + axis] - (ahead - behind) / 0.002
        assert np.linalg.norm(miss) < 0.02 * np.linalg.norm(seen[1 + axis])


def test_a_square_slides_to_the_tissue_that_lands_in_its_slice(scene):
    patches, stretch = tiles(scene, 2), np.eye(3) + rng.normal(0, 0.1, (3, 3))
    gradients = np.broadcast_to(stretch, (len(patches), 3, 3))

    def carry(points):
        return (points - patches.centres[0]) @ stretch.T + patches.centres[0] + 3

    origins = patches.slid(patches.centres, carry(patches.centres) - patches.centres, gradients)
    np.testing.assert_allclose((carry(origins) - patches.centres) @ patches.grid.normal, 0, atol=1e-9)


@pytest.mark.parametrize("axes", [2, 3])
def test_the_image_term_is_the_quadratic_of_its_matches(scene, axes):
    field = scene[3]
    carried = Carried(field, [tiles(scene, axes)], 3, 0)
    weights, change = rng.normal(0, 0.1, (2, 3, 3, field.modes.shape[1])).astype(np.float32)
    matches, gradients = carried.match(weights)
    term = ImageTerm(carried, matches, gradients, np.eye(3), 1.0)

    def cost(change):
        moves = np.linalg.solve(gradients, np.moveaxis(carried.displace(change), 0, -1)[..., None])[..., 0]
        apart = moves[matches.pairs[:, 1]] - moves[matches.pairs[:, 0]]
        bend = np.einsum("pn,pni,ijn,pnj", matches.weights, apart, matches.structure, apart)
        return bend / 2 + np.einsum("ipn,pni", matches.slopes, apart)

    assert np.vdot(term.gradient, change) == pytest.approx((cost(change) - cost(-change)) / 2, rel=0.01)
    assert np.vdot(term.curvature(change), change) == pytest.approx(cost(change) + cost(-change), rel=0.01)


@pytest.mark.parametrize("incompressible", [False, True])
def test_the_volume_term_has_the_gradient_of_its_penalty(scene, incompressible):
    _, _, tissue, field = scene
    weights, change = rng.normal(0, 1, (2, 3, 2, field.modes.shape[1]))

    def penalty(weights):
        def carry(points):
            return points + np.einsum("nr,itr->tni", field.at(points), weights)

        slopes = [(carry(tissue + step) - carry(tissue - step)) / 0.2 for step in 0.1 * np.eye(3)]
        volumes = np.linalg.det(np.stack(slopes, axis=-1))
        beyond = volumes - volumes.clip(1 / 1.1, 1.1)
        return (beyond**2 + incompressible * 0.2**2 * np.log1p(((volumes - 1) / 0.2) ** 2)).sum() / 2 / 0.1**2

    term = VolumeTerm(field.slopes_at(tissue), weights, 1.1, incompressible)
    expected = (penalty(weights + 1e-4 * change) - penalty(weights - 1e-4 * change)) / 2e-4
    assert np.vdot(term.gradient, change) == pytest.approx(expected, rel=0.01)
