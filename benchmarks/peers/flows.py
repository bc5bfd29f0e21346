"""Dense flows: SimpleITK's demons, on volumes or slice by slice, and OpenCV's DIS optical flow."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from CardiacMotionLib import Grid

from . import Step

_BRIGHTEST = 99  # the percentile that becomes white
_THIN_MM = 3.0  # slices closer than this show motion across them


def demons(loops: list, smoothing: float, levels: int, iterations: int, diffeomorphic: int) -> Step:
    """On whole volumes. A single plane is an image of its own."""
    field = partial(_demons_field, smoothing, levels, iterations, diffeomorphic)
    return _combined(loops, lambda pair, grid: field(pair.squeeze(), grid).reshape(*grid.shape, -1))


def slice_demons(loops: list, smoothing: float, levels: int, iterations: int, diffeomorphic: int) -> Step:
    return _combined(
        loops, partial(_by_slice, partial(_demons_field, smoothing, levels, iterations, diffeomorphic))
    )


def dis(loops: list, finest: int, patch: int, refinement: int) -> Step:
    method = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    method.setFinestScale(finest)
    method.setPatchSize(patch)
    method.setVariationalRefinementIterations(refinement)

    def field(pair: np.ndarray, grid: Grid) -> np.ndarray:
        greys = np.clip(255 * pair / np.percentile(pair, _BRIGHTEST), 0, 255).astype(np.uint8, order="C")
        return method.calc(*greys, None) * grid.spacing[:2]

    return _combined(loops, partial(_by_slice, field))


def _by_slice(field: Callable, pair: np.ndarray, grid: Grid) -> np.ndarray:
    return np.array([field(each, grid) for each in pair.swapaxes(0, 1)])


def _demons_field(
    smoothing: float, levels: int, iterations: int, diffeomorphic: int, pair: np.ndarray, grid: Grid
) -> np.ndarray:
    fixed, moving = images = [sitk.GetImageFromArray(each) for each in pair]
    spacing = grid.spacing[: pair.ndim - 1]
    for each in images:
        each.SetSpacing(spacing.tolist())
    found = None
    for level in reversed(range(levels)):
        factors = [max(1, int(2**level * spacing.min() / each + 0.3)) for each in spacing]
        small_fixed, small_moving = (sitk.BinShrink(each, factors) for each in (fixed, moving))
        method = (
            sitk.DiffeomorphicDemonsRegistrationFilter()
            if diffeomorphic
            else sitk.FastSymmetricForcesDemonsRegistrationFilter()
        )
        method.SetNumberOfIterations(iterations)
        method.SetStandardDeviations([smoothing * min(1, 1.5 * spacing.min() / each) for each in spacing])
        start = (
            [] if found is None else [sitk.Resample(found, small_fixed, useNearestNeighborExtrapolator=True)]
        )
        found = method.Execute(small_fixed, small_moving, *start)
    return sitk.GetArrayFromImage(found)


def _combined(loops: list, field: Callable[[np.ndarray, Grid], np.ndarray]) -> Step:
    """Each view is registered alone, and their displacements are then combined by least squares.

    A thick slice counts for the directions in its plane, and less the further off it lies.
    """

    def step(frame: int, following: int, wall: np.ndarray, points: np.ndarray) -> np.ndarray:
        normal, pull = np.tile(1e-6 * np.eye(3), (len(points), 1, 1)), np.zeros_like(points)
        for voxels, grid in loops:
            shifts = np.moveaxis(field(voxels[[frame, following]].astype(np.float32), grid), -1, 0)
            axes, index = len(shifts), grid.lps_to_index(points)
            own = [ndimage.map_coordinates(each, index.T[::-1], order=1, mode="nearest") for each in shifts]
            off_mm = np.abs(index[:, 2] - np.clip(index[:, 2], 0, grid.size[2] - 1)) * grid.spacing[2]
            across = 0 if axes == 2 else 1 if grid.spacing[2] < _THIN_MM else 1e-3
            seen = (
                (grid.direction * (1, 1, across)) @ grid.direction.T / (1 + (off_mm / 5) ** 2)[:, None, None]
            )
            normal += seen
            pull += np.einsum("nij,nj->ni", seen, np.column_stack(own) @ grid.direction[:, :axes].T)
        return points + np.linalg.solve(normal, pull[..., None])[..., 0]

    return step
