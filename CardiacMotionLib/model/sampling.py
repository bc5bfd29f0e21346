"""Reading images between their voxels, and at other resolutions."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .grid import TIE, Grid

_CHUNK = 24_000  # samples whose temporaries fit in the processor's cache
_QUIET = 0.3  # of the typical contrast: flatter regions are not amplified further
_BLOCK = 16
_Block = tuple[slice, slice, np.ndarray]


def interpolate(
    image: np.ndarray, index: np.ndarray, *, slices: np.ndarray | int = 0, gradient: bool = False
) -> np.ndarray:
    """Linear interpolation in `image` [z, y, x] at `index` [(x, y, z), ...], which is clamped to it.

    With only (x, y) it is bilinear, within the given `slices`. The result is [1, ...], or with
    `gradient` the value and then its exact slope along each given axis.
    """
    axes = len(index)
    places = index.reshape(axes, -1)
    last = np.array(image.shape[::-1][:axes], places.dtype)[:, None] - 1
    strides = np.array([1, image.shape[2], image.shape[2] * image.shape[1]])
    corner_offsets = np.array(list(np.ndindex(*[2] * axes))) @ (strides[:axes] * (last[:, 0] > 0))
    layers = (
        np.broadcast_to(np.asarray(slices) * strides[2], index.shape[1:]).reshape(-1) if axes == 2 else None
    )
    flat = image.reshape(-1)
    result = np.empty((1 + axes * gradient, places.shape[1]), image.dtype)
    for start in range(0, places.shape[1], _CHUNK):
        part = slice(start, start + _CHUNK)
        fraction = np.minimum(np.maximum(places[:, part], 0), last)
        cell = np.minimum(np.floor(fraction), np.maximum(last - 1, 0))
        fraction -= cell
        whole = cell.astype(np.intp)
        first = whole[0] + whole[1] * strides[1] + (whole[2] * strides[2] if layers is None else layers[part])
        corners = np.empty((len(corner_offsets), len(first)), image.dtype)
        for corner, offset in zip(corners, corner_offsets, strict=True):
            flat[offset:].take(first, out=corner, mode="clip")
        terms = [corners]
        for share in fraction:
            half = len(terms[0]) // 2
            steps = [term[half:] - term[:half] for term in terms]
            terms = [term[:half] + share * step for term, step in zip(terms, steps, strict=True)]
            terms += steps[:gradient]
        for row, term in zip(result, terms, strict=True):
            row[part] = term[0]
    return result.reshape(len(result), *index.shape[1:])


def sample(image: np.ndarray, grid: Grid, points: np.ndarray) -> np.ndarray:
    """`image` [z, y, x] at LPS `points` [..., 3]; beyond the image, its nearest value."""
    return interpolate(
        image, np.ascontiguousarray(np.moveaxis(grid.lps_to_index(points), -1, 0), np.float32)
    )[0]


class Resampler:
    """Gaussian blurring onto a grid that is no finer, as one banded matrix an axis."""

    def __init__(self, grid: Grid, sigma_mm: ArrayLike, spacing_mm: ArrayLike = 0.0) -> None:
        size = np.array(grid.size)
        step = np.where(size > 1, np.maximum(np.asarray(spacing_mm) / grid.spacing, 1), 1)
        counts = np.floor((size - 1) / step + TIE).astype(int) + 1
        first = (size - 1 - (counts - 1) * step) / 2
        self.grid = replace(
            grid, size=tuple(counts), spacing=grid.spacing * step, origin=grid.index_to_lps(first)
        )
        self._blocks = [
            _banded(size[axis], first[axis] + step[axis] * np.arange(counts[axis]), sigma)
            for axis, sigma in enumerate(np.maximum(np.asarray(sigma_mm) / grid.spacing, 0.1))
        ]

    def __call__(self, images: np.ndarray) -> np.ndarray:
        """[..., z, y, x] in, the same on `self.grid` out, as float32."""
        images = images.astype(np.float32, copy=False)
        leading, (_, height, width) = images.shape[:-3], images.shape[-3:]
        x, y, z = self._blocks
        images = _along_rows(z, images.reshape(math.prod(leading), -1, height * width))
        images = _along_rows(y, images.reshape(-1, height, width)).reshape(-1, width)
        result = np.empty((len(images), self.grid.size[0]), np.float32)
        for rows, columns, weights in x:
            np.matmul(images[:, columns], weights.T, out=result[:, rows])
        return result.reshape(*leading, *self.grid.shape)


def locally_normalised(images: np.ndarray, local: Resampler) -> np.ndarray:
    """`images` less their `local` mean, over their local spread."""
    detail = images - local(images)
    power = local(detail * detail)
    power += _QUIET**2 * power.mean(axis=(-3, -2, -1), keepdims=True) + np.float32(1e-12)
    return detail / np.sqrt(power)


def _banded(count: int, centres: np.ndarray, sigma: float) -> list[_Block]:
    """The matrix of Gaussians about `centres`, in blocks of rows that leave out most of its zeros."""
    weights = np.exp(-0.5 * ((np.arange(count) - centres[:, None]) / sigma) ** 2)
    weights[weights < 1e-3 * weights.max(axis=1, keepdims=True)] = 0
    weights /= weights.sum(axis=1, keepdims=True)
    blocks = []
    for start in range(0, len(centres), _BLOCK):
        rows = slice(start, min(start + _BLOCK, len(centres)))
        used = np.flatnonzero(weights[rows].any(axis=0))
        columns = slice(used[0], used[-1] + 1)
        blocks.append((rows, columns, weights[rows, columns].astype(np.float32)))
    return blocks


def _along_rows(blocks: list[_Block], stack: np.ndarray) -> np.ndarray:
    result = np.empty((len(stack), blocks[-1][0].stop, stack.shape[2]), np.float32)
    for rows, columns, weights in blocks:
        np.matmul(weights, stack[:, columns], out=result[:, rows])
    return result
