"""Masks from label maps and Slicer segmentations."""

import re
from pathlib import Path

import numpy as np

from ..model.errors import InputError
from ..model.mask import Mask
from .files import AnyPath, reading
from .formats import open_image
from .labels import Label, Segment, choose_segments, is_myocardium

_MOST_LABELS = 200
_WRITTEN_SUFFIXES = (".nrrd", ".nii", ".nii.gz", ".mha")


def read_mask(path: AnyPath, label: Label = None) -> Mask:
    """The segments that `label` gives by number or name, or "all"; else the only one or the myocardium."""
    path = Path(path)
    image = open_image(path)
    with reading(path, "a mask"):
        segments = _named_segments(image.fields)
        if image.frames > 1 and not segments:
            raise InputError(
                f"{path} has {image.frames} frames, but a mask is drawn on one. Save that frame alone,"
                " and name it with --reference-frame."
            )
        if not image.has_spacing:
            raise InputError(
                f"{path} does not say where its voxels lie. Save it as NRRD or NIfTI, with its image's"
                " spacing and position."
            )
        layers = image.load()
        if segments:
            segments = [s for s in segments if is_myocardium(s.name) or (layers[s.layer] == s.value).any()]
        else:
            segments = _numbered_segments(path, layers)
        voxels = np.zeros(image.grid.shape, bool)
        for segment in choose_segments(segments, label, str(path)):
            voxels |= layers[segment.layer] == segment.value
    return Mask(voxels, image.grid, str(path))


def write_mask(mask: Mask, path: AnyPath) -> None:
    """As 0 and 1, in the format that the file's extension names."""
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


def _numbered_segments(path: Path, voxels: np.ndarray) -> list[Segment]:
    values = np.unique(voxels[voxels != 0])
    values = values[np.isfinite(values)]
    if len(values) > _MOST_LABELS or (values % 1).any():
        raise InputError(
            f"{path} is not a label map: it has {len(values):,} values, from {values[0]:g} to {values[-1]:g}."
            " Give a mask of whole numbers; threshold a probability map first."
        )
    return [Segment("", int(value)) for value in values]
