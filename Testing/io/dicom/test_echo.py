"""Echo loops in DICOM."""

from dataclasses import replace

import imagecodecs
import numpy as np
import pytest
from pydicom import uid

from CardiacMotionLib import Grid, InputError, Mask, read_views
from Testing.io import builders as build
from Testing.io.builders import assert_same, change, echo_loop, region


@pytest.fixture
def read(tmp_path):
    return lambda dataset, **options: read_views(build.save(dataset, tmp_path / "IM_0001"), **options)


def in_colour(view):
    return echo_loop(view, np.repeat(view.voxels[:, 0, ..., None], 3, axis=-1), "RGB")


def test_grey_with_spacing_in_centimetres(read, flat_loop):
    assert_same(read(echo_loop(flat_loop)), [flat_loop])


@pytest.mark.parametrize("form", ["rgb", "planar", "rle"])
def test_rgb(read, flat_loop, form):
    dataset = in_colour(flat_loop)
    if form == "planar":
        change(dataset, PixelData=np.moveaxis(dataset.pixel_array, -1, 1).tobytes(), PlanarConfiguration=1)
    if form == "rle":
        dataset.compress(uid.RLELossless)
    assert_same(read(dataset), [flat_loop])


def test_palette(read, flat_loop):
    greys = np.random.default_rng(0).permutation(256)
    dataset = echo_loop(
        flat_loop, np.argsort(greys).astype(np.uint8)[flat_loop.voxels[:, 0]], "PALETTE COLOR"
    )
    for colour in ("Red", "Green", "Blue"):
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        dataset.add_new(f"{colour}PaletteColorLookupTableData", "OW", (greys * 257).astype("<u2").tobytes())
    assert_same(read(dataset), [flat_loop])


def test_ybr_jpeg(read, flat_loop):
    dataset = build.with_pillow(in_colour(flat_loop), uid.JPEGBaseline8Bit, format="JPEG", quality=100)
    (view,) = read(change(dataset, PhotometricInterpretation="YBR_FULL_422"))
    np.testing.assert_allclose(view.voxels, flat_loop.voxels.astype(int), atol=2)


def test_frame_time_vector_holds_delays(read, flat_loop):
    (view,) = read(change(echo_loop(flat_loop), FrameTime=None, FrameTimeVector=[0, 20, 22, 20, 41, 20]))
    assert view.times_ms.tolist() == [0, 20, 42, 62, 103, 123]


def test_without_a_frame_time_times_are_unknown_until_given(read, flat_loop):
    dataset = change(echo_loop(flat_loop), FrameTime=None)
    assert read(dataset)[0].times_ms is None
    assert_same(read(dataset, frame_time_ms=40), [flat_loop])


def test_an_ecg_region_does_not_give_the_spacing(read, flat_loop):
    dataset = echo_loop(flat_loop)
    ecg = region(30, 4, (9, 9), RegionSpatialFormat=4, RegionDataType=10, PhysicalUnitsXDirection=4)
    dataset.SequenceOfUltrasoundRegions.insert(0, ecg)
    assert_same(read(dataset), [flat_loop])


@pytest.mark.parametrize(
    ("regions", "cause"),
    [
        (None, "does not state its pixel spacing"),
        ([region(60, 36, (0.15, 0.2))], "resized or cropped"),
        ([region(30, 18, (0, 0))], "no valid spacing"),
        ([region(15, 18, (0.3, 0.3)), region(30, 18, (0.5, 0.5))], "differ in spacing"),
    ],
)
def test_doubtful_spacing_must_be_given(read, flat_loop, regions, cause):
    dataset = change(echo_loop(flat_loop), SequenceOfUltrasoundRegions=regions)
    with pytest.raises(InputError, match=f"IM_0001.*{cause}.*`spacing`"):
        read(dataset)
    assert_same(read(dataset, spacing=(0.3, 0.45)), [flat_loop])


def test_a_mask_drawn_before_the_spacing_was_known_is_refused(read, flat_loop):
    mask = Mask(np.ones(flat_loop.grid.shape), Grid(flat_loop.grid.size))
    with pytest.raises(InputError, match="drawn on pixels of 1 × 1 mm"):
        read(echo_loop(flat_loop), spacing=0.3, mask=mask)


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian])
def test_philips_cartesian(read, volume_loop, syntax):
    view = replace(volume_loop, grid=Grid(volume_loop.grid.size, volume_loop.grid.spacing))
    dataset = build.philips_cartesian(view)
    dataset.file_meta.TransferSyntaxUID = syntax
    assert_same(read(dataset), [view])


def with_private(dataset, group, creator, element, vr, value):
    dataset.private_block(group, creator, create=True).add_new(element, vr, value)
    return dataset


def with_movie_group(dataset, kind):
    creator = "GEMS_Ultrasound_MovieGroup_001"
    movie = with_private(build.item(), 0x7FE1, creator, 0x02, "LO", kind)
    return with_private(dataset, 0x7FE1, creator, 0x01, "SQ", [movie])


def with_philips_data(dataset, kind):
    creator = "Philips US Imaging DD 033"
    data = with_private(build.item(), 0x200D, creator, 0x0D, "LO", f"UDM_USD_DATATYPE_DIN_{kind}_ECHO")
    return with_private(dataset, 0x200D, creator, 0x16, "SQ", [data])


@pytest.mark.parametrize(
    ("make", "remedy"),
    [
        (lambda d: with_philips_data(d, "3D"), "Philips.*QLAB as Cartesian"),
        (
            lambda d: with_private(d, 0x7FE1, "KRETZ_US", 0x01, "OB", b"KRETZFILE 1.0 "),
            "SlicerHeart's GE Kretz",
        ),
        (lambda d: with_movie_group(d, "Trace+3D"), "GE Vivid.*SlicerHeart"),
        (
            lambda d: with_private(
                d, 0x7FD1, "SIEMENS SYNGO ULTRA-SOUND TOYON DATA STREAMING", 1, "OB", b"00"
            ),
            "Siemens.*SlicerHeart",
        ),
        (lambda d: change(d, SOPClassUID=uid.EnhancedUSVolumeStorage), "slices of 3D echo.*SlicerHeart"),
        (lambda d: change(d, ImageType=["DERIVED", "PRIMARY", "", "0040"]), "rendering of 3D"),
        (lambda d: change(d, NumberOfFrames=1, Manufacturer="Philips Medical Systems"), "screenshot.*QLAB"),
    ],
)
def test_native_3d_names_the_export_to_use(read, flat_loop, make, remedy, tmp_path):
    with pytest.raises(InputError, match=remedy):
        read(make(echo_loop(flat_loop)))
    with pytest.raises(InputError, match=remedy):
        read_views(tmp_path)


@pytest.mark.parametrize("add", [with_movie_group, with_philips_data])
def test_2d_loops_with_raw_data_are_read(read, flat_loop, add):
    assert_same(read(add(echo_loop(flat_loop), "2D")), [flat_loop])


def test_a_real_jpeg_loop(data):
    (view,) = read_views(data / "echo-2d/apical.dcm")
    assert (view.voxels.shape, view.voxels.dtype) == ((120, 1, 480, 640), np.uint8)
    assert view.grid.spacing[:2] == pytest.approx(0.5105, abs=1e-4)
    assert view.times_ms[3] == pytest.approx(100, abs=0.01)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("cine-no-geometry", "does not state its pixel spacing.*`spacing`"),
        ("echo-stale-calibration", "resized or cropped.*`spacing`"),
        ("philips-cartesian-truncated", "truncated.*4,892,160"),
    ],
)
def test_real_odd_files(data, name, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_views(data / "odd-files" / f"{name}.dcm")


def test_uncompressed_ybr_with_shared_chroma(read, flat_loop):
    pairs = flat_loop.voxels.reshape(-1, 2)
    stored = np.column_stack([pairs, np.full_like(pairs, 128)])
    dataset = change(
        in_colour(flat_loop), PhotometricInterpretation="YBR_FULL_422", PixelData=stored.tobytes()
    )
    assert_same(read(dataset), [flat_loop])


@pytest.mark.parametrize("syntax", [uid.JPEGLosslessSV1, uid.JPEGLSLossless])
def test_rgb_in_lossless_jpeg(read, flat_loop, syntax):
    colours = flat_loop.voxels[:, 0, ..., None] // np.array([1, 2, 3], np.uint8)
    dataset = echo_loop(flat_loop, colours, "RGB")
    (plain,) = read(dataset)
    if syntax == uid.JPEGLSLossless:
        frames = [imagecodecs.jpegls_encode(frame) for frame in colours]
    else:
        frames = [imagecodecs.jpeg8_encode(frame, lossless=True, outcolorspace="RGB") for frame in colours]
    assert_same(read(build.encapsulated(dataset, syntax, build.encapsulate(frames))), [plain])


def test_grey_pixels_need_only_their_size_stated(read, flat_loop):
    unstated = dict.fromkeys(
        ["SamplesPerPixel", "PhotometricInterpretation", "PixelRepresentation", "BitsStored"]
    )
    assert_same(read(change(echo_loop(flat_loop), **unstated)), [flat_loop])


def test_cine_rate_gives_the_times_where_no_frame_time_does(read, flat_loop):
    assert_same(read(change(echo_loop(flat_loop), FrameTime=None, CineRate=25)), [flat_loop])
    assert_same(read(change(echo_loop(flat_loop), CineRate=30)), [flat_loop])


@pytest.mark.parametrize("told_by", ["region", "0011", "0101"])
def test_colour_doppler_is_refused(read, flat_loop, told_by):
    dataset = in_colour(flat_loop)
    if told_by == "region":
        dataset.SequenceOfUltrasoundRegions.append(region(10, 10, (0.3, 0.45), RegionDataType=2))
    else:
        dataset.ImageType = ["ORIGINAL", "PRIMARY", "TTE", told_by]
    with pytest.raises(InputError, match=r"IM_0001 is colour Doppler.*without colour"):
        read(dataset)


@pytest.mark.parametrize("padding", [bytes(2), bytes(4096), b"\xfe\xca" * 100], ids=len)
@pytest.mark.parametrize("make", [echo_loop, in_colour])
def test_padding_after_the_pixels_is_ignored(read, flat_loop, make, padding):
    dataset = make(flat_loop)
    assert_same(read(change(dataset, PixelData=dataset.PixelData + padding)), [flat_loop])


def test_more_frames_than_stated_are_no_padding(read, flat_loop):
    with pytest.raises(InputError, match="more frames than its header states"):
        read(change(echo_loop(flat_loop), NumberOfFrames=3))


def test_a_spacing_between_slices_makes_slices_only_of_frames_without_times(read, flat_loop):
    dataset = change(echo_loop(flat_loop), SpacingBetweenSlices=1)
    assert_same(read(dataset), [flat_loop])
    for attributes in (
        {"ImageType": ["ORIGINAL", "PRIMARY", "", "0401"]},
        {"ImageType": None, "FrameTime": None},
    ):
        with pytest.raises(InputError, match="slices of 3D echo"):
            read(change(dataset, **attributes))


@pytest.mark.parametrize("signs", [(1, 1, 1), (-1, -1, 1)], ids=["ours", "SlicerHeart's"])
def test_a_mask_fits_a_philips_volume_on_either_grid(read, volume_loop, signs):
    view = replace(
        volume_loop, grid=Grid(volume_loop.grid.size, volume_loop.grid.spacing, direction=np.diag(signs))
    )
    mask = Mask(np.ones(view.grid.shape, bool), view.grid)
    assert_same(views := read(build.philips_cartesian(view), mask=mask), [view])
    assert ("R, A and S" in "".join(views[0].notes)) == (signs[0] < 0)


def test_a_time_axis_does_not_apply_and_a_note_says_so(read, flat_loop):
    assert_same(views := read(echo_loop(flat_loop), time_axis=2), [flat_loop])
    assert "`time_axis` was not used" in views[0].notes[0]
