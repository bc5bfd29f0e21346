"""DICOM pixel data as grey values."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels import apply_color_lut, get_decoder, iter_pixels

from ...model.errors import InputError
from ..files import reading
from ..formats.image import read_array, to_grey
from .header import PIXEL_KEYWORDS, Attributes, Header

_PLAIN_SYNTAXES = (uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian)
_GDCM_SYNTAXES = (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes)


def read_pixels(header: Header, planes: int) -> np.ndarray:
    """[plane, y, x] in the stored type, brighter where the signal is stronger."""
    with reading(header.path, "a DICOM image"):
        colours = header.text("PhotometricInterpretation")
        if header.transfer_syntax in _PLAIN_SYNTAXES and header.number("SamplesPerPixel") in (1, None):
            pixels = _read_plain(header, planes)
        else:
            pixels = _decode(header).reshape(planes, *header.size[::-1])
        if colours == "PALETTE COLOR":
            palette = pydicom.dcmread(header.path, stop_before_pixels=True, force=True)
            palette.file_meta.TransferSyntaxUID = header.transfer_syntax
            entries = np.arange(int(pixels.max()) + 1, dtype=pixels.dtype)
            greys = to_grey(apply_color_lut(entries[None], palette))[0]
            return (greys >> 8 if greys.max() > 255 else greys).astype(np.uint8)[pixels]
        return pixels.max() - pixels if colours == "MONOCHROME1" else pixels


def rescaled(pixels: np.ndarray, attributes: Attributes) -> np.ndarray:
    slope, intercept = attributes.number("RescaleSlope") or 1, attributes.number("RescaleIntercept") or 0
    return pixels if (slope, intercept) == (1, 0) else pixels * np.float32(slope) + np.float32(intercept)


def _read_plain(header: Header, planes: int) -> np.ndarray:
    """Straight from the place in the file that the header found, which saves parsing it again."""
    element, bits = header.pixel_element, int(header.number("BitsAllocated") or 0)
    assert element is not None
    dtype = np.dtype(f"<{'i' if header.number('PixelRepresentation') else 'u'}{bits // 8}")
    with header.path.open("rb") as file:
        file.seek(element.value_tell)
        pixels = read_array(header.path, file, dtype, (planes, *header.size[::-1]))
    if not 0 <= element.length - pixels.nbytes <= 1:
        raise ValueError(f"its header calls for {pixels.nbytes:,} bytes of pixels, not {element.length:,}")
    if unused := bits - int(header.number("BitsStored") or bits):
        pixels <<= unused
        pixels >>= unused
    return pixels


def _decode(header: Header) -> np.ndarray:
    syntax = header.transfer_syntax
    if syntax in uid.MPEGTransferSyntaxes:
        raise InputError(f"{header.path} is a video ({syntax.name}). Export it uncompressed, or as JPEG.")
    is_deep_jpeg = syntax == uid.JPEGExtended12Bit and header.number("BitsStored") != 8  # beyond Pillow
    if get_decoder(syntax).is_available and not is_deep_jpeg:
        source = pydicom.dcmread(header.path) if syntax.is_deflated else header.path
        return np.stack([to_grey(each[None])[0] if each.ndim == 3 else each for each in iter_pixels(source)])
    if syntax in _GDCM_SYNTAXES:
        return _decode_with_gdcm(header)
    raise InputError(
        f"{header.path} is compressed as {syntax.name}, for which no decoder is installed. Install one with"
        " 'pip install pylibjpeg pylibjpeg-openjpeg', or export the file uncompressed."
    )


def _decode_with_gdcm(header: Header) -> np.ndarray:
    """SimpleITK's GDCM has the JPEG decoders that Pillow lacks. It gets the pixels alone, to leave them as stored."""
    import SimpleITK as sitk

    bare = pydicom.dcmread(header.path, specific_tags=[*PIXEL_KEYWORDS, "PixelData"])
    bare.SOPClassUID = bare.file_meta.MediaStorageSOPClassUID = uid.SecondaryCaptureImageStorage
    if "PixelData" not in bare:
        raise ValueError("its pixels end early")
    if bare.SamplesPerPixel == 1:
        bare.PhotometricInterpretation = "MONOCHROME2"
    with TemporaryDirectory() as folder:
        bare.save_as(path := Path(folder, "pixels.dcm"))
        pixels = sitk.GetArrayFromImage(sitk.ReadImage(str(path), imageIO="GDCMImageIO"))
    return to_grey(pixels) if pixels.ndim == 4 else pixels
