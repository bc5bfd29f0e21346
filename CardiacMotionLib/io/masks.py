"""Masks from label maps and Slicer segmentations."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..model.errors import InputError
from ..model.mask import Mask
from .files import AnyPath, reading
from .formats import open_image
from .labels import Choice, Label, Segment, choose_segments, is_myocardium

_MOST_LABELS = 200  # more, and it is an image
_ROUNDING = 0.01  # by which resampling or a rescale slope leaves a label off its whole number
_WRITTEN_SUFFIXES = (".nrrd", ".nii", ".nii.gz", ".mha")


def read_mask(
    path: AnyPath,
    label: Label = None,
    *,
    rv_label: Label = None,
    la_label: Label = None,
    time_axis: int | None = None,
) -> Mask:
    """Read a label map, a label sequence or a Slicer segmentation.

    Args:
        path: A NRRD, NIfTI or MetaImage file, or a `.seg.nrrd`.
        label: The wall's labels: a number or a name, several of those, or "all". By default the only label,
            or the one named as myocardium. A file whose only label is another, and solid, is a cavity.
        rv_label, la_label: The right ventricle's and the left atrium's cavities. By default those so named.
        time_axis: The file's axis that is time, as in `read_views`.

    Returns:
        The wall with the chambers beside it. The left ventricle's cavity is the label that is named so, or
        that the wall encloses. A label sequence has its frames in `by_frame`.

    Raises:
        InputError: If the file is no label map, or does not tell which label is the wall.

    Example:
        >>> wall = read_mask("labels.nii.gz", label=2, rv_label=3)
    """
    path = Path(path)
    image = open_image(path, time_axis)
    with reading(path, "a mask"):
        if not image.has_spacing:
            raise InputError(
                f"{path} does not say where its voxels lie. Save it as NRRD or NIfTI, with its image's"
                " spacing and position."
            )
        layers = _whole_numbers(path, image.load())
    choice = Choice(label, rv_label, la_label)
    if segments := _named_segments(image.fields):
        with reading(path, "a mask"):
            segments = [s for s in segments if is_myocardium(s.name) or (layers[s.layer] == s.value).any()]
        return choice.mask(segments, lambda each: layers[each.layer] == each.value, image.grid, str(path))

    def of_frame(voxels: np.ndarray) -> Mask:
        return choice.mask(
            _numbered_segments(voxels), lambda each: voxels == each.value, image.grid, str(path)
        )

    drawn = [frame for frame, voxels in enumerate(layers) if voxels.any()]
    if image.frames == 1 or not drawn:
        return of_frame(layers[0])
    choose_segments(_numbered_segments(layers), label, str(path))  # each frame alone may lack a label
    by_frame = {frame: of_frame(layers[frame]) for frame in drawn}
    first = next((each for each in by_frame.values() if each.voxels.any()), by_frame[drawn[0]])
    return replace(first, by_frame=by_frame, frame_count=image.frames)


def write_mask(mask: Mask, path: AnyPath) -> None:
    """Save the voxels of `mask` as 0 and 1.

    Args:
        mask: Its other chambers and frames are not saved.
        path: Ends in .nrrd, .nii, .nii.gz or .mha, which chooses the format.

    Raises:
        InputError: If the file cannot be written.

    Example:
        >>> write_mask(fit_wall(clicks, views=views), "wall.nrrd")
    """
    import SimpleITK as sitk

    from .itk import to_image

    if not str(path).endswith(_WRITTEN_SUFFIXES):
        raise InputError(f"{path} cannot be written. End its name in one of {', '.join(_WRITTEN_SUFFIXES)}.")
    try:
        sitk.WriteImage(to_image(mask.voxels.astype(np.uint8), mask.grid), str(path), useCompression=True)
    except RuntimeError as error:
        raise InputError(f"{path} cannot be written. Choose a folder that exists and has room.") from error


def _named_segments(fields: dict[str, str]) -> list[Segment]:
    """Before Slicer 4.11 each segment had a layer of its own, and stated neither layer nor value."""
    numbers = sorted({int(found[1]) for key in fields if (found := re.match(r"Segment(\d+)_", key))})
    return [
        Segment(
            fields.get(f"Segment{number}_Name", ""),
            int(fields.get(f"Segment{number}_LabelValue", 1)),
            int(fields.get(f"Segment{number}_Layer", number)),
        )
        for number in numbers
    ]


def _whole_numbers(path: Path, voxels: np.ndarray) -> np.ndarray:
    if voxels.dtype.kind == "f":
        voxels = np.nan_to_num(voxels, nan=0, posinf=0, neginf=0)
    values = np.unique(voxels[voxels != 0])
    if len(np.unique(np.rint(values))) > _MOST_LABELS or (np.abs(values - np.rint(values)) > _ROUNDING).any():
        raise InputError(
            f"{path} is not a label map: it has {len(values):,} values, from {values[0]:g} to {values[-1]:g}."
            " Give a mask of whole numbers; threshold a probability map first."
        )
    return np.rint(voxels) if voxels.dtype.kind == "f" else voxels


def _numbered_segments(voxels: np.ndarray) -> list[Segment]:
    return [Segment("", int(value)) for value in np.unique(voxels[voxels != 0])]
