"""The JPEG processes that Pillow lacks (lossless, 12-bit and JPEG-LS), through SimpleITK's GDCM."""

import struct
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom import uid
from pydicom.encaps import encapsulate, generate_frames

from ..formats.image import to_grey
from .header import PIXEL_KEYWORDS

_FRAME_MARKERS = {0xC0, 0xC1, 0xC2, 0xC3, 0xF7}
_SCAN_MARKER = 0xDA


def decode_jpeg(whole: pydicom.Dataset) -> np.ndarray:
    """GDCM gets the pixels alone, so that it leaves them as stored, and no identity reaches the disk."""
    count = int(whole.get("NumberOfFrames") or 1)
    frames = list(generate_frames(whole.PixelData, number_of_frames=count))
    if len(frames) != count or not all(_is_sound(frame, whole) for frame in frames):
        raise ValueError("its JPEG data do not fit its header")
    bare = pydicom.Dataset({whole[key].tag: whole[key] for key in PIXEL_KEYWORDS if key in whole})
    bare["PixelData"] = pydicom.DataElement("PixelData", "OB", encapsulate(frames), is_undefined_length=True)
    bare.file_meta = pydicom.FileMetaDataset()
    bare.file_meta.TransferSyntaxUID = whole.file_meta.TransferSyntaxUID
    bare.SOPClassUID, bare.SOPInstanceUID = uid.SecondaryCaptureImageStorage, uid.generate_uid()
    bare.PixelRepresentation = int(bool(bare.get("PixelRepresentation")))
    bare.HighBit = bare.BitsStored - 1
    if bare.SamplesPerPixel == 1:
        bare.PhotometricInterpretation = "MONOCHROME2"
    with TemporaryDirectory() as folder:
        bare.save_as(path := Path(folder, "pixels.dcm"), enforce_file_format=True)
        image = sitk.ReadImage(str(path), imageIO="GDCMImageIO")
    pixels = sitk.GetArrayFromImage(image)
    return to_grey(pixels) if image.GetNumberOfComponentsPerPixel() > 1 else pixels


def _is_sound(jpeg: bytes, dataset: pydicom.Dataset) -> bool:
    """Whether its markers lead to a scan of the image described. If not, GDCM may crash the process."""
    at, fits = 2, False
    while jpeg[at] == 0xFF and jpeg[at + 1] != _SCAN_MARKER:
        if jpeg[at + 1] in _FRAME_MARKERS:
            bits, *shape = struct.unpack_from(">BHHB", jpeg, at + 4)
            described = [dataset.Rows, dataset.Columns, dataset.SamplesPerPixel]
            fits = shape == described and min(bits, dataset.BitsStored) >= 2
            fits &= max(bits, dataset.BitsStored) <= dataset.BitsAllocated in (8, 16)
        at += 1 if jpeg[at + 1] == 0xFF else 2 + int.from_bytes(jpeg[at + 2 : at + 4])
    return fits and jpeg.startswith(b"\xff\xd8") and jpeg[at] == 0xFF
