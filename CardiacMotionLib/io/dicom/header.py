"""The few DICOM attributes that matter here, read without the pixels."""

# ruff: noqa: SIM905

import math
from collections import ChainMap
from collections.abc import MutableMapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import pydicom
from pydicom.dataelem import RawDataElement, convert_raw_data_element
from pydicom.multival import MultiValue
from pydicom.tag import Tag
from pydicom.uid import UID, ExplicitVRLittleEndian, ImplicitVRLittleEndian

PIXEL_KEYWORDS = """Rows Columns NumberOfFrames SamplesPerPixel PhotometricInterpretation PlanarConfiguration
    BitsAllocated BitsStored HighBit PixelRepresentation""".split()
_KEYWORDS = """SOPClassUID SOPInstanceUID Modality Manufacturer ImageType PatientID PatientName
    FrameOfReferenceUID SeriesInstanceUID SeriesNumber SeriesDescription ProtocolName InstanceNumber
    AcquisitionNumber AcquisitionDate AcquisitionTime AcquisitionDateTime SeriesTime
    ImagePositionPatient ImageOrientationPatient PixelSpacing SliceThickness SpacingBetweenSlices
    TriggerTime NominalInterval HeartRate CardiacNumberOfImages CardiacRRIntervalSpecified
    TemporalPositionIdentifier ScanningSequence SequenceVariant SequenceName ScanOptions EchoNumbers EchoTime
    FlipAngle InversionTime Tagging ComplexImageComponent RescaleSlope RescaleIntercept
    FrameTime FrameTimeVector SequenceOfUltrasoundRegions PhysicalDeltaX PhysicalDeltaY
    SharedFunctionalGroupsSequence PerFrameFunctionalGroupsSequence PixelData""".split()
_FUNCTIONAL_GROUPS = """PlanePositionSequence PlaneOrientationSequence PixelMeasuresSequence
    FrameContentSequence CardiacSynchronizationSequence MRImageFrameTypeSequence
    PixelValueTransformationSequence MREchoSequence UnassignedPerFrameConvertedAttributesSequence""".split()
PHILIPS_SLICES, PHILIPS_SLICE_STEP, GE_IMAGE_COMPONENT = 0x30011001, 0x30011003, 0x0043102F
_TAGS = [
    *map(Tag, PIXEL_KEYWORDS + _KEYWORDS),
    *map(Tag, [PHILIPS_SLICES, PHILIPS_SLICE_STEP, GE_IMAGE_COMPONENT]),
]
_LARGEST_HEADER_VALUE = 1024  # longer ones, the pixels above all, stay on disk until they are asked for


@dataclass(frozen=True, eq=False)
class Attributes:
    """A dataset, or a frame's functional groups in front of it. Invalid values count as absent."""

    elements: MutableMapping[int, Any]
    dataset: pydicom.Dataset

    def values(self, key: str | int) -> tuple[Any, ...]:
        tag = _tag(key)
        element = self.elements.get(tag)
        if not isinstance(element, RawDataElement):
            return () if element is None else _as_tuple(element.value)
        if element.value is None and element.length:
            with suppress(Exception):
                return _as_tuple(self.dataset[tag].value)
        return _convert(tag, element.VR, element.value or b"", element.is_little_endian)

    def text(self, key: str | int) -> str:
        return "\\".join(map(str, self.values(key)))

    def numbers(self, key: str | int) -> tuple[float, ...]:
        try:
            numbers = tuple(map(float, self.values(key)))
        except (TypeError, ValueError):
            return ()
        return numbers if all(map(math.isfinite, numbers)) else ()

    def number(self, *keys: str | int) -> float | None:
        """The first of them that is present."""
        return next((numbers[0] for key in keys if (numbers := self.numbers(key))), None)

    def items(self, key: str) -> list["Attributes"]:
        sequence = self.dataset[key].value if _tag(key) in self.elements else None
        return [Attributes(_by_number(item), item) for item in sequence or []]


@dataclass(frozen=True, eq=False)
class Header(Attributes):
    path: Path

    @cached_property
    def transfer_syntax(self) -> UID:
        guessed = ImplicitVRLittleEndian if self.dataset.original_encoding[0] else ExplicitVRLittleEndian
        return UID(self.dataset.file_meta.get("TransferSyntaxUID") or guessed)

    @property
    def pixel_element(self) -> RawDataElement | None:
        return self.elements.get(_tag("PixelData"))

    @cached_property
    def frame_count(self) -> int:
        return int(self.number("NumberOfFrames") or 1)

    @cached_property
    def size(self) -> tuple[int, int]:
        return int(self.number("Columns") or 0), int(self.number("Rows") or 0)

    @cached_property
    def per_frame(self) -> list[Attributes]:
        """Each frame of an enhanced file, as if it were a file of its own; none for other files."""
        shared = [_flatten(groups) for groups in self.items("SharedFunctionalGroupsSequence")]
        return [
            Attributes(ChainMap(_flatten(groups), *shared, self.elements), self.dataset)
            for groups in self.items("PerFrameFunctionalGroupsSequence")
        ]


def read_header(path: Path) -> Header:
    dataset = pydicom.dcmread(path, defer_size=_LARGEST_HEADER_VALUE, force=True, specific_tags=_TAGS)
    return Header(_by_number(dataset), dataset, path)


def _by_number(dataset: pydicom.Dataset) -> dict[int, Any]:
    """Plain integers compare many times faster than pydicom's tags."""
    return {int(tag): element for tag, element in dataset.items()}


def _flatten(groups: Attributes) -> dict[int, Any]:
    items = (item for group in _FUNCTIONAL_GROUPS for item in groups.items(group)[:1])
    return {tag: element for item in items for tag, element in item.elements.items()}


@lru_cache
def _tag(key: str | int) -> int:
    return int(Tag(key))


@lru_cache(4096)
def _convert(tag: int, vr: str | None, value: bytes, is_little_endian: bool) -> tuple[Any, ...]:
    """Most values repeat from file to file, and converting one costs more than reading it."""
    try:
        raw = RawDataElement(Tag(tag), vr, len(value), value, 0, vr is None, is_little_endian)
        return _as_tuple(convert_raw_data_element(raw).value)
    except Exception:
        return ()


def _as_tuple(value: Any) -> tuple[Any, ...]:
    if isinstance(value, MultiValue | list):
        return tuple(value)
    return () if value is None or value == "" else (value,)
