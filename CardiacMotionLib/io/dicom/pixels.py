"""DICOM pixel data as grey values, through pydicom. This module is also its plugin for imagecodecs."""

from importlib import import_module
from math import prod
from typing import Any

import numpy as np
from pydicom import uid
from pydicom.pixels import apply_color_lut, get_decoder
from pydicom.pixels.decoders.base import Decoder, DecodeRunner

from ...model.errors import InputError
from ..files import reading
from ..formats.image import to_grey
from .header import Attributes, read_dataset

# What Pillow lacks. Of pydicom's own plugins, pylibjpeg's is under the GPL, and GDCM's lacks 12 bits.
_CODECS = {
    **dict.fromkeys([uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1], "jpeg8_decode"),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, "jpegls_decode"),
    **dict.fromkeys([uid.HTJ2K, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL], "jpeg2k_decode"),
}
_OTHER_SYNTAXES = (uid.JPEGBaseline8Bit, uid.JPEG2000, uid.JPEG2000Lossless, uid.RLELossless)
_UNSTATED = {"SamplesPerPixel": 1, "PhotometricInterpretation": "MONOCHROME2", "PixelRepresentation": 0}


def pixel_fault(header: Attributes, planes: int) -> str:
    """What the header already shows to stand in the way of decoding, as a message; empty if nothing does."""
    path, syntax = header.path, header.dataset.file_meta.TransferSyntaxUID
    if syntax not in (*uid.UncompressedTransferSyntaxes, *_CODECS, *_OTHER_SYNTAXES):
        return f"{path} is stored as {syntax.name}, which cannot be decoded here. Export it uncompressed."
    element: Any = header.dataset.get_item("PixelData", keep_deferred=True)
    needed = planes * prod(header.size) * int(header.number("BitsAllocated")) // 8
    found = min(element.length, path.stat().st_size - element.value_tell)
    if found >= needed or syntax.is_compressed or syntax.is_deflated:
        return ""
    return (
        f"{path} is truncated: it holds {found:,} bytes of pixels, not {needed:,}. Copy or export it again."
    )


def read_pixels(header: Attributes, planes: int) -> np.ndarray:
    """[plane, y, x] in the stored type, brighter where the signal is stronger."""
    with reading(header.path, "a DICOM image"):
        dataset = read_dataset(header.path)
        syntax, colours = dataset.file_meta.TransferSyntaxUID, dataset.get("PhotometricInterpretation")
        decoder: Any = Decoder(syntax) if syntax in _CODECS else get_decoder(syntax)
        if syntax in _CODECS:
            decoder.add_plugin("imagecodecs", (__name__, "decode_frame"))
        dataset.NumberOfFrames = planes
        for keyword, value in (_UNSTATED | {"BitsStored": dataset.BitsAllocated}).items():
            dataset.setdefault(keyword, value)
        if dataset.SamplesPerPixel == 1:
            pixels = decoder.as_array(dataset, allow_excess_frames=False)[0]
        else:  # a frame at a time, to hold only one in colour
            decoded = (decoder.as_array(dataset, index=index, raw=True) for index in range(planes))
            pixels = np.stack([_luma(plane, found["photometric_interpretation"]) for plane, found in decoded])
        excess = b"" if syntax.is_compressed else dataset.PixelData[pixels.nbytes * dataset.SamplesPerPixel :]
        if len(excess.rstrip(b"\0")) >= pixels.nbytes / planes:  # less is padding
            raise InputError(f"{header.path} holds more frames than its header states. Export it again.")
        pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False).reshape(planes, *header.size[::-1])
        if colours == "PALETTE COLOR":
            entries = np.arange(int(pixels.max()) + 1, dtype=pixels.dtype)
            greys = to_grey(apply_color_lut(entries[None], dataset))[0]
            return (greys >> 8 if greys.max() > 255 else greys).astype(np.uint8)[pixels]
        return pixels.max() - pixels if colours == "MONOCHROME1" else pixels


def rescaled(pixels: np.ndarray, attributes: Attributes) -> np.ndarray:
    slope, intercept = attributes.number("RescaleSlope") or 1, attributes.number("RescaleIntercept")
    return pixels if (slope, intercept) == (1, 0) else pixels * np.float32(slope) + np.float32(intercept)


def is_available(syntax: str) -> bool:
    return hasattr(import_module("imagecodecs"), _CODECS[uid.UID(syntax)])


def decode_frame(encoded: bytes, runner: DecodeRunner) -> bytes:
    codec = _CODECS[runner.transfer_syntax]
    is_colour_jpeg = codec == "jpeg8_decode" and runner.samples_per_pixel == 3
    unconverted = {"colorspace": "RGB", "outcolorspace": "RGB"} if is_colour_jpeg else {}
    runner.set_option("planar_configuration", 0)
    pixels = getattr(import_module("imagecodecs"), codec)(encoded, **unconverted)
    return pixels.astype(runner.pixel_dtype).tobytes()


def _luma(plane: np.ndarray, colours: object) -> np.ndarray:
    return plane[..., 0].copy() if str(colours).startswith("YBR_FULL") else to_grey(plane[None])[0]
