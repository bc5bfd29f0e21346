"""MRI folders as scanners, archives and anonymisers leave them."""

from dataclasses import replace
from functools import partial
from itertools import chain

import imagecodecs
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydicom import dcmread, uid
from scipy.spatial.transform import Rotation

from CardiacMotionLib import InputError, Mask, read_mask, read_views
from CardiacMotionLib.io.dicom import mri as mri_reader
from CardiacMotionLib.io.views import survey
from CardiacMotionLib.model.timing import align_views
from Testing.io import builders as build
from Testing.io.builders import assert_same, change, change_all, copies, save, save_series


@pytest.fixture
def read(tmp_path):
    return lambda series: read_views(save_series(series, tmp_path / "étude 1"))


def files_of(series):
    return list(chain(*series))


def test_a_series_for_each_slice(read, series, mri):
    views = read(series)
    assert_same(views, mri)
    assert views[0].voxels.dtype == np.uint16
    assert (views[0].grid.spacing[2], views[0].slice_thickness_mm) == pytest.approx((10, 8))


@settings(max_examples=10, suppress_health_check=[HealthCheck.differing_executors])
@given(st.integers(0, 2**32), st.sampled_from(["slice", "stack", "phase", "file"]), st.booleans())
def test_order_names_grouping_and_pose_change_nothing(tmp_path_factory, mri, seed, series_by, reverse):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("study")
    turn, shift = Rotation.random(rng=rng).as_matrix(), rng.uniform(-200, 200, 3)
    moved = [
        replace(
            v, grid=replace(v.grid, origin=turn @ v.grid.origin + shift, direction=turn @ v.grid.direction)
        )
        for v in mri[:2]
    ]
    series = build.mr_slices([moved[0].cropped(np.s_[:: -1 if reverse else 1, :, :]), moved[1]])
    files = files_of(series)
    for number, index in enumerate(rng.permutation(len(files))):
        own = {"slice": index // 8, "stack": 0, "phase": index % 8, "file": index}[series_by]
        change(files[index], SeriesInstanceUID=f"1.2.5.{own}", SeriesNumber=int(own), InstanceNumber=number)
        files[index].SeriesDescription = rng.choice(["SA", "4CH", "scout"])
        save(files[index], folder.joinpath(*rng.choice(["a", "b"], rng.integers(3)), f"IM{number}"))
    assert_same(read_views(folder), moved)


def test_files_or_series_given_one_by_one_make_the_same_views(series, mri, tmp_path):
    save_series(series, tmp_path)
    assert_same(read_views(*sorted(tmp_path.iterdir())), mri)
    assert_same(read_views(*sorted(tmp_path.rglob("*.dcm"))), mri)
    assert_same(read_views(tmp_path / "series 5", tmp_path), [mri[2], *mri[:2]])


def test_strays_are_left_out_and_listed(series, mri, tmp_path):
    mapping = [change(each, InversionTime=100 * n) for n, each in enumerate(copies(series[0], 31))]
    strays = {
        "DICOMDIR": (build.instance(uid.MediaStorageDirectoryStorage), "Directory"),
        "report": (build.instance(uid.BasicTextSRStorage), "not an image"),
        "capture": (
            build.instance(uid.SecondaryCaptureImageStorage, np.ones((9, 9, 3), "u1"), "RGB"),
            "screen",
        ),
        "scout": (copies(series[1][:1], 30)[0], "scout"),
        "copy": (series[2][3], "copy of another"),
    }
    for name, (dataset, _) in strays.items():
        save(dataset, tmp_path / "z" / name)
    perfusion = change_all(copies(series[1][:5], 32), TriggerTime=300)
    save_series([*series, mapping, perfusion], tmp_path)
    (tmp_path / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
    (tmp_path / "series 0" / "._0.dcm").write_bytes(b"\0\5\x16\7")
    views = read_views(tmp_path)
    assert_same(views, mri)
    assert not any(view.notes for view in views)
    reasons = {each.name: each.reason for each in survey(tmp_path).left_out}
    assert len(reasons) == len(strays) + 8 + 5 + 2
    for name, (_, reason) in strays.items():
        assert reason in reasons[str(tmp_path / "z" / name)]


def test_slices_at_other_heart_rates_match_frame_by_frame(read, series, mri):
    for files, slower in zip(series, [0.8, 1.2, 0.9, 1.1, 1.25, 0.85], strict=True):
        for each in files:
            each.TriggerTime = f"{each.TriggerTime * slower:.2f}"
    assert_same(align_views(read(series)), mri)


@pytest.mark.parametrize("halved", [1, 5], ids=["in the stack", "another view"])
def test_a_slice_with_fewer_phases_is_aligned_in_time(read, series, mri, halved):
    series[halved] = series[halved][::2]
    planes = [plane for view in align_views(read(series)) for plane in view.planes()]
    truth = [plane for view in mri for plane in view.planes()][halved]
    (found,) = [
        plane for plane in planes if np.allclose(plane.grid.corners(), truth.grid.corners(), atol=0.02)
    ]
    assert {plane.frame_count for plane in planes} == {8}
    np.testing.assert_array_equal(found.voxels[::2], truth.voxels[::2])
    np.testing.assert_allclose(found.voxels[1], truth.voxels[0:3:2].mean(axis=0), atol=1)


@pytest.mark.filterwarnings("ignore:Invalid value")
def test_small_faults_of_headers_change_nothing(read, series, mri):
    rng = np.random.default_rng(0)
    for each in files_of(series):
        each.ImageOrientationPatient = build.decimals(
            each.ImageOrientationPatient + rng.uniform(-5e-5, 5e-5, 6)
        )
        change(each, StudyTime="101500", StudyDate="00000000", AcquisitionDate="2019.13.45")
    series[2][3].StudyTime = "101501"
    assert_same(read(series), mri)


@pytest.mark.parametrize(
    "trigger", [lambda n: None, lambda n: 0, lambda n: 308000, lambda n: 308000 - 40 * n]
)
def test_without_trigger_times_instance_numbers_order_the_frames(read, series, mri, trigger):
    for each in files_of(series):
        change(each, TriggerTime=trigger(each.InstanceNumber))
    views = read([files[::-1] for files in series])
    assert_same(views, mri, times=False)
    assert all(view.times_ms is None for view in views)


def test_frames_with_nothing_to_order_them_are_refused(read, series):
    with pytest.raises(InputError, match="nothing that orders its frames"):
        read([change_all(series[0], TriggerTime=None, InstanceNumber=None)])


@pytest.mark.parametrize("form", ["later series", "later time", "same series", "same series, other rate"])
def test_of_a_slice_acquired_twice_the_later_is_used(read, series, mri, form):
    spoilt = copies(series[1], 0 if form == "later series" else 99)
    for each in spoilt:
        each.PixelData = np.roll(each.pixel_array, 2, axis=1).tobytes()
    if form == "later time":
        change_all(spoilt, AcquisitionTime="235900", AcquisitionDate="20190316")
        change_all(series[1], AcquisitionTime="000100", AcquisitionDate="20190317", SeriesDescription="again")
    if form.startswith("same series"):
        change_all(spoilt, SeriesNumber=2, SeriesInstanceUID="1.2.3.2")
        for old, new in zip(spoilt, series[1], strict=True):
            new.InstanceNumber += 8
            old.TriggerTime = f"{old.TriggerTime * (0.93 if 'rate' in form else 1):.2f}"
    views = read([*series, spoilt])
    assert_same(views, mri)
    assert "acquired twice; the later one is used" in views[0].notes[0]


def test_a_repeat_that_was_broken_off_is_not_used(read, series, mri):
    assert_same(read([*series, copies(series[1][:3], 99)]), mri)


@pytest.mark.parametrize(
    ("number", "phase", "attributes", "cause"),
    [
        (1, 3, {}, "gap between 225 and 450 ms"),
        (5, 3, {}, "gap between 225 and 450 ms"),
        (1, 0, {}, "7 frames of 8"),
        (1, 7, {"CardiacNumberOfImages": 8}, "7 frames of 8"),
        (1, 6, {}, "gap between 562.5 and 787.5 ms"),
        (5, 0, {}, "7 frames of 8"),
        (5, 7, {"CardiacNumberOfImages": 8}, "7 frames of 8"),
        (1, 3, {"TriggerTime": None}, "gap between the numbers 3 and 5"),
        (5, 3, {"TriggerTime": None}, "gap between the numbers 3 and 5"),
    ],
)
def test_a_missing_phase_is_named(read, series, number, phase, attributes, cause):
    change_all(files_of(series), **attributes)
    del series[number][phase]
    with pytest.raises(InputError, match=f"series {number}.*missing a phase.*{cause}"):
        read(series)


def test_slices_around_a_missing_one_keep_their_places(read, series, mri):
    below, above = read([*series[:2], series[3]])
    assert_same([below, above], [mri[0].cropped(np.s_[:2, :, :]), mri[0].planes()[3]])
    assert "gap of 20.0 mm" in "".join(below.notes + above.notes)


def test_a_slice_shifted_in_its_plane_keeps_its_place(read, mri):
    planes = mri[0].planes()
    grid = planes[3].grid
    planes[3] = replace(planes[3], grid=replace(grid, origin=grid.index_to_lps([1, 0, 0])))
    assert_same(read(build.mr_slices(planes)), [mri[0].cropped(np.s_[:3, :, :]), planes[3]])


@pytest.mark.parametrize("own_spaces", [False, True])
def test_enhanced_multi_frame(read, series, mri, own_spaces):
    stack = files_of(series[:4])
    parts = [stack[:16][::-1], stack[16:]] if own_spaces else [stack[::-1], series[4], series[5]]
    files = [build.enhanced(part) for part in parts]
    if own_spaces:
        change(files[1], SeriesInstanceUID=files[0].SeriesInstanceUID, FrameOfReferenceUID="1.2.9")
    assert_same(read([files]), mri[:1] if own_spaces else mri)


def test_phase_frames_of_an_enhanced_file_are_left_out(read, series, mri):
    phase = copies(series[4], 5, ImageType=["ORIGINAL", "PRIMARY", "P"], PixelData=series[4][0].PixelData)
    assert_same(read([[build.enhanced(phase + series[4])]]), mri[1:2])


@pytest.mark.parametrize("form", ["lossless", "2000", "rle", "implicit", "deflated", "rescaled", "overlay"])
def test_encodings(read, series, mri, tmp_path, form):
    for number, each in enumerate(series[4]):
        if form == "lossless":
            build.as_jpeg_lossless(each, tmp_path)
        elif form == "2000":
            build.with_pillow(each, uid.JPEG2000Lossless, format="JPEG2000", no_jp2=True)
        elif form == "rle":
            each.compress(uid.RLELossless)
        elif form == "rescaled":
            slope = 0.5 ** (number % 3)
            pixels = ((each.pixel_array + 10) / slope).astype(np.uint16)
            change(each, PixelData=pixels.tobytes(), RescaleSlope=slope, RescaleIntercept=-10)
        elif form == "overlay":
            change(each, PixelData=(each.pixel_array | 0x8000).tobytes(), BitsStored=12, HighBit=11)
        else:
            syntaxes = {
                "implicit": uid.ImplicitVRLittleEndian,
                "deflated": uid.DeflatedExplicitVRLittleEndian,
            }
            each.file_meta.TransferSyntaxUID = syntaxes[form]
    assert_same(read([series[4]]), mri[1:2])


def test_files_without_a_preamble(series, mri, tmp_path):
    for number, each in enumerate(series[4]):
        del each.file_meta
        each.save_as(tmp_path / str(number), implicit_vr=True, little_endian=True)
    assert_same(read_views(tmp_path), mri[1:2])


@pytest.mark.parametrize(
    ("syntax", "encode", "tolerance"),
    [
        (uid.JPEGLSLossless, imagecodecs.jpegls_encode, 0),
        (uid.HTJ2KLossless, partial(imagecodecs.htj2k_encode, reversible=True), 0),
        (uid.JPEGExtended12Bit, partial(imagecodecs.jpeg8_encode, level=100, bitspersample=12), 4),
    ],
)
def test_encodings_that_pillow_lacks(read, series, mri, syntax, encode, tolerance):
    for each in series[4]:
        build.encapsulated(each, syntax, build.encapsulate([bytes(encode(each.pixel_array))]))
        change(each, BitsStored=12, HighBit=11)
    np.testing.assert_allclose(read([series[4]])[0].voxels, mri[1].voxels.astype(int), atol=tolerance)


def test_video_is_refused_and_not_called_damaged(read, series):
    for each in series[4]:
        build.encapsulated(each, uid.MPEG4HP41, build.encapsulate([b"unread"]))
    with pytest.raises(InputError, match=r"stored as MPEG-4.*Export it uncompressed"):
        read(series)


@pytest.mark.parametrize("told_by", [{"SequenceName": "tfl2d1"}, {"SeriesDescription": "cine"}, {}])
def test_cine_and_tagged_series_are_never_mixed(read, series, mri, plain_mri, told_by):
    plain = [copies(files, 10 + n, **told_by) for n, files in enumerate(build.mr_slices(plain_mri[:1]))]
    assert_same(read([*plain[1:3], *series[:4]]), [mri[0], plain_mri[0].cropped(np.s_[1:3, :, :])])


@pytest.mark.parametrize("kind", ["P", "PHASE", "VELOCITY MAP"])
def test_phase_images_are_never_mixed_with_magnitude(read, series, mri, kind):
    phase = copies(series[1], 2, ImageType=["ORIGINAL", "PRIMARY", kind], PixelData=series[0][0].PixelData)
    assert_same(read([*series, phase]), mri)


def test_a_frame_of_reference_for_each_file_is_ignored(read, series, mri):
    for each in files_of(series):
        each.FrameOfReferenceUID = uid.generate_uid()
    assert_same(read(series), mri)


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"PatientID": "other"}, "different patients"),
        ({"PatientName": "Panza^Sancho"}, "different patients"),
        ({"FrameOfReferenceUID": "1.2.9"}, "same frame of reference"),
    ],
)
@pytest.mark.parametrize("at_one_position", [False, True])
def test_two_subjects_are_refused_without_naming_them(read, series, attributes, cause, at_one_position):
    with pytest.raises(InputError, match=cause) as error:
        read(
            [*series[:5], copies(series[5], 9, **attributes)]
            if not at_one_position
            else [series[0], copies(series[0], 9, **attributes)]
        )
    assert not any(value in str(error.value) for value in [*build.IDENTITY.values(), "Panza"])


def test_only_views_that_cross_the_mask_are_decoded(series, mri, tagged_heart, tmp_path, monkeypatch):
    far = replace(mri[1], grid=replace(mri[1].grid, origin=mri[1].grid.origin + 400))
    far = replace(far, grid=replace(far.grid, spacing=far.grid.spacing * 2))
    save_series([*series, build.mr_slice(far, 9)[::-1][1:]], tmp_path)
    decoded, read_pixels = set(), mri_reader.read_pixels

    def recording(header, planes):
        decoded.add(header.path.parent.name)
        return read_pixels(header, planes)

    monkeypatch.setattr(mri_reader, "read_pixels", recording)
    assert_same(read_views(tmp_path, mask=tagged_heart.mask), mri)
    assert decoded == {f"series {number}" for number in range(6)}
    (view,) = read_views(tmp_path / "series 0", tmp_path / "series 6", mask=tagged_heart.mask)
    assert view.notes == ("Left out, as holding no view that crosses the mask: path 2 of the 2 given.",)
    assert "series 6" not in decoded
    empty = Mask(np.zeros_like(tagged_heart.mask.voxels), tagged_heart.mask.grid)
    assert_same(read_views(tmp_path, mask=empty), mri[:1])


def test_a_scout_among_the_series_folders_is_left_out_with_a_note(series, mri, tmp_path):
    aside = replace(mri[1], grid=replace(mri[1].grid, origin=mri[1].grid.origin + 400))
    save_series([*series, build.mr_slice(aside, 9)[:1]], tmp_path)
    views = read_views(*sorted(tmp_path.iterdir()))
    assert_same(views, mri)
    assert views[0].notes == ("Left out, as holding no sequence of frames: path 7 of the 7 given.",)
    with pytest.raises(InputError, match="series 6 holds no sequence"):
        read_views(tmp_path / "series 6")
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="empty"):
        read_views(tmp_path / "series 0", tmp_path / "empty")


def test_one_file_of_a_series_is_refused_also_beside_other_views(series, tmp_path):
    save_series(series, tmp_path)
    with pytest.raises(InputError, match=r"3\.dcm has one frame only.*whole DICOM folder"):
        read_views(tmp_path / "series 0", tmp_path / "series 5" / "3.dcm")


def test_a_spacing_may_not_move_slices(series, tmp_path):
    with pytest.raises(InputError, match="`spacing` cannot apply"):
        read_views(save_series(series[:2], tmp_path), spacing=1)


def test_real_views_at_differing_heart_rates(data):
    views = read_views(data / "cine-multiview/dicom", mask=read_mask(data / "cine-multiview/wall.nrrd"))
    assert views[0].voxels.shape == (25, 6, 208, 256)
    assert views[0].grid.spacing == pytest.approx([1.40625, 1.40625, 17.7], abs=0.001)
    assert len(views) >= 5
    for view, aligned in zip(views, align_views(views), strict=True):
        assert np.shares_memory(view.voxels, aligned.voxels)


def test_a_real_descending_stack_lies_under_its_labels(data):
    (view,) = read_views(data / "cine-contours/dicom")
    assert view.voxels.shape == (20, 10, 256, 256)
    assert view.times_ms[[0, 9]] == pytest.approx([10, 425])

    def brightness(label):
        positions = read_mask(data / "cine-contours/labels-ed.nrrd", label).positions()
        x, y, z = np.rint(view.grid.lps_to_index(positions)).astype(int).T
        return view.voxels[19, z, y, x].mean()

    assert brightness(1) > 2 * brightness(2)


def test_what_pydicom_logs_of_an_invalid_value_stays_out_of_the_log(series, tmp_path, caplog):
    change_all(files_of(series), FrameOfReferenceUID="1.2.3.4567.8")
    folder = save_series(series, tmp_path / "study")
    paths = [path for path in folder.rglob("*") if path.is_file()]
    for path in paths:
        path.write_bytes(path.read_bytes().replace(b"1.2.3.4567.8", b"1.2.3.0567.8"))
    assert read_views(folder)
    assert not caplog.records
    with pytest.warns(UserWarning, match="VR UI"):  # the program's own use of pydicom is not silenced
        assert dcmread(paths[0]).FrameOfReferenceUID
    assert "VR UI" in caplog.text
