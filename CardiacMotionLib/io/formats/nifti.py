"""NIfTI, through nibabel. SimpleITK would fill a truncated file with zeros, and turn NaN into zero."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from nibabel import Nifti1Header, Nifti2Header
from nibabel.arrayproxy import ArrayProxy
from nibabel.openers import ImageOpener

from ...model.errors import InputError
from .image import COLOUR_CHANNELS, ImageFile

_MILLIMETRES = {"meter": 1e3, "micron": 1e-3}
_SCANNER = 1  # the code of a form that gives the scanner's coordinates
_PRECISION = 1e-3  # of a matrix that was written with few decimals


def open_file(path: Path) -> ImageFile:
    with ImageOpener(str(path)) as file:
        start = file.read(Nifti2Header.sizeof_hdr)
    kinds = [kind for kind in (Nifti1Header, Nifti2Header) if kind.may_contain_header(start)]
    if not kinds:
        raise ValueError("it does not begin as NIfTI does")
    header = kinds[0](start[: kinds[0].sizeof_hdr], check=False)  # its checks would make up a spacing
    header["vox_offset"] = max(header["vox_offset"], header.single_vox_offset)
    dtype, shape = header.get_data_dtype(), header.get_data_shape()
    if dtype.kind == "c":
        raise InputError(f"{path} has complex voxels. Save their magnitude.")
    sizes = [*shape, *[1] * (4 - len(shape)), *([len(dtype)] if dtype.names else [])]
    colour = [axis for axis in range(4, len(sizes)) if sizes[axis] in COLOUR_CHANNELS][-1:]

    def decode() -> np.ndarray:
        with ImageOpener(str(path)) as file:
            voxels = ArrayProxy(file.fobj, header, mmap=False).get_unscaled()
            file.read(1)  # gzip checks its checksum on reaching the end
        if dtype.names:
            return np.stack([voxels[name] for name in dtype.names], axis=-1)
        slope, intercept = header.get_slope_inter()
        unscaled = slope is None or (slope, intercept) == (1, 0)
        return voxels if unscaled else voxels * np.float32(slope) + np.float32(intercept)

    space_unit, time_unit = header.get_xyzt_units()
    step = float(str(header["pixdim"][4]))  # the decimal that was meant: 0.04, not 0.03999999910
    if time_unit == "unknown" or (time_unit == "sec" and step > 1):  # ITK labels any step as seconds
        time_unit = ""
    to_ras, has_spacing, notes = _geometry(path, header, extended=np.array(sizes[:3]) > 1)
    *steps, origin = to_ras.T * (-1, -1, 1) * _MILLIMETRES.get(space_unit, 1)
    step = step if sizes[3] > 1 else np.nan
    space = range(min(len(shape), 3))
    image = ImageFile(path, decode, sizes, space, colour, np.array(steps)[space], origin, step, time_unit)
    return replace(image, has_spacing=has_spacing, notes=tuple(notes))


def _geometry(path: Path, header: Nifti1Header, extended: np.ndarray) -> tuple[np.ndarray, bool, list]:
    """The 3 × 4 matrix from indices to RAS, whether its spacing is certain, and notes.

    Of the two forms it takes the one that ITK does, so that what was drawn in Slicer fits.
    """
    stated = np.abs(header["pixdim"][1:4].astype(float))
    pixdim = np.where(stated > 0, stated, 1)
    header["pixdim"][:4] = [-1 if header["pixdim"][0] < 0 else 1, *pixdim]
    if not header["sform_code"]:
        form = header.get_qform() if header["qform_code"] else np.diag([*pixdim * (-1, -1, 1), 1])
        return form[:3], bool(stated[extended].all()), []
    sform = header.get_sform()[:3]
    lengths = np.linalg.norm(sform[:, :3], axis=0)
    axes = sform[:, :3] / lengths
    if not np.allclose(axes.T @ axes, np.eye(3), atol=_PRECISION):
        if not header["qform_code"]:
            raise InputError(f"{path} has a sheared grid (sform). Resample it onto axes at right angles.")
        return (
            header.get_qform()[:3],
            True,
            ["The file's sform is sheared, so its qform is used, as in Slicer."],
        )
    differ = extended & ~np.isclose(lengths, pixdim, rtol=_PRECISION)
    only_sform_scaled = differ.any() and (pixdim[extended] == 1).all()
    if header["qform_code"] and header["sform_code"] != _SCANNER and not only_sform_scaled:
        form, spacing, certain = header.get_qform()[:3], pixdim, True
    else:
        placeholder = np.isclose(lengths, 1, rtol=_PRECISION)
        spacing = np.where(placeholder, pixdim, lengths)
        form = np.column_stack([axes * spacing, sform[:, 3]])
        certain = bool((placeholder | (pixdim == 1))[differ].all())
    used = " × ".join(f"{step:.4g}" for step in spacing)
    note = f"The file's sform and pixdim differ in spacing; {used} mm is used."
    return form, certain, [note] if differ.any() and certain else []
