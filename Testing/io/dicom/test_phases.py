"""Which frames are a cine's phases, and their order."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
from pydicom import uid

from CardiacMotionLib import InputError, read_views
from CardiacMotionLib.io.views import survey
from Testing.io import builders as build
from Testing.io.builders import assert_same, change, change_all, copies, item, save_series


@pytest.fixture
def read(tmp_path):
    return lambda series: read_views(save_series(series, tmp_path))


@pytest.mark.parametrize("series_by", ["stack", "phase"])
@pytest.mark.parametrize("percentages", [range(0, 80, 10), [5, 10, 15, 20, 25, 45, 65, 85]])
def test_percentages_of_the_cycle_order_the_frames(read, series, mri, series_by, percentages):
    rng = np.random.default_rng(0)
    numbers = rng.permutation(8)
    for files in series[:4]:
        for each, percentage, number in zip(files, percentages, numbers, strict=True):
            own = int(number) if series_by == "phase" else 1
            change(each, Modality="CT", TriggerTime=None, NominalPercentageOfCardiacPhase=percentage)
            change(each, SeriesNumber=own, SeriesInstanceUID=f"1.2.5.{own}", InstanceNumber=rng.integers(999))
    assert_same(views := read(series[:4]), mri[:1], times=False)
    assert views[0].times_ms is None


def test_a_percentage_that_every_slice_lacks_is_a_missing_phase(read, series):
    for each in chain(*series):
        change(each, TriggerTime=None, NominalPercentageOfCardiacPhase=10 * each.InstanceNumber)
    with pytest.raises(InputError, match="gap between the numbers 30 and 50"):
        read([files[:3] + files[4:] for files in series[:4]])


@pytest.mark.parametrize("counts", [(8, 7, 8, 8), (6, 8, 7, 8), (7, 7, 7, 8)])
def test_slices_with_shorter_beats_make_one_view_of_the_frames_that_all_have(read, series, mri, counts):
    views = read([files[:count] for files, count in zip(series, counts, strict=False)])
    assert_same(views, [mri[0].during(range(min(counts)))])
    (note,) = views[0].notes
    assert f"first {min(counts)} frames" in note


def test_each_slice_may_state_its_own_number_of_phases(read, series, mri):
    series[1] = series[1][:7]
    views = read([change_all(files, CardiacNumberOfImages=len(files)) for files in series])
    assert_same(views, [mri[0].during(range(7)), *mri[1:]])


def test_a_last_phase_that_is_missing_at_another_heart_rate_is_no_shorter_beat(read, series):
    for each in series[1]:
        each.TriggerTime = f"{each.TriggerTime * 0.85:.2f}"
    with pytest.raises(InputError, match="7 frames of 8"):
        read([series[0], series[1][:7], *series[2:4]])


@pytest.mark.parametrize("steps", [[40, 40, 40, 40, 80, 80, 80], [90, 90, 90, 30, 30, 30, 30]])
@pytest.mark.parametrize("slices", [1, 4])
def test_frames_may_be_closer_in_part_of_the_cycle(read, mri, steps, slices):
    uneven = replace(mri[0].cropped(np.s_[:slices, :, :]), times_ms=np.cumsum([0, *steps]))
    assert_same(read(build.mr_slices([uneven])), [uneven])


def test_uneven_slice_gaps_keep_every_slice_in_its_place(read, mri):
    planes = mri[0].planes()
    for number, shift_mm in enumerate([0, 0, 3, 4.5]):
        grid = planes[number].grid
        planes[number] = replace(
            planes[number], grid=replace(grid, origin=grid.origin + shift_mm * grid.normal)
        )
    found = [plane for view in read(build.mr_slices(planes)) for plane in view.planes()]
    assert_same(sorted(found, key=lambda plane: plane.grid.origin @ mri[0].grid.normal), planes)


@pytest.mark.parametrize("stated", ["InversionTimes", "InversionRecovery"])
def test_an_enhanced_inversion_scout_is_left_out(read, series, mri, tmp_path, stated):
    scout = build.enhanced(copies(series[4], 99, PixelData=series[4][0].PixelData))
    for number, groups in enumerate(scout.PerFrameFunctionalGroupsSequence):
        groups.MRModifierSequence = [item(**{stated: 80.0 + 40 * number if "Times" in stated else "YES"})]
    views = read([[build.enhanced(series[4]), scout]])
    assert_same(views, mri[1:2])
    assert not views[0].notes
    assert "inversion time varies" in survey(tmp_path).left_out[0].reason


def test_tagging_stated_in_a_functional_group_makes_a_view_of_its_own(read, series, mri):
    plain, tagged = (
        build.enhanced(copies(series[4], number), MRImagingModifierSequence=[item(Tagging=tagging)])
        for number, tagging in enumerate(["NONE", "GRID"])
    )
    assert_same(read([[plain, tagged]]), [mri[1], mri[1]])


@pytest.mark.parametrize("form", ["explicit", "implicit", "unknown"])
def test_ge_phase_images_are_told_by_their_private_value(read, series, mri, form):
    phase = copies(series[4], 99, PixelData=series[4][0].PixelData)
    for component, files in enumerate([series[4], phase]):
        for each in change_all(files, Manufacturer="GE MEDICAL SYSTEMS"):
            value = ("UN", component.to_bytes(2, "little")) if form == "unknown" else ("SS", component)
            each.add_new(0x0043102F, *value)
            each.add_new(0x00430010, "LO", "GEMS_PARM_01")
            if form == "implicit":
                each.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    assert_same(read([series[4], phase]), mri[1:2])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("ISO_IR 100", "Müller^Zoë"), ("ISO_IR 192", "MÜLLER^ZOË^^")),
        (("ISO_IR 100", "Müller^Zoë"), ("ISO_IR 192", "Mu\u0308ller^Zoe\u0308")),
        (("ISO_IR 144", "Иванов^Иван"), ("ISO_IR 192", "Иванов^Иван")),
        (("ISO_IR 100", "Yamada^Tarou"), (["", "ISO 2022 IR 87"], "Yamada^Tarou=山田^太郎")),
    ],
)
def test_one_name_in_two_character_sets_is_one_patient(read, series, mri, first, second):
    for files, (characters, name) in [(series[:4], first), (series[4:], second)]:
        change_all(chain(*files), SpecificCharacterSet=characters, PatientName=name)
    assert_same(read(series), mri)


def test_the_same_bytes_in_two_character_sets_are_two_patients(read, series):
    change_all(
        series[4],
        SpecificCharacterSet="ISO_IR 100",
        PatientName="Иванов".encode("iso8859_5").decode("latin1"),
    )
    change_all(series[5], SpecificCharacterSet="ISO_IR 144", PatientName="Иванов")
    with pytest.raises(InputError, match="different patients"):
        read(series[4:])


def test_sound_files_without_pixels_are_not_called_damaged(read, series, tmp_path):
    kinds = [uid.MRSpectroscopyStorage, uid.ParametricMapStorage]
    views = read([series[4], [build.instance(kind, Rows=8, Columns=8) for kind in kinds]])
    assert not views[0].notes
    assert ["is not an image" in each.reason for each in survey(tmp_path).left_out] == [True, True]


@pytest.mark.filterwarnings("error")
def test_invalid_values_raise_no_warning_of_pydicoms(series, mri, tmp_path):
    for path in save_series(series[4:5], tmp_path).rglob("*.dcm"):
        path.write_bytes(path.read_bytes().replace(b"1.2.4\0", b"1.02.4").replace(b"1.2.3.5\0", b"1.2.3.05"))
    assert_same(read_views(tmp_path), mri[1:2])
