import csv
import json
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest
import SimpleITK as sitk

from CardiacMotionLib import InputError
from CardiacMotionLib.io.results import (
    make_previews,
    pack_result,
    read_previews,
    read_result,
    unpack_result,
    write_result,
)


def assert_same(found, expected):
    if is_dataclass(expected):
        for field in fields(expected):
            if field.name != "name":
                assert_same(getattr(found, field.name), getattr(expected, field.name))
    elif isinstance(expected, np.ndarray):
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        # NRRD keeps geometry as text, with spacing and direction multiplied.
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12 if expected.size <= 9 else 0)
    else:
        assert found == expected


def table(folder):
    with (folder / "trajectories.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def position(row):
    return [float(row[f"{axis}_lps_mm"]) for axis in "xyz"]


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("without", ["", "mask", "points", "times_ms"])
def test_a_result_reads_back_as_it_was_written(case, tmp_path, planar, without):
    motion, views = case(planar=planar, left_handed=True)
    motion = replace(motion, **{without: None}) if without else motion
    folder = tmp_path / "new folder" / "résultat 心"
    write_result(folder, motion, views)
    assert_same(read_result(folder), motion)
    for found, expected in zip(read_previews(folder), make_previews(motion, views), strict=True):
        assert_same(found, expected)


def test_a_packed_result_unpacks_as_it_was(case):
    motion, views = case()
    previews = make_previews(motion, views)
    found, found_previews = unpack_result(pack_result(motion, previews))
    assert_same(found, motion)
    assert_same(found_previews[2], previews[2])


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("left_handed", [False, True])
def test_a_point_moves_the_same_in_the_table_the_curves_and_itk(case, tmp_path, planar, left_handed):
    motion, views = case(planar=planar, left_handed=left_handed, with_points=False)
    write_result(tmp_path, motion, views)
    rows = table(tmp_path)
    starts = {row["label"]: position(row) for row in rows if int(row["frame"]) == motion.reference_frame}
    curves = {
        curve["name"]: {point["label"]: point["position"] for point in curve["controlPoints"]}
        for curve in json.loads((tmp_path / "trajectories.mrk.json").read_bytes())["markups"]
    }
    transforms = {n: sitk.ReadTransform(tmp_path / f"transforms/frame_{n:03d}.h5") for n in motion.frames}
    assert len(rows) == 100 * len(motion.frames)
    assert motion.mask.contains(np.array(list(starts.values()))).all()
    assert max(np.linalg.norm(np.subtract(position(row), starts[row["label"]])) for row in rows) > 1
    for row in rows:
        carried = transforms[int(row["frame"])].TransformPoint(starts[row["label"]])
        assert carried == pytest.approx(position(row), abs=2e-4)
        assert curves[row["label"]][row["frame"]] == position(row)


@pytest.mark.parametrize("planar", [False, True])
def test_itk_agrees_with_the_motion_outside_the_lattice_too(case, tmp_path, planar):
    motion, _ = case(planar=planar, left_handed=True)
    write_result(tmp_path, motion)
    index = np.random.default_rng(0).uniform(-2, np.add(motion.lattice.size, 1), (2000, 3))
    points = motion.lattice.index_to_lps(index)
    transform = sitk.ReadTransform(tmp_path / "transforms/frame_005.h5")
    carried = [transform.TransformPoint(point) for point in points.tolist()]
    np.testing.assert_allclose(carried, motion.carry_to(points, 5), atol=1e-9)


def test_velocity_and_path_length_follow_from_the_frame_times(case, tmp_path):
    motion, _ = case()
    steady = np.multiply.outer(motion.times_ms - motion.times_ms[1], [0.03, 0, -0.04])[:, None, None, None]
    write_result(tmp_path, replace(motion, coefficients=0 * motion.coefficients + steady))
    rows = table(tmp_path)
    assert list(rows[0])[:6] == ["label", "frame", "time_ms", "x_lps_mm", "y_lps_mm", "z_lps_mm"]
    assert {(float(row["vx_lps_mm_s"]), float(row["speed_mm_s"])) for row in rows} == {(30, 50)}
    assert float(rows[-1]["path_length_mm"]) == pytest.approx(0.05 * np.ptp(motion.times_ms), abs=1e-4)


def test_the_volume_ratio_is_that_of_a_stretch_and_a_fold_is_not_reliable(case, tmp_path):
    motion, _ = case()
    stretches = np.array([0.8, 1, 1.25, 0.1, -0.5])
    along_x = np.multiply.outer(stretches - 1, motion.lattice.centres() * (1, 0, 0))
    write_result(tmp_path, replace(motion, coefficients=along_x))
    rows = table(tmp_path)[:5]
    assert [float(row["volume_ratio"]) for row in rows] == stretches.tolist()
    assert [row["reliable"] for row in rows] == ["1", "1", "1", "1", "0"]


def test_slicer_loads_the_curves(case, tmp_path):
    import slicer

    from Testing.harness.scene import close_scene

    motion, _ = case()
    write_result(tmp_path, motion)
    close_scene()
    storage = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLMarkupsJsonStorageNode")
    try:
        curve = storage.AddNewMarkupsNodeFromFile(str(tmp_path / "trajectories.mrk.json"), None, 1)
        assert (curve.GetClassName(), curve.GetName()) == ("vtkMRMLMarkupsCurveNode", "Größe, ü")
        ras = slicer.util.arrayFromMarkupsControlPoints(curve)
    finally:
        close_scene()
    np.testing.assert_allclose(ras * (-1, -1, 1), motion.carry(motion.points.positions)[:, 1], atol=1e-4)


def test_what_was_not_measured_is_empty(case, tmp_path):
    motion, _ = case(planar=True)
    far = replace(motion.points, positions=motion.points.positions + np.c_[[0, 0, 40]])
    write_result(tmp_path, replace(motion, times_ms=None, points=far))
    near, *_, last = table(tmp_path)
    assert [near[name] for name in ("time_ms", "speed_mm_s", "error_mm", "closure_mm", "volume_ratio")] == [
        ""
    ] * 5
    assert (near["observed_directions"], near["reliable"]) == ("2", "1")
    assert (last["match"], last["observed_directions"], last["reliable"]) == ("", "0", "0")
    assert json.loads((tmp_path / "run.json").read_bytes())["quality"]["closure_mm"] is None


def test_labels_stay_text_and_input_names_stay_out(case, tmp_path):
    write_result(tmp_path, *case())
    assert [row["label"] for row in table(tmp_path)[::5]] == ["apex", "Größe, ü", "'=1+1"]
    assert not [path for path in tmp_path.rglob("*.*") if b"Jane" in path.read_bytes()]


@pytest.mark.parametrize("name", ["run.json", "evidence.npz", "mask.nrrd", "transforms/frame_004.h5"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_result_gets_a_message(case, tmp_path, name, kept):
    write_result(tmp_path, case()[0])
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(InputError, match="damaged or incomplete"):
        read_result(tmp_path)


def test_other_folders_and_later_formats_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"holds no run\.json"):
        read_result(tmp_path)
    (tmp_path / "run.json").write_text('{"format_version": 3}')
    with pytest.raises(InputError, match="later release"):
        read_result(tmp_path)
