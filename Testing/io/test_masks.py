"""Masks, and the choice among their labels."""

import numpy as np
import pytest
import SimpleITK as sitk

from CardiacMotionLib import InputError, Mask, read_mask, write_mask
from CardiacMotionLib.io.itk import to_image
from CardiacMotionLib.io.labels import Segment, choose_segments
from Testing.io.builders import save_4d, save_nrrd


@pytest.fixture
def wall(volume_loop):
    return Mask(volume_loop.voxels[0] > 120, volume_loop.grid)


def save(voxels, grid, path):
    sitk.WriteImage(to_image(voxels, grid), str(path))
    return path


def assert_same(found, expected):
    assert 0 < expected.voxels.mean() < 1
    np.testing.assert_allclose(found.positions(), expected.positions(), atol=1e-3)


@pytest.mark.parametrize("suffix", ["nrrd", "nii.gz", "mha"])
def test_a_written_mask_reads_back(wall, tmp_path, suffix):
    write_mask(wall, tmp_path / f"paroi é.{suffix}")
    assert_same(read_mask(tmp_path / f"paroi é.{suffix}"), wall)


@pytest.mark.parametrize("name", ["absent/wall.nrrd", "wall.txt", "wall.png"])
def test_a_mask_that_cannot_be_written_gets_a_message(wall, tmp_path, name):
    with pytest.raises(InputError, match="cannot be written"):
        write_mask(wall, tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("value", [np.uint8(1), np.uint8(255), np.float32(1), np.int16(-1)])
def test_any_one_value_is_the_mask(wall, tmp_path, value):
    assert_same(read_mask(save(wall.voxels * value, wall.grid, tmp_path / "a.nrrd")), wall)


def test_several_labels_must_be_chosen_from(wall, tmp_path):
    path = save((wall.voxels * 2 + ~wall.voxels * 7).astype(np.uint8), wall.grid, tmp_path / "a.nii")
    with pytest.raises(InputError, match=r"a\.nii has several labels: 2, 7.*`label`"):
        read_mask(path)
    with pytest.raises(InputError, match=r"no label '3'.*2, 7"):
        read_mask(path, 3)
    for label in (2, "2", [2], np.uint8(2)):
        assert_same(read_mask(path, label), wall)
    for label in ("all", "2, 7", (2, "7")):
        assert read_mask(path, label).voxels.all()


@pytest.mark.parametrize("old", [False, True], ids=["shared layers", "a layer a segment"])
def test_a_segmentation_gives_its_myocardium(wall, tmp_path, old):
    layers = np.stack([np.ones_like(wall.voxels), wall.voxels], axis=-1).astype(np.uint8)
    fields = ["kinds: list domain domain domain", "Segment0_Name:=cavité", "Segment1_Name:=LV Myocardium"]
    if not old:
        fields += [f"Segment{n}_{key}" for n in (0, 1) for key in (f"Layer:={n}", "LabelValue:=1")]
    path = save_nrrd(tmp_path / "a.seg.nrrd", layers, wall.grid, *fields, axes="lxyz")
    assert_same(read_mask(path), wall)
    assert read_mask(path, "CAVITÉ").voxels.all()
    with pytest.raises(InputError, match="more than one label '1'"):
        read_mask(path, 1)


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        (["LV", "MYO", "RV"], "MYO"),
        (["RV myocardium", "left ventricular myocardium"], "left ventricular myocardium"),
        (["heart_myocardium", "heart_ventricle_left"], "heart_myocardium"),
        (["LV wall", "myocardial scar"], "LV wall"),
        (["Segment_1"], "Segment_1"),
        (["myocardium ED", "myocardium ES"], None),
        (["RV myocardium", "LV cavity"], None),
    ],
)
def test_which_name_is_the_myocardium(names, chosen):
    segments = [Segment(name, value) for value, name in enumerate(names, 1)]
    if chosen:
        assert [each.name for each in choose_segments(segments, None, "it")] == [chosen]
    else:
        with pytest.raises(InputError, match=f"1 .{names[0]}.*`label`"):
            choose_segments(segments, None, "it")


def test_images_and_image_sequences_are_not_masks(volume_loop, tmp_path):
    with pytest.raises(InputError, match="not a label map"):
        read_mask(save(volume_loop.voxels[0] / 255, volume_loop.grid, tmp_path / "a.nrrd"))
    with pytest.raises(InputError, match="not a label map"):
        read_mask(save_4d(volume_loop, tmp_path / "b.nrrd"))


def test_real_segmentations_are_what_itk_reads(data):
    one, two = (data / f"slicer-files/Segmentation{name}.seg.nrrd" for name in ("", "Overlapping"))
    layers = sitk.GetArrayFromImage(image := sitk.ReadImage(two))
    np.testing.assert_array_equal(read_mask(one, "right lung").voxels, layers[..., 0] == 5)
    sphere = read_mask(two, "overlapping sphere")
    np.testing.assert_array_equal(sphere.voxels, layers[..., 1] == 1)
    assert sphere.grid.index_to_lps([3, 5, 7]) == pytest.approx(
        image.TransformIndexToPhysicalPoint([3, 5, 7])
    )
