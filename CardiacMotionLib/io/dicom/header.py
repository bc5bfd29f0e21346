"""The few DICOM attributes that matter here, read without the pixels."""

import math
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import pydicom
from pydicom.dataelem import RawDataElement, convert_raw_data_element
from pydicom.multival import MultiValue
from pydicom.tag import Tag
from pydicom.uid import UID, ExplicitVRLittleEndian, ImplicitVRLittleEndian

PIXEL_KEYWORDS = ["Rows", "Columns", "NumberOfFrames", "SamplesPerPixel", "PhotometricInterpretation", "PlanarConfiguration", "BitsAllocated", "BitsStored", "HighBit", "PixelRepresentation"]
_KEYWORDS = ["SpecificCharacterSet", "SOPClassUID", "SOPInstanceUID", "Modality", "Manufacturer", "ImageType", "PatientID", "PatientName", "FrameOfReferenceUID", "SeriesInstanceUID", "SeriesNumber", "SeriesDescription", "ProtocolName", "InstanceNumber", "AcquisitionNumber", "AcquisitionDate", "AcquisitionTime", "AcquisitionDateTime", "SeriesTime", "ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing", "SliceThickness", "SpacingBetweenSlices", "TriggerTime", "NominalInterval", "HeartRate", "CardiacNumberOfImages", "CardiacRRIntervalSpecified", "TemporalPositionIdentifier", "ScanningSequence", "SequenceVariant", "SequenceName", "ScanOptions", "EchoNumbers", "EchoTime", "FlipAngle", "InversionTime", "Tagging", "ComplexImageComponent", "RescaleSlope", "RescaleIntercept", "FrameTime", "FrameTimeVector", "CineRate", "SequenceOfUltrasoundRegions", "PhysicalDeltaX", "PhysicalDeltaY", "SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"]
_FUNCTIONAL_GROUPS = ["PlanePositionSequence", "PlaneOrientationSequence", "PixelMeasuresSequence", "FrameContentSequence", "CardiacSynchronizationSequence", "MRImageFrameTypeSequence", "PixelValueTransformationSequence", "MRModifierSequence", "MREchoSequence"]
PHILIPS_SLICES, PHILIPS_SLICE_STEP, GE_IMAGE_COMPONENT = 0x30011001, 0x30011003, 0x0043102F
_PRIVATE_TAGS = [PHILIPS_SLICES, PHILIPS_SLICE_STEP, GE_IMAGE_COMPONENT]
_PIXEL_DATA = Tag("PixelData")
_TAGS = [*map(Tag, [*PIXEL_KEYWORDS, *_KEYWORDS, *_PRIVATE_TAGS]), _PIXEL_DATA]
_LARGEST_HEADER_VALUE = 256  # longer ones, the pixels above all, stay on disk until they are asked for


@dataclass(frozen=True, eq=False)
class Attributes:
    """A dataset, or a frame's functional groups in front of it. Invalid values count as absent."""

    elements: Mapping[Any, Any]
    dataset: pydicom.Dataset

    def get(self, key: str | int) -> Any:
        element = self.elements.get(_tag(key))
        if not isinstance(element, RawDataElement):
            return None if element is None else element.value
        if (
            element.value is None
            or element.VR == "SQ"
            or str(key).startswith(("Sequence", "Shared", "PerFrame"))
        ):
            return self.dataset[element.tag].value if element.length else None
        return _convert(element._replace(value_tell=0))

    def values(self, key: str | int) -> list[Any]:
        value = self.get(key)
        if value is None or value == "":
            return []
        return list(value) if isinstance(value, MultiValue | list) else [value]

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
        return [Attributes(_by_number(item), item) for item in self.get(key) or []]


@dataclass(frozen=True, eq=False)
class Header(Attributes):
    path: Path

    @cached_property
    def transfer_syntax(self) -> UID:
        guessed = ImplicitVRLittleEndian if self.dataset.original_encoding[0] else ExplicitVRLittleEndian
        return UID(self.dataset.file_meta.get("TransferSyntaxUID") or guessed)

    @property
    def pixel_element(self) -> RawDataElement | None:
        return self.elements.get(int(_PIXEL_DATA))

    @cached_property
    def frame_count(self) -> int:
        return int(self.number("NumberOfFrames") or 1)

    @cached_property
    def size(self) -> tuple[int, int]:
        return int(self.number("Columns") or 0), int(self.number("Rows") or 0)

    def per_frame(self) -> list[Attributes]:
        """Each frame of an enhanced file, as if it were a file of its own; any other file is its one frame."""
        shared = [_flatten(groups) for groups in self.items("SharedFunctionalGroupsSequence")]
        return [
            Attributes(ChainMap(_flatten(groups), *shared, dict(self.elements)), self.dataset)
            for groups in self.items("PerFrameFunctionalGroupsSequence")
        ] or [self]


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
def _convert(element: RawDataElement) -> Any:
    """Most values repeat from file to file, and converting one costs more than reading it."""
    try:
        return convert_raw_data_element(element).value
    except Exception:
        return None
