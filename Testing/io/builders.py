"""Files with known answers, written with pydicom and SimpleITK."""

from copy import deepcopy
from dataclasses import replace
from io import BytesIO

import numpy as np
import pydicom
import SimpleITK as sitk
from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate

from CardiacMotionLib.io.itk import to_image

IDENTITY = {"PatientName": "Quixote^Alonso", "PatientID": "ZX81QL", "PatientBirthDate": "19470929"}
STUDY_DATE = "20190317"


def stored(view, dtype, top):
    return replace(view, voxels=np.rint(view.voxels.clip(0) * (top / view.voxels.max())).astype(dtype))


def item(**attributes):
    return change(Dataset(), **attributes)


def change(dataset, **attributes):
    """None deletes an attribute."""
    for keyword, value in attributes.items():
        if value is not None:
            setattr(dataset, keyword, value)
        elif keyword in dataset:
            delattr(dataset, keyword)
    return dataset


def change_all(datasets, **attributes):
    return [change(dataset, **attributes) for dataset in datasets]


def copies(datasets, number, **attributes):
    """The same images as another series."""
    fresh = [change(deepcopy(dataset), SOPInstanceUID=uid.generate_uid()) for dataset in datasets]
    return change_all(fresh, SeriesNumber=number, SeriesInstanceUID=f"1.2.3.{number}", **attributes)


def instance(sop_class, pixels=None, colours="MONOCHROME2", **attributes):
    dataset = item(SOPClassUID=sop_class, SOPInstanceUID=uid.generate_uid(), StudyDate=STUDY_DATE, **IDENTITY)
    dataset.file_meta = pydicom.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    if pixels is not None:
        dataset.set_pixel_data(np.ascontiguousarray(pixels), colours, 8 * pixels.itemsize)
    return change(dataset, **attributes)


def decimals(values):
    return [f"{value:.6f}" for value in np.ravel(values)]


def mr_slice(plane, number):
    """A series with a file for each frame of a view one slice deep."""
    grid = plane.grid
    return [
        instance(
            uid.MRImageStorage,
            pixels[0],
            Modality="MR",
            ImageType=["ORIGINAL", "PRIMARY", "M"],
            FrameOfReferenceUID="1.2.4",
            SeriesInstanceUID=f"1.2.3.{number}",
            SeriesNumber=number,
            InstanceNumber=frame + 1,
            TriggerTime=f"{plane.times_ms[frame]:.2f}",
            ImagePositionPatient=decimals(grid.origin),
            ImageOrientationPatient=decimals(grid.direction.T[:2]),
            PixelSpacing=decimals(grid.spacing[1::-1]),
            SliceThickness=f"{plane.thickness_mm:.2f}",
        )
        for frame, pixels in enumerate(plane.voxels)
    ]


def mr_slices(views):
    planes = [plane for view in views for plane in view.planes()]
    return [mr_slice(plane, number) for number, plane in enumerate(planes, 1)]


def enhanced(files, **shared_groups):
    """Single frames of one orientation as one Enhanced MR file."""
    first = files[0]
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=first.ImageOrientationPatient)],
        PixelMeasuresSequence=[item(PixelSpacing=first.PixelSpacing, SliceThickness=first.SliceThickness)],
        **shared_groups,
    )
    per_frame = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=each.ImagePositionPatient)],
            CardiacSynchronizationSequence=[item(NominalCardiacTriggerDelayTime=float(each.TriggerTime))],
            MRImageFrameTypeSequence=[item(FrameType=each.ImageType)],
        )
        for each in files
    ]
    return instance(
        uid.EnhancedMRImageStorage,
        np.stack([each.pixel_array for each in files]),
        Modality="MR",
        FrameOfReferenceUID="1.2.4",
        SeriesInstanceUID=first.SeriesInstanceUID,
        SeriesNumber=first.SeriesNumber,
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=per_frame,
    )


def region(columns, rows, spacing_mm, **attributes):
    calibration = item(RegionSpatialFormat=1, RegionDataType=1, RegionLocationMinX0=0, RegionLocationMinY0=0)
    change(calibration, RegionLocationMaxX1=columns - 1, RegionLocationMaxY1=rows - 1)
    change(calibration, PhysicalDeltaX=spacing_mm[0] / 10, PhysicalDeltaY=spacing_mm[1] / 10)
    return change(calibration, **{"PhysicalUnitsXDirection": 3, "PhysicalUnitsYDirection": 3} | attributes)


def echo_loop(view, pixels=None, colours="MONOCHROME2"):
    return instance(
        uid.UltrasoundMultiFrameImageStorage,
        view.voxels[:, 0] if pixels is None else pixels,
        colours,
        Modality="US",
        FrameTime=f"{view.times_ms[1]:.3f}",
        SequenceOfUltrasoundRegions=[region(*view.grid.size[:2], view.grid.spacing)],
    )


def philips_cartesian(view):
    dataset = echo_loop(view, view.voxels.reshape(-1, *view.grid.shape[1:]))
    dx, dy, dz = view.grid.spacing / 10
    change(dataset, SOPClassUID="1.2.840.113543.6.6.1.3.10002", SOPInstanceUID="", PatientID="")
    change(dataset, NumberOfFrames=view.frame_count, SequenceOfUltrasoundRegions=None)
    block = change(dataset, PhysicalDeltaX=dx, PhysicalDeltaY=dy).private_block(
        0x3001, "Philips3D", create=True
    )
    block.add_new(0x01, "UL", view.grid.size[2])
    block.add_new(0x03, "FD", dz)
    return dataset


def with_pillow(dataset, syntax, **options):
    frames = dataset.pixel_array if "NumberOfFrames" in dataset else [dataset.pixel_array]
    streams = [BytesIO() for _ in frames]
    for frame, stream in zip(frames, streams, strict=True):
        Image.fromarray(frame).save(stream, **options)
    return encapsulated(dataset, syntax, encapsulate([stream.getvalue() for stream in streams]))


def as_jpeg_lossless(dataset, folder):
    writer = sitk.ImageFileWriter()
    writer.SetImageIO("GDCMImageIO")
    writer.SetFileName(str(folder / "j.dcm"))
    writer.UseCompressionOn()
    writer.SetCompressor("JPEG")
    writer.Execute(sitk.GetImageFromArray(dataset.pixel_array))
    compressed = pydicom.dcmread(folder / "j.dcm")
    assert compressed.file_meta.TransferSyntaxUID == uid.JPEGLosslessSV1
    return encapsulated(dataset, uid.JPEGLosslessSV1, compressed.PixelData)


def encapsulated(dataset, syntax, pixel_data):
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset["PixelData"] = pydicom.DataElement("PixelData", "OB", pixel_data, is_undefined_length=True)
    return dataset


def save(dataset, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.preamble = bytes(128)
    dataset.save_as(path)
    return path


def save_series(series, folder):
    for number, files in enumerate(series):
        for index, dataset in enumerate(files):
            save(dataset, folder / f"series {number}" / f"{index}.dcm")
    return folder


def save_4d(view, path, step=1.0):
    frames = [to_image(voxels, view.grid) for voxels in view.voxels]
    sitk.WriteImage(sitk.JoinSeries(frames, 0.0, step), str(path))
    return path


def save_nrrd(path, array, grid, *fields, axes="xyzt", space="left-posterior-superior"):
    """`axes` name the array's, fastest first; any but x, y and z has no direction in space."""
    signs = np.array([-1, -1, 1] if space.startswith("right") else [1, 1, 1])

    def vector(values):
        return "(" + ",".join(map(str, values * signs)) + ")"

    steps = dict(zip("xyz", map(vector, grid.index_to_lps_matrix.T), strict=True))
    header = [
        "NRRD0005",
        f"type: {array.dtype.name}",
        f"dimension: {array.ndim}",
        f"space: {space}",
        "sizes: " + " ".join(map(str, array.shape[::-1])),
        "space directions: " + " ".join(steps.get(axis, "none") for axis in axes),
        f"space origin: {vector(grid.origin)}",
        f"endian: {'big' if array.dtype.byteorder == '>' else 'little'}",
        "encoding: raw",
        *fields,
    ]
    path.write_bytes("\n".join([*header, "", ""]).encode() + array.tobytes())
    return path


def assert_same(found, expected, *, times=True):
    """The same voxels in the same places, whichever way the slices run."""
    assert len(found) == len(expected)
    for view, truth in zip(found, expected, strict=True):
        voxels, centres = view.voxels, view.grid.centres()
        if view.grid.normal @ truth.grid.normal < 0:
            voxels, centres = voxels[:, ::-1], centres[::-1]
        np.testing.assert_array_equal(voxels, truth.voxels)
        np.testing.assert_allclose(centres, truth.grid.centres(), atol=0.02)
        if times:
            np.testing.assert_allclose(view.times_ms, truth.times_ms, atol=0.01)
