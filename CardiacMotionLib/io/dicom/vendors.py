"""3D echo that vendors keep in private attributes, beside a screenshot that would pass for a 2D loop."""

import mmap
import re

from .header import Header

_IMAGE3D = (
    "SlicerHeart's Image3dAPI importer, which needs the vendor's loader, and save the sequence as .seq.nrrd"
)
_PHILIPS = "Export it from QLAB as Cartesian DICOM (3DDCM)."
_KRETZ = "Load it with SlicerHeart's GE Kretz importer, and save the sequence as .seq.nrrd."
_OTHER = f"Load it with {_IMAGE3D}."

_ENHANCED_US_VOLUME = "1.2.840.10008.5.1.4.1.1.6.2"
_RENDERING_BIT = 0x40  # of Image Type's fourth value, PS3.3 C.8.5.6.1.1
# Searched for as bytes: they lie in private sequences of many megabytes, which are slow to parse.
_MARKS = [
    (rb"UDM_USD_DATATYPE_DIN_3D", "Philips", _PHILIPS),
    (rb"KRETZ_US", "GE Kretz", _KRETZ),
    (rb"GEMS_Ultrasound_MovieGroup_001.{0,400}?\xe1\x7f\x02.{5}[\w+ ]*3D", "GE Vivid", _OTHER),
    (rb"SIEMENS SYNGO ULTRA-SOUND TOYON DATA STREAMING", "Siemens", _OTHER),
]


def why_not_a_loop(header: Header) -> str:
    """For an ultrasound file that is no 2D loop, the rest of a sentence about it; otherwise empty."""
    with header.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for mark, vendor, remedy in _MARKS:
            if re.search(mark, content, re.DOTALL):
                return f"holds 3D echo in {vendor}'s own format; what it shows is only a screenshot. {remedy}"
    maker = header.text("Manufacturer").casefold()
    remedy = _PHILIPS if "philips" in maker else _KRETZ if "kretz" in maker else _OTHER
    if header.text("SOPClassUID") == _ENHANCED_US_VOLUME or header.number("SpacingBetweenSlices"):
        return f"holds the slices of 3D echo in a form that cannot be read here. {remedy}"
    modes = [*header.values("ImageType"), "", "", "", ""][3]
    if re.fullmatch("[0-9A-F]{4}", modes) and int(modes, 16) & _RENDERING_BIT:
        return f"is a rendering of 3D echo, not the volume. {remedy}"
    if header.frame_count == 1:
        return f"has one frame only. If 2D, export the whole loop. If 3D, that is a screenshot. {remedy}"
    return ""
