"""The DICOM attributes that matter here, without the pixels, from classic and enhanced files alike."""

# ruff: noqa: SIM905

import math
from collections.abc import MutableSequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import pydicom
from pydicom.dataelem import RawDataElement, convert_raw_data_element
from pydicom.tag import Tag
from pydicom.uid import UID, ExplicitVRLittleEndian, ImplicitVRLittleEndian

from ..files import quietly

_CLASSIC = """SOPClassUID SOPInstanceUID Modality Manufacturer PatientID PatientName FrameOfReferenceUID
    SeriesInstanceUID SeriesNumber SeriesDescription ProtocolName InstanceNumber AcquisitionNumber
    AcquisitionDate AcquisitionTime SeriesTime ImagePositionPatient ImageOrientationPatient PixelSpacing
    SliceThickness SpacingBetweenSlices HeartRate CardiacNumberOfImages CardiacRRIntervalSpecified
    NominalPercentageOfCardiacPhase ScanningSequence SequenceVariant ScanOptions EchoNumbers FlipAngle Tagging
    InversionRecovery ComplexImageComponent RescaleSlope RescaleIntercept FrameTime FrameTimeVector CineRate
    SequenceOfUltrasoundRegions PhysicalDeltaX PhysicalDeltaY Rows Columns NumberOfFrames SamplesPerPixel
    BitsAllocated SharedFunctionalGroupsSequence PerFrameFunctionalGroupsSequence PixelData""".split()
_ENHANCED = {  # the name that a classic attribute has in enhanced files
    "AcquisitionDateTime": "FrameAcquisitionDateTime",
    "EchoTime": "EffectiveEchoTime",
    "ImageType": "FrameType",
    "InversionTime": "InversionTimes",
    "NominalInterval": "RRIntervalTimeNominal",
    "SequenceName": "PulseSequenceName",
    "TemporalPositionIdentifier": "TemporalPositionIndex",
    "TriggerTime": "NominalCardiacTriggerDelayTime",
}
PHILIPS_SLICES, PHILIPS_SLICE_STEP, GE_IMAGE_COMPONENT = 0x30011001, 0x30011003, 0x0043102F
# Files in implicit VR, and those that have been through it, do not state a private value's type.
_PRIVATE_VRS = {PHILIPS_SLICES: "UL", PHILIPS_SLICE_STEP: "FD", GE_IMAGE_COMPONENT: "SS"}
_TAGS = [*map(Tag, [*_CLASSIC, *_ENHANCED, *_ENHANCED.values()]), *map(Tag, _PRIVATE_VRS)]
_LARGEST_VALUE_BYTES = 1024  # longer ones, the pixels above all, stay on disk until they are asked for


class Attributes:
    """Those of a file's datasets, of which the later overrule. Invalid values count as absent."""

    def __init__(self, path: Path, *datasets: pydicom.Dataset) -> None:
        self.path, self.dataset = path, datasets[0]
        # Plain integers compare many times faster than pydicom's tags.
        self._elements = {int(tag): (each, owner) for owner in datasets for tag, each in owner.items()}

    def values(self, key: str | int) -> tuple[Any, ...]:
        for tag in _tags(key):
            if tag in self._elements and (values := _values(*self._elements[tag])):
                return values
        return ()

    def text(self, key: str | int) -> str:
        return "\\".join(map(str, self.values(key)))

    def numbers(self, key: str | int) -> tuple[float, ...]:
        try:
            numbers = tuple(map(float, self.values(key)))
        except (TypeError, ValueError):
            return ()
        return numbers if all(map(math.isfinite, numbers)) else ()

    def number(self, key: str | int) -> float:
        """0 if it is absent."""
        return (*self.numbers(key), 0)[0]

    @property
    def frame_count(self) -> int:
        return int(self.number("NumberOfFrames") or 1)

    @property
    def size(self) -> tuple[int, int]:
        return int(self.number("Columns")), int(self.number("Rows"))

    @cached_property
    def per_frame(self) -> list["Attributes"]:
        """Each frame of an enhanced file, as if it were a file of its own; none for other files."""
        shared = [item for groups in self.values("SharedFunctionalGroupsSequence") for item in _items(groups)]
        frames = self.values("PerFrameFunctionalGroupsSequence")
        return [Attributes(self.path, self.dataset, *shared, *_items(groups)) for groups in frames]


def read_dataset(path: Path, **options: Any) -> pydicom.Dataset:
    """Old files lack the preamble that states their transfer syntax."""
    dataset = pydicom.dcmread(path, force=True, **options)
    guessed = ImplicitVRLittleEndian if dataset.original_encoding[0] else ExplicitVRLittleEndian
    dataset.file_meta.TransferSyntaxUID = UID(dataset.file_meta.get("TransferSyntaxUID") or guessed)
    return dataset


def read_header(path: Path) -> Attributes:
    return Attributes(path, read_dataset(path, defer_size=_LARGEST_VALUE_BYTES, specific_tags=_TAGS))


def _items(groups: pydicom.Dataset) -> list[pydicom.Dataset]:
    """The one item of each standard functional group."""
    sequences = (groups[tag] for tag in groups.keys() if not tag.is_private)  # noqa: SIM118 (tags, not values)
    return [item for sequence in sequences if sequence.VR == "SQ" for item in sequence.value[:1]]


@lru_cache
def _tags(key: str | int) -> list[int]:
    return [int(Tag(name)) for name in (_ENHANCED.get(str(key)), key) if name]


def _values(element: Any, owner: pydicom.Dataset) -> tuple[Any, ...]:
    with suppress(Exception):  # pydicom raises any type on an invalid value
        if isinstance(element, RawDataElement) and element.value:
            encoding = owner.original_character_set
            encodings = (encoding,) if isinstance(encoding, str) else tuple(encoding)
            return _convert(int(element.tag), element.VR, element.value, element.is_little_endian, encodings)
        with quietly():
            return _as_tuple(owner[element.tag].value)
    return ()


@lru_cache(4096)
def _convert(tag: int, vr: str | None, value: bytes, little_endian: bool, encodings: tuple[str]) -> tuple:
    """Most values repeat from file to file, and converting one costs more than reading it."""
    known = _PRIVATE_VRS.get(tag, vr) if vr in (None, "UN") else vr
    raw = RawDataElement(Tag(tag), known, len(value), value, 0, vr is None, little_endian)
    with quietly():
        return _as_tuple(convert_raw_data_element(raw, encoding=list(encodings)).value)


def _as_tuple(value: Any) -> tuple[Any, ...]:
    if isinstance(value, MutableSequence):
        return tuple(value)
    return () if value is None or value == "" else (value,)
