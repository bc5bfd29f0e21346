"""Damaged, absent and oversized files give a message, never a traceback or a wrong image."""

import struct
import sys
import tracemalloc

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st
from pydicom import uid

from CardiacMotionLib import InputError, read_mask, read_points, read_views
from CardiacMotionLib.io import folders, limits
from CardiacMotionLib.io.points import labelled_points
from Testing.io import builders as build

KINDS = [
    "nii",
    "nii.gz",
    "nrrd",
    "mha",
    "gzip.nrrd",
    "zlib.mha",
    "loop.dcm",
    "jpeg.dcm",
    "philips.dcm",
    "enhanced.dcm",
]


@pytest.fixture(scope="module")
def sound(tmp_path_factory, volume_loop, flat_loop, mri):
    folder = tmp_path_factory.mktemp("sound")
    for kind in KINDS[:4]:
        build.save_4d(volume_loop, folder / f"a.{kind}")
    for kind in ("gzip.nrrd", "zlib.mha"):
        sitk.WriteImage(sitk.ReadImage(folder / "a.nrrd"), folder / f"a.{kind}", useCompression=True)
    build.save(build.echo_loop(flat_loop), folder / "a.loop.dcm")
    jpeg = build.with_pillow(build.echo_loop(flat_loop), uid.JPEGBaseline8Bit, format="JPEG")
    build.save(jpeg, folder / "a.jpeg.dcm")
    build.save(build.philips_cartesian(volume_loop), folder / "a.philips.dcm")
    build.save(build.enhanced(build.mr_slice(mri[1], 1)), folder / "a.enhanced.dcm")
    return {kind: folder / f"a.{kind}" for kind in KINDS}


def altered(path, content):
    changed = path.with_name("b" + path.name[1:])
    changed.write_bytes(content)
    return changed


@pytest.mark.parametrize("kind", KINDS)
@given(share=st.floats(0, 0.995))
def test_a_truncated_file_is_refused(sound, kind, share):
    content = sound[kind].read_bytes()
    with pytest.raises(InputError, match=f"b.{kind}"):
        read_views(altered(sound[kind], content[: int(share * len(content))]))


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=40)
@given(seed=st.integers(0, 2**32))
def test_a_corrupted_header_gives_a_view_or_a_message(sound, kind, seed):
    rng, content = np.random.default_rng(seed), np.fromfile(sound[kind], np.uint8)
    content[rng.integers(0, 1500 if "dcm" in kind else 400, 3)] = rng.integers(0, 256, 3)
    try:
        (view,) = read_views(altered(sound[kind], content.tobytes()))
    except InputError as error:
        message = str(error)
    else:
        assert np.isfinite(view.grid.corners()).all()
        return
    assert f"b.{kind}" in message


@pytest.mark.parametrize("kind", ["nii.gz", "gzip.nrrd", "zlib.mha"])
def test_corrupted_compressed_voxels_are_refused(sound, kind):
    content = bytearray(sound[kind].read_bytes())
    content[-2000] ^= 1
    with pytest.raises(InputError, match=r"damaged|truncated"):
        read_views(altered(sound[kind], content))


@pytest.mark.parametrize("offset", [-7, 1, 6, 8])
def test_a_corrupted_lossless_jpeg_does_not_crash_its_decoder(series, tmp_path, offset):
    build.as_jpeg_lossless(series[0][2], tmp_path)
    path = build.save_series(series[:1], tmp_path / "in") / "series 0" / "2.dcm"
    content = bytearray(path.read_bytes())
    content[content.index(b"\xff\xd8\xff\xc3") + offset] = 0x5A
    path.write_bytes(content)
    with pytest.raises(InputError, match="series 0"):
        read_views(tmp_path / "in")


def test_copies_of_a_scout_make_no_view(series, tmp_path):
    with pytest.raises(InputError, match="holds no sequence"):
        read_views(build.save_series([series[0][:1]] * 2, tmp_path))


@pytest.mark.parametrize("kept", [0, 200, 600, -100])
def test_a_truncated_file_of_a_folder_is_not_passed_over(series, tmp_path, kept):
    path = build.save_series(series, tmp_path) / "series 1" / "7.dcm"
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"series 1.*(truncated|missing a phase)"):
        read_views(tmp_path)


def test_the_loss_of_a_whole_series_is_reported(series, tmp_path):
    for path in (build.save_series(series, tmp_path) / "series 5").iterdir():
        path.write_bytes(path.read_bytes()[:300])
    assert "Unreadable DICOM files were left out (8)" in read_views(tmp_path)[0].notes[0]


@pytest.mark.parametrize("read", [read_views, read_mask, read_points])
@pytest.mark.parametrize("name", ["a.nrrd", "a.nii.gz", "a.mha", "a.dcm", "a.mrk.json", "a.csv", "a"])
@pytest.mark.parametrize(
    ("content", "cause"), [(None, "does not exist"), (b"", "is empty"), (b"Dear reader,\n" * 40, "")]
)
def test_a_missing_empty_or_foreign_file(tmp_path, read, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name} {cause}"):
        read(tmp_path / name)


def test_an_empty_folder_is_refused_also_beside_a_view(sound, tmp_path):
    with pytest.raises(InputError, match="holds no sequence"):
        read_views(sound["nii"], tmp_path)


def claiming(sound, kind, size):
    if kind == "nrrd":
        return sound[kind].read_bytes().replace(b"sizes: 30 18 7 6", b"sizes: %d %d %d %d" % size)
    if kind == "mha":
        return sound[kind].read_bytes().replace(b"DimSize = 30 18 7 6", b"DimSize = %d %d %d %d" % size)
    content = bytearray(sound[kind].read_bytes())
    if kind == "nii":
        struct.pack_into("<4h", content, 42, *(min(count, 32767) for count in size))
    else:
        struct.pack_into("<I", content, content.index(b"\x01\x30\x01\x10UL") + 8, size[0] ** 2 // 10)
    return content


@pytest.mark.parametrize("kind", ["nrrd", "mha", "nii", "philips.dcm"])
def test_a_huge_claim_is_refused_before_allocating(sound, kind):
    path = altered(sound[kind], claiming(sound, kind, (100_000, 100_000, 100_000, 2)))
    read_views(sound[kind])  # imports what it needs
    tracemalloc.start()
    with pytest.raises(InputError, match="voxels, over the limit of 4,000,000,000"):
        read_views(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


@pytest.mark.parametrize("kind", ["nrrd", "mha"])
def test_a_huge_number_of_frames_is_refused_before_allocating(sound, kind):
    path = altered(sound[kind], claiming(sound, kind, (1, 1, 1, 200_000_000)))
    read_views(sound[kind])  # imports what it needs
    tracemalloc.start()
    with pytest.raises(InputError, match="frames, over the limit of 2,000"):
        read_views(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


def test_a_missing_package_is_named_and_the_file_is_not_called_damaged(series, tmp_path, monkeypatch):
    folder = build.save_series(
        [[build.as_jpeg_lossless(each, tmp_path) for each in series[0]]], tmp_path / "in"
    )
    monkeypatch.setitem(sys.modules, "imagecodecs", None)
    with pytest.raises(InputError, match=r"needs a package that is missing.*imagecodecs"):
        read_views(folder)


def test_the_limits_admit_large_studies_and_refuse_what_is_past_them(tmp_path, monkeypatch):
    limits.check_size("echo", (256, 256, 256), 100)
    assert limits.MAX_FILES >= 5000
    with pytest.raises(InputError, match="2,001 frames, over the limit"):
        limits.check_size("echo", (9, 9, 1), 2001)
    with pytest.raises(InputError, match="100,001 points, over the limit"):
        labelled_points(["a"] * 100_001, [], "many")
    monkeypatch.setattr(folders, "MAX_FILES", 3)
    for name in "abcd":
        (tmp_path / name).touch()
    with pytest.raises(InputError, match="more files than the limit"):
        read_views(tmp_path)
