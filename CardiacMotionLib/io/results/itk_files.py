"""The files that ITK writes for a result: its images, and its splines as one transform a frame."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ...model.grid import Grid
from ...model.motion import Motion
from ..itk import grid_of, to_image

_HEADER_BYTES = 2**15


def write_image(path: Path, voxels: np.ndarray, grid: Grid, *, compress: bool = False) -> None:
    with _room(path, voxels):
        sitk.WriteImage(to_image(voxels, grid), str(path), useCompression=compress, compressionLevel=1)


def read_image(path: Path) -> tuple[np.ndarray, Grid]:
    image = sitk.ReadImage(str(path))
    return sitk.GetArrayFromImage(image), grid_of(image)


def write_transforms(folder: Path, motion: Motion) -> None:
    folder.mkdir()
    lattice = motion.lattice
    transform = sitk.BSplineTransform(3, 3)
    transform.SetFixedParameters(
        np.concatenate([lattice.size, lattice.origin, lattice.spacing, lattice.direction.ravel()]).tolist()
    )
    for frame, coefficients in zip(motion.frames, motion.coefficients, strict=True):
        parameters = np.moveaxis(coefficients, -1, 0).ravel().astype(float)
        transform.SetParameters(parameters.tolist())
        with _room(path := _transform_path(folder, frame), parameters):
            sitk.WriteTransform(transform, str(path))


def read_transforms(folder: Path, frames: range) -> tuple[Grid, np.ndarray]:
    """The lattice, and the coefficients [frame, z, y, x, 3]."""
    rows = []
    for frame in frames:
        transform = sitk.ReadTransform(str(_transform_path(folder, frame)))
        rows.append(np.array(transform.GetParameters()))
    size, origin, spacing, direction = np.split(np.array(transform.GetFixedParameters()), [3, 6, 9])
    lattice = Grid(tuple(size), spacing, origin, direction)
    return lattice, np.moveaxis(np.reshape(rows, (len(frames), 3, *lattice.shape)), 1, -1)


def _transform_path(folder: Path, frame: int) -> Path:
    return folder / f"frame_{frame:03d}.h5"


@contextmanager
def _room(path: Path, content: np.ndarray) -> Iterator[None]:
    """Tries a file's size out first: on a full disk, HDF5 floods the terminal and leaves the file open."""
    path.write_bytes(bytes(content.nbytes + _HEADER_BYTES))
    path.unlink()
    try:
        yield
    except RuntimeError as error:
        raise OSError(f"ITK failed to write {path.name}") from error
