"""NRRD, NIfTI and MetaImage, whole or a file a frame."""

import gzip
import struct
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

from CardiacMotionLib import Grid, InputError, read_views
from CardiacMotionLib.io.itk import grid_of, to_image
from Testing.io.builders import assert_same, save_4d, save_nrrd

FORMATS = ["nii", "nii.gz", "nrrd", "nhdr", "mha", "mhd"]


def save_frames(view, folder, name="f{}.nrrd", numbers=(1, 2, 3, 10, 11, 12)):
    folder.mkdir(exist_ok=True)
    for number, voxels in zip(numbers, view.voxels, strict=True):
        sitk.WriteImage(to_image(voxels, view.grid), str(folder / name.format(number)))
    return folder


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("step", [0.04, 40.0, 1.0])
@pytest.mark.parametrize("handedness", [1, -1])
def test_4d_files_in_seconds_milliseconds_or_frames(volume_loop, tmp_path, suffix, step, handedness):
    grid = volume_loop.grid
    view = replace(volume_loop, grid=replace(grid, direction=grid.direction * (1, 1, handedness)))
    views = read_views(save_4d(view, tmp_path / f"cœur 1.{suffix}", step))
    assert_same(views, [view], times=step != 1)
    assert (views[0].times_ms is None) == (step == 1)


@pytest.mark.parametrize("suffix", ["nii", "nrrd", "mha"])
@pytest.mark.parametrize("dtype", ["i1", "u2", "i2", "u4", "i4", "i8", "u8", "f4", "f8"])
def test_voxels_keep_their_type(volume_loop, tmp_path, suffix, dtype):
    view = replace(volume_loop, voxels=(volume_loop.voxels - 100.5 * (dtype[0] != "u")).astype(dtype))
    views = read_views(save_4d(view, tmp_path / f"a.{suffix}"), frame_time_ms=40)
    assert_same(views, [view])
    assert views[0].voxels.dtype == dtype


def patched(path, offset, layout, *values):
    content = bytearray(path.read_bytes())
    struct.pack_into(layout, content, offset, *values)
    path.write_bytes(content)
    return path


def test_nifti_in_milliseconds_with_a_scale_and_nan(volume_loop, tmp_path):
    voxels = volume_loop.voxels.astype(np.float32)
    voxels[2, 3, 4, 5] = np.nan
    path = save_4d(replace(volume_loop, voxels=voxels), tmp_path / "a.nii", 40)
    patched(patched(path, 123, "B", 2 | 16), 112, "<2f", 2, -5)
    assert_same(views := read_views(path), [replace(volume_loop, voxels=voxels * 2 - 5)])
    assert not views[0].notes


@pytest.mark.parametrize("space", ["left-posterior-superior", "right-anterior-superior"])
@pytest.mark.parametrize("axis", [0, 3])
@pytest.mark.parametrize(
    ("name", "unit", "step", "known"),
    [("time", "s", 0.04, True), ("time", "ms", 40, True), ("time", "s", 1, False), ("frame", "", 40, False)],
)
def test_slicer_sequences(volume_loop, tmp_path, space, axis, name, unit, step, known):
    def listed(own, others):
        return " ".join(own if each == axis else others for each in range(4))

    path = save_nrrd(
        tmp_path / "a.seq.nrrd",
        np.moveaxis(volume_loop.voxels, 0, 3 - axis),
        volume_loop.grid,
        "kinds: " + listed("list", "domain"),
        "labels: " + listed(f'"{name}"', '""'),
        "units: " + listed(f'"{unit}"', '""'),
        f"axis {axis} index type:=numeric",
        f"axis {axis} index values:=" + " ".join(f"{n * step:g}" for n in range(6)),
        axes="xyzt" if axis else "txyz",
        space=space,
    )
    assert_same(views := read_views(path), [volume_loop], times=known)
    assert (views[0].times_ms is not None) == known
    np.testing.assert_allclose(views[0].grid.corners(), grid_of(sitk.ReadImage(str(path))).corners())


def test_nrrd_with_a_time_axis_in_big_endian(volume_loop, tmp_path):
    fields = "kinds: space space space time", "spacings: nan nan nan 40", 'units: "" "" "" "ms"'
    views = read_views(
        save_nrrd(tmp_path / "a.nrrd", volume_loop.voxels.astype(">i2"), volume_loop.grid, *fields)
    )
    assert_same(views, [volume_loop])
    assert views[0].voxels.dtype.isnative


def test_a_multivolume_in_centimetres(volume_loop, tmp_path):
    grid = replace(
        volume_loop.grid, spacing=volume_loop.grid.spacing / 10, origin=volume_loop.grid.origin / 10
    )
    fields = [
        'space units: "cm" "cm" "cm"',
        "MultiVolume.FrameLabels:=0,40,80,120,160,200",
        "MultiVolume.FrameIdentifyingDICOMTagName:=TriggerTime",
        "MultiVolume.FrameIdentifyingDICOMTagUnits:=ms",
    ]
    path = save_nrrd(tmp_path / "a.nrrd", np.moveaxis(volume_loop.voxels, 0, 3), grid, *fields, axes="txyz")
    assert_same(read_views(path), [volume_loop])


@pytest.mark.parametrize("kind", ["RGB-color", "vector"])
def test_a_colour_sequence_as_slicer_saves_it(flat_loop, tmp_path, kind):
    colours = np.repeat(flat_loop.voxels[..., None], 3, axis=-1)
    fields = f"kinds: {kind} domain domain domain list", "axis 3 index values:=0 40 80 120 160 200"
    path = save_nrrd(tmp_path / "a.seq.nrrd", colours, flat_loop.grid, *fields, axes="cxyzt")
    assert_same(read_views(path), [flat_loop])


def test_metaimage_without_a_spacing_needs_one(volume_loop, tmp_path):
    path = save_4d(volume_loop, tmp_path / "a.mha")
    path.write_bytes(path.read_bytes().replace(b"ElementSpacing", b"Remark"))
    with pytest.raises(InputError, match="`spacing`"):
        read_views(path)


def test_a_bare_array_needs_its_spacing_and_time_axis(volume_loop, tmp_path):
    path, array = tmp_path / "a.nrrd", np.moveaxis(volume_loop.voxels, 0, 3)
    header = "NRRD0004\ntype: unsigned char\ndimension: 4\nsizes: 6 30 18 7\nencoding: gzip\n\n"
    path.write_bytes(header.encode() + gzip.compress(array.tobytes()))
    with pytest.raises(InputError, match=r"does not state its spacing.*`spacing`"):
        read_views(path)
    expected = replace(volume_loop, grid=Grid(volume_loop.grid.size, (0.5, 0.5, 0.5)))
    assert_same(read_views(path, spacing=0.5, time_axis=0, frame_time_ms=40), [expected])


@pytest.mark.parametrize("suffix", ["nii.gz", "nrrd", "mha"])
def test_a_2d_loop_with_time_on_the_third_axis(flat_loop, tmp_path, suffix):
    path = tmp_path / f"loop.{suffix}"
    sitk.WriteImage(to_image(flat_loop.voxels[:, 0], Grid((30, 18, 6), flat_loop.grid.spacing)), str(path))
    with pytest.raises(InputError, match=r"loop.*one frame only.*`time_axis` 2"):
        read_views(path)
    assert_same(read_views(path, time_axis=2, frame_time_ms=40), [flat_loop])


@pytest.mark.parametrize("suffix", ["nii.gz", "nrrd", "mhd"])
def test_a_file_a_frame_is_in_the_order_of_its_numbers(volume_loop, tmp_path, suffix):
    save_frames(volume_loop, tmp_path, f"p7_f{{}}.{suffix}", range(7, 13))
    save_frames(volume_loop, tmp_path, f"p7_f{{}}_seg.{suffix}", range(7, 13))
    sitk.WriteImage(to_image(volume_loop.voxels[0], volume_loop.grid), str(tmp_path / "wall.nrrd"))
    (tmp_path / f"._p7_f7.{suffix}").write_bytes(b"\0\5\x16\7")
    assert_same(read_views(tmp_path, frame_time_ms=40), [volume_loop])


def test_a_picture_a_frame_needs_its_spacing(flat_loop, tmp_path):
    save_frames(flat_loop, tmp_path, "{}.png", range(6))
    with pytest.raises(InputError, match="`spacing`"):
        read_views(tmp_path)
    assert_same(read_views(tmp_path, spacing=(0.3, 0.45), frame_time_ms=40), [flat_loop])


def test_a_missing_file_is_named(volume_loop, tmp_path):
    with pytest.raises(InputError, match=r"missing between f3\.nrrd and f10\.nrrd"):
        read_views(save_frames(volume_loop, tmp_path))


def test_numbered_slices_are_not_frames(volume_loop, tmp_path):
    for z, plane in enumerate(volume_loop.planes()):
        sitk.WriteImage(to_image(plane.voxels[0], plane.grid), str(tmp_path / f"{z}.nrrd"))
    with pytest.raises(InputError, match="not on the grid of"):
        read_views(tmp_path)


@pytest.mark.parametrize(
    "options", [{"spacing": 0}, {"spacing": (1, 1, 1, 1)}, {"frame_time_ms": np.nan}, {"time_axis": 4}]
)
def test_bad_options_are_named(volume_loop, tmp_path, options):
    with pytest.raises(InputError, match=r"^`(spacing|frame_time_ms|time_axis)` is"):
        read_views(save_4d(volume_loop, tmp_path / "a.nrrd"), **options)


@pytest.mark.parametrize(("name", "step"), [("tagged-slice/tagged", 40), ("echo-3d/aortic-root", None)])
def test_real_nifti_is_what_itk_reads(data, name, step):
    (view,) = read_views(data / f"{name}.nii.gz")
    np.testing.assert_array_equal(
        view.voxels, sitk.GetArrayFromImage(sitk.ReadImage(data / f"{name}.nii.gz"))
    )
    assert (None if view.times_ms is None else view.times_ms[1]) == step
