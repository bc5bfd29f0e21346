"""The spellings, geometries and colours that NRRD, NIfTI and MetaImage allow."""

import bz2
import gzip
from dataclasses import replace

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

from CardiacMotionLib import Grid, InputError, read_views
from CardiacMotionLib.io.formats import open_image
from CardiacMotionLib.io.itk import grid_of, to_image
from CardiacMotionLib.io.views import survey
from Testing.io.builders import assert_same, save_4d, save_nrrd


@pytest.fixture
def loop(volume_loop):
    return replace(volume_loop, voxels=volume_loop.voxels.astype("<u2") * 3)


@pytest.fixture
def plain(loop, tmp_path):
    """The header and the data of a NRRD file in RAS."""
    kinds = "kinds: domain domain domain list"
    path = save_nrrd(tmp_path / "plain.nrrd", loop.voxels, loop.grid, kinds, space="right-anterior-superior")
    header, data = path.read_bytes().split(b"\n\n", 1)
    return header.decode().replace("NRRD0005", "NRRD0004") + "\n", data


def as_text(data):
    return ", ".join(map(str, np.frombuffer(data, "<u2"))).encode()


def swapped(data):
    return np.frombuffer(data, "<u2").byteswap().tobytes()


SPELLINGS = {
    "ascii with commas": ("raw", "ASCII", as_text),
    "hex": ("raw", "hex", lambda data: data.hex("\n", 35).encode()),
    "bzip2": ("raw", "bz2", bz2.compress),
    "byteskip": ("raw", "raw\nbyteskip: 6", lambda data: b"abcdef" + data),
    "lineskip": ("raw", "raw\nlineskip: 2", lambda data: b"one\ntwo\n" + data),
    "data at the end": ("raw", "raw\nbyte skip: -1", lambda data: b"abc" + data),
    "gzip, data at the end": ("raw", "gzip\nbyte skip: -1", lambda data: gzip.compress(b"abc" + data)),
    "gzip with a skip": ("raw", "gz\nbyte skip: 3", lambda data: gzip.compress(b"abc" + data)),
    "padding": ("raw", "raw", lambda data: data + b"\n"),
    "capital value": ("little", "BIG", swapped),
    "capital field": ("endian: little", "Endian: big", swapped),
    "short space": ("right-anterior-superior", "RAS", bytes),
    "space in words": ("right-anterior-superior", "Right Anterior Superior", bytes),
    "joined names": ("\nspace ", "\nspace", bytes),
    "spaces in vectors": (",", " , ", bytes),
    "windows lines": ("\n", "\r\n", bytes),
    "type in words": ("uint16", "unsigned short int", bytes),
    "pairs named like fields": ("raw", "raw\ntype:=cine\nspace:=scanner\nendian:=big\nsizes:=a: b", bytes),
    "comments": ("raw", "raw\n# endian: big\n# space:=LPS\ncontent: a:=b", bytes),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_nrrd_spellings(plain, loop, tmp_path, spelling):
    (header, data), (old, new, encode) = plain, SPELLINGS[spelling]
    assert old in header
    (tmp_path / "a.nrrd").write_bytes((header + "\n").replace(old, new).encode() + encode(data))
    assert_same(read_views(tmp_path / "a.nrrd", frame_time_ms=40), [loop])


@pytest.mark.parametrize(
    ("space", "signs"),
    [
        ("LAS", (1, -1, 1)),
        ("left-anterior-superior", (1, -1, 1)),
        ("LPS", (1, 1, 1)),
        ("scanner-xyz", (1, 1, 1)),
    ],
)
def test_other_nrrd_spaces(loop, tmp_path, space, signs):
    (view,) = read_views(save_nrrd(tmp_path / "a.nrrd", loop.voxels, loop.grid, space=space))
    np.testing.assert_allclose(view.grid.centres(), loop.grid.centres() * signs)


@pytest.mark.parametrize(
    ("field", "names"),
    [
        ("datafile: Cœur 1.raw", ["Cœur 1.raw"]),
        ("data file: F%02d.raw 0 5 1", [f"F{n:02}.raw" for n in range(6)]),
        ("data file: f%d.raw 10 0 -2 3", [f"f{n}.raw" for n in range(10, -1, -2)]),
        ("data file: LIST\n" + "\n".join("fEdcba"), list("fEdcba")),
    ],
    ids=["one", "numbered", "descending", "listed"],
)
def test_nrrd_with_detached_data(plain, loop, tmp_path, field, names):
    (tmp_path / "a.nhdr").write_text(f"{plain[0]}{field}\n", "utf-8")
    for name, part in zip(names, np.split(loop.voxels, len(names)), strict=True):
        part.tofile(tmp_path / name)
    assert_same(read_views(tmp_path / "a.nhdr", frame_time_ms=40), [loop])
    (tmp_path / names[-1]).unlink()
    with pytest.raises(InputError, match=f"a.nhdr needs .*{names[-1]}, which is missing"):
        read_views(tmp_path / "a.nhdr")


@pytest.mark.parametrize(
    "fields",
    [
        'labels: "" "" "" "time"\nunits: "" "" "" "%"\naxis 3 index values:=0 15 30 45 60 75',
        "MultiVolume.FrameLabels:=0,40,80,120,160,200\nMultiVolume.FrameIdentifyingDICOMTagName:=Time\n"
        "MultiVolume.FrameIdentifyingDICOMTagUnits:=ms",
    ],
    ids=["percentages", "multiples of the repetition time"],
)
def test_an_index_that_is_no_time(plain, tmp_path, fields):
    (tmp_path / "a.seq.nrrd").write_bytes(f"{plain[0]}{fields}\n\n".encode() + plain[1])
    assert read_views(tmp_path / "a.seq.nrrd")[0].times_ms is None


@pytest.mark.parametrize("suffix", ["nrrd", "mha", "nii.gz"])
@pytest.mark.parametrize("channels", [3, 4])
def test_a_colour_loop_as_simpleitk_saves_it(flat_loop, tmp_path, suffix, channels):
    colours = np.repeat(flat_loop.voxels[:, 0, ..., None], channels, axis=-1)
    sitk.WriteImage(
        to_image(colours, Grid((30, 18, 6), flat_loop.grid.spacing)), path := tmp_path / f"a.{suffix}"
    )
    assert_same(views := read_views(path, time_axis=2, frame_time_ms=40), [flat_loop])
    assert not views[0].notes
    with pytest.raises(InputError, match="`time_axis` 2"):
        read_views(path)


def test_a_sequence_of_three_frames_saved_again_by_simpleitk_is_no_colour(loop, tmp_path):
    three = loop.during(range(3))
    fields = "kinds: domain domain domain list", "axis 3 index values:=0 40 80"
    sitk.WriteImage(
        sitk.ReadImage(save_nrrd(tmp_path / "a.nrrd", three.voxels, loop.grid, *fields)), tmp_path / "b.nrrd"
    )
    assert_same(read_views(tmp_path / "b.nrrd"), [three])


def test_a_time_axis_that_is_not_used_gets_a_note(plain, loop, tmp_path):
    assert not read_views(tmp_path / "plain.nrrd", time_axis=3)[0].notes
    assert_same(views := read_views(tmp_path / "plain.nrrd", time_axis=2, frame_time_ms=40), [loop])
    assert views[0].notes == ("`time_axis` was not used: the file names its axis 3 as time.",)


@pytest.mark.parametrize("suffix", ["nii.gz", "mha"])
def test_a_loop_of_one_slice_in_four_axes_is_read_despite_time_axis_2(flat_loop, tmp_path, suffix):
    views = read_views(save_4d(flat_loop, tmp_path / f"a.{suffix}"), time_axis=2, frame_time_ms=40)
    assert_same(views, [flat_loop])
    assert views[0].notes == ("`time_axis` was not used: axis 2 has one voxel, so axis 3 is time.",)


def test_a_time_axis_that_turns_stated_times_into_space_gets_a_note(loop, tmp_path):
    (view,) = read_views(save_4d(loop, tmp_path / "a.nii", step=0.04), time_axis=2)
    assert view.frame_count == loop.grid.size[2]
    assert "40 ms apart on its axis 3" in view.notes[0]


def test_a_still_picture_is_not_told_to_give_the_time_axis_again(flat_loop, tmp_path):
    sitk.WriteImage(to_image(flat_loop.voxels[0], flat_loop.grid), tmp_path / "a.nrrd")
    with pytest.raises(InputError, match=r"one frame only.*Give a sequence"):
        read_views(tmp_path / "a.nrrd", time_axis=2)


@pytest.mark.parametrize("frames", [1, 6])
def test_an_oblique_loop_stored_as_a_volume_keeps_its_plane(loop, tmp_path, frames):
    grid = replace(loop.grid, size=(30, 18, frames))
    sitk.WriteImage(to_image(loop.voxels[:frames, 0], grid), tmp_path / "a.nrrd")
    image = open_image(tmp_path / "a.nrrd", time_axis=2)
    np.testing.assert_array_equal(image.load(), loop.voxels[:frames, :1])
    np.testing.assert_allclose(image.grid.centres(), loop.grid.centres()[:1], atol=1e-6)


@pytest.mark.parametrize("suffix", ["nii", "nrrd", "mha", "jpeg"])
def test_files_of_two_dimensions_make_a_loop_whatever_the_time_axis(flat_loop, tmp_path, suffix):
    for number, voxels in enumerate(flat_loop.voxels[:, 0]):
        sitk.WriteImage(sitk.GetImageFromArray(voxels), tmp_path / f"{number}.{suffix}")
    (view,) = read_views(tmp_path, spacing=(0.3, 0.45), time_axis=0)
    stored = [sitk.GetArrayFromImage(sitk.ReadImage(path)) for path in sorted(tmp_path.iterdir())]
    assert_same([view], [replace(flat_loop, voxels=np.array(stored)[:, None])], times=False)
    assert "`time_axis` was not used" in view.notes[0]


def to_ras(grid):
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([grid.index_to_lps_matrix, grid.origin]) * [[-1], [-1], [1]]
    return matrix


def save_nifti(path, view, sform, qform, codes, pixdim=None, kind=nibabel.Nifti1Image, step_s=0.04):
    image = kind(view.voxels.T, None)
    image.header.set_sform(to_ras(sform), codes[0])
    image.header.set_qform(to_ras(qform), codes[1])
    image.header.set_zooms([*(qform.spacing if pixdim is None else pixdim), step_s])
    image.header.set_xyzt_units("mm", "sec")
    image.to_filename(path)
    return path


@pytest.mark.parametrize("codes", [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0), (2, 1), (4, 2)], ids=str)
def test_of_two_nifti_forms_the_one_that_itk_takes_is_used(loop, oblique, tmp_path, codes):
    other = replace(oblique, spacing=loop.grid.spacing)
    path = save_nifti(tmp_path / "a.nii", loop, loop.grid, other, codes)
    assert_same(views := read_views(path), [replace(loop, grid=grid_of(sitk.ReadImage(path)))])
    assert not views[0].notes


@pytest.mark.parametrize("codes", [(2, 0), (1, 1), (2, 1)], ids=str)
def test_a_pixdim_of_1_yields_to_the_sform(loop, tmp_path, capfd, codes):
    views = read_views(save_nifti(tmp_path / "a.nii", loop, loop.grid, Grid(loop.grid.size), codes))
    assert_same(views, [loop])
    assert "0.7 × 0.9 × 1.3 mm is used" in views[0].notes[0]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("codes", [(2, 0), (1, 1), (2, 1)], ids=str)
def test_an_sform_of_1_yields_to_the_pixdim(loop, tmp_path, capfd, codes):
    placeholder = replace(loop.grid, spacing=np.ones(3))
    views = read_views(save_nifti(tmp_path / "a.nii", loop, placeholder, loop.grid, codes))
    assert_same(views, [loop])
    assert "0.7 × 0.9 × 1.3 mm is used" in views[0].notes[0]
    assert capfd.readouterr() == ("", "")


def test_two_spacings_that_are_no_placeholders_need_a_choice(loop, tmp_path):
    path = save_nifti(tmp_path / "a.nii", loop, loop.grid, loop.grid, (2, 0), pixdim=(2, 2, 8))
    with pytest.raises(InputError, match=r"two that differ.*`spacing`"):
        read_views(path)
    assert_same(read_views(path, spacing=loop.grid.spacing), [loop])


def test_a_sheared_sform_is_named(loop, tmp_path):
    sheared = replace(loop.grid, direction=loop.grid.direction @ [[1, 0, 0.04], [0, 1, 0], [0, 0, 1]])
    with pytest.raises(InputError, match=r"a\.nii has a sheared grid"):
        read_views(save_nifti(tmp_path / "a.nii", loop, sheared, loop.grid, (1, 0)))
    assert_same(views := read_views(save_nifti(tmp_path / "b.nii", loop, sheared, loop.grid, (1, 1))), [loop])
    assert "sheared" in views[0].notes[0]


def test_nifti_2(loop, tmp_path):
    path = save_nifti(tmp_path / "a.nii.gz", loop, loop.grid, loop.grid, (1, 1), kind=nibabel.Nifti2Image)
    assert_same(read_views(path), [loop])


def test_a_repetition_time_is_no_time_step(loop, tmp_path):
    cine = replace(loop, voxels=loop.voxels.repeat(4, axis=0), times_ms=None)
    path = save_nifti(tmp_path / "a.nii.gz", cine, loop.grid, loop.grid, (1, 1), step_s=0.003821)
    assert read_views(path)[0].times_ms is None


@pytest.mark.parametrize("kept", [60, -500])
def test_itk_prints_nothing_about_a_truncated_file(loop, tmp_path, capfd, kept):
    path = save_4d(loop, tmp_path / "a.mha")
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match="truncated"):
        read_views(path)
    assert capfd.readouterr() == ("", "")


def test_the_header_of_a_large_echo_passes_the_limits(plain, tmp_path):
    (tmp_path / "a.nrrd").write_text(plain[0].replace("30 18 7 6", "256 256 256 100") + "\n")
    (view,) = survey(tmp_path / "a.nrrd").views
    assert (view.grid.size, view.frame_count, view.fault) == ((256, 256, 256), 100, "")
