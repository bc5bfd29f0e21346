"""Echo that would pass for a 2D loop of tissue: colour flow, and the screenshot beside a vendor's 3D data."""

import mmap
import re

from .echo import loop_times, regions_of
from .header import Attributes

_PHILIPS = "Export it from QLAB as Cartesian DICOM (3DDCM)."
_KRETZ = "Load it with SlicerHeart's GE Kretz importer, and save the sequence as .seq.nrrd."
_OTHER = "Load it with SlicerHeart's Image3dAPI importer and the vendor's loader, and save it as .seq.nrrd."

_ENHANCED_US_VOLUME = "1.2.840.10008.5.1.4.1.1.6.2"
_RENDERING_BIT, _COLOUR_BITS, _SLICES_BIT = 0x40, 0x110, 0x400  # of Image Type's fourth value, C.8.5.6.1.1
_COLOUR_FLOW = 2  # a Region Data Type, PS3.3 C.8.5.5.1.2
# Searched for as bytes: they lie in private sequences of many megabytes, which are slow to parse.
_MARKS = [
    (rb"UDM_USD_DATATYPE_DIN_3D", "Philips", _PHILIPS),
    (rb"KRETZ_US", "GE Kretz", _KRETZ),
    (rb"GEMS_Ultrasound_MovieGroup_001.{0,400}?\xe1\x7f\x02.{5}[\w+ ]*3D", "GE Vivid", _OTHER),
    (rb"SIEMENS SYNGO ULTRA-SOUND TOYON DATA STREAMING", "Siemens", _OTHER),
]


def why_not_a_loop(header: Attributes) -> str:
    """For an ultrasound file that is no 2D loop, the rest of a sentence about it; otherwise empty."""
    with header.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for mark, vendor, remedy in _MARKS:
            if re.search(mark, content, re.DOTALL):
                return f"holds 3D echo in {vendor}'s own format; what it shows is only a screenshot. {remedy}"
    maker = header.text("Manufacturer").casefold()
    remedy = _PHILIPS if "philips" in maker else _KRETZ if "kretz" in maker else _OTHER
    found = re.match(r"(?:[^\\]*\\){3}([0-9A-F]{4})\b", header.text("ImageType"))
    modes = int(found[1], 16) if found else 0
    untimed_slices = header.number("SpacingBetweenSlices") and loop_times(header) is None
    if header.text("SOPClassUID") == _ENHANCED_US_VOLUME or modes & _SLICES_BIT or untimed_slices:
        return f"holds the slices of 3D echo in a form that cannot be read here. {remedy}"
    if modes & _RENDERING_BIT:
        return f"is a rendering of 3D echo, not the volume. {remedy}"
    if header.frame_count == 1:
        return f"has one frame only. If 2D, export the whole loop. If 3D, that is a screenshot. {remedy}"
    if modes & _COLOUR_BITS or any(
        each.number("RegionDataType") == _COLOUR_FLOW for each in regions_of(header)
    ):
        return "is colour Doppler, whose flow hides the tissue's speckle. Export a loop without colour."
    return ""
