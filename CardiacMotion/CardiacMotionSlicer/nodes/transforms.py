"""A motion as grid transforms. Slicer cannot save a scene that holds a B-spline as ToParent."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import slicer

from CardiacMotionLib.io.results.tissue import tissue_samples
from CardiacMotionLib.model.bspline import basis
from CardiacMotionLib.model.grid import Grid
from CardiacMotionLib.model.motion import Motion

from .geometry import FLIP, ijkToRas, imageOf
from .scene import Node

_TOLERANCE_MM = 0.02
_MOST_DIVISIONS = 4
_PROBES = 60


def transformNodes(motion: Motion) -> Iterator[Node]:
    """For each frame, a node in no scene whose ToParent carries points of the reference frame there."""
    divisions = next((n for n in range(1, _MOST_DIVISIONS) if _isCloseEnough(motion, n)), _MOST_DIVISIONS)
    for transform in _transforms(motion, divisions):
        node = slicer.vtkMRMLTransformNode()
        node.SetAndObserveTransformToParent(transform)
        yield node


def _isCloseEnough(motion: Motion, divisions: int) -> bool:
    probes = tissue_samples(motion, _PROBES)[-2 * _PROBES :]
    return all(
        np.linalg.norm(
            [transform.TransformPoint(probe) for probe in FLIP * probes] - FLIP * exact, axis=1
        ).max()
        < _TOLERANCE_MM
        for transform, exact in zip(_transforms(motion, divisions), motion.carry(probes), strict=True)
    )


def _transforms(motion: Motion, divisions: int) -> Iterator[Any]:
    """The splines sampled `divisions` times a cell, from the second control point on, where they are zero."""
    lattice = motion.lattice
    x, y, z = (_sampling(count, divisions) for count in lattice.size)
    grid = Grid((len(x), len(y), len(z)), origin=lattice.index_to_lps((1, 1, 1)), direction=lattice.direction)
    direction = ijkToRas(replace(grid, origin=np.zeros(3)))
    for coefficients in motion.coefficients:
        shifts = np.einsum("kz,jy,ix,zyxc->kjic", z, y, x, FLIP * coefficients, optimize=True)
        image = imageOf(shifts.astype(np.float32, order="C"))
        image.SetOrigin(FLIP * grid.origin)
        image.SetSpacing(lattice.spacing / divisions)
        transform = slicer.vtkOrientedGridTransform()
        transform.SetGridDirectionMatrix(direction)
        transform.SetDisplacementGridData(image)
        transform.SetInterpolationModeToCubic()
        yield transform


def _sampling(count: int, divisions: int) -> np.ndarray:
    """[sample, control point] along one axis."""
    index = np.linspace(1, count - 2, (count - 3) * divisions + 1)
    return basis(Grid((count, 1, 1)), np.outer(index, (1, 0, 0))).toarray()
