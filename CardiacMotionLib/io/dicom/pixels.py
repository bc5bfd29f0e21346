"""DICOM pixel data as grey values."""

import warnings
from math import prod

import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels import apply_color_lut, get_decoder

from ..files import reading
from ..formats.image import read_array, to_grey, truncated
from .header import Attributes, Header

_PLAIN_SYNTAXES = (uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian)
_GDCM_SYNTAXES = (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes)


def pixel_fault(header: Header, planes: int) -> str:
    """What the header already shows to stand in the way of decoding, as a message; empty if nothing does."""
    path, syntax, element = header.path, header.transfer_syntax, header.pixel_element
    assert element is not None
    if _is_plain(header):
        needed = planes * prod(header.size) * _dtype(header).itemsize
        found = min(element.length, path.stat().st_size - element.value_tell)
        if found < needed:
            return str(truncated(path, found, needed))
        if found >= needed + max(2, min(header.size)):
            return f"{path} is damaged: it holds more pixels than its header calls for. Export it again."
    elif syntax not in _GDCM_SYNTAXES and not _pydicom_decodes(header):
        if syntax in uid.JPEG2000TransferSyntaxes:
            return (
                f"{path} is compressed as {syntax.name}, whose decoder is not installed. Install it with"
                " 'pip install pylibjpeg pylibjpeg-openjpeg', or export the file uncompressed."
            )
        return f"{path} is stored as {syntax.name}, which cannot be decoded here. Export it uncompressed."
    return ""


def read_pixels(header: Header, planes: int) -> np.ndarray:
    """[plane, y, x] in the stored type, brighter where the signal is stronger."""
    shape, colours = (planes, *header.size[::-1]), header.text("PhotometricInterpretation")
    with reading(header.path, "a DICOM image"), warnings.catch_warnings(action="ignore"):
        if _is_plain(header):
            pixels = _read_plain(header, shape)
        elif _pydicom_decodes(header):
            pixels = _decode(header).reshape(shape)
        else:
            from .gdcm import decode_jpeg

            pixels = decode_jpeg(_whole(header)).reshape(shape)
        if colours == "PALETTE COLOR":
            entries = np.arange(int(pixels.max()) + 1, dtype=pixels.dtype)
            greys = to_grey(apply_color_lut(entries[None], _whole(header, stop_before_pixels=True)))[0]
            return (greys >> 8 if greys.max() > 255 else greys).astype(np.uint8)[pixels]
        return pixels.max() - pixels if colours == "MONOCHROME1" else pixels


def rescaled(pixels: np.ndarray, attributes: Attributes) -> np.ndarray:
    slope, intercept = attributes.number("RescaleSlope") or 1, attributes.number("RescaleIntercept") or 0
    return pixels if (slope, intercept) == (1, 0) else pixels * np.float32(slope) + np.float32(intercept)


def _is_plain(header: Header) -> bool:
    return header.transfer_syntax in _PLAIN_SYNTAXES and header.number("SamplesPerPixel") in (1, None)


def _pydicom_decodes(header: Header) -> bool:
    if header.transfer_syntax == uid.JPEGExtended12Bit and header.number("BitsStored") != 8:
        return False  # Pillow offers itself, and then fails
    try:
        return get_decoder(header.transfer_syntax).is_available
    except NotImplementedError:
        return False


def _dtype(header: Header) -> np.dtype:
    kind = "i" if header.number("PixelRepresentation") else "u"
    return np.dtype(f"<{kind}{(header.number('BitsAllocated') or 0) / 8:g}")


def _whole(header: Header, stop_before_pixels: bool = False) -> pydicom.Dataset:
    dataset = pydicom.dcmread(header.path, force=True, stop_before_pixels=stop_before_pixels)
    dataset.file_meta.TransferSyntaxUID = header.transfer_syntax
    return dataset


def _read_plain(header: Header, shape: tuple[int, ...]) -> np.ndarray:
    """Straight from the place in the file that the header found, which saves parsing it again."""
    assert header.pixel_element is not None
    with header.path.open("rb") as file:
        file.seek(header.pixel_element.value_tell)
        pixels = read_array(header.path, file, _dtype(header), shape)
    bits = 8 * pixels.itemsize
    if unused := bits - int(header.number("BitsStored") or bits):  # they may hold an overlay
        pixels <<= unused
        pixels >>= unused
    return pixels


def _decode(header: Header) -> np.ndarray:
    decoder, planes = get_decoder(header.transfer_syntax), []
    if header.number("SamplesPerPixel") == 1:
        pixels = decoder.as_array(_whole(header))[0]
        return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    for plane, properties in decoder.iter_array(_whole(header), raw=True):
        has_luma = str(properties["photometric_interpretation"]).startswith("YBR_FULL")
        planes.append(plane[..., 0].copy() if has_luma else to_grey(plane[None])[0])
    return np.stack(planes)
